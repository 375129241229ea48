/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* suet info: each device's capabilities, and who is using it. It attaches nothing. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "endpoint.h"
#include "report.h"

/* A context may have tens of thousands of these, and nobody reads such a list. */
#define MAX_LISTED 64

static bool all;

static const struct flag flags[] = {
	{"dev", "IF", FLAG_TEXT, &settings.device, .help = "this interface only, or 'local'"},
	{"all", NULL, FLAG_SWITCH, &all, .help = "every QP, region and peer, however many"},
	{0},
};

static void print_port(struct suet_context *context)
{
	struct suet_port_attr port;
	struct suet_gid_entry entry;

	must_succeed(suet_query_port(context, 1, &port));
	printf("%s: %s, ", suet_get_device_name(context->device), suet_port_state_str(port.state));
	if (port.active_mtu < SUET_MTU_1024)
		puts("with an MTU too small for UET; see suet doctor");
	else
		printf("payload MTU %u\n", 128U << port.active_mtu);
	for (int index = 0; index < port.gid_tbl_len; index++)
		if (!suet_query_gid_ex(context, 1, index, &entry, 0))
			printf("  gid %d: %s, %s\n", index, gid_format(&entry.gid).text,
			       entry.gid_type == SUET_GID_TYPE_UET_IP ? "ip" : "udp");
	printf("  limits: messages of %u bytes\n", port.max_msg_sz);
}

static void print_attach(struct suet_context *context)
{
	struct suet_attach_info how = attach_info(context);

	if (how.reason)
		printf("  attach: %s, because %s\n", attach_name(how.attach),
		       suet_attach_reason_str(how.reason));
}

static void print_limits(struct suet_context *context)
{
	struct suet_device_attr_ex device;
	const struct suet_device_attr *classic = &device.orig_attr;

	must_succeed(suet_query_device_ex(context, NULL, &device));
	printf("          %u jobs of %u addresses, %d QPs, %d regions, %d CQs\n",
	       device.max_job_ids, device.max_addr_entries, classic->max_qp, classic->max_mr,
	       classic->max_cq);
	printf("          %d requests to a queue, of %d SGEs, %u inline bytes or %u pieces\n",
	       classic->max_qp_wr, classic->max_sge, device.max_inline_data, device.max_pieces);
	printf("  offers: send, write, read%s%s%s%s\n", classic->atomic_cap ? ", atomics" : "",
	       device.device_cap_flags_ex & SUET_DEVICE_TAGGED ? ", tagged sends" : "",
	       device.device_cap_flags_ex & SUET_DEVICE_CHAIN ? ", chains" : "",
	       device.device_cap_flags_ex & SUET_DEVICE_OFFLOAD ? ", offload" : "");
}

static void print_user(const struct suet_report_entry *entry)
{
	report_print_title(entry);
	for (uint32_t i = 0; i < entry->counter_count; i++) {
		const struct suet_counter *counter = &entry->counters[i];

		if (!strcmp(counter->name, "length"))
			printf(", %" PRIu64 " bytes", counter->value);
		else if (!strcmp(counter->name, "to_pid"))
			printf(", to process %" PRIu64, counter->value);
		else if (!strcmp(counter->name, "from_pid"))
			printf(", from process %" PRIu64, counter->value);
	}
	putchar('\n');
}

static void print_users(const char *name, bool blocked)
{
	struct suet_report *report = must_have(suet_report_device(name, SUET_REPORT_WITH_REGIONS));
	size_t alike = 0;

	for (size_t i = 0; i < report->count; i++) {
		const struct suet_report_entry *entry = report->entries[i];
		bool ends_run =
			i + 1 == report->count || report->entries[i + 1]->kind != entry->kind;

		if (++alike <= MAX_LISTED || all || entry->kind == SUET_REPORT_CONTEXT)
			print_user(entry);
		else if (ends_run)
			printf("    and %zu more, which --all lists\n", alike - MAX_LISTED);
		if (ends_run)
			alike = 0;
	}
	report_print_silent(report);
	if (!report->count && !report->silent)
		puts(blocked ? "  not in use by SoftUET, as far as this user can see, but an XDP program is attached; `ip link show` names it"
			     : "  not in use");
	suet_free_report(report);
}

static bool print_device(const char *name)
{
	struct suet_open_attr attr = {.flags = SUET_OPEN_QUERY_ONLY};
	struct suet_context *context = suet_open_device_ex(name, &attr, sizeof(attr));
	struct suet_driver_info driver;
	bool blocked;

	if (!context && !settings.device) {
		printf("%s: unusable: %s\n", name, suet_last_error());
		return false;
	}
	print_port(must_have(context));
	print_attach(context);
	print_limits(context);
	blocked = !suet_query_driver(context, &driver, sizeof(driver)) &&
		  driver.flags & SUET_DRIVER_HAS_PROGRAM;
	suet_close_device(context);
	print_users(name, blocked);
	return true;
}

/* Under suet run: the job that this process was given, and its address table. */
static void print_inherited_job(void)
{
	struct suet_ah_attr_ex entry;
	struct suet_job_attr attr;
	struct endpoint endpoint;

	endpoint_open(&endpoint, NULL);
	must_succeed(suet_query_job(endpoint.job, &attr));
	printf("given job %u on %s\n", attr.id, settings.device);
	for (uint32_t index = 0; index < attr.max_addr_entries; index++)
		if (!suet_query_addr(endpoint.job, index, &entry))
			printf("  address %u: %s, qpn 0x%x\n", index,
			       gid_format(&entry.ah_attr.grh.dgid).text, entry.remote_qpn);
	endpoint_close(&endpoint);
}

static int info(char **operands)
{
	(void)operands;
	if (getenv(SUET_JOB_FD_VARIABLE) && !settings.device)
		print_inherited_job();
	for_each_device(print_device);
	return EXIT_SUCCESS;
}

const struct command info_command = {
	.name = "info",
	.synopsis = "[--dev IF]",
	.summary = "List interfaces, their modes and limits, and who uses them",
	.flags = {flags},
	.run = info,
};
