/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* suet stat: the counters of a live interface, from outside. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "report.h"
#include "runtime.h"

#define VALUE_COLUMN 44

static bool json, watch, all;
static duration_t interval = SECOND;

static const struct flag flags[] = {
	{"dev", "IF", FLAG_TEXT, &settings.device, .help = "this interface only, or 'local'"},
	{"json", NULL, FLAG_SWITCH, &json, .help = "print an object a line, for each interface"},
	{"watch", NULL, FLAG_SWITCH, &watch, .help = "repeat until interrupted"},
	{"interval", "S", FLAG_SECONDS, &interval, .help = "between repeats (1)"},
	{"all", NULL, FLAG_SWITCH, &all, .help = "show counters that are 0 too, as --json does"},
	{0},
};

static void print_text(const char *name, const struct suet_report *report)
{
	printf("%s\n", name);
	for (size_t i = 0; i < report->count; i++) {
		const struct suet_report_entry *entry = report->entries[i];
		int indent = entry->kind <= SUET_REPORT_CONTEXT ? 4 : 6;

		report_print_title(entry);
		putchar('\n');
		for (uint32_t j = 0; j < entry->counter_count; j++)
			if (entry->counters[j].value || all)
				printf("%*s%-*s %14" PRIu64 "\n", indent, "", VALUE_COLUMN - indent,
				       entry->counters[j].name, entry->counters[j].value);
	}
	report_print_silent(report);
}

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

/* Leaves the object open. */
static void print_entry(const struct suet_report_entry *entry)
{
	static const char *const detail_keys[] = {
		[SUET_REPORT_DEVICE] = "mode",
		[SUET_REPORT_CONTEXT] = "attach",
		[SUET_REPORT_QP] = "type",
		[SUET_REPORT_PEER] = "via",
	};

	putchar('{');
	if (entry->kind == SUET_REPORT_CONTEXT)
		printf("\"pid\":%u,", entry->pid);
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
}

/* Prints the entries of @kind that belong to the process at @owner. */
static void print_belongings(const struct suet_report *report, size_t owner, const char *key,
			     enum suet_report_kind kind)
{
	const char *separator = "";

	printf(",\"%s\":[", key);
	for (size_t i = owner + 1;
	     i < report->count && report->entries[i]->kind != SUET_REPORT_CONTEXT; i++) {
		if (report->entries[i]->kind != kind)
			continue;
		printf("%s", separator);
		print_entry(report->entries[i]);
		putchar('}');
		separator = ",";
	}
	putchar(']');
}

static void print_json(const char *name, const struct suet_report *report)
{
	const char *separator = "";

	printf("{\"dev\":");
	print_string(name);
	printf(",\"xdp\":");
	if (report->count && report->entries[0]->kind == SUET_REPORT_DEVICE) {
		print_entry(report->entries[0]);
		putchar('}');
	} else {
		printf("null");
	}
	printf(",\"processes\":[");
	for (size_t i = 0; i < report->count; i++) {
		if (report->entries[i]->kind != SUET_REPORT_CONTEXT)
			continue;
		printf("%s", separator);
		print_entry(report->entries[i]);
		print_belongings(report, i, "jobs", SUET_REPORT_JOB);
		print_belongings(report, i, "qps", SUET_REPORT_QP);
		print_belongings(report, i, "peers", SUET_REPORT_PEER);
		putchar('}');
		separator = ",";
	}
	printf("],\"silent\":%u}\n", report->silent);
}

/* Returns whether the device is in use. */
static bool print_device(const char *name)
{
	struct suet_report *report = suet_report_device(name, 0);
	bool live;

	/* One that has gone since it was listed is no error. */
	if (!report && !settings.device)
		return false;
	report = must_have(report);
	live = report->count || report->silent;
	if (live)
		(json ? print_json : print_text)(name, report);
	suet_free_report(report);
	return live;
}

static int show_counters(char **operands)
{
	const struct timespec pause = {(time_t)(interval / SECOND), (long)(interval % SECOND)};
	const char *where = settings.device ?: "any interface";

	(void)operands;
	if (!watch && !for_each_device(print_device))
		die("nothing uses SoftUET on %s; start a program such as suet serve%s", where,
		    geteuid() ? ", or look as root" : "");
	catch_stop_signals();
	while (watch && !stop_requested()) {
		if (!json)
			fputs(isatty(STDOUT_FILENO) ? "\033[H\033[J" : "\n", stdout);
		if (!for_each_device(print_device) && !json)
			printf("nothing uses SoftUET on %s\n", where);
		nanosleep(&pause, NULL);
	}
	return EXIT_SUCCESS;
}

const struct command stat_command = {
	.name = "stat",
	.synopsis = "[--dev IF] [--json] [--watch]",
	.summary = "Show the counters of XDP, and of each process, job, QP and peer",
	.flags = {flags},
	.run = show_counters,
};
