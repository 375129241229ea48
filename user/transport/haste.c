/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * A small send that would be the very next thing to go is sent first, and recorded afterwards. It
 * then has the state of any other packet in flight.
 */
#include "transport/brief.h"
#include "transport/connection.h"
#include "transport/emit.h"
#include "transport/flight.h"
#include "transport/outbound.h"
#include "transport/probe.h"
#include "transport/transmit.h"

static bool is_next(const struct connection *connection, uint32_t length)
{
	const struct path *path = connection->peer->path;
	const struct sender *tx = &connection->tx;

	return connection->peer_id && length <= path->payload_mtu &&
	       length <= path->cma_threshold - 1 && list_empty(&tx->queue) &&
	       list_empty(&tx->waiting) && !hold_is_pending(connection) && !tx->silent &&
	       !tx->indexed &&
	       tx->next_psn - tx->base_psn + 2 < min_u32(tx->range, BRIEF_MAX_BEHIND);
}

/*
 * The window is shared with the peer's other connections, which must not be overtaken. Credit and
 * the pacing of a window below one packet go by the backlog, in which this send is not counted.
 */
static bool window_is_free(struct connection *connection, instant_t now)
{
	struct peer *peer = connection->peer;

	return !peer->payload_limit && !congestion_uses_credit(&peer->congestion) &&
	       peer->congestion.window >= peer->congestion.mtu && list_empty(&peer->blocked) &&
	       list_empty(&connection->transport->ready) &&
	       !transport_backed_up(connection->transport) &&
	       congestion_next_send(&peer->congestion, now) <= now;
}

/* The compiler keeps little of these stand-ins for the message and its packet. */
static bool send_standard(struct connection *connection, const struct request *send,
			  const void *data, struct hasty *hasty)
{
	struct message message = {
		.job = send->job,
		.qpn = send->qpn,
		.initiator = send->initiator,
		.length = send->length,
		.operation =
			send->operation == OPERATION_SEND ? OPERATION_SEND : OPERATION_TAGGED_SEND,
		.has_immediate = send->has_immediate,
		.key = send->key,
		.immediate = send->immediate,
		.state.id = connection->tx.next_id,
	};
	struct packet packet = {
		.connection = connection,
		.message = &message,
		.psn = connection->tx.next_psn,
		.length = send->length,
		.body = send->length,
	};

	hasty->ack_now |= transmit_needs_ack(connection, &packet);
	return emit_unrecorded(&packet, data, hasty->ack_now, &hasty->entropy);
}

bool transport_send_now(struct transport *transport, const struct request *send, const void *data,
			bool awaited, instant_t now)
{
	struct connection *connection =
		connection_existing(transport, send->route, send->job, send->qpn, send->delivery);

	if (unlikely(!connection || !is_next(connection, send->length) ||
		     !pool_ready(&transport->packet_pool)))
		return false;
	transport->hasty = (struct hasty){.ack_now = awaited};
	if (connection_is_local(connection))
		return brief_send(connection, send, data, awaited);
	transport->now = now;
	return window_is_free(connection, now) &&
	       send_standard(connection, send, data, &transport->hasty);
}

void transport_keep_sent(struct transport *transport, struct message *message, instant_t now)
{
	struct connection *connection = transport->last_used;
	struct message_state *state = &message->state;
	struct packet *packet;

	transport->now = now;
	outbound_open(connection, message, now);
	state->first_psn = connection->tx.next_psn;
	state->id = connection->tx.next_id++;
	packet = flight_number(connection, message, message->length, message->length);
	packet->longest_body = message->length;
	packet->entropy = transport->hasty.entropy;
	state->cut = message->length;
	state->packets = state->unanswered = 1;
	state->all_cut = true;
	connection->tx.ack_wanted &= !transport->hasty.ack_now;
	emit_note_sent(packet, transport->hasty.ack_now);
	probe_arm(connection);
}
