/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Builds reports, and validates those of other processes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "verbs/diagnostics/report_builder.h"
#include "verbs/error.h"

/* A published report. Its builder's bytes are the entries. */
struct report {
	struct suet_report public;
	uint8_t *bytes;
	const struct suet_report_entry *entries[];
};

static struct suet_report_entry *report_entry_at(const struct report_builder *builder,
						 size_t offset)
{
	return (struct suet_report_entry *)(builder->bytes + offset);
}

static size_t report_record_size(const struct suet_report_entry *entry)
{
	return sizeof(*entry) + (size_t)entry->counter_count * sizeof(struct suet_counter);
}

void *report_extend(struct report_builder *builder, size_t length)
{
	if (!builder->failed && builder->length + length > builder->capacity) {
		size_t capacity = 2 * (builder->length + length);
		uint8_t *bytes = realloc(builder->bytes, capacity);

		builder->failed = !bytes;
		if (bytes) {
			builder->bytes = bytes;
			builder->capacity = capacity;
		}
	}
	if (builder->failed)
		return NULL;
	builder->length += length;
	return memset(builder->bytes + builder->length - length, 0, length);
}

void report_add_entry(struct report_builder *builder, struct suet_report_entry entry,
		      const char *detail)
{
	struct suet_report_entry *added = report_extend(builder, sizeof(entry));

	if (!added)
		return;
	builder->last = builder->length - sizeof(entry);
	*added = entry;
	snprintf(added->detail, sizeof(added->detail), "%s", detail);
}

void report_add_counter(struct report_builder *builder, const char *name, uint64_t value)
{
	struct suet_counter *counter = report_extend(builder, sizeof(*counter));

	if (!counter)
		return;
	snprintf(counter->name, sizeof(counter->name), "%s", name);
	counter->value = value;
	report_entry_at(builder, builder->last)->counter_count++;
}

/* Text from another process may end up on a terminal, or in JSON. */
static bool report_text_is_word(const char *text, size_t size)
{
	return memchr(text, 0, size) &&
	       !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_+")];
}

static bool report_record_is_valid(const struct suet_report_entry *entry, size_t room)
{
	const struct suet_counter *counters = (const struct suet_counter *)(entry + 1);

	if (room < sizeof(*entry) || room < report_record_size(entry) ||
	    entry->kind == SUET_REPORT_DEVICE || entry->kind > SUET_REPORT_PEER ||
	    !report_text_is_word(entry->detail, sizeof(entry->detail)))
		return false;
	for (uint32_t i = 0; i < entry->counter_count; i++)
		if (!report_text_is_word(counters[i].name, sizeof(counters[i].name)))
			return false;
	return true;
}

bool report_validate(struct report_builder *builder, size_t start, uint32_t pid)
{
	for (size_t at = start; at < builder->length;
	     at += report_record_size(report_entry_at(builder, at))) {
		if (!report_record_is_valid(report_entry_at(builder, at), builder->length - at)) {
			builder->length = start;
			return false;
		}
		report_entry_at(builder, at)->pid = pid;
	}
	return true;
}

struct suet_report *report_publish(struct report_builder *builder, uint32_t silent)
{
	struct report *report = NULL;
	size_t count = 0;

	if (!builder->failed) {
		for (size_t at = 0; at < builder->length;
		     at += report_record_size(report_entry_at(builder, at)))
			count++;
		report = malloc(sizeof(*report) + count * sizeof(report->entries[0]));
	}
	if (!report) {
		free(builder->bytes);
		return null_with_errno(fail_no_memory());
	}
	report->public = (struct suet_report){count, report->entries, silent};
	report->bytes = builder->bytes;
	for (size_t i = 0, at = 0; i < count; i++) {
		struct suet_report_entry *entry = report_entry_at(builder, at);

		entry->counters = (const struct suet_counter *)(entry + 1);
		report->entries[i] = entry;
		at += report_record_size(entry);
	}
	return &report->public;
}

void suet_free_report(struct suet_report *public_report)
{
	if (public_report) {
		struct report *report = container_of(public_report, struct report, public);

		free(report->bytes);
		free(report);
	}
}
