/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The real time, which no layer below this one reads. */
#ifndef VERBS_CLOCK_H
#define VERBS_CLOCK_H

#include <time.h>

#include "base/base.h"

static inline instant_t clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (instant_t)now.tv_sec * SECOND + (instant_t)now.tv_nsec;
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
