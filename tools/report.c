/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "report.h"

#include <stdio.h>
#include <string.h>

unsigned int for_each_device(bool (*visit)(const char *name))
{
	struct suet_device **devices;
	unsigned int count = 0;

	if (settings.device)
		return visit(settings.device);
	devices = must_have(suet_get_device_list(NULL));
	for (struct suet_device **device = devices; *device; device++)
		count += visit(suet_get_device_name(*device));
	suet_free_device_list(devices);
	return count;
}

enum suet_attach_reason report_reason(const struct suet_report_entry *entry)
{
	for (uint32_t i = 0; i < entry->counter_count; i++)
		if (!strcmp(entry->counters[i].name, "attach_reason"))
			return entry->counters[i].value;
	return SUET_REASON_NONE;
}

static void report_print_reason(const struct suet_report_entry *entry)
{
	if (report_reason(entry) && strcmp(entry->detail, "none"))
		printf(", because %s", suet_attach_reason_str(report_reason(entry)));
}

void report_print_title(const struct suet_report_entry *entry)
{
	switch (entry->kind) {
	case SUET_REPORT_DEVICE:
		printf("  XDP, %s mode", entry->detail);
		return;
	case SUET_REPORT_CONTEXT:
		printf("  process %u, %s", entry->pid,
		       strcmp(entry->detail, "none") ? entry->detail : "no socket");
		report_print_reason(entry);
		return;
	case SUET_REPORT_JOB:
		printf("    job %u", entry->job_id);
		return;
	case SUET_REPORT_QP:
		printf("    qp 0x%x, %s", entry->qp_num, entry->detail);
		break;
	case SUET_REPORT_REGION:
		printf("    region, remote rights %s", *entry->detail ? entry->detail : "none");
		break;
	case SUET_REPORT_PEER:
		printf("    peer %s, %s", gid_format(&entry->peer).text, entry->detail);
		break;
	}
	if (entry->job_id != SUET_ANY_JOB)
		printf(", job %u", entry->job_id);
}

void report_print_silent(const struct suet_report *report)
{
	if (report->silent)
		printf("  %u %s did not answer: stopped, or another user's\n", report->silent,
		       report->silent > 1 ? "processes" : "process");
}
