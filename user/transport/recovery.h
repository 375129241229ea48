/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * The sender's side of reliability. A packet is lost when one sent after it has arrived and the
 * time that reordering has been seen to take has passed. Silence proves nothing, since the peer
 * may only be descheduled: it draws a small probe, and the answer to that is the evidence.
 */
#ifndef TRANSPORT_RECOVERY_H
#define TRANSPORT_RECOVERY_H

#include "transport/engine.h"

/* These three may free @connection. */
void recovery_ack(struct connection *connection, const struct uet_packet *ack);
void recovery_nack(struct connection *connection, const struct pds_header *nack);
/* Takes the response or the NACK for a RUDI packet. */
void recovery_rudi(struct packet *packet, const struct uet_packet *answer);

/* Declares losses and sends probes that are due. */
void recovery_expire(struct connection *connection);
/* Sets the timer for the next probe. */
void recovery_arm(struct connection *connection);
/* Whether the oldest packet is long, and keeps being lost while short ones get through. */
bool recovery_suspects_mtu(const struct connection *connection);

#endif
