/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

/* What a report holds besides counts. */
static const char *const present_values[] = {
	"attach_reason",
	"socket_buffer",
	"udp_port",
	"cma_channels",
	"connections",
	"endpoints",
	"engine_memory",
	"frame_memory",
	"from_pid",
	"in_flight",
	"jobs",
	"local_channels",
	"local_memory",
	"messages_waiting",
	"min_rtt_ns",
	"payload_mtu",
	"qps",
	"queues",
	"receives_posted",
	"regions",
	"requests_under_way",
	"rtt_ns",
	"to_pid",
	"unexpected_bytes",
	"window",
};

static struct sample *samples;

static struct sample *sample_of(const char *device)
{
	struct sample *sample;

	for (sample = samples; sample; sample = sample->next)
		if (!strcmp(sample->device, device))
			return sample;
	sample = allocate(1, sizeof(*sample));
	snprintf(sample->device, sizeof(sample->device), "%s", device);
	sample->next = samples;
	samples = sample;
	return sample;
}

static bool same_subject(const struct suet_report_entry *a, const struct suet_report_entry *b)
{
	return a->kind == b->kind && a->pid == b->pid && a->job_id == b->job_id &&
	       a->qp_num == b->qp_num && !memcmp(a->peer.raw, b->peer.raw, sizeof(a->peer.raw)) &&
	       !strcmp(a->detail, b->detail);
}

/*
 * Entries keep their order, so the search starts at *@next, after the last match. That also pairs
 * those that look alike, such as two contexts of one process.
 */
static const struct suet_report_entry *
find_entry(const struct suet_report *report, const struct suet_report_entry *wanted, size_t *next)
{
	for (size_t step = 0; step < report->count; step++) {
		size_t index = (*next + step) % report->count;

		if (same_subject(report->entries[index], wanted)) {
			*next = index + 1;
			return report->entries[index];
		}
	}
	return NULL;
}

const struct sample *sample_take(const char *device)
{
	struct suet_report *report = suet_report_device(device, 0);
	instant_t now = clock_now();
	struct sample *sample;
	size_t next = 0;

	if (!report)
		return NULL;
	sample = sample_of(device);
	if (sample->previous)
		suet_free_report(sample->previous);
	free(sample->earlier);
	sample->previous = sample->report;
	sample->report = report;
	sample->earlier = allocate(report->count, sizeof(*sample->earlier));
	sample->elapsed = now - sample->taken;
	sample->taken = now;
	for (size_t i = 0; sample->previous && i < report->count; i++)
		sample->earlier[i] = find_entry(sample->previous, report->entries[i], &next);
	return sample;
}

static bool is_count(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(present_values); i++)
		if (!strcmp(name, present_values[i]))
			return false;
	return true;
}

bool sample_rate(const struct sample *sample, size_t entry, uint32_t counter, double *rate)
{
	const struct suet_counter *now = &sample->report->entries[entry]->counters[counter], *then;
	const struct suet_report_entry *earlier = sample->earlier[entry];

	if (!earlier || counter >= earlier->counter_count || !is_count(now->name))
		return false;
	then = &earlier->counters[counter];
	/* A count that has fallen belongs to a successor with the same name. */
	if (strcmp(then->name, now->name) || then->value > now->value)
		return false;
	*rate = (double)(now->value - then->value) * SECOND / (double)sample->elapsed;
	return true;
}
