/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Copies of packets that cannot be executed yet: those ahead of their turn, and those in parts. */
#ifndef TRANSPORT_HELD_H
#define TRANSPORT_HELD_H

#include "transport/engine.h"

struct held {
	struct list in_order;
	struct uet_packet packet;
	struct trigger trigger;
	struct iovec piece;
	uint32_t missing; /* a bit for each UET_FRAGMENT_UNIT that has yet to come */
	uint8_t denied;
	uint8_t bytes[];
};

/* Puts a copy of @packet on the connection's held list. Returns false if there is no room. */
bool held_keep(struct connection *connection, const struct uet_packet *packet, uint8_t denied,
	       const struct trigger *trigger);
/* Adds a fragment to its packet. Returns the packet, for the caller to free, once it is whole. */
struct held *held_assemble(struct connection *connection, const struct uet_packet *fragment);
/* Frees the parts of packets that have since arrived whole. */
void held_prune(struct connection *connection);
struct held *held_find(const struct list *list, uint32_t psn);
void held_free(struct connection *connection, struct held *held);

#endif
