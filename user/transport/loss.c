/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/loss.h"

#include "transport/flight.h"
#include "transport/outbound.h"
#include "transport/peer.h"

/* Losses of one packet that show it to be too long: more if as long a one has arrived before. */
#define MTU_LOSSES_UNPROVEN 4
#define MTU_LOSSES_PROVEN 10

void loss_note_lateness(struct connection *connection, instant_t sent)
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

bool loss_suspects_mtu(const struct connection *connection)
{
	const struct packet *head = flight_head(connection);
	/* Lowering the MTU starts the count again, but does not clear the suspicion. */
	bool still_trying = connection->peer->payload_limit && head &&
			    head->transmissions >= MTU_LOSSES_UNPROVEN;

	return (connection->tx.head_losses >= MTU_LOSSES_UNPROVEN || still_trying) &&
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

void loss_declare(struct packet *packet, enum congestion_loss kind)
{
	struct connection *connection = packet->connection;

	flight_set_state(packet, PACKET_WAITING);
	connection_wake(connection);
	if (connection_is_local(connection))
		return;
	congestion_lost(&connection->peer->congestion, kind, packet->charge, packet->entropy,
			packet->sent, connection->transport->now);
	connection->peer->lossy |= kind == LOSS_INFERRED;
	peer_unblock(connection->transport, connection->peer);
	if (kind == LOSS_INFERRED && packet->psn == connection->tx.base_psn &&
	    packet->longest_body > SHORT_BODY)
		note_head_loss(connection, packet);
}

void loss_detect(struct connection *connection)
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
		loss_declare(packet, LOSS_INFERRED);
	}
}
