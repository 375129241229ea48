/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The clock, and being asked to stop. */
#ifndef TOOLS_RUNTIME_H
#define TOOLS_RUNTIME_H

#include "base/clock.h"

/* The longest that a loop sleeps between two looks at stop_requested(). */
#define NAP_MS 250

static inline double gbit_per_s(uint64_t bytes, duration_t elapsed)
{
	return 8.0 * (double)bytes / (double)max_u64(elapsed, 1);
}

/* From now on SIGINT, SIGTERM and SIGHUP only interrupt system calls and set a flag. */
void catch_stop_signals(void);
bool stop_requested(void);

#endif
