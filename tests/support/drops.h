/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Holds the layers to their promise: each way to lose a packet moves exactly one counter. */
#ifndef SUPPORT_DROPS_H
#define SUPPORT_DROPS_H

#include <suet/verbs.h>

#include "support/station.h"

#define MAX_DROP_COUNTERS 64

/* The counters whose names start with "drop_", at one moment. */
struct drop_counts {
	unsigned int count;
	struct suet_counter counters[MAX_DROP_COUNTERS];
};

/* Those of XDP, the filter and every link on @host. */
struct drop_counts drops_of_host(const struct net_host *host);
/* Those of every layer of @context. */
struct drop_counts drops_of_context(struct suet_context *context);

uint64_t drops_total(struct drop_counts drops);
/* Fails the case unless @name has grown by @count since @before, and no other has moved. */
void drops_compare(const struct drop_counts *before, struct drop_counts now, const char *name,
		   uint64_t count);

/* Evaluates @now until it shows @count more losses than *@before, compares, and updates that. */
#define expect_drops(before, now, name, count)                                    \
	do {                                                                      \
		eventually(drops_total(now) >= drops_total(*(before)) + (count)); \
		drops_compare(before, now, name, count);                          \
		*(before) = (now);                                                \
	} while (0)

#endif
