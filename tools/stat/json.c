/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "json.h"

#include <inttypes.h>
#include <stdio.h>

/* Names come from the kernel and from other processes, and may hold anything. */
static void print_string(const char *text)
{
	putchar('"');
	for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
		if (*next < ' ' || *next > '~' || *next == '"' || *next == '\\')
			printf("\\u%04x", *next);
		else
			putchar(*next);
	}
	putchar('"');
}

static void print_rates(const struct sample *sample, size_t index)
{
	const struct suet_report_entry *entry = sample->report->entries[index];
	const char *separator = "";
	double rate;

	printf(",\"rates\":{");
	for (uint32_t i = 0; i < entry->counter_count; i++) {
		if (!sample_rate(sample, index, i, &rate))
			continue;
		printf("%s", separator);
		print_string(entry->counters[i].name);
		printf(":%.3f", rate);
		separator = ",";
	}
	putchar('}');
}

/* Leaves the object open. */
static void print_entry(const struct sample *sample, size_t index)
{
	static const char *const detail_keys[] = {
		[SUET_REPORT_DEVICE] = "mode",
		[SUET_REPORT_CONTEXT] = "attach",
		[SUET_REPORT_QP] = "type",
		[SUET_REPORT_PEER] = "via",
	};
	const struct suet_report_entry *entry = sample->report->entries[index];

	putchar('{');
	if (entry->kind == SUET_REPORT_CONTEXT)
		printf("\"pid\":%u,\"why\":\"%s\",", entry->pid,
		       suet_attach_reason_name(report_reason(entry)));
	if (entry->kind == SUET_REPORT_QP)
		printf("\"qpn\":%u,", entry->qp_num);
	if (entry->kind == SUET_REPORT_PEER)
		printf("\"address\":\"%s\",", gid_format(&entry->peer).text);
	if (entry->kind > SUET_REPORT_CONTEXT && entry->job_id != SUET_ANY_JOB)
		printf("\"job\":%u,", entry->job_id);
	if (detail_keys[entry->kind]) {
		printf("\"%s\":", detail_keys[entry->kind]);
		print_string(entry->detail);
		putchar(',');
	}
	printf("\"counters\":{");
	for (uint32_t i = 0; i < entry->counter_count; i++) {
		printf("%s", i ? "," : "");
		print_string(entry->counters[i].name);
		printf(":%" PRIu64, entry->counters[i].value);
	}
	putchar('}');
	if (sample->earlier[index])
		print_rates(sample, index);
}

/* Prints the entries of @kind that belong to the process at @owner. */
static void print_process_entries(const struct sample *sample, size_t owner, const char *key,
				  enum suet_report_kind kind)
{
	const struct suet_report *report = sample->report;
	const char *separator = "";

	printf(",\"%s\":[", key);
	for (size_t i = owner + 1;
	     i < report->count && report->entries[i]->kind != SUET_REPORT_CONTEXT; i++) {
		if (report->entries[i]->kind != kind)
			continue;
		printf("%s", separator);
		print_entry(sample, i);
		putchar('}');
		separator = ",";
	}
	putchar(']');
}

void print_json(const struct sample *sample)
{
	const struct suet_report *report = sample->report;
	const char *separator = "";

	printf("{\"dev\":");
	print_string(sample->device);
	printf(",\"xdp\":");
	if (report->count && report->entries[0]->kind == SUET_REPORT_DEVICE) {
		print_entry(sample, 0);
		putchar('}');
	} else {
		printf("null");
	}
	printf(",\"processes\":[");
	for (size_t i = 0; i < report->count; i++) {
		if (report->entries[i]->kind != SUET_REPORT_CONTEXT)
			continue;
		printf("%s", separator);
		print_entry(sample, i);
		print_process_entries(sample, i, "jobs", SUET_REPORT_JOB);
		print_process_entries(sample, i, "qps", SUET_REPORT_QP);
		print_process_entries(sample, i, "peers", SUET_REPORT_PEER);
		putchar('}');
		separator = ",";
	}
	printf("],\"silent\":%u}\n", report->silent);
}
