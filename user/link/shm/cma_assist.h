/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Sender-assisted copy: two cores on one long CMA transfer. A receiver that has checked the access
 * asks the sender to push half of the payload, and fetches the other half meanwhile. Whoever first
 * claims the request's ticket copies that half, so a sender that is busy elsewhere costs nothing.
 *
 * No push may land once the receiver has moved on, even from a sender that was stopped. So the one
 * system call writes, in this order: a mark that it has begun, a guard page, the data, and a mark
 * that it is done. A receiver that times out protects the guard page. If the push has not begun by
 * then, it will fault there. If it has, it is inside the kernel, where no signal can stop it.
 */
#ifndef LINK_SHM_CMA_ASSIST_H
#define LINK_SHM_CMA_ASSIST_H

#include <unistd.h>

#include "base/base.h"

#define ASSIST_MARKS_SIZE (2 * (size_t)getpagesize())

struct shm_channel;

/* The body of a record. */
struct assist_request {
	uint64_t ticket;
	uint64_t token;
	uint64_t from, to, length;
	uint64_t marks;
	/* Of all the above, under the sender's key. So only who can read the sender is obeyed. */
	uint64_t check;
};

/* What shm_ring_memory.ticket holds, added to the ticket. */
enum assist_stage {
	ASSIST_OPEN,
	ASSIST_CLAIMED,
	ASSIST_ENDED, /* withdrawn, or the sender's system call has returned */
};

/* In the receiver's own memory. Each holds a ticket. The guard page is the next page. */
struct assist_marks {
	_Atomic uint64_t begun, done;
};

/* The receiver's state. */
struct assist_state {
	struct assist_marks *marks;
	uint64_t ticket;
	bool guarded; /* the guard page is protected, until the last push has ended */
};

/* Asks for @length bytes at the sender's @from to be put at @to. Returns false if it did not. */
bool assist_start(struct shm_channel *channel, uint64_t token, uint64_t from, void *to,
		  size_t length);
/* Ends a request. Returns whether the sender has pushed it all. Either way, it writes no more. */
bool assist_finish(struct shm_channel *channel);
/* The sender's part: serves the request in @record, if that is still open. */
void assist_serve(struct shm_channel *channel, const void *record);

#endif
