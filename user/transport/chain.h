/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Chained reads and writes: each packet describes its own pieces, so they land in any order. */
#ifndef TRANSPORT_CHAIN_H
#define TRANSPORT_CHAIN_H

#include "transport/execute.h"

/* Makes a packet of as many of the message's next pieces as fit. */
struct packet *chain_cut(struct connection *connection, struct message *message);
/* Writes the packet's descriptors, and a write's data. */
uint8_t *chain_encode(uint8_t *out, const struct packet *packet);
/* If any piece of the packet is refused, none of that packet is placed or read. */
void chain_execute(struct task *task);

#endif
