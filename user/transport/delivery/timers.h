/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Deadlines. Only those of the near future are kept in a heap, so that thousands of idle
 * flows cost a busy one nothing. The rest lie unsorted behind it.
 */
#ifndef TRANSPORT_DELIVERY_TIMERS_H
#define TRANSPORT_DELIVERY_TIMERS_H

#include "base/base.h"

struct timer {
	instant_t due;
	uint32_t index;
};

/* It repeats the deadline, so that a search reads no timer, each of which would miss the cache. */
struct timer_slot {
	instant_t due;
	struct timer *timer;
};

/* All zeros is an empty set. */
struct timers {
	struct timer_slot *slots;
	uint32_t near, count, capacity; /* the first @near slots are the heap */
	instant_t horizon;		/* what is due before this is near */
	instant_t far_due;		/* no other is due before this */
};

/* Adds @timer, due never. Returns false when out of memory. */
bool timers_add(struct timers *timers, struct timer *timer);
void timers_remove(struct timers *timers, struct timer *timer);
void timers_set(struct timers *timers, struct timer *timer, instant_t due);
/* Returns the earliest timer if it is due by @now. It stays due until it is set again. */
struct timer *timers_due(struct timers *timers, instant_t now);
void timers_destroy(struct timers *timers);

/* No timer is due before this, though none may be due then. */
static inline instant_t timers_next(const struct timers *timers)
{
	if (timers->near)
		return timers->slots[0].due;
	return timers->count ? timers->far_due : NEVER;
}

#endif
