/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Builds a report as a run of records, each an entry and then its counters. */
#ifndef VERBS_DIAGNOSTICS_REPORT_BUILDER_H
#define VERBS_DIAGNOSTICS_REPORT_BUILDER_H

#include <stdbool.h>

#include <suet/monitor.h>

struct report_builder {
	uint8_t *bytes;
	size_t length, capacity;
	size_t last; /* where the last entry starts */
	bool failed; /* for want of memory */
};

/* Returns room for @length more bytes, or NULL. */
void *report_extend(struct report_builder *builder, size_t length);
/* @entry's counters are those that are added after it. */
void report_add_entry(struct report_builder *builder, struct suet_report_entry entry,
		      const char *detail);
void report_add_counter(struct report_builder *builder, const char *name, uint64_t value);
/*
 * Checks the records from @start on, which another process wrote, and marks them as those of @pid.
 * If they are malformed it removes them and returns false.
 */
bool report_validate(struct report_builder *builder, size_t start, uint32_t pid);
/* Consumes the builder. */
struct suet_report *report_publish(struct report_builder *builder, uint32_t silent);

#endif
