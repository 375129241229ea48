/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Sends a packet that has a PSN: its PDS header, its entropy, and its fragments if it needs any. */
#include "transport/pds/pds.h"

/*
 * Nothing else shows that a response is to our request, so ids have a generator of their own, with
 * a secret start and step. It is no cipher, but nothing else that is sent gives it away.
 */
uint64_t rudi_choose_id(struct pds *pds)
{
	for (;;) {
		uint32_t id =
			(uint32_t)pds->kind.delivery->config.slot << UET_PKT_ID_SLOT_SHIFT |
			mix_u64(pds->rudi_state += pds->rudi_step) >> (64 - UET_PKT_ID_SLOT_SHIFT);

		if (!pds_find_packet(pds, id))
			return id;
	}
}

static void packet_index(struct pdc *pdc, struct packet *packet)
{
	struct pds *pds = pdc_pds(pdc);

	packet->indexed = true;
	packet->entropy = packet->next_fragment = packet->longest_body = 0;
	table_insert(&pds->packet_table, &packet->by_psn,
		     pdc->flow.mode == DELIVERY_RUDI ? rudi_choose_id(pds)
						     : flow_key(&pdc->flow, packet->psn));
	if (packet->psn == pdc->flow.tx.base_psn)
		pdc->quiet_since = pdc->flow.delivery->now;
}

void pdc_release_packet(struct packet *packet)
{
	struct pdc *pdc = to_pdc(packet->flow);

	table_remove(&pdc_pds(pdc)->packet_table, &packet->by_psn);
	pdc->oldest_losses = 0;
}

static struct pds_header request_header(const struct packet *packet, bool ack_now)
{
	const struct flow *flow = packet->flow;
	const struct congestion *congestion = &flow->peer->congestion;
	const struct pdc *pdc = to_pdc(flow);
	bool ordered = flow->mode == DELIVERY_ROD;
	struct pds_header header = {
		.type = ordered ? UET_PDS_ROD_REQ : UET_PDS_RUD_REQ,
		.flags = packet->transmissions ? UET_PDS_RETX : 0,
		.psn = packet->psn,
	};

	if (unlikely(!mode_is_reliable(flow->mode))) {
		header.type = flow->mode == DELIVERY_UUD ? UET_PDS_UUD_REQ : UET_PDS_RUDI_REQ;
		header.psn = (uint32_t)packet->by_psn.key;
		return header;
	}
	header.flags |= ack_now ? UET_PDS_ACK_NOW : 0;
	header.spdcid = flow->id;
	header.dpdcid = pdc->peer_id;
	if (unlikely(!pdc->peer_id)) {
		header.flags |= UET_PDS_SYN;
		header.dpdcid = packet->psn - pdc->start_psn;
	}
	if (unlikely(packet->closes)) {
		header.type = UET_PDS_CONTROL;
		header.next = flow->initiator ? UET_CONTROL_CLOSE_CMD : UET_CONTROL_CLOSE_REQ;
		return header;
	}
	header.psn_offset = (int16_t)(flow->tx.base_psn - 1 - packet->psn);
	if (unlikely(congestion_uses_credit(congestion))) {
		header.type = ordered ? UET_PDS_ROD_CC_REQ : UET_PDS_RUD_CC_REQ;
		header.value = congestion_credit_target(congestion);
	}
	return header;
}

static void packet_encode(const struct packet *packet, bool ack_now, uint8_t *out,
			  struct encoding *encoding)
{
	struct pds_header header = request_header(packet, ack_now);
	uint8_t *ses = out + uet_pds_size(UET_PROLOGUE(header.type, 0, 0));

	encoding->body = encoding->end = ses;
	if (likely(!packet->closes)) {
		packet->flow->delivery->upcalls->encode(packet->flow, &packet->segment, ses,
							encoding);
		header.next = encoding->next_header;
	}
	encode_pds(out, &header);
}

/* Only a full frame's payload leaves less than the longest headers need, and its own fit. */
static uint32_t segment_space(const struct path *path, uint32_t body)
{
	return max_u32(min_u32(body + ENCODED_HEADERS_MAX, path_room(path)),
		       body + sizeof(struct uet_pds_request) +
			       sizeof(struct uet_ses_data_response));
}

/* An ACK then needs no frame of its own. No path may find a packet too long for its sake. */
static bool packet_may_carry_ack(const struct packet *packet, uint32_t body)
{
	const struct flow *flow = packet->flow;
	uint32_t length = body + sizeof(struct uet_pds_ack_cc);

	if (!(flow->features & UET_FEATURE_CARRIED_ACK_V1) || !flow->initiator ||
	    packet->segment.flags & SEGMENT_PACKED || packet->transmissions || packet->closes)
		return false;
	return length <= UET_MIN_PAYLOAD_MTU ||
	       length <= min_u32(flow->peer->payload_proven, flow_max_payload(flow, false));
}

static bool packet_send_whole(struct packet *packet, struct marks marks, bool ack_now)
{
	struct path *path = packet->flow->peer->path;
	uint32_t body = packet->segment.message ? packet->segment.body : 0;
	struct pdc *owing =
		packet_may_carry_ack(packet, body) ? ack_to_carry(to_pdc(packet->flow)) : NULL;
	uint8_t *out = path->ops->reserve(
		path, segment_space(path, body + (owing ? sizeof(struct uet_pds_ack_cc) : 0)));
	struct encoding encoding;

	if (unlikely(!out))
		return false;
	packet_encode(packet, ack_now, out, &encoding);
	if (owing) {
		out[1] |= UET_PDS_CARRIES_ACK;
		encoding.end = ack_encode_carried(owing, encoding.end);
	}
	path->ops->submit(path, marks, encoding.end - out);
	packet->longest_body = min_u64(encoding.end - encoding.body, UINT16_MAX);
	return true;
}

static OUT_OF_LINE bool packet_send_fragments(struct packet *packet, struct marks marks,
					      uint32_t limit)
{
	struct path *path = packet->flow->peer->path;
	uint8_t whole[DATAGRAM_MAX_SIZE];
	struct encoding encoding;
	uint32_t headers, total;

	packet_encode(packet, true, whole, &encoding);
	headers = encoding.body - whole;
	total = encoding.end - encoding.body;
	if (total <= limit)
		return packet_send_whole(packet, marks, true);

	whole[1] |= UET_PDS_FRAGMENT;
	for (uint32_t offset = packet->next_fragment; offset < total; offset += limit) {
		struct uet_fragment fragment = {htobe16(offset), htobe16(total)};
		uint32_t length = min_u32(limit, total - offset);
		uint8_t *out = path->ops->reserve(path, headers + sizeof(fragment) + length);

		packet->next_fragment = offset;
		if (!out)
			return false;
		memcpy(out, whole, headers);
		memcpy(out + headers, &fragment, sizeof(fragment));
		memcpy(out + headers + sizeof(fragment), encoding.body + offset, length);
		path->ops->submit(path, marks, headers + sizeof(fragment) + length);
		packet->flow->delivery->counters.tx_fragments++;
	}
	packet->next_fragment = 0;
	packet->longest_body = limit;
	return true;
}

static struct marks packet_marks(const struct packet *packet)
{
	const struct flow *flow = packet->flow;
	struct delivery *delivery = flow->delivery;
	const struct transport_config *config = &delivery->config;
	bool controlled = flow->mode != DELIVERY_UUD && flow->peer->congestion.algorithm.adaptive;
	bool sprayed = flow->mode != DELIVERY_ROD || !flow->initiator ||
		       (packet->segment.message && packet->segment.flags & SEGMENT_SPRAYED);

	return (struct marks){
		/* A train has one source port. */
		.entropy = flow_is_in_train(flow)
				   ? flow->peer->path->open_train.entropy
				   : congestion_entropy(&flow->peer->congestion, sprayed),
		.dscp = packet->transmissions ? config->dscp_retransmit : config->dscp_data,
		.ecn = controlled ? ECN_CAPABLE : ECN_NOT_CAPABLE,
		.train = flow->features & UET_FEATURE_TRAINS_V1 ? flow->serial : 0,
	};
}

FLAT OUT_OF_LINE bool pdc_transmit(struct packet *packet, bool ack_now)
{
	struct flow *flow = packet->flow;
	struct pdc *pdc = to_pdc(flow);
	struct marks marks = packet_marks(packet);
	uint32_t limit = flow->peer->payload_limit;
	instant_t now = flow->delivery->now;
	bool too_long = unlikely(limit) && packet->segment.body > limit &&
			flow->features & UET_FEATURE_FRAGMENT_V1;

	packet->entropy = marks.entropy;
	flow->peer->path->exceeds_window =
		flow->peer->congestion.in_flight > flow->delivery->config.max_window;
	if (!(too_long ? packet_send_fragments(packet, marks, limit)
		       : packet_send_whole(packet, marks, ack_now)))
		return false;

	if (likely(!packet->transmissions))
		packet->first_sent = now;
	packet_note_sent(packet, ack_now);
	pdc->unrequested_bytes = ack_now ? 0 : pdc->unrequested_bytes + packet->charge;
	pdc->cleared_psn = flow->tx.base_psn;
	if (!flow->tx.backoff)
		pdc->quiet_since = now;
	if (flow->mode != DELIVERY_UUD)
		congestion_sent(&flow->peer->congestion, packet->charge, now);
	return true;
}

/* A window that is much used asks for an ACK four times over, and as it fills. */
static bool window_needs_ack(const struct pdc *pdc, const struct packet *packet)
{
	const struct congestion *congestion = &pdc->flow.peer->congestion;
	uint32_t size = packet_nominal_size(packet);

	return (pdc->unrequested_bytes + size >= congestion->window / 4 &&
		congestion->in_flight + size + congestion->backlog >= congestion->window / 2) ||
	       congestion->in_flight + 2 * size > congestion->window;
}

bool pdc_send(struct packet *packet)
{
	struct flow *flow = packet->flow;
	struct pdc *pdc = to_pdc(flow);
	/* Without a PSN to fill, a packet that has lost its message need not go. */
	bool needed = packet->segment.message || mode_is_reliable(flow->mode);

	if (likely(!packet->indexed))
		packet_index(pdc, packet);
	if (needed &&
	    !pdc_transmit(packet, packet_needs_ack(packet) || window_needs_ack(pdc, packet)))
		return false;
	if (unlikely(flow->mode == DELIVERY_UUD || !needed)) {
		packet_answer(packet, NULL, NULL);
		flow_advance(flow);
	}
	return true;
}

bool pdc_window_allows(struct flow *flow, const struct packet *waiting)
{
	instant_t now = flow->delivery->now, when;

	if (flow->mode == DELIVERY_UUD)
		return true;
	when = congestion_next_send(&flow->peer->congestion, now);
	/* However far losses have shrunk the window, the oldest packet must get its tries. */
	if (unlikely(waiting) && waiting->transmissions && waiting->psn == flow->tx.base_psn)
		when = min_u64(when, waiting->sent + MAX_PROBE_TIMEOUT);
	if (likely(when <= now))
		return true;
	flow_arm(flow, when);
	return false;
}
