/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The --peers file: an address and a QPN on each line. */
#ifndef TOOLS_PEERS_H
#define TOOLS_PEERS_H

#include "address.h"

struct peer_entry {
	struct in6_addr address;
	uint32_t qpn;
	unsigned int line;
};

/* Returns at least one entry, in the file's order, to be freed. Dies at a bad line, naming it. */
struct peer_entry *peers_read(const char *path, size_t *count);

#endif
