/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Executes a flow's records as they come, and answers them in that order. */
#include "transport/ring/ring.h"

/* Few enough for their sender to retire while it waits for an answer. */
#define ACK_RECORDS 4
#define ACK_BYTES (64 * 1024)

/* Answers record @sequence with @reply, or if that is NULL, with an ACK. */
static bool ring_send_answer(struct flow *flow, uint32_t sequence, const struct reply *reply)
{
	struct delivery *delivery = flow->delivery;
	struct path *path = flow->peer->path;
	struct compact_header *out =
		path->ops->reserve(path, ENCODED_HEADERS_MAX + (reply ? reply->data_length : 0));
	duration_t waited = delivery->now - to_ring_flow(flow)->arrival;
	struct compact_header header = ring_header(flow, COMPACT_ACK, sequence,
						   min_u64(waited / COMPACT_TIME_UNIT, UINT16_MAX));
	uint8_t *end;

	if (unlikely(!out))
		return false;
	end = (uint8_t *)(out + 1);
	if (reply && reply->kind == REPLY_BUSY) {
		header = ring_header(flow, COMPACT_NACK, sequence, reply->nack_code);
	} else if (reply) {
		header = ring_header(flow, COMPACT_RESPONSE, sequence, reply_next_header(reply));
		end = encode_reply(end, reply);
	}
	if (unlikely(delivery->shutting_down))
		header.flags |= COMPACT_CLOSE_REQUEST;
	*out = header;
	path->ops->submit(path, (struct marks){0}, end - (uint8_t *)out);
	++*(header.type == COMPACT_NACK ? &delivery->counters.tx_nacks
					: &delivery->counters.tx_acks);
	return true;
}

FLAT void ring_acknowledge(struct flow *flow, bool forced)
{
	struct ring_flow *ring = to_ring_flow(flow);
	instant_t retry = flow->delivery->now + flow->delivery->config.ack_delay;

	list_remove(&flow->ack_due);
	/* Nothing will draw an answer again, so one that finds the ring full has to wait. */
	list_for_each (stored, &flow->responses, struct stored_response, in_order) {
		if (!ring_send_answer(flow, stored->psn, &stored->reply)) {
			flow_arm(flow, retry);
			return;
		}
		response_free(flow, stored);
	}
	if (!ring->unacked && !forced)
		return;
	if (likely(ring_send_answer(flow, ring->next_sequence - 1, NULL)))
		ring->unacked = 0;
	else
		flow_arm(flow, retry);
}

bool ring_expire(struct flow *flow)
{
	const struct ring_flow *ring = to_ring_flow(flow);

	ring_probe(flow);
	if (ring->unacked || !list_empty(&flow->responses))
		flow_acknowledge_by(flow, ring->arrival + flow->delivery->config.ack_delay);
	return true;
}

static OUT_OF_LINE void ring_respond(struct flow *flow, const struct reply *reply)
{
	struct transport_counters *counters = &flow->delivery->counters;
	struct ring_flow *ring = to_ring_flow(flow);
	struct pool *pool;

	if (reply->kind == REPLY_GUARANTEED) {
		counters->requests_refused += reply->response.return_code > UET_RC_OK;
	} else {
		/* SES has counted a payload that it could not fetch. */
		counters->drop_no_resources +=
			ring->busy_code || reply->nack_code != UET_NACK_NO_PKT_BUFFER;
		if (flow->mode == DELIVERY_ROD && !flow->initiator)
			ring->busy_code = reply->nack_code;
	}
	ring->unacked = 0;
	if (list_empty(&flow->responses) && ring_send_answer(flow, ring->next_sequence - 1, reply))
		return;
	pool = response_reserve(flow, reply->data_length);
	if (!pool) {
		flow_fail(flow, OUTCOME_NO_RESOURCES, 0);
		return;
	}
	response_store(flow, pool, ring->next_sequence - 1, reply);
	ring_acknowledge(flow, false);
}

bool ring_take_data(struct flow *flow, const struct compact_header *header,
		    const struct uet_packet *packet)
{
	struct delivery *delivery = flow->delivery;
	struct ring_flow *ring = to_ring_flow(flow);
	int16_t ahead = (int16_t)(header->sequence - ring->next_sequence);
	uint8_t data[PACKED_RESPONSE_MAX];
	struct reply reply;

	if (unlikely(ahead)) {
		++*(ahead < 0 ? &delivery->counters.drop_duplicate
			      : &delivery->counters.drop_out_of_window);
		return false;
	}
	reply_init(&reply, data);
	if (unlikely(ring->busy_code) && header->flags & COMPACT_ALONE)
		ring->busy_code = 0;
	if (unlikely(ring->busy_code))
		reply_busy(&reply, ring->busy_code);
	else if (likely(pds_has_request(&packet->pds)))
		delivery->upcalls->execute(flow, packet, 0, &reply);
	else
		delivery->upcalls->read_data(flow, packet, NULL, &reply);

	ring->next_sequence++;
	flow->heard = ring->arrival = delivery->now;
	if (likely(reply.kind != REPLY_BUSY))
		flow->rx_progress = delivery->now;
	delivery->counters.rx_briefs += header->value == COMPACT_HDR_SEND;
	if (unlikely(reply.kind != REPLY_DEFAULT)) {
		ring_respond(flow, &reply);
		return true;
	}
	ring->unacked += ring->unacked < ACK_RECORDS;
	if (header->flags & (COMPACT_ACK_NOW | COMPACT_OPEN) || ring->unacked == ACK_RECORDS ||
	    packet->payload.length >= ACK_BYTES)
		flow_acknowledge_by(flow, 0);
	else
		flow_arm(flow, delivery->now + delivery->config.ack_delay);
	return false;
}
