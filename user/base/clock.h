/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The real time, and sleeping. The transport uses neither. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <errno.h>
#include <time.h>

#include "base/base.h"

static inline instant_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (instant_t)now.tv_sec * SECOND + (instant_t)now.tv_nsec;
}

static inline instant_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

/* Sets @span to the time from now to @deadline and returns it, or returns NULL for NEVER. */
static inline struct timespec *time_until(instant_t deadline, struct timespec *span)
{
	duration_t left;

	if (deadline == NEVER)
		return NULL;
	left = deadline - min_u64(clock_now(), deadline);
	*span = (struct timespec){.tv_sec = left / SECOND, .tv_nsec = left % SECOND};
	return span;
}

static inline void pause_for(duration_t duration)
{
	struct timespec left = {duration / SECOND, duration % SECOND};

	while (nanosleep(&left, &left) && errno == EINTR)
		;
}

/* Sleeps before a retry, for longer as @start recedes. False, at once, after @limit. */
static inline bool back_off(instant_t start, duration_t limit)
{
	duration_t waited = clock_now() - start;

	if (waited >= limit)
		return false;
	pause_for(min_u64(50 * MICROSECOND + waited / 8, 10 * MILLISECOND));
	return true;
}

#endif
