/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The workers of the soak test, and what they share with their supervisor. */
#ifndef SOAK_SOAK_H
#define SOAK_SOAK_H

#include <stdatomic.h>
#include <suet/verbs.h>

#include "support/net.h"

#define JOBS 3
/* The last rank of each job is on the second host, and the others share the first. */
#define RANKS 3

struct worker_record {
	/* Odd while the worker is reachable. It moves before a kill, and after a restart. */
	atomic_uint epoch;
	atomic_ullong checked_operations, checked_bytes, excused_failures;
};

struct shared_state {
	struct worker_record workers[JOBS][RANKS];
	atomic_bool winding_down;
	atomic_uint quiet; /* workers that have wound down */
};

struct worker_args {
	const struct net *net;
	struct shared_state *shared;
	unsigned int job, rank;
	uint64_t seed;
	enum suet_attach attach;
};

/* The body of a peer, which takes a struct assignment. It aborts at the first thing wrong. */
void work(struct peer *supervisor, void *argument);

#endif
