/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What a sender does about each NACK: resend, back off, or give up the connection. */
#ifndef TRANSPORT_NACK_H
#define TRANSPORT_NACK_H

#include "transport/engine.h"

/* May free @connection. */
void nack_take(struct connection *connection, const struct pds_header *nack);
void nack_take_rudi(struct packet *packet, const struct pds_header *nack);

#endif
