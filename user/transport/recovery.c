/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/recovery.h"

#include "transport/connection.h"
#include "transport/control.h"
#include "transport/fallback.h"
#include "transport/flight.h"
#include "transport/loss.h"
#include "transport/peer.h"
#include "transport/probe.h"
#include "transport/response.h"
#include "transport/transmit.h"

/* What one ACK has shown. */
struct tally {
	struct congestion_ack ack;
	uint32_t turn; /* the latest transmission known to have arrived */
	instant_t turn_sent;
};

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
			loss_note_lateness(connection, packet->sent);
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
			loss_note_lateness(connection, packet->first_sent);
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
	loss_detect(connection);
	transmit_wake_if_needed(connection);
	probe_arm(connection);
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

/* What was sent a window ago has left the cache. */
static void prefetch_acknowledged(const struct sender *tx, uint32_t cack)
{
	list_for_each (packet, &tx->packets, struct packet, in_order) {
		if (psn_diff(packet->psn, cack) > 0)
			break;
		prefetch_object(packet, sizeof(*packet));
		prefetch_object(packet->message, sizeof(*packet->message));
	}
}

static void take_cumulative(struct connection *connection, uint32_t cack, struct tally *tally)
{
	prefetch_acknowledged(&connection->tx, cack);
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

void recovery_rudi(struct packet *packet, const struct uet_packet *answer)
{
	struct connection *connection = packet->connection;
	const struct pds_header *pds = &answer->pds;
	struct tally tally = {.ack.marked = pds->flags & UET_PDS_MARKED,
			      .turn = connection->tx.arrived_turn};
	uint8_t code = answer->response.return_code;
	uint32_t old_base = connection->tx.base_psn;

	if (code == UET_RC_UNSUPPORTED_SIZE || code == UET_RC_UNSUPPORTED_OP) {
		fallback_begin(connection);
		return;
	}
	connection->rudi_works = true;
	note_trigger(packet, pds->flags, 0, &tally);
	note_arrival(packet, &tally);
	response_apply(packet, answer);
	conclude(connection, &tally, old_base);
	fallback_review(connection);
}
