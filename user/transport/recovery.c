/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/recovery.h"

#include "transport/connection.h"
#include "transport/control.h"
#include "transport/emit.h"
#include "transport/flight.h"
#include "transport/outbound.h"
#include "transport/peer.h"
#include "transport/response.h"
#include "transport/transmit.h"

/* Unanswered probes after which the peer counts as silent, and after which data is resent too. */
#define SILENT_BACKOFF 2
#define RESEND_BACKOFF 10
/* Losses of one packet that show it to be too long: more if as long a one has arrived before. */
#define MTU_LOSSES_UNPROVEN 4
#define MTU_LOSSES_PROVEN 10
/* No path is so narrow that a packet with this much after its headers would not pass. */
#define SHORT_BODY 256
#define RUDI_MAX_TRANSMISSIONS 8

/* What one ACK has shown. */
struct tally {
	struct congestion_ack ack;
	uint32_t turn; /* the latest transmission known to have arrived */
	instant_t turn_sent;
};

static void note_lateness(struct connection *connection, instant_t sent)
{
	const struct transport *transport = connection->transport;
	struct peer *peer = connection->peer;
	duration_t took = transport->now - sent, late;

	if (took <= connection->tx.arrived_rtt)
		return;
	late = took - connection->tx.arrived_rtt;
	late = min_u64(late + late / 4, 16 * peer->min_rtt + 100 * transport->config.jitter);
	peer->reordering = max_u64(peer->reordering, late);
}

static void note_turn(struct tally *tally, const struct packet *packet)
{
	if (psn_diff(packet->turn, tally->turn) <= 0)
		return;
	tally->turn = packet->turn;
	tally->turn_sent = packet->sent;
}

static void note_arrival(struct packet *packet, struct tally *tally)
{
	struct connection *connection = packet->connection;
	struct peer *peer = connection->peer;
	struct sender *tx = &connection->tx;

	if (packet->state >= PACKET_ARRIVED)
		return;
	tally->ack.bytes += packet_nominal_size(packet);
	/* Which copy of a resent packet has arrived, only the ACK that it drew can tell. */
	if (likely(packet->transmissions == 1)) {
		if (unlikely(psn_diff(packet->turn, tx->arrived_turn) < 0))
			note_lateness(connection, packet->sent);
		note_turn(tally, packet);
		peer->payload_proven = max_u32(peer->payload_proven, packet->longest_body);
	}
	if (unlikely(tx->head_losses) &&
	    packet->longest_body >= flight_head(connection)->longest_body)
		tx->head_losses = 0;
	flight_set_state(packet, PACKET_ARRIVED);
}

/* Learns what it can from the packet that drew an answer with @flags. */
static void note_trigger(struct packet *packet, uint8_t flags, duration_t service,
			 struct tally *tally)
{
	struct connection *connection = packet->connection;
	struct transport *transport = connection->transport;
	bool of_resent = flags & UET_PDS_RETX;
	duration_t took = transport->now - packet->sent;

	if (packet->state >= PACKET_ARRIVED)
		return;
	if (packet->transmissions > 1 && !of_resent) {
		transport->counters.spurious_retransmits++;
		/* A copy sent into silence, rather than for a loss, shows no reordering. */
		if (!connection->tx.backoff)
			note_lateness(connection, packet->first_sent);
		return;
	}
	note_turn(tally, packet);
	tally->ack.sent = packet->sent;
	tally->ack.entropy = packet->entropy;
	if (packet->transmissions == 1 + of_resent && took > service) {
		tally->ack.rtt = took - service;
		peer_measure(transport, connection->peer, tally->ack.rtt);
	}
}

bool recovery_suspects_mtu(const struct connection *connection)
{
	return connection->tx.head_losses >= MTU_LOSSES_UNPROVEN &&
	       connection->transport->now - connection->heard < SECOND;
}

static void note_head_loss(struct connection *connection, const struct packet *packet)
{
	struct peer *peer = connection->peer;
	struct sender *tx = &connection->tx;
	bool proven = packet->longest_body <= peer->payload_proven;

	tx->head_losses += tx->head_losses < UINT8_MAX;
	if (tx->head_losses > 1)
		outbound_greet(connection);
	if (tx->head_losses < (proven ? MTU_LOSSES_PROVEN : MTU_LOSSES_UNPROVEN) ||
	    packet->longest_body <= UET_MIN_PAYLOAD_MTU ||
	    !(connection->features & UET_FEATURE_FRAGMENT_V1))
		return;
	peer_lower_mtu(connection->transport, peer, packet->longest_body);
	tx->head_losses = 0;
	tx->backoff = 0;
}

static void lose(struct packet *packet, enum congestion_loss kind)
{
	struct connection *connection = packet->connection;

	flight_set_state(packet, PACKET_WAITING);
	connection_wake(connection);
	if (connection_is_local(connection))
		return;
	congestion_lost(&connection->peer->congestion, kind, packet->charge, packet->entropy,
			packet->sent, connection->transport->now);
	peer_unblock(connection->transport, connection->peer);
	if (kind == LOSS_INFERRED && packet->psn == connection->tx.base_psn &&
	    packet->longest_body > SHORT_BODY)
		note_head_loss(connection, packet);
}

static void detect_losses(struct connection *connection)
{
	struct peer *peer = connection->peer;
	struct sender *tx = &connection->tx;

	list_for_each (packet, &tx->flight, struct packet, in_state) {
		instant_t due;

		if (likely(psn_diff(packet->turn, tx->arrived_turn) >= 0))
			break;
		due = packet->sent + tx->arrived_rtt +
		      max_u64(peer->reordering, min_u64(peer->rtt, tx->arrived_rtt) / 4);
		if (due > connection->transport->now) {
			connection_arm(connection, due);
			break;
		}
		/* Reordering that is real shows itself again, and widens the allowance back. */
		peer->reordering -= peer->reordering / 32;
		connection->transport->counters.losses_inferred++;
		lose(packet, LOSS_INFERRED);
	}
}

static void conclude(struct connection *connection, struct tally *tally, uint32_t old_base)
{
	struct transport *transport = connection->transport;
	struct peer *peer = connection->peer;
	struct sender *tx = &connection->tx;

	flight_advance(connection);
	connection->heard = transport->now;
	tx->silent = false;
	if (tally->ack.bytes || tx->base_psn != old_base) {
		tx->backoff = 0;
		tx->quiet_since = transport->now;
	}
	if (tally->turn != tx->arrived_turn) {
		tx->arrived_turn = tally->turn;
		tx->arrived_rtt = transport->now - tally->turn_sent;
	}
	if (!connection_is_local(connection)) {
		transport->counters.ecn_marks += tally->ack.marked;
		congestion_acked(&peer->congestion, &tally->ack, transport->now);
		peer_unblock(transport, peer);
	}
	detect_losses(connection);
	transmit_wake_if_needed(connection);
	recovery_arm(connection);
}

static void take_explicit(struct connection *connection, const struct uet_packet *ack,
			  duration_t service, struct tally *tally)
{
	struct packet *packet = flight_find(connection, ack->pds.psn + ack->pds.psn_offset);
	bool answers = pds_has_response(&ack->pds) && ack->response.opcode != UET_RESPONSE_NONE;

	if (!packet || !packet->transmissions || packet->state == PACKET_ANSWERED ||
	    (packet->fetches && !answers))
		return;
	note_trigger(packet, ack->pds.flags, service, tally);
	note_arrival(packet, tally);
	if (answers)
		response_apply(packet, ack);
}

static bool awaits_data(const struct packet *packet)
{
	return packet->fetches && packet->message;
}

static void take_cumulative(struct connection *connection, uint32_t cack, struct tally *tally)
{
	list_for_each (packet, &connection->tx.packets, struct packet, in_order) {
		if (psn_diff(packet->psn, cack) > 0 || !packet->transmissions)
			break;
		if (packet->state == PACKET_ANSWERED || unlikely(awaits_data(packet)))
			continue;
		note_arrival(packet, tally);
		response_apply(packet, NULL);
	}
}

static void take_selective(struct connection *connection, const struct pds_header *ack,
			   struct tally *tally)
{
	uint32_t base = ack->psn + ack->sack_offset;

	for (uint64_t bits = ack->sack; bits; bits &= bits - 1) {
		struct packet *packet = flight_find(connection, base + __builtin_ctzll(bits));

		if (packet && packet->transmissions && !awaits_data(packet))
			note_arrival(packet, tally);
	}
}

/* Returns the receiver's service time. */
static duration_t take_feedback(struct connection *connection, const struct pds_header *ack,
				struct congestion_feedback *feedback)
{
	struct sender *tx = &connection->tx;
	uint64_t state = ack->cc_state;

	if (psn_diff(ack->psn, tx->base_psn) >= 0)
		tx->range = ack->mpr ? min_u32(ack->mpr * UET_MPR_UNIT, PSN_WINDOW) : PSN_WINDOW;
	/* A peer that keeps no congestion state may take a probe for a fatal surprise. */
	tx->can_probe |= state || ack->cc_type;
	*feedback = (struct congestion_feedback){.type = ack->cc_type};
	if (ack->cc_type == UET_CC_CREDIT) {
		feedback->credit = state >> CC_STATE_CREDIT_SHIFT;
		return 0;
	}
	feedback->restore = state >> CC_STATE_RESTORE_SHIFT & 1;
	feedback->penalty = state >> CC_STATE_PENALTY_SHIFT & CC_STATE_PENALTY_MASK;
	return (state >> CC_STATE_SERVICE_SHIFT) * CC_STATE_SERVICE_UNIT;
}

static void take_requests(struct connection *connection, const struct pds_header *ack)
{
	const struct transport *transport = connection->transport;
	const struct packet *head = flight_head(connection);
	struct sender *tx = &connection->tx;

	if ((ack->flags & UET_ACK_REQUEST_MASK) == UET_ACK_REQUEST_CLOSE && connection->initiator) {
		connection->close_wanted = true;
		connection_arm(connection, 0);
	}
	if (!(ack->flags & UET_ACK_REQUEST_MASK) || tx->told_psn == tx->base_psn ||
	    psn_diff(tx->base_psn - 1, ack->psn) <= 0)
		return;
	/* The next request carries the clear for free, unless completions wait behind it. */
	tx->clear_at = transport->now;
	if (!head || head->state != PACKET_ARRIVED)
		tx->clear_at += peer_probe_timeout(transport, connection->peer, 0);
	connection_arm(connection, tx->clear_at);
}

/* Returns false, and counts it, if @ack is not from the peer of @connection about our packets. */
static bool accept_ack(struct connection *connection, const struct uet_packet *ack)
{
	const struct pds_header *pds = &ack->pds;
	const struct sender *tx = &connection->tx;
	bool plausible = tx->next_psn - 1 - pds->psn <= 4 * PSN_WINDOW;

	if (plausible && pds->spdcid && (connection->peer_id ?: pds->spdcid) == pds->spdcid) {
		connection->peer_id = pds->spdcid;
		return true;
	}
	/* With no connection at the target, nobody there owns the job or the process. */
	if (!connection->peer_id && pds_has_response(pds) &&
	    ack->response.return_code > UET_RC_OK &&
	    flight_find(connection, pds->psn + pds->psn_offset))
		connection_fail(connection, OUTCOME_REFUSED, ack->response.return_code);
	else
		connection->transport->counters.drop_stale++;
	return false;
}

void recovery_ack(struct connection *connection, const struct uet_packet *ack)
{
	const struct pds_header *pds = &ack->pds;
	struct sender *tx = &connection->tx;
	struct tally tally = {.ack.marked = pds->flags & UET_PDS_MARKED, .turn = tx->arrived_turn};
	struct congestion_feedback feedback;
	uint32_t old_base = tx->base_psn;
	duration_t service = 0;

	if (unlikely(!accept_ack(connection, ack)))
		return;
	connection_confirm(connection);
	if (likely(pds->type == UET_PDS_ACK_CC)) {
		service = take_feedback(connection, pds, &feedback);
		tally.ack.feedback = &feedback;
	}
	if (likely(!(pds->flags & UET_ACK_PROBE)))
		take_explicit(connection, ack, service, &tally);
	take_cumulative(connection, pds->psn, &tally);
	take_selective(connection, pds, &tally);
	if (unlikely(pds->flags & UET_ACK_PROBE) &&
	    (uint16_t)pds->psn_offset == (uint16_t)tx->probe_turn &&
	    psn_diff(tx->probe_turn, tally.turn) > 0) {
		tally.turn = tx->probe_turn;
		tally.turn_sent = tx->probe_sent;
	}
	conclude(connection, &tally, old_base);
	take_requests(connection, pds);
	if (unlikely(connection->ended))
		connection_free(connection);
}

static void back_off(struct connection *connection, uint8_t code)
{
	struct transport *transport = connection->transport;
	struct sender *tx = &connection->tx;

	tx->busy_code = code;
	if (transport->now < tx->resend_at)
		return;
	tx->resend_at =
		transport->now + peer_probe_timeout(transport, connection->peer, tx->busy_nacks);
	tx->busy_nacks += tx->busy_nacks < UINT8_MAX;
}

/* A NACK of an earlier copy says nothing of the one that is in flight now. */
static bool is_nacked_copy(const struct packet *packet, const struct pds_header *nack)
{
	return packet && packet->state == PACKET_IN_FLIGHT &&
	       (packet->transmissions == 1 || (nack->flags & UET_PDS_RETX));
}

static void take_retryable(struct connection *connection, struct packet *packet,
			   const struct pds_header *nack)
{
	struct packet *expected;

	switch (nack->nack_code) {
	case UET_NACK_TRIMMED:
	case UET_NACK_TRIMMED_LASTHOP:
	case UET_NACK_TRIMMED_ACK:
		connection->transport->counters.trims++;
		lose(packet, nack->nack_code == UET_NACK_TRIMMED_LASTHOP ? LOSS_TRIMMED_LAST_HOP
									 : LOSS_TRIMMED);
		break;
	case UET_NACK_ROD_OOO:
		expected = flight_find(connection, nack->value);
		if (expected && expected->state == PACKET_IN_FLIGHT &&
		    psn_diff(expected->turn, packet->turn) < 0)
			lose(expected, LOSS_INFERRED);
		/* fallthrough */
	case UET_NACK_PKT_NOT_RCVD:
	case UET_NACK_ACK_WITH_DATA:
	case UET_NACK_RCVR_INFER_LOSS:
		lose(packet, LOSS_INFERRED);
		break;
	case UET_NACK_NO_PDC_AVAIL ... UET_NACK_PSN_OOR_WINDOW:
	case UET_NACK_EXP_NORMAL:
	case UET_NACK_EXP_ERR:
		lose(packet, LOSS_RECEIVER_BUSY);
		back_off(connection, nack->nack_code);
		break;
	default:
		break;
	}
}

static bool is_fatal(uint8_t code)
{
	switch (code) {
	case UET_NACK_INV_DPDCID ... UET_NACK_CLOSING_IN_ERR:
	case UET_NACK_GTD_RESP_UNAVAIL:
	case UET_NACK_INVALID_SYN ... UET_NACK_NEW_START_PSN:
	case UET_NACK_UNEXP_EVENT:
	case UET_NACK_EXP_FATAL:
		return true;
	default:
		return false;
	}
}

static void take_fatal(struct connection *connection, const struct packet *packet,
		       const struct pds_header *nack)
{
	uint32_t unseen = connection->tx.next_psn;

	if (!connection->named) {
		connection_free(connection);
		return;
	}
	/* A new connection could draw these again, for ever. */
	if (!connection->peer_id || nack->nack_code > UET_NACK_CLOSING_IN_ERR) {
		connection_fail(connection, OUTCOME_PEER_RESET, 0);
		return;
	}
	/* If the first copy found no connection, so did everything that was sent after it. */
	if (packet && nack->nack_code <= UET_NACK_PDC_HDR_MISMATCH &&
	    !(nack->flags & UET_PDS_RETX) && packet->state < PACKET_ARRIVED &&
	    psn_diff(packet->turn, connection->tx.arrived_turn) > 0)
		unseen = packet->psn;
	connection_reset(connection, unseen);
}

void recovery_nack(struct connection *connection, const struct pds_header *nack)
{
	struct packet *packet = flight_find(connection, nack->psn);
	bool from_peer = nack->spdcid && nack->spdcid == connection->peer_id;

	if (!from_peer && (!packet || (nack->spdcid && connection->peer_id))) {
		connection->transport->counters.drop_stale++;
		return;
	}
	if (is_fatal(nack->nack_code)) {
		take_fatal(connection, packet, nack);
		return;
	}
	connection->heard = connection->transport->now;
	connection->tx.silent = false;
	if (nack->nack_code == UET_NACK_RCVD_SES_PROCG) {
		connection->tx.busy_code = UET_NACK_NO_SES_MSG_AVAIL;
		connection->tx.busy_nacks = max_u32(connection->tx.busy_nacks, 1);
	} else if (is_nacked_copy(packet, nack)) {
		connection->tx.backoff = 0;
		take_retryable(connection, packet, nack);
	}
}

/* Time already spent without progress still counts on a connection that is new. */
static void inherit_stall(struct connection *heir, const struct connection *connection)
{
	if (heir && heir->tx.next_psn == heir->start_psn)
		heir->tx.progress = connection->tx.progress;
}

/* RUDI's operations are idempotent, so whatever they have done, they can start again on RUD. */
static void leave_rudi(struct connection *connection)
{
	connection->falls_back = true;
	list_for_each (message, &connection->tx.open, struct message, state.open) {
		outbound_withdraw(message);
		message->delivery = DELIVERY_RUD;
		outbound_start(connection->transport, message, message->state.since);
		inherit_stall(message->state.connection, connection);
	}
	list_for_each (packet, &connection->tx.packets, struct packet, in_order)
		flight_set_state(packet, PACKET_ANSWERED);
	flight_advance(connection);
	peer_unblock(connection->transport, connection->peer);
}

/* Either the packets are too long for the path, or the target does not know RUDI. */
static bool rudi_is_hopeless(const struct connection *connection)
{
	const struct packet *head = flight_head(connection);

	return connection->delivery == DELIVERY_RUDI && head &&
	       head->transmissions >= RUDI_MAX_TRANSMISSIONS &&
	       (!connection->rudi_works || head->length > UET_MIN_PAYLOAD_MTU);
}

void recovery_rudi(struct packet *packet, const struct uet_packet *answer)
{
	struct connection *connection = packet->connection;
	const struct pds_header *pds = &answer->pds;
	struct tally tally = {.ack.marked = pds->flags & UET_PDS_MARKED,
			      .turn = connection->tx.arrived_turn};
	uint8_t code = pds->type == UET_PDS_RUDI_RESP ? answer->response.return_code : 0;
	uint32_t old_base = connection->tx.base_psn;

	if (pds->type != UET_PDS_RUDI_RESP) {
		if (is_fatal(pds->nack_code))
			leave_rudi(connection);
		else if (is_nacked_copy(packet, pds))
			take_retryable(connection, packet, pds);
		return;
	}
	if (code == UET_RC_UNSUPPORTED_SIZE || code == UET_RC_UNSUPPORTED_OP) {
		leave_rudi(connection);
		return;
	}
	connection->rudi_works = true;
	note_trigger(packet, pds->flags, 0, &tally);
	note_arrival(packet, &tally);
	response_apply(packet, answer);
	conclude(connection, &tally, old_base);
	if (rudi_is_hopeless(connection))
		leave_rudi(connection);
}

static instant_t probe_time(const struct connection *connection)
{
	const struct packet *head = flight_head(connection);
	const struct sender *tx = &connection->tx;

	if (!head || (list_empty(&tx->flight) && head->state != PACKET_ARRIVED))
		return NEVER;
	return tx->quiet_since +
	       peer_probe_timeout(connection->transport, connection->peer, tx->backoff);
}

void recovery_arm(struct connection *connection)
{
	connection_arm(connection, probe_time(connection));
}

/* The path may be too narrow for the oldest packet, and only an ACK can start to show that. */
static void send_something_short(struct connection *connection)
{
	list_for_each (packet, &connection->tx.flight, struct packet, in_state) {
		if (packet->longest_body <= SHORT_BODY && connection_is_reliable(connection)) {
			emit_packet(packet, true);
			return;
		}
	}
	outbound_greet(connection);
}

/* On a path known to lose packets, a short one is as cheap as a probe and a round trip sooner. */
static bool resend_short_tail(struct connection *connection)
{
	struct packet *newest = container_of(connection->tx.flight.prev, struct packet, in_state);

	return connection->tx.backoff == 1 && connection->peer->retransmits &&
	       newest->transmissions == 1 && newest->longest_body <= SHORT_BODY &&
	       emit_packet(newest, true);
}

static void probe(struct connection *connection)
{
	struct transport *transport = connection->transport;
	struct sender *tx = &connection->tx;
	struct packet *head = flight_head(connection);
	struct packet *oldest = list_first(&tx->flight, struct packet, in_state);
	bool by_control = tx->can_probe && oldest && tx->backoff < RESEND_BACKOFF;

	transport->counters.timeouts++;
	if (oldest && !connection_is_local(connection))
		congestion_lost(&connection->peer->congestion, LOSS_TIMEOUT,
				packet_nominal_size(oldest), oldest->entropy, oldest->sent,
				transport->now);
	if (++tx->backoff >= SILENT_BACKOFF) {
		tx->backoff = min_u32(tx->backoff, UINT8_MAX - 1);
		tx->silent = true;
		if (head->longest_body > SHORT_BODY && !tx->can_probe)
			send_something_short(connection);
	}
	/* A copy of a packet that has arrived draws its response again, and carries the clear. */
	if (!by_control || head->state == PACKET_ARRIVED) {
		if (head->message || connection_is_reliable(connection))
			emit_packet(head, true);
		else
			flight_set_state(head, PACKET_ANSWERED);
	}
	if (tx->can_probe && oldest && !resend_short_tail(connection)) {
		tx->probe_turn = ++tx->turn;
		tx->probe_sent = transport->now;
		control_send(connection, UET_CONTROL_PROBE, tx->probe_turn, oldest->psn);
	}
	if (tx->silent)
		flight_discount(connection);
	tx->quiet_since = transport->now;
	flight_advance(connection);
}

void recovery_expire(struct connection *connection)
{
	detect_losses(connection);
	if (rudi_is_hopeless(connection))
		leave_rudi(connection);
	if (probe_time(connection) <= connection->transport->now)
		probe(connection);
	recovery_arm(connection);
}
