/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Two cores on one long copy. A borrower that has checked the access pleads with the lender to push
 * half of the loan, and fetches the other half meanwhile. Whoever first claims the plea's ticket
 * copies that half, so a lender that is busy elsewhere costs nothing.
 *
 * No push may land once the borrower has moved on, even from a lender that was stopped. So the one
 * system call writes, in this order: a mark that it has begun, a gate page, the data, and a mark
 * that it is done. A borrower that tires of waiting bars the gate. If the push has not begun by
 * then, it will fail at the gate. If it has, it is inside the kernel, where no signal can stop it.
 */
#ifndef LINK_SHM_PLEA_H
#define LINK_SHM_PLEA_H

#include "base/base.h"

struct channel;

/* The body of a record. */
struct plea {
	uint64_t ticket;
	uint64_t seal;
	uint64_t from, to, length;
	uint64_t marks;
	/* Of all the above, under the lender's key. So only who can read the lender is obeyed. */
	uint64_t check;
};

/* What ring_memory.ticket holds, added to the ticket. */
enum plea_stage {
	PLEA_OPEN,
	PLEA_CLAIMED,
	PLEA_ENDED, /* withdrawn, or the lender's system call has returned */
};

/* In the borrower's own memory. Each holds a ticket. The gate is the next page. */
struct push_marks {
	_Atomic uint64_t begun, done;
};

/* The borrower's state. */
struct pleader {
	struct push_marks *marks;
	uint64_t ticket;
	bool barred; /* until the last push has ended */
};

/* Asks for @length bytes at the lender's @from to be put at @to. Returns false if it did not. */
bool plea_make(struct channel *channel, uint64_t seal, uint64_t from, void *to, size_t length);
/* Follows a plea. Returns whether the lender has pushed it all. Either way, it writes no more. */
bool plea_settle(struct channel *channel);
/* Takes the lender's part in the plea in @record, if that is still open. */
void plea_answer(struct channel *channel, const void *record);
void pleader_destroy(struct pleader *pleader);

#endif
