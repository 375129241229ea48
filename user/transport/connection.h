/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The life of a connection: opened by its first packet, found by id or name, closed when idle. */
#ifndef TRANSPORT_CONNECTION_H
#define TRANSPORT_CONNECTION_H

#include "transport/engine.h"

/* Stands for a closed connection, so that a late copy of its SYN opens no new one. */
struct tombstone {
	struct table_node by_name;
	struct list by_age;
	instant_t expiry;
};

/* Finds the connection to the owner of @qpn, if there is one with a live path: now the last_used.
 */
struct connection *connection_existing(struct transport *transport, const struct route *route,
				       uint32_t job, uint32_t qpn, enum delivery delivery);
/* Finds or opens the connection that @message belongs on. Returns NULL with *@error set. */
struct connection *connection_for(struct transport *transport, const struct message *message,
				  int *error);
/* Finds the connection to which we gave @id. */
struct connection *connection_by_id(struct transport *transport, const struct route *route,
				    uint16_t id);
/* Finds the connection that the SYN packet @pds has opened already. */
struct connection *connection_by_syn(const struct transport *transport, const struct route *route,
				     const struct pds_header *pds);
/* Whether the SYN packet @pds belongs to a connection that closed within time_wait. */
bool connection_was_closed(const struct transport *transport, const struct route *route,
			   const struct pds_header *pds);
/* Opens the target's end for the SYN packet @pds. Returns NULL if there is none to spare. */
struct connection *connection_accept(struct transport *transport, const struct route *route,
				     const struct pds_header *pds, enum delivery delivery);
/* The initiator has shown that it hears us. */
void connection_confirm(struct connection *connection);

/* Starts to close an initiator's end that has no host's message open. */
void connection_close(struct connection *connection);
/* Ends the open messages with @outcome, and frees @connection. */
void connection_fail(struct connection *connection, enum outcome outcome, uint8_t return_code);
/*
 * The peer has no such connection. Messages that began at @unseen_psn or later cannot have been
 * executed, and start again on a new one. The rest fail, and @connection is freed.
 */
void connection_reset(struct connection *connection, uint32_t unseen_psn);
/* Frees a connection. Open messages are forgotten. */
void connection_free(struct connection *connection);

#endif
