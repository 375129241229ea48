/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A report in the making: a run of records, each an entry and then its counters. */
#ifndef VERBS_DIAGNOSTICS_REPORT_BUILDER_H
#define VERBS_DIAGNOSTICS_REPORT_BUILDER_H

#include <stdbool.h>

#include <suet/monitor.h>

struct draft {
	uint8_t *bytes;
	size_t length, capacity;
	size_t last; /* where the last entry starts */
	bool failed; /* for want of memory */
};

/* Returns room for @length more bytes, or NULL. */
void *draft_extend(struct draft *draft, size_t length);
/* @entry's counters are those that are added after it. */
void draft_add_entry(struct draft *draft, struct suet_report_entry entry, const char *detail);
void draft_add_counter(struct draft *draft, const char *name, uint64_t value);
/*
 * Checks the records from @start on, which another process wrote, and marks them as those of @pid.
 * If they are unsound it removes them and returns false.
 */
bool draft_vet(struct draft *draft, size_t start, uint32_t pid);
/* Consumes the draft. */
struct suet_report *draft_publish(struct draft *draft, uint32_t silent);

#endif
