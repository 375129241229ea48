/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What a node offers its peers: one region, and a count of receives that fit any message. */
#include <stdlib.h>

#include "sim/sim.h"

#define LONGEST_RECEIVE (4 * MIB)

static uint8_t access_region(struct transport_host *host, const struct request *request,
			     uint64_t offset, uint64_t length, void **memory)
{
	struct node *node = container_of(host, struct node, host);

	if (request->job != SIM_JOB)
		return UET_RC_BAD_JOB_ID;
	if (request->qpn != SIM_QPN)
		return UET_RC_BAD_INDEX;
	if (request->key != SIM_KEY)
		return UET_RC_BAD_MKEY;
	if (offset > node->region_size || length > node->region_size - offset)
		return UET_RC_BAD_ADDR;
	*memory = node->region + offset;
	return UET_RC_OK;
}

static void give_buffer(struct arrival *arrival)
{
	arrival->buffer.iov = arrival->iov;
	arrival->buffer.iov_count = ARRAY_SIZE(arrival->iov);
	arrival->buffer.capacity = arrival->iov[0].iov_len + arrival->iov[1].iov_len;
}

static struct arrival *arrival_create(const struct request *request)
{
	uint32_t length = request->operation == OPERATION_WRITE ? 0 : request->length;
	uint32_t room = min_u32(length, LONGEST_RECEIVE);
	struct arrival *arrival = sim_allocate(sizeof(*arrival) + room);

	list_init(&arrival->waiting);
	arrival->iov[0] = (struct iovec){arrival->bytes, room / 3};
	arrival->iov[1] = (struct iovec){arrival->bytes + room / 3, room - room / 3};
	arrival->buffer.return_code = room < length ? UET_RC_TOO_LONG : UET_RC_OK;
	return arrival;
}

static struct match match(struct transport_host *host, const struct request *request)
{
	struct node *node = container_of(host, struct node, host);
	bool is_send = request->operation != OPERATION_WRITE;
	bool ready = !is_send || node->receives;
	struct arrival *arrival;

	if (!ready && !request->must_take && sim_chance(node->sim, 0.1))
		return (struct match){.kind = MATCH_BUSY};
	if (!ready && !request->deferrable)
		return (struct match){.kind = MATCH_REFUSED, .return_code = UET_RC_NO_MATCH};

	arrival = arrival_create(request);
	if (node->sim->observer.matched)
		node->sim->observer.matched(node, request);
	if (!ready) {
		list_append(&node->deferred, &arrival->waiting);
		return (struct match){.kind = MATCH_DEFERRED,
				      .overtakable = request->operation == OPERATION_TAGGED_SEND,
				      .buffer = &arrival->buffer};
	}
	if (is_send) {
		node->receives -= node->receives != PLENTY;
		give_buffer(arrival);
	}
	return (struct match){.kind = MATCH_TAKEN, .buffer = &arrival->buffer};
}

static void abandoned(struct transport_host *host, struct receive_buffer *buffer)
{
	struct arrival *arrival = container_of(buffer, struct arrival, buffer);

	(void)host;
	list_remove(&arrival->waiting);
	free(arrival);
}

static void landed(struct transport_host *host, struct receive_buffer *buffer,
		   const struct request *request)
{
	struct node *node = container_of(host, struct node, host);
	struct arrival *arrival = container_of(buffer, struct arrival, buffer);

	if (list_linked(&arrival->waiting))
		sim_fail(node->sim, "a deferred send landed on node %u with no buffer",
			 node->index);
	if (node->sim->observer.received)
		node->sim->observer.received(node, request, arrival->bytes);
	abandoned(host, buffer);
}

void node_post_receives(struct node *node, uint32_t count)
{
	struct arrival *arrival;

	node->receives = min_u64((uint64_t)node->receives + count, PLENTY);
	while (node->receives && (arrival = list_first(&node->deferred, struct arrival, waiting))) {
		node->receives -= node->receives != PLENTY;
		list_remove(&arrival->waiting);
		give_buffer(arrival);
		transport_resume(&arrival->buffer);
	}
	node_wake(node);
}

void node_init_memory(struct node *node)
{
	node->host.access = access_region;
	node->host.match = match;
	node->host.received = landed;
	node->host.abandoned = abandoned;
	node->region_size = node->sim->plan.region_size;
	node->region = sim_allocate(node->region_size);
	node->receives = PLENTY;
	list_init(&node->deferred);
}
