/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The real time. The transport never reads it. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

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

#endif
