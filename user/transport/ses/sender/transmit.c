/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Divides queued messages into segments, and gives those to their flows. */
#include "transport/ses/sender/sender.h"
#include "wire/encode.h"

/* Packets that a flow sends before the next has its turn. */
#define TURN_PACKETS 16
/* Reads and deferred sends keep their 16-bit ids, and some must be left for new messages. */
#define MAX_INDEXED 60000
/* With this many, a flow's long sends stop keeping theirs. */
#define MANY_INDEXED 64

static bool message_suits_cma(const struct message *message, const struct flow *flow)
{
	uint32_t threshold = flow_shares_memory(flow) ? flow_path(flow)->cma_threshold : 0;

	/* A read reply's chain of one piece is plain memory. */
	return threshold && message_payload(message) >= threshold &&
	       (!message->chain ||
		(message_traits(message)->is_internal && !message->chain->table));
}

static void segment_size_read(struct flow *flow, struct message *message, struct segment *segment)
{
	if (!(flow->features & UET_FEATURE_LONG_READ_V1))
		segment->length = min_u32(segment->length, flow_payload_mtu(flow));
	if (message->length <= RESPONSE_DATA_MAX)
		segment->flags |= SEGMENT_FETCHES;
}

static OUT_OF_LINE uint32_t cma_length(struct message *message, uint32_t offset, uint32_t length)
{
	struct buffer buffer = message_buffer(message);
	struct iovec runs[PATH_MAX_CMA_PIECES];

	length = min_u32(length, flow_path(&message->ses.flow->base)->cma_mtu);
	buffer_slice(&buffer, offset, &length, runs, ARRAY_SIZE(runs));
	return length;
}

static void segment_size_data(struct flow *flow, struct message *message, struct segment *segment)
{
	uint32_t extension = message->ses.rendezvous ? sizeof(struct uet_ses_rendezvous) : 0;

	if (unlikely(message->ses.by_cma)) {
		segment->length = cma_length(message, segment->offset, segment->length);
		segment->flags |= SEGMENT_CMA;
	} else if (unlikely(message->chain) && message->chain->table) {
		segment->length = min_u32(segment->length, flow_room(flow));
	} else {
		segment->length =
			min_u32(segment->length,
				flow_max_payload(flow, message->operation == OPERATION_READ_REPLY) -
					extension);
	}
	segment->body = extension + segment->length;
	if (unlikely(message->operation == OPERATION_HELLO))
		segment->flags |= SEGMENT_URGENT | (message->key ? SEGMENT_FETCHES : 0);
	/* Of an ordered send only the first packet has to keep its place. */
	if (segment->offset && (message->operation == OPERATION_TAGGED_SEND ||
				(message->operation == OPERATION_SEND && message->sprayed)))
		segment->flags |= SEGMENT_SPRAYED;
}

static void segment_take(struct message *message, struct segment *segment)
{
	/* A read is answered by its data. */
	if (message_note_segment(message, segment->length) && message->awaited &&
	    message->operation != OPERATION_READ)
		segment->flags |= SEGMENT_AWAITED;
}

static void segment_next(struct flow *flow, struct message *message, struct segment *segment)
{
	segment->offset = message->ses.segmented;
	segment->length = message->ses.length - segment->offset;
	if (unlikely(message->operation == OPERATION_ATOMIC)) {
		segment->length = 0;
		segment->body = atomic_size(&message->atomic);
		segment->flags |= SEGMENT_FETCHES;
	} else if (unlikely(message_is_chained(message))) {
		chain_segment(message, segment);
	} else if (message->operation == OPERATION_READ) {
		segment_size_read(flow, message, segment);
	} else {
		segment_size_data(flow, message, segment);
	}
	segment_take(message, segment);
}

/* A deferred send by CMA has moved no data, and costs a round trip less if it finds a receive. */
static bool message_wants_rendezvous(const struct ses_flow *flow, const struct message *message)
{
	return unlikely(message->length > EAGER_LIMIT) && message->may_rendezvous &&
	       flow->base.delivery->config.extensions &&
	       message->iov_count <= PATH_MAX_CMA_PIECES &&
	       (!message_suits_cma(message, &flow->base) || flow->indexed >= MANY_INDEXED ||
		message->ses.overtakable || message->length > MESSAGE_MAX_LENGTH);
}

static bool flow_awaits_hello(const struct ses_flow *flow)
{
	return flow->base.hello_sent && !flow->hello_answered;
}

/* Returns false if @message must wait to hear whether its target supports rendezvous. */
static OUT_OF_LINE bool message_try_rendezvous(struct ses_flow *flow, struct message *message)
{
	if (flow->base.features & UET_FEATURE_RENDEZVOUS_V1) {
		rendezvous_start(message, message_suits_cma(message, &flow->base));
		return true;
	}
	return !flow_awaits_hello(flow);
}

/* Returns false if a host's @message has left the queue instead of making its first attempt. */
static bool message_may_start(struct ses_flow *flow, struct message *message)
{
	enum outcome failure;

	if (unlikely(!list_empty(&flow->barriers)) && deferral_block(message))
		return false;
	if (unlikely(flow->indexed >= MAX_INDEXED))
		failure = OUTCOME_NO_RESOURCES;
	else if (unlikely(flow->base.mode == DELIVERY_UUD) &&
		 message->length > flow_payload_mtu(&flow->base))
		failure = OUTCOME_MTU_MISMATCH;
	else
		return true;
	message_fail(message, failure);
	return false;
}

/* What has queued behind a window has left the cache. */
static void queue_prefetch(const struct ses_flow *flow)
{
	const struct list *second = flow->queue.next->next;

	if (second == &flow->queue || flow->queue.next == &flow->queue)
		return;
	pool_prefetch(&flow->base.delivery->packet_pool, 2 * CACHE_LINE);
	prefetch_object(container_of(second, struct message, ses.queue), sizeof(struct message));
}

static enum send_status segment_send(struct ses_flow *flow, struct segment *segment,
				     uint16_t oldest_id)
{
	segment->oldest_id = oldest_id;
	flow->base.delivery->counters.tx_bytes += segment->body;
	/* RUDI's replies have no window of their own, so the request counts for them. */
	if (unlikely(flow->base.mode == DELIVERY_RUDI))
		segment->body = segment->length;
	return flow_send(&flow->base, segment);
}

/* Sends the next segment of @message, which is first in the queue. */
static enum send_status message_send_segment(struct ses_flow *flow, struct message *message)
{
	struct ses_message *ses = &message->ses;
	bool starts = ses->state == MESSAGE_QUEUED;
	struct segment segment = {.message = message};
	uint16_t oldest_id;

	if (starts && !message_traits(message)->is_internal && !ses->restart_token) {
		if (!message_may_start(flow, message))
			return SEND_OK;
		/* Until then it would take a request for each packet of data. */
		if (unlikely(message->is_pull) && flow_awaits_hello(flow))
			return SEND_IDLE;
		if (unlikely(!message_assign_id(message)))
			return SEND_IDLE;
		if (message_wants_rendezvous(flow, message) &&
		    !message_try_rendezvous(flow, message))
			return SEND_IDLE;
		if (unlikely(message->length > MESSAGE_MAX_LENGTH) && !ses->rendezvous) {
			message_finish(message, OUTCOME_REFUSED, UET_RC_UNSUPPORTED_SIZE);
			return SEND_OK;
		}
		if (message->operation == OPERATION_READ && flow->base.mode != DELIVERY_RUDI)
			message_index(message);
	}
	oldest_id = flow->next_id - 1;
	if (starts) {
		ses->first_psn = flow_next_psn(&flow->base);
		ses->by_cma = message_suits_cma(message, &flow->base);
	}
	if (!starts || ses->queue.next == &flow->queue || !pack_segment(message, &segment))
		segment_next(&flow->base, message, &segment);
	queue_prefetch(flow);
	return segment_send(flow, &segment, oldest_id);
}

static enum send_status flow_send_next(struct ses_flow *flow)
{
	struct message *message = list_first(&flow->queue, struct message, ses.queue);
	bool urgent = message && message->operation == OPERATION_HELLO;

	if (!message || unlikely(!flow_takes_segment(&flow->base, urgent)))
		return flow_resend(&flow->base);
	return flow_may_send(&flow->base, urgent) ?: message_send_segment(flow, message);
}

FLAT OUT_OF_LINE void ses_transmit(struct ses *ses)
{
	struct flow *base, *first_postponed = NULL;

	delivery_start_round(&ses->delivery);
	while ((base = delivery_next_ready(&ses->delivery)) && base != first_postponed) {
		struct ses_flow *flow = to_ses_flow(base);
		enum send_status status = SEND_OK;
		/* The host may want to cancel what stands behind a failed message. */
		bool postponed = unlikely(deferral_is_pending(flow)) && ses->failure_unseen;

		if (unlikely(deferral_is_pending(flow)) && !postponed)
			deferral_restart(flow);
		for (int left = TURN_PACKETS;
		     (left > 0 || flow_is_in_train(base)) && status == SEND_OK; left--)
			status = flow_send_next(flow);
		if (postponed && status == SEND_IDLE) {
			status = SEND_YIELD;
			first_postponed = first_postponed ?: base;
		}
		flow_end_turn(base, status);
	}
}

static bool message_is_one_packet(const struct message *message, const struct flow *flow)
{
	return !message_traits(message)->fetches && !message->chain &&
	       message->length <= min_u32(flow_max_payload(flow, false), EAGER_LIMIT) &&
	       !message_suits_cma(message, flow);
}

void ses_send(struct ses *ses, struct message *message)
{
	struct ses_flow *flow = message_open(ses, message, ses->delivery.now);
	struct segment segment = {message, .length = (uint32_t)message->length,
				  .body = (uint32_t)message->length};

	if (unlikely(!flow))
		return;
	if (!message_is_one_packet(message, &flow->base) || deferral_is_pending(flow) ||
	    flow->indexed >= MAX_INDEXED || ses->failure_unseen ||
	    !flow_take_turn(&flow->base, message->length) || !message_assign_id(message)) {
		message_enqueue(message);
		return;
	}
	message->ses.first_psn = flow_next_psn(&flow->base);
	segment_take(message, &segment);
	flow_end_turn(&flow->base, segment_send(flow, &segment, message->ses.id) ?: SEND_IDLE);
}
