/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Builds reports. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "verbs/diagnostics/report_builder.h"
#include "verbs/error.h"

/* A published report. Its draft's bytes are the entries. */
struct report {
	struct suet_report public;
	uint8_t *bytes;
	const struct suet_report_entry *entries[];
};

static struct suet_report_entry *entry_at(const struct draft *draft, size_t offset)
{
	return (struct suet_report_entry *)(draft->bytes + offset);
}

static size_t record_size(const struct suet_report_entry *entry)
{
	return sizeof(*entry) + (size_t)entry->counter_count * sizeof(struct suet_counter);
}

void *draft_extend(struct draft *draft, size_t length)
{
	if (!draft->failed && draft->length + length > draft->capacity) {
		size_t capacity = 2 * (draft->length + length);
		uint8_t *bytes = realloc(draft->bytes, capacity);

		draft->failed = !bytes;
		if (bytes) {
			draft->bytes = bytes;
			draft->capacity = capacity;
		}
	}
	if (draft->failed)
		return NULL;
	draft->length += length;
	return memset(draft->bytes + draft->length - length, 0, length);
}

void draft_add_entry(struct draft *draft, struct suet_report_entry entry, const char *detail)
{
	struct suet_report_entry *added = draft_extend(draft, sizeof(entry));

	if (!added)
		return;
	draft->last = draft->length - sizeof(entry);
	*added = entry;
	snprintf(added->detail, sizeof(added->detail), "%s", detail);
}

void draft_add_counter(struct draft *draft, const char *name, uint64_t value)
{
	struct suet_counter *counter = draft_extend(draft, sizeof(*counter));

	if (!counter)
		return;
	snprintf(counter->name, sizeof(counter->name), "%s", name);
	counter->value = value;
	entry_at(draft, draft->last)->counter_count++;
}

/* Text from another process may end up on a terminal, or in JSON. */
static bool is_word(const char *text, size_t size)
{
	return memchr(text, 0, size) &&
	       !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_+")];
}

static bool is_sound(const struct suet_report_entry *entry, size_t room)
{
	const struct suet_counter *counters = (const struct suet_counter *)(entry + 1);

	if (room < sizeof(*entry) || room < record_size(entry) ||
	    entry->kind == SUET_REPORT_DEVICE || entry->kind > SUET_REPORT_PEER ||
	    !is_word(entry->detail, sizeof(entry->detail)))
		return false;
	for (uint32_t i = 0; i < entry->counter_count; i++)
		if (!is_word(counters[i].name, sizeof(counters[i].name)))
			return false;
	return true;
}

bool draft_vet(struct draft *draft, size_t start, uint32_t pid)
{
	for (size_t at = start; at < draft->length; at += record_size(entry_at(draft, at))) {
		if (!is_sound(entry_at(draft, at), draft->length - at)) {
			draft->length = start;
			return false;
		}
		entry_at(draft, at)->pid = pid;
	}
	return true;
}

struct suet_report *draft_publish(struct draft *draft, uint32_t silent)
{
	struct report *report = NULL;
	size_t count = 0;

	if (!draft->failed) {
		for (size_t at = 0; at < draft->length; at += record_size(entry_at(draft, at)))
			count++;
		report = malloc(sizeof(*report) + count * sizeof(report->entries[0]));
	}
	if (!report) {
		free(draft->bytes);
		return null_with_errno(fail_no_memory());
	}
	report->public = (struct suet_report){count, report->entries, silent};
	report->bytes = draft->bytes;
	for (size_t i = 0, at = 0; i < count; i++) {
		struct suet_report_entry *entry = entry_at(draft, at);

		entry->counters = (const struct suet_counter *)(entry + 1);
		report->entries[i] = entry;
		at += record_size(entry);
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
