/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Which flow sends next, and whether it may. Flows that are ready take turns. */
#include "transport/delivery/kind.h"

/* A round sends this much at most, so that the link flushes while the data is still in cache. */
#define ROUND_BYTES (128 * 1024)
#define MIN_PACKET_COST 1024

void delivery_start_round(struct delivery *delivery)
{
	delivery->budget = ROUND_BYTES;
	list_splice(&delivery->ready, &delivery->backed_up);
}

struct flow *delivery_next_ready(const struct delivery *delivery)
{
	return delivery->budget > 0 ? list_first(&delivery->ready, struct flow, runnable) : NULL;
}

bool flow_is_in_train(const struct flow *flow)
{
	return flow->peer->path->open_train.train == flow->serial;
}

void flow_end_turn(struct flow *flow, enum send_status status)
{
	list_remove(&flow->runnable);
	if (status == SEND_CONGESTED)
		list_append(&flow->peer->blocked, &flow->runnable);
	else if (status == SEND_BACKED_UP)
		list_append(&flow->delivery->backed_up, &flow->runnable);
	else if (status != SEND_IDLE)
		flow_wake(flow);
	if (flow->kind->end_turn)
		flow->kind->end_turn(flow);
}

void flow_add_backlog(struct flow *flow, int messages, int64_t bytes)
{
	flow->peer->congestion.backlog += messages * (int64_t)NOMINAL_HEADERS + bytes;
}

bool flow_takes_segment(const struct flow *flow, bool urgent)
{
	const struct flow_tx *tx = &flow->tx;
	uint32_t outstanding = tx->next_psn - tx->base_psn;

	/* The last PSN is kept for an urgent segment, which may be all that can get through. */
	if (unlikely(urgent))
		return outstanding < tx->range;
	return outstanding + 1 < tx->range && !tx->silent && list_empty(&tx->waiting);
}

static enum send_status flow_check_window(struct flow *flow, const struct packet *waiting,
					  bool urgent)
{
	if (unlikely(!list_empty(&flow->tx.waiting)) && flow->delivery->now < flow->tx.resend_at) {
		flow_arm(flow, flow->tx.resend_at);
		return SEND_IDLE;
	}
	if (flow->delivery->budget <= 0 && !flow_is_in_train(flow))
		return SEND_YIELD;
	if (flow->kind->window_allows && !urgent && !flow->kind->window_allows(flow, waiting))
		return SEND_CONGESTED;
	return waiting || pool_ready(&flow->delivery->packet_pool) ? SEND_OK : SEND_BACKED_UP;
}

enum send_status flow_may_send(struct flow *flow, bool urgent)
{
	return flow_check_window(flow, NULL, urgent);
}

bool flow_take_turn(struct flow *flow, uint32_t length)
{
	struct delivery *delivery = flow->delivery;
	enum send_status status;

	if (!list_empty(&delivery->ready) || !list_empty(&delivery->backed_up) ||
	    !list_empty(&flow->peer->blocked) || flow->has_queue ||
	    !flow_takes_segment(flow, false))
		return false;
	delivery_start_round(delivery);
	/* Credit and pacing go by the backlog. */
	flow_add_backlog(flow, 1, length);
	status = flow_may_send(flow, false);
	flow_add_backlog(flow, -1, -(int64_t)length);
	return status == SEND_OK;
}

static enum send_status packet_send(struct packet *packet)
{
	struct flow *flow = packet->flow;
	uint32_t cost = max_u32(min_u32(packet->segment.body, DATAGRAM_MAX_SIZE), MIN_PACKET_COST);

	if (unlikely(!flow->kind->send(packet))) {
		if (!list_linked(&packet->in_state))
			packet_set_state(packet, PACKET_WAITING);
		return SEND_BACKED_UP;
	}
	flow->delivery->budget -= (int)cost;
	return SEND_OK;
}

enum send_status flow_send(struct flow *flow, const struct segment *segment)
{
	flow->tx.ack_wanted |= segment->flags & SEGMENT_AWAITED;
	return packet_send(packet_create(flow, segment));
}

static OUT_OF_LINE enum send_status flow_send_close(struct flow *flow)
{
	enum send_status status = flow_may_send(flow, false);
	struct packet *packet;

	if (status != SEND_OK)
		return status;
	flow->tx.close_pending = false;
	flow->tx.ack_wanted = true;
	packet = packet_create(flow, &(struct segment){0});
	packet->closes = true;
	return packet_send(packet);
}

enum send_status flow_resend(struct flow *flow)
{
	struct packet *packet = list_first(&flow->tx.waiting, struct packet, in_state);

	if (unlikely(packet))
		return flow_check_window(flow, packet, packet->segment.flags & SEGMENT_URGENT)
			       ?: packet_send(packet);
	if (unlikely(flow->tx.close_pending) && !flow->has_queue && flow_takes_segment(flow, false))
		return flow_send_close(flow);
	return SEND_IDLE;
}
