/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The client's timed loops. */
#ifndef PERF_MEASURE_H
#define PERF_MEASURE_H

#include <stdio.h>

#include "datapath.h"
#include "histogram.h"

/* A measurement ends at whichever of its limits comes first. */
struct limits {
	uint64_t messages;   /* or UNSET */
	duration_t duration; /* or NEVER */
	uint64_t rate;	     /* bits per second, or 0 */
	FILE *ticker;	     /* gets a line each second, unless NULL */
};

struct measurement {
	uint64_t messages;
	duration_t elapsed;
	/* Whole round trips. In a bandwidth test, from posting a batch to its end. */
	struct histogram latency;
	uint64_t errors;     /* messages that failed --check here */
	uint64_t unanswered; /* UD pings */
	uint64_t warm_up;    /* messages that went before */
};

/* Warms the data path up, unless its target is foreign, then fills the zeroed @result. */
void measure(struct datapath *datapath, const struct limits *limits, struct measurement *result);

#endif
