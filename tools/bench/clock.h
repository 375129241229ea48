/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#ifndef BENCH_CLOCK_H
#define BENCH_CLOCK_H

#include <time.h>

#include "base/base.h"

static inline instant_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static inline instant_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

#endif
