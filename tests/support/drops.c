/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "support/drops.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void note(struct drop_counts *drops, const char *name, uint64_t value)
{
	struct suet_counter *counter = drops->counters;

	if (strncmp(name, "drop_", strlen("drop_")) != 0)
		return;
	while (counter < drops->counters + drops->count && strcmp(counter->name, name) != 0)
		counter++;
	if (counter == drops->counters + drops->count)
		assert_true(drops->count++ < MAX_DROP_COUNTERS);
	snprintf(counter->name, sizeof(counter->name), "%s", name);
	counter->value += value;
}

struct drop_counts drops_of_host(const struct net_host *host)
{
	struct link_counters counters = host_counters(host);
	struct drop_counts drops = {0};

	for (unsigned int i = 0; i < counters.count; i++)
		note(&drops, counters.entries[i].name, counters.entries[i].value);

	return drops;
}

struct drop_counts drops_of_context(struct suet_context *context)
{
	struct suet_report *report = suet_report_context(context, 0);
	const struct suet_report_entry *own;
	struct drop_counts drops = {0};

	assert_non_null(report);
	own = report->entries[0];
	for (uint32_t i = 0; i < own->counter_count; i++)
		note(&drops, own->counters[i].name, own->counters[i].value);
	suet_free_report(report);
	return drops;
}

uint64_t drops_total(struct drop_counts drops)
{
	uint64_t total = 0;

	for (unsigned int i = 0; i < drops.count; i++)
		total += drops.counters[i].value;
	return total;
}

void drops_compare(const struct drop_counts *before, struct drop_counts now, const char *name,
		   uint64_t count)
{
	assert_int_equal(now.count, before->count);
	for (unsigned int i = 0; i < now.count; i++) {
		const struct suet_counter *counter = &now.counters[i];
		uint64_t moved = counter->value - before->counters[i].value;

		if (moved != (strcmp(counter->name, name) ? 0 : count))
			fail_msg("%s moved by %" PRIu64 ", where %s should have by %" PRIu64,
				 counter->name, moved, name, count);
	}
	assert_int_equal(drops_total(now), drops_total(*before) + count);
}
