/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The packets that a sender has made and not yet seen answered, and what they count for. */
#ifndef TRANSPORT_FLIGHT_H
#define TRANSPORT_FLIGHT_H

#include "transport/engine.h"

/* Takes the next PSN, for a packet that has yet to be given a state. The pool must be ready. */
struct packet *flight_number(struct connection *connection, struct message *message,
			     uint32_t length, uint32_t body);
/* The same for a waiting packet. */
struct packet *flight_add(struct connection *connection, struct message *message, uint32_t length,
			  uint32_t body);
void flight_set_state(struct packet *packet, enum packet_state state);
/* Frees the answered packets at the front, and moves base_psn past them. */
void flight_advance(struct connection *connection);
/* Stops counting the connection's packets against the window that it shares with others. */
void flight_discount(struct connection *connection);
/* Leaves the packets of @message to fill their PSNs without it. */
void flight_disown(struct connection *connection, struct message *message);
void flight_release(struct connection *connection);

static inline struct packet *flight_lookup(const struct transport *transport, uint64_t key)
{
	struct table_node *node = table_find(&transport->packet_table, key);

	return node ? container_of(node, struct packet, by_psn) : NULL;
}

static inline struct packet *flight_find(const struct connection *connection, uint32_t psn)
{
	return flight_lookup(connection->transport, connection_key(connection, psn));
}

/* The oldest packet without an answer, or NULL. */
static inline struct packet *flight_head(const struct connection *connection)
{
	return list_first(&connection->tx.packets, struct packet, in_order);
}

static inline uint32_t packet_nominal_size(const struct packet *packet)
{
	return packet->body + NOMINAL_HEADERS;
}

/* What RUDI has for a PSN on the wire. */
static inline uint32_t packet_rudi_id(const struct packet *packet)
{
	return (uint32_t)packet->by_psn.key;
}

#endif
