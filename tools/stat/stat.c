/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* suet stat: the counters of a live interface, from outside. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "json.h"
#include "runtime.h"

#define VALUE_COLUMN 44
#define CLEAR_SCREEN "\033[H\033[J"

static bool json, watch, all;
static duration_t interval;

static const struct flag flags[] = {
	{"dev", "IF", FLAG_TEXT, &settings.device, .help = "this interface only, or 'local'"},
	{"json", NULL, FLAG_SWITCH, &json, .help = "print an object a line, for each interface"},
	{"watch", NULL, FLAG_SWITCH, &watch, .help = "repeat until interrupted, with rates"},
	{"interval", "S", FLAG_SECONDS, &interval,
	 .help = "watch, with this long between repeats (1)"},
	{"all", NULL, FLAG_SWITCH, &all, .help = "show counters that are 0 too, as --json does"},
	{0},
};

static void print_counters(const struct sample *sample, size_t index)
{
	const struct suet_report_entry *entry = sample->report->entries[index];
	int indent = entry->kind <= SUET_REPORT_CONTEXT ? 4 : 6;

	for (uint32_t i = 0; i < entry->counter_count; i++) {
		const struct suet_counter *counter = &entry->counters[i];
		double rate;

		/* The title has the reason in words. */
		if ((!counter->value && !all) || !strcmp(counter->name, "attach_reason"))
			continue;
		printf("%*s%-*s %14" PRIu64, indent, "", VALUE_COLUMN - indent, counter->name,
		       counter->value);
		if (sample_rate(sample, index, i, &rate) && rate > 0)
			printf(" %14.*f/s", rate < 10 ? 2 : 0, rate);
		putchar('\n');
	}
}

static void print_text(const struct sample *sample)
{
	printf("%s\n", sample->device);
	for (size_t i = 0; i < sample->report->count; i++) {
		report_print_title(sample->report->entries[i]);
		putchar('\n');
		print_counters(sample, i);
	}
	report_print_silent(sample->report);
}

/* Returns whether the device is in use. */
static bool print_device(const char *name)
{
	const struct sample *sample = sample_take(name);

	/* One that has gone since it was listed is no error. */
	if (!sample && settings.device)
		die("%s", suet_last_error());
	if (!sample || !(sample->report->count || sample->report->silent))
		return false;
	(json ? print_json : print_text)(sample);
	return true;
}

/* Loopback is not in the list of devices. */
static unsigned int print_devices(void)
{
	unsigned int count = for_each_device(print_device);

	return count + (!settings.device && print_device("lo"));
}

static void watch_counters(const char *where, duration_t period)
{
	const struct timespec pause = {(time_t)(period / SECOND), (long)(period % SECOND)};

	catch_stop_signals();
	while (!stop_requested() && !ferror(stdout)) {
		if (!json)
			fputs(isatty(STDOUT_FILENO) ? CLEAR_SCREEN : "\n", stdout);
		if (!print_devices() && !json)
			printf("nothing uses SoftUET on %s\n", where);
		if (!stop_requested())
			nanosleep(&pause, NULL);
	}
}

static int show_counters(char **operands)
{
	const char *where = settings.device ?: "any interface";

	(void)operands;
	if (watch || interval)
		watch_counters(where, interval ?: SECOND);
	else if (!print_devices())
		die("nothing uses SoftUET on %s; start a program such as suet serve%s", where,
		    geteuid() ? ", or look as root" : "");
	return EXIT_SUCCESS;
}

const struct command stat_command = {
	.name = "stat",
	.synopsis = "[--dev IF] [--json] [--watch]",
	.summary = "Show the counters of XDP, and of each process, job, QP and peer",
	.flags = {flags},
	.run = show_counters,
};
