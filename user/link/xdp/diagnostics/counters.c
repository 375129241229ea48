/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Reads the counters of one link, or from outside those of a whole interface. */
#include <stdlib.h>

#include "link/xdp/diagnostics/diagnostics.h"

static void counters_add(struct xdp_counters *list, const char *name, uint64_t value)
{
	list->entries[list->count++] = (struct xdp_counter){name, value};
}

static void counters_list(struct xdp_counters *list, const struct slot_counters *kernel,
			  const struct xdp_stats *stats)
{
	list->count = 0;
#define ADD_KERNELS(name) counters_add(list, #name, kernel->values[COUNT_##name]);
#define ADD_LINKS(name) counters_add(list, #name, stats->name);
	if (kernel) {
		XDP_COUNTERS(ADD_KERNELS)
		FILTER_COUNTERS(ADD_KERNELS)
	}
	SOCKET_COUNTERS(ADD_LINKS)
	LINK_COUNTERS(ADD_LINKS)
}

_Static_assert(COUNTER_COUNT + sizeof(struct xdp_stats) / sizeof(uint64_t) <= XDP_MAX_COUNTERS,
	       "every counter has a place in the list");

static void stats_add(struct xdp_stats *sum, const struct xdp_stats *stats)
{
#define ADD_FIELD(name) sum->name += stats->name;
	SOCKET_COUNTERS(ADD_FIELD)
	LINK_COUNTERS(ADD_FIELD)
}

void xdp_stats_update(struct xdp_link *link)
{
	struct xdp_statistics sum = {};

	for (unsigned int i = 0; i < link->mode.queues; i++) {
		struct xdp_statistics one = {};
		socklen_t size = sizeof(one);

		getsockopt(link->sockets[i].fd, SOL_XDP, XDP_STATISTICS, &one, &size);
		sum.rx_ring_full += one.rx_ring_full;
		sum.rx_dropped += one.rx_dropped;
		sum.tx_invalid_descs += one.tx_invalid_descs + one.rx_invalid_descs;
	}
	link->stats->drop_ring_full = sum.rx_ring_full;
	link->stats->drop_no_buffer = sum.rx_dropped;
	link->stats->drop_bad_descriptor = sum.tx_invalid_descs;
}

void xdp_link_counters(struct link *link, struct xdp_counters *counters)
{
	struct xdp_link *self = to_xdp(link);
	struct slot_counters kernel = {};
	bool seen = self->mode.privileged &&
		    !program_add_counters(&self->registry.program, link->slot, &kernel);

	xdp_stats_update(self);
	counters_list(counters, seen ? &kernel : NULL, self->stats);
}

/* False if its owner has gone. */
static bool stats_read(uint32_t id, struct xdp_stats *stats)
{
	int fd = id ? bpf_map_get_fd_by_id(id) : -1;
	bool found = fd >= 0 && !bpf_map_lookup_elem(fd, &(uint32_t){0}, stats);

	close_fd(&fd);
	return found;
}

static int add_endpoints(const struct program *program, struct xdp_report *report)
{
	struct slot_counters kernel = {};
	struct xdp_stats sum = {}, stats;

	for (uint32_t slot = 0; slot <= COUNTERS_RETIRED; slot++) {
		int error = program_add_counters(program, slot, &kernel);

		if (error)
			return error;
	}
	for (uint32_t slot = SLOT_DIRECT; slot < UET_SLOT_COUNT; slot++) {
		if (!stats_read(program->state->endpoints[slot].stats_id, &stats))
			continue;
		stats_add(&sum, &stats);
		report->endpoint_count++;
	}
	counters_list(&report->counters, &kernel, &sum);
	return 0;
}

static size_t count_live_jobs(int jobs)
{
	struct job_entry entry;
	size_t count = 0;
	uint32_t id;

	for (int seen = 0; seen < MAX_JOBS && !bpf_map_get_next_key(jobs, seen ? &id : NULL, &id);
	     seen++)
		count += !bpf_map_lookup_elem(jobs, &id, &entry) && map_lives(entry.token);
	return count;
}

static int fill_report(const struct program *program, struct xdp_report *report)
{
	report->native = program->native;
	report->job_count = count_live_jobs(program->maps[MAP_jobs]);
	return add_endpoints(program, report);
}

int xdp_inspect(const char *name, struct xdp_report **report, char *why)
{
	struct xdp_interface interface;
	struct program program;
	int error = xdp_find_interface(name, &interface, why);

	if (!error)
		error = program_find(&program, &interface, why);
	if (error)
		return error;
	*report = calloc(1, sizeof(**report));
	error = *report ? fill_report(&program, *report) : -ENOMEM;
	program_close(&program);
	if (!error)
		return 0;
	xdp_report_free(*report);
	*report = NULL;
	return explain_step(why, error, "read the XDP program's maps");
}

void xdp_report_free(struct xdp_report *report)
{
	free(report);
}
