/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A device's latest report, beside the one before it, from which rates follow. */
#ifndef TOOLS_STAT_SAMPLE_H
#define TOOLS_STAT_SAMPLE_H

#include "report.h"

struct sample {
	char device[SUET_SYSFS_NAME_MAX];
	struct suet_report *report, *previous;
	/* For each entry of the report, the same thing in the previous one, or NULL. */
	const struct suet_report_entry **earlier;
	instant_t taken;
	duration_t elapsed;
	struct sample *next;
};

/* Replaces the last sample of @device. Returns NULL, as suet_report_device() does. */
const struct sample *sample_take(const char *device);
/*
 * Says how fast a counter of an entry grew, per second. Returns false if the entry is new, or if
 * the counter is a present value, such as rtt_ns.
 */
bool sample_rate(const struct sample *sample, size_t entry, uint32_t counter, double *rate);

#endif
