/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Opens and closes the same-host link, and gives out its routes and paths. */
#include "link/shm/shm_link.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>

#include "link/shm/job.h"
#include "link/shm/listener.h"
#include "link/shm/memory.h"
#include "link/shm/receive.h"
#include "link/shm/send.h"
#include "link/shm/trust.h"

#define ACCEPT_RETRY (10 * MILLISECOND)

static instant_t shm_service(struct link *base, instant_t now)
{
	struct shm_link *link = to_shm(base);

	if (link->listeners_stuck)
		listeners_retry(link);
	shm_event_dispatch(link, base->control_fd);
	shm_channels_reap(link);
	return link->listeners_stuck ? now + ACCEPT_RETRY : NEVER;
}

static struct route shm_route(struct link *base, uint8_t gid_index, const struct in6_addr *remote,
			      uint32_t job, uint32_t qpn)
{
	(void)gid_index;
	return (struct route){
		.remote = *remote,
		.via = ROUTE_LOCAL | (uint64_t)(job & UET_JOB_MASK) << VIA_JOB_SHIFT |
		       shm_address_index(to_shm(base), remote) << VIA_ADDRESS_SHIFT |
		       (qpn & UET_QPN_PROCESS_MASK),
	};
}

static struct shm_channel *shm_create_caller(struct shm_link *link, const struct route *route,
					     int *error)
{
	struct shm_channel *channel;

	if (route->via & VIA_CALLER)
		*error = ECONNRESET;
	else if (VIA_ADDRESS(route->via) >= link->address_count)
		*error = ENETUNREACH;
	else
		*error = link->channel_count < MAX_CHANNELS ? 0 : ENOBUFS;
	if (*error)
		return NULL;
	channel = shm_channel_create(link, route);
	if (!channel) {
		*error = ENOMEM;
		return NULL;
	}
	channel->job = VIA_JOB(route->via);
	channel->process = VIA_PROCESS(route->via);
	/* Until the owner proves more: no packet can bear this JobID. */
	channel->proven_job = UET_JOB_MASK + 1;
	return channel;
}

static struct path *shm_open_path(struct link *base, const struct route *route, int *error)
{
	struct shm_link *link = to_shm(base);
	struct shm_channel *channel = shm_channel_find(link, route->via);

	if (!channel)
		channel = shm_create_caller(link, route, error);
	if (!channel)
		return NULL;
	channel->path.ops = &shm_path_ops;
	channel->opened++;
	return &channel->path;
}

static void shm_link_destroy(struct shm_link *link, bool forked)
{
	list_for_each (channel, &link->channels, struct shm_channel, of_link)
		shm_channel_destroy(channel, forked);
	shm_jobs_free(link, forked);
	shm_claims_free(link);
	trust_free(link);
	if (link->doorbell && !forked)
		munmap((void *)link->doorbell, sizeof(*link->doorbell));
	close_fd(&link->doorbell_fd);
	close_fd(&link->wake_fd);
	close_fd(&link->base.data_fd);
	close_fd(&link->base.control_fd);
	socket_namespace_close(&link->names);
	table_destroy(&link->by_via);
	free(link);
}

static void shm_abandon(struct link *base)
{
	shm_link_destroy(to_shm(base), true);
}

static void shm_close(struct link *base)
{
	shm_link_destroy(to_shm(base), false);
}

static const struct link_ops shm_link_ops = {
	.receive = shm_receive,
	.release = shm_release,
	.flush = shm_flush,
	.route = shm_route,
	.open_path = shm_open_path,
	.service = shm_service,
	.sleep = shm_sleep,
	.claim_process = shm_claim_process,
	.release_process = shm_release_process,
	.abandon = shm_abandon,
	.close = shm_close,
};

static void shm_link_init(struct shm_link *link, const struct local_options *options)
{
	struct list *lists[] = {&link->active,	  &link->unflushed,   &link->taken,
				&link->ended,	  &link->channels,    &link->unidentified,
				&link->listeners, &link->credentials, &link->jobs,
				&link->exports};

	memset(link, 0, sizeof(*link));
	link->base = (struct link){
		.ops = &shm_link_ops,
		.data_fd = -1,
		.control_fd = -1,
		.process_count = UET_PID_MASK + 1,
		.payload_mtu = CHANNEL_PAYLOAD_MTU,
		.ring_bytes = RING_BYTES,
	};
	link->doorbell_fd = link->wake_fd = link->names.namespace_fd = -1;
	link->backend = options->backend;
	link->ifindex = options->ifindex;
	link->privileged = options->privileged;
	link->uid = geteuid();
	for (; link->address_count < options->address_count; link->address_count++)
		link->addresses[link->address_count] = options->addresses[link->address_count];
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		list_init(lists[i]);
	for (size_t i = 0; i < DOORBELL_BITS; i++)
		list_init(&link->idle[i]);
}

static int shm_link_acquire(struct shm_link *link)
{
	int error;

	if (getrandom(&link->random, sizeof(link->random), 0) < 0 ||
	    getrandom(&link->key, sizeof(link->key), 0) < 0)
		return -errno;
	error = table_init(&link->by_via, random_next(&link->random));
	if (!error)
		error = socket_namespace_open(&link->names, link->ifindex);
	if (error)
		return error;
	link->base.data_fd = epoll_create1(EPOLL_CLOEXEC);
	link->base.control_fd = epoll_create1(EPOLL_CLOEXEC);
	link->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (link->base.data_fd < 0 || link->base.control_fd < 0 || link->wake_fd < 0)
		return -errno;
	link->doorbell_fd = shm_memory_create("suet-bell", sizeof(*link->doorbell));
	if (link->doorbell_fd < 0)
		return link->doorbell_fd;
	error = shm_memory_map(link->doorbell_fd, sizeof(*link->doorbell),
			       (void **)&link->doorbell);
	if (error)
		return error;
	return shm_event_watch(link->base.data_fd, EPOLL_CTL_ADD, link->wake_fd, EPOLLIN, NULL);
}

int local_link_open(const struct local_options *options, struct link **link, char *why)
{
	struct shm_link *local;
	int error;

	if (options->backend > LOCAL_CMA || options->address_count > LOCAL_MAX_ADDRESSES)
		return explain(why, -EINVAL, "no such same-host back end, or too many addresses");
	error = options->backend == LOCAL_CMA ? cma_probe(getpid(), (uintptr_t)&shm_link_ops) : 0;
	if (error)
		return explain(why, error,
			       "cma needs process_vm_readv: %m; use the back end auto or shm");
	local = aligned_alloc(alignof(struct shm_link), sizeof(*local));
	if (!local)
		return explain(why, -ENOMEM, "out of memory");
	shm_link_init(local, options);
	error = shm_link_acquire(local);
	if (error) {
		shm_link_destroy(local, false);
		return explain(why, error, "cannot open the same-host link: %m%s",
			       error == -EMFILE ? "; raise `ulimit -n`" : "");
	}
	*link = &local->base;
	return 0;
}

void local_link_report(const struct link *link, struct local_report *report)
{
	const struct shm_link *local = to_shm(link);

	*report = local->report;
	list_for_each (channel, &local->channels, struct shm_channel, of_link) {
		if (!channel->memory || channel->path.error)
			continue;
		report->channels++;
		report->cma_channels += channel->path.cma_threshold != 0;
		report->memory += sizeof(*channel->memory);
	}
}

struct local_peer local_link_peer(const struct link *link, const struct route *route)
{
	const struct shm_channel *channel = shm_channel_find(to_shm(link), route->via);
	struct local_peer peer = {.backend = LOCAL_SHM, .inbound = route->via & VIA_CALLER};

	if (!channel)
		return peer;
	peer.pid = channel->peer.pid;
	if (channel->path.cma_threshold)
		peer.backend = channel->backend;
	return peer;
}
