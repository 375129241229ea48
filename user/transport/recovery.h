/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What a sender learns from an ACK: arrivals, responses, the round trip, and so what is lost. */
#ifndef TRANSPORT_RECOVERY_H
#define TRANSPORT_RECOVERY_H

#include "transport/engine.h"

/* May free @connection. */
void recovery_ack(struct connection *connection, const struct uet_packet *ack);
/* Takes the response to a RUDI packet. */
void recovery_rudi(struct packet *packet, const struct uet_packet *answer);

#endif
