/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The receiver's side of reliability: each PSN is executed once and, where it matters, in order. */
#ifndef TRANSPORT_WINDOW_H
#define TRANSPORT_WINDOW_H

#include "transport/engine.h"

/* Takes a packet that has a PSN. Sets connection->ended if it closes the connection. */
void window_receive(struct connection *connection, const struct uet_packet *packet,
		    const struct datagram *datagram);
/* Answers an ACK_REQ. */
void window_query(struct connection *connection, const struct uet_packet *query,
		  const struct datagram *datagram);
/* Takes a CLEAR_CMD: the peer has every response up to @psn. */
void window_clear(struct connection *connection, uint32_t psn);
/* The cumulative PSN, which stays below any response that has not been cleared. */
uint32_t window_cack(const struct connection *connection);
/* Which of the 64 PSNs from @base have arrived. */
uint64_t window_sack(const struct connection *connection, uint32_t base);
void window_release(struct connection *connection);

#endif
