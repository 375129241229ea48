/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What every example needs: leaving on an error, reading a peer's address, and showing its own. */
#ifndef EXAMPLES_COMMON_H
#define EXAMPLES_COMMON_H

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <suet/verbs.h>

static inline void die(const char *reason)
{
	fprintf(stderr, "error: %s\n", reason);
	exit(EXIT_FAILURE);
}

/* For calls that return 0 or an errno. */
static inline void check(int error)
{
	if (error)
		die(suet_last_error());
}

/* For calls that return an object. */
static inline void *need(void *object)
{
	check(!object);
	return object;
}

static inline void check_completion(const struct suet_wc *wc)
{
	if (wc->status == SUET_WC_SUCCESS)
		return;
	fprintf(stderr, "error: %s: %s\n", suet_wc_cause_str(wc->vendor_err),
		suet_wc_cause_remedy(wc->vendor_err));
	exit(EXIT_FAILURE);
}

/* A server is given a device alone. A client is also given what its server printed. */
struct arguments {
	const char *device;
	int is_client;
	union suet_gid address;
	uint32_t number; /* a QPN, or a port */
};

static inline struct arguments parse_arguments(int argc, char **argv)
{
	struct arguments arguments = {.device = argv[1], .is_client = argc == 4};
	uint8_t *raw = arguments.address.raw;
	char *end;

	if (argc != 2 && argc != 4)
		die("give DEVICE for a server, or DEVICE ADDRESS NUMBER for its client");
	if (!arguments.is_client)
		return arguments;
	if (inet_pton(AF_INET, argv[2], raw + 12) == 1)
		raw[10] = raw[11] = 0xff;
	else if (inet_pton(AF_INET6, argv[2], raw) != 1)
		die("ADDRESS is not an IP address");
	arguments.number = strtoul(argv[3], &end, 0);
	if (*end || end == argv[3])
		die("NUMBER is not a number");
	return arguments;
}

static inline void announce(struct suet_context *context, uint32_t number)
{
	char text[INET6_ADDRSTRLEN];
	union suet_gid gid;
	uint8_t index;

	check(suet_select_gid(context, SUET_GID_TYPE_UET_UDP, NULL, &index));
	check(suet_query_gid(context, 1, index, &gid));
	printf("ready %s %#x\n", inet_ntop(AF_INET6, &gid, text, sizeof(text)), number);
	fflush(stdout);
}

/* Joins the job that `suet run` or `suet job` has prepared, or else one of the examples' own. */
static inline struct suet_job *join_job(struct suet_context *context)
{
	struct suet_job_attr attr = {
		.comp_mask = SUET_JOB_ATTR_ID | SUET_JOB_ATTR_MAX_ADDR_ENTRIES,
		.id = 3,
		.max_addr_entries = 1,
	};
	struct suet_job_info found;

	if (!suet_find_job(context->device->name, SUET_ANY_JOB, &found, sizeof(found)))
		attr.id = found.id;
	return need(suet_join_job(context, &attr, NULL));
}

#endif
