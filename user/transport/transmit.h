/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Decides what is sent next: cuts messages into packets, and takes connections in turn. */
#ifndef TRANSPORT_TRANSMIT_H
#define TRANSPORT_TRANSMIT_H

#include "transport/hold.h"

void transmit_ready(struct transport *transport);
/* Every ACK is a frame, so one is asked for only when something depends on it. */
bool transmit_needs_ack(struct connection *connection, const struct packet *packet);

static inline void transmit_wake_if_needed(struct connection *connection)
{
	if (!list_empty(&connection->tx.queue) || !list_empty(&connection->tx.waiting) ||
	    hold_is_pending(connection))
		connection_wake(connection);
}

#endif
