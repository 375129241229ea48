/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Writes a flow's records into the ring, and takes the answers to them. */
#include "transport/ring/ring.h"

static struct compact_header ring_data_header(const struct packet *packet, uint8_t next_header)
{
	const struct flow *flow = packet->flow;
	struct compact_header header =
		ring_header(flow, COMPACT_DATA, flow->tx.sequence + 1, next_header);

	if (packet_needs_ack(packet))
		header.flags |= COMPACT_ACK_NOW;
	if (list_empty(&flow->tx.in_flight))
		header.flags |= COMPACT_ALONE | (flow->established ? 0 : COMPACT_OPEN);
	return header;
}

static OUT_OF_LINE bool ring_send_cma(struct packet *packet, struct path *path)
{
	struct flow *flow = packet->flow;
	struct {
		struct compact_header header;
		uint8_t ses[sizeof(struct uet_ses_standard)];
	} record;
	struct encoding encoding;

	flow->delivery->upcalls->encode(flow, &packet->segment, record.ses, &encoding);
	record.header = ring_data_header(packet, encoding.next_header);
	if (!path->ops->submit_cma(path, &record, encoding.end - (uint8_t *)&record, encoding.cma,
				   encoding.cma_count))
		return false;
	packet_note_sent(packet, record.header.flags & COMPACT_ACK_NOW);
	return true;
}

/* It is sure to arrive, so it needs no answer. */
static OUT_OF_LINE bool ring_send_close(struct packet *packet, struct path *path)
{
	struct flow *flow = packet->flow;
	struct compact_header *out = path->ops->reserve(path, sizeof(*out));

	if (!out)
		return false;
	*out = ring_header(flow, COMPACT_CLOSE, 0, 0);
	path->ops->submit(path, (struct marks){0}, sizeof(*out));
	packet_note_sent(packet, false);
	flow->ended = true;
	flow_arm(flow, 0);
	return true;
}

FLAT bool ring_send(struct packet *packet)
{
	const struct segment *segment = &packet->segment;
	struct flow *flow = packet->flow;
	struct path *path = flow->peer->path;
	struct compact_header header, *out;
	struct encoding encoding;

	if (unlikely(segment->flags & SEGMENT_CMA))
		return ring_send_cma(packet, path);
	if (unlikely(packet->closes))
		return ring_send_close(packet, path);
	header = ring_data_header(packet, 0);
	out = path->ops->reserve(path, ENCODED_HEADERS_MAX + segment->body);
	if (unlikely(!out))
		return false;
	flow->delivery->upcalls->encode(flow, segment, (uint8_t *)(out + 1), &encoding);
	header.value = encoding.next_header;
	*out = header;
	path->ops->submit(path, (struct marks){0}, encoding.end - (uint8_t *)out);
	flow->delivery->counters.tx_briefs += encoding.next_header == COMPACT_HDR_SEND;
	packet_note_sent(packet, header.flags & COMPACT_ACK_NOW);
	return true;
}

/* A target that loses a flow loses the answers that it owed, and says so only if asked. */
void ring_probe(struct flow *flow)
{
	struct packet *oldest = list_first(&flow->tx.in_flight, struct packet, in_state);
	struct ring_flow *ring = to_ring_flow(flow);
	struct path *path = flow->peer->path;
	instant_t now = flow->delivery->now;
	struct compact_header *out;

	if (!flow->initiator || !oldest ||
	    now - max_u64(max_u64(flow->heard, oldest->sent), ring->probed) < MAX_KEEPALIVE)
		return;
	out = path->ops->reserve(path, sizeof(*out));
	if (!out)
		return;
	ring->probed = now;
	*out = ring_header(flow, COMPACT_PROBE, oldest->sequence, 0);
	path->ops->submit(path, (struct marks){0}, sizeof(*out));
}

static uint32_t waiting_psn(struct list *node)
{
	return container_of(node, struct packet, in_state)->psn;
}

/* Records are resent in their first order, which ROD depends on. */
static OUT_OF_LINE void ring_requeue(struct packet *packet, uint8_t nack_code)
{
	packet_set_state(packet, PACKET_WAITING);
	list_remove(&packet->in_state);
	insert_by_psn(&packet->flow->tx.waiting, &packet->in_state, waiting_psn);
	flow_back_off(packet->flow, nack_code);
}

/* The record @before places from the oldest in flight found no flow, and nor will those after. */
static OUT_OF_LINE void ring_take_reset(struct flow *flow, uint16_t before, uint8_t return_code)
{
	const struct list *node = flow->tx.in_flight.next;
	const struct packet *first_unseen;

	if (flow->established || before) {
		while (before--)
			node = node->next;
		first_unseen = container_of(node, struct packet, in_state);
		/* Packets with later PSNs may have been executed before one was resent. */
		flow_reset(flow, first_unseen->transmissions == 1 ? first_unseen->psn
								  : flow->tx.next_psn);
	} else if (return_code > UET_RC_OK) {
		flow_fail(flow, OUTCOME_REFUSED, return_code);
	} else {
		list_for_each (packet, &flow->tx.in_flight, struct packet, in_state)
			ring_requeue(packet, UET_NACK_NO_PDC_AVAIL);
		flow->heard = flow->delivery->now;
		flow_wake(flow);
	}
}

static void ring_answer_packet(struct packet *packet, const struct compact_header *header,
			       const struct uet_packet *answer)
{
	struct flow *flow = packet->flow;
	duration_t took = flow->delivery->now - packet->sent;
	duration_t waited = (duration_t)header->value * COMPACT_TIME_UNIT;

	if (header->type == COMPACT_NACK) {
		ring_requeue(packet, header->value);
	} else if (header->type == COMPACT_RESPONSE) {
		if (took)
			peer_sample_rtt(flow->delivery, flow->peer, took);
		packet_answer(packet, &answer->response, response_data(answer));
	} else {
		if (took > waited)
			peer_sample_rtt(flow->delivery, flow->peer, took - waited);
		packet_answer(packet, NULL, NULL);
	}
}

FLAT OUT_OF_LINE void ring_take_answer(struct flow *flow, const struct compact_header *header,
				       const struct uet_packet *answer)
{
	struct transport_counters *counters = &flow->delivery->counters;
	struct packet *oldest = list_first(&flow->tx.in_flight, struct packet, in_state);
	uint16_t before = oldest ? header->sequence - oldest->sequence : 0;
	bool refuses = header->type == COMPACT_NACK || header->type == COMPACT_RESET;

	++*(refuses ? &counters->rx_nacks : &counters->rx_acks);
	if (unlikely(header->flags & COMPACT_CLOSE_REQUEST) && flow->initiator)
		flow_close_requested(flow);
	if (unlikely(!oldest || before > flow->tx.sequence - oldest->sequence)) {
		counters->drop_stale += !(header->flags & COMPACT_CLOSE_REQUEST);
		return;
	}
	if (unlikely(header->type == COMPACT_RESET)) {
		if (header->flags & COMPACT_PROBED)
			flow_reset(flow, flow->tx.next_psn);
		else
			ring_take_reset(flow, before, header->value & UET_RC_MASK);
		return;
	}

	list_for_each (packet, &flow->tx.in_flight, struct packet, in_state) {
		if (!before--) {
			ring_answer_packet(packet, header, answer);
			break;
		}
		packet_answer(packet, NULL, NULL);
	}
	flow->established = true;
	flow->heard = flow->delivery->now;
	flow_advance(flow);
	flow_wake_if_needed(flow);
}
