/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/fallback.h"

#include "transport/flight.h"
#include "transport/outbound.h"
#include "transport/peer.h"

#define RUDI_MAX_TRANSMISSIONS 8

/* Time already spent without progress still counts on a connection that is new. */
static void inherit_stall(struct connection *heir, const struct connection *connection)
{
	if (heir && heir->tx.next_psn == heir->start_psn)
		heir->tx.progress = connection->tx.progress;
}

/* RUDI's operations are idempotent, so whatever they have done, they can start again on RUD. */
void fallback_begin(struct connection *connection)
{
	/* Starting again would free this connection under us. Its timer fails it instead. */
	if (connection->peer->path->error) {
		connection_arm(connection, 0);
		return;
	}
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

void fallback_review(struct connection *connection)
{
	if (rudi_is_hopeless(connection))
		fallback_begin(connection);
}
