/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A binary heap of deadlines. */
#ifndef TRANSPORT_TIMERS_H
#define TRANSPORT_TIMERS_H

#include "base/base.h"

struct timer {
	instant_t due;
	uint32_t index;
};

struct timers {
	struct timer **heap;
	uint32_t count, capacity;
};

/* Adds @timer, due never. Returns false when out of memory. */
bool timers_add(struct timers *timers, struct timer *timer);
void timers_remove(struct timers *timers, struct timer *timer);
void timers_set(struct timers *timers, struct timer *timer, instant_t due);
void timers_destroy(struct timers *timers);

static inline instant_t timers_next(const struct timers *timers)
{
	return timers->count ? timers->heap[0]->due : NEVER;
}

#endif
