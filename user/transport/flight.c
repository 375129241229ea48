/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/flight.h"

#include "transport/outbound.h"
#include "transport/peer.h"

/*
 * Nothing else shows that a response is to our request, so ids have a generator of their own, with
 * a secret start and step. It is no cipher, but nothing else that is sent gives it away.
 */
static uint64_t pick_rudi_id(struct transport *transport)
{
	for (;;) {
		uint32_t id = (uint32_t)transport->config.slot << UET_PKT_ID_SLOT_SHIFT |
			      mix_u64(transport->rudi_state += transport->rudi_step) >>
				      (64 - UET_PKT_ID_SLOT_SHIFT);

		if (!flight_lookup(transport, id))
			return id;
	}
}

struct packet *flight_number(struct connection *connection, struct message *message,
			     uint32_t length, uint32_t body)
{
	struct transport *transport = connection->transport;
	struct packet *packet = pool_get(&transport->packet_pool);
	struct sender *tx = &connection->tx;

	*packet = (struct packet){
		.connection = connection,
		.message = message,
		.psn = tx->next_psn++,
		.offset = message->state.cut,
		.length = length,
		.body = body,
		.state = PACKET_ANSWERED,
	};
	transport->counters.tx_bytes += body;
	if (list_empty(&tx->packets)) {
		tx->quiet_since = transport->now;
		/* An initiator's first packet has waited since the connection was made. */
		if (packet->psn != connection->start_psn || !connection->initiator)
			tx->progress = transport->now;
	}
	list_append(&tx->packets, &packet->in_order);
	list_init(&packet->in_state);
	table_insert(&transport->packet_table, &packet->by_psn,
		     connection->delivery == DELIVERY_RUDI
			     ? pick_rudi_id(transport)
			     : connection_key(connection, packet->psn));
	return packet;
}

struct packet *flight_add(struct connection *connection, struct message *message, uint32_t length,
			  uint32_t body)
{
	struct packet *packet = flight_number(connection, message, length, body);

	flight_set_state(packet, PACKET_WAITING);
	return packet;
}

static void discharge(struct packet *packet)
{
	struct congestion *congestion = &packet->connection->peer->congestion;

	if (packet->state == PACKET_IN_FLIGHT)
		congestion->in_flight -= packet->charge;
	else
		congestion->backlog -= packet->charge;
	packet->charge = 0;
}

void flight_set_state(struct packet *packet, enum packet_state state)
{
	struct connection *connection = packet->connection;
	struct congestion *congestion = &connection->peer->congestion;

	discharge(packet);
	list_remove(&packet->in_state);
	packet->state = state;
	if (state == PACKET_IN_FLIGHT) {
		packet->charge = packet_nominal_size(packet);
		congestion->in_flight += packet->charge;
		list_append(&connection->tx.flight, &packet->in_state);
	} else if (state == PACKET_WAITING) {
		packet->charge = packet_nominal_size(packet);
		congestion->backlog += packet->charge;
		/* The oldest holds up every completion, and may itself be waiting for the hello. */
		if (packet->psn == connection->tx.base_psn || is_hello(packet->message))
			list_prepend(&connection->tx.waiting, &packet->in_state);
		else
			list_append(&connection->tx.waiting, &packet->in_state);
	}
}

static void free_packet(struct transport *transport, struct packet *packet)
{
	list_remove(&packet->in_order);
	table_remove(&transport->packet_table, &packet->by_psn);
	pool_put(&transport->packet_pool, packet);
}

void flight_advance(struct connection *connection)
{
	struct transport *transport = connection->transport;
	struct sender *tx = &connection->tx;

	list_for_each (packet, &tx->packets, struct packet, in_order) {
		if (packet->state != PACKET_ANSWERED)
			break;
		free_packet(transport, packet);
		tx->base_psn++;
		tx->progress = transport->now;
		tx->head_losses = 0;
		tx->busy_nacks = 0;
	}
	/* With nothing left to probe for, only new data can show that the peer is back. */
	if (list_empty(&tx->packets))
		tx->silent = false;
}

void flight_discount(struct connection *connection)
{
	list_for_each (packet, &connection->tx.flight, struct packet, in_state)
		discharge(packet);
	peer_unblock(connection->transport, connection->peer);
}

static bool unlink_message(struct packet *packet, const struct message *message)
{
	struct message **link = &packet->message;

	while (packet->packed && *link && *link != message)
		link = &(*link)->state.next_packed;
	if (*link != message)
		return false;
	*link = message->state.next_packed;
	return true;
}

void flight_disown(struct connection *connection, struct message *message)
{
	list_for_each (packet, &connection->tx.packets, struct packet, in_order) {
		if (!message->state.unanswered)
			break;
		if (unlink_message(packet, message))
			message->state.unanswered--;
	}
	message->state.next_packed = NULL;
}

void flight_release(struct connection *connection)
{
	list_for_each (packet, &connection->tx.packets, struct packet, in_order) {
		flight_set_state(packet, PACKET_ANSWERED);
		free_packet(connection->transport, packet);
	}
}
