/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Counters and tables, from inside a link or from outside all of them. */
#include "link/xdp/internal.h"

#include <stdlib.h>
#include <unistd.h>

static void add(struct xdp_counters *list, const char *layer, const char *name, uint64_t value)
{
	list->entries[list->count++] = (struct xdp_counter){layer, name, value};
}

static void list_counters(struct xdp_counters *list, const struct counters *kernel,
			  const struct board *board)
{
	list->count = 0;
#define ADD_XDP(name) add(list, "xdp", #name, kernel->values[COUNT_##name]);
#define ADD_FILTER(name) add(list, "filter", #name, kernel->values[COUNT_##name]);
#define ADD_SOCKET(name) add(list, "socket", #name, board->name);
#define ADD_LINK(name) add(list, "link", #name, board->name);
	if (kernel) {
		XDP_COUNTERS(ADD_XDP)
		FILTER_COUNTERS(ADD_FILTER)
	}
	SOCKET_COUNTERS(ADD_SOCKET)
	LINK_COUNTERS(ADD_LINK)
}

_Static_assert(COUNTER_COUNT + sizeof(struct board) / sizeof(uint64_t) <= XDP_MAX_COUNTERS,
	       "every counter has a place in the list");

static void add_board(struct board *sum, const struct board *board)
{
#define ADD_FIELD(name) sum->name += board->name;
	SOCKET_COUNTERS(ADD_FIELD)
	LINK_COUNTERS(ADD_FIELD)
}

void xdp_link_counters(struct link *link, struct xdp_counters *counters)
{
	struct xdp_link *self = to_xdp(link);
	struct counters kernel = {};
	bool seen = self->mode.privileged &&
		    !program_add_counters(&self->registry.program, link->slot, &kernel);

	receiver_publish(self);
	list_counters(counters, seen ? &kernel : NULL, self->board);
}

/* Reads up to @max entries, each a key and then its value, into a new array. */
static int read_entries(int map, size_t key_size, size_t entry_size, size_t max, void **entries,
			size_t *count)
{
	size_t room = 0;
	char *list = NULL;

	for (*count = 0; *count < max; ++*count) {
		char *entry;

		if (*count == room) {
			room = room ? 2 * room : 16;
			list = reallocarray(*entries, room, entry_size);
			if (!list)
				return -ENOMEM;
			*entries = list;
		}
		entry = list + *count * entry_size;
		if (bpf_map_get_next_key(map, *count ? entry - entry_size : NULL, entry) ||
		    bpf_map_lookup_elem(map, entry, entry + key_size))
			break;
	}
	return 0;
}

static int read_table(int outer, uint32_t slot, size_t key_size, size_t entry_size, size_t max,
		      void **entries, size_t *count)
{
	uint32_t id;
	int fd = bpf_map_lookup_elem(outer, &slot, &id) ?: bpf_map_get_fd_by_id(id);
	int error;

	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	error = read_entries(fd, key_size, entry_size, max, entries, count);
	close(fd);
	return error;
}

static int read_tables(const struct program *program, struct xdp_endpoint_report *report)
{
	void *qps = NULL, *regions = NULL;
	int error =
		read_table(program->maps[MAP_qps], report->slot, offsetof(struct xdp_qp_report, qp),
			   sizeof(*report->qps), XDP_MAX_QPS, &qps, &report->qp_count)
			?: read_table(program->maps[MAP_regions], report->slot,
				      offsetof(struct xdp_region_report, region),
				      sizeof(*report->regions), XDP_MAX_DIRECT_REGION_KEYS,
				      &regions, &report->region_count);

	report->qps = qps;
	report->regions = regions;
	return error;
}

/* False if its owner has gone. */
static bool read_board(uint32_t id, struct board *board)
{
	int fd = id ? bpf_map_get_fd_by_id(id) : -1;
	bool found = fd >= 0 && !bpf_map_lookup_elem(fd, &(uint32_t){0}, board);

	close_fd(&fd);
	return found;
}

static int report_endpoints(const struct program *program, bool tables, struct xdp_report *report)
{
	struct counters kernel_sum = {};
	struct board board_sum = {};
	int error = program_add_counters(program, COUNTERS_RETIRED, &kernel_sum);

	report->endpoints = calloc(UET_SLOT_COUNT, sizeof(*report->endpoints));
	if (!report->endpoints)
		return -ENOMEM;
	for (uint32_t slot = 0; !error && slot < UET_SLOT_COUNT; slot++) {
		const struct endpoint endpoint = program->state->endpoints[slot];
		struct xdp_endpoint_report *entry = &report->endpoints[report->endpoint_count];
		struct counters kernel = {};
		struct board board;

		error = program_add_counters(program, slot, &kernel);
		for (int i = 0; i < COUNTER_COUNT; i++)
			kernel_sum.values[i] += kernel.values[i];
		if (error || !read_board(endpoint.board, &board))
			continue;
		add_board(&board_sum, &board);
		report->endpoint_count++;
		entry->slot = slot;
		entry->attach = slot == SLOT_DIRECT ? XDP_ATTACH_DIRECT : XDP_ATTACH_FUNCTION;
		entry->privileged = !endpoint.confined;
		entry->pid = (pid_t)endpoint.pid;
		entry->uid = endpoint.uid;
		list_counters(&entry->counters, &kernel, &board);
		if (tables)
			error = read_tables(program, entry);
	}
	list_counters(&report->counters, &kernel_sum, &board_sum);
	return error;
}

static int by_id(const void *a, const void *b)
{
	return (int)((const struct xdp_job_report *)a)->id -
	       (int)((const struct xdp_job_report *)b)->id;
}

static int report_jobs(const struct program *program, struct xdp_report *report)
{
	struct listed_job {
		uint32_t id;
		struct job_entry entry;
	} * jobs;
	void *entries = NULL;
	size_t count;
	int error = read_entries(program->maps[MAP_jobs], offsetof(struct listed_job, entry),
				 sizeof(*jobs), MAX_JOBS, &entries, &count);

	jobs = entries;
	report->jobs = error ? NULL : calloc(count + 1, sizeof(*report->jobs));
	for (size_t i = 0; report->jobs && i < count; i++)
		if (map_lives(jobs[i].entry.token))
			report->jobs[report->job_count++] = (struct xdp_job_report){
				.id = jobs[i].id,
				.functions = count_functions(program, jobs[i].id),
				.max_functions = jobs[i].entry.max_functions,
				.prefixes = jobs[i].entry.prefixes,
			};
	free(entries);
	if (!report->jobs)
		return -ENOMEM;
	qsort(report->jobs, report->job_count, sizeof(*report->jobs), by_id);
	return 0;
}

static int fill_report(const struct program *program, bool tables, struct xdp_report *report)
{
	const struct fabric_settings *settings = &program->state->settings;

	report->program_id = program->id;
	report->mode = (struct xdp_mode){
		.attach = XDP_ATTACH_NONE,
		.native = program->native,
		.adopted = !program->state->embedded,
		.crc = settings->crc,
		.ip_protocol = settings->ip_protocol,
		.udp_port = settings->udp_port,
	};
	return report_endpoints(program, tables, report) ?: report_jobs(program, report);
}

int xdp_inspect(const char *name, bool tables, struct xdp_report **report, char *why)
{
	struct xdp_interface interface;
	struct program program;
	int error = xdp_find_interface(name, &interface, why);

	if (!error)
		error = program_find(&program, &interface, why);
	if (error)
		return error;
	*report = calloc(1, sizeof(**report));
	error = *report ? fill_report(&program, tables, *report) : -ENOMEM;
	program_close(&program);
	if (!error)
		return 0;
	xdp_report_free(*report);
	*report = NULL;
	return explain_step(why, error, "read the XDP program's maps");
}

void xdp_report_free(struct xdp_report *report)
{
	if (!report)
		return;
	for (size_t i = 0; i < report->endpoint_count; i++) {
		free(report->endpoints[i].qps);
		free(report->endpoints[i].regions);
	}
	free(report->endpoints);
	free(report->jobs);
	free(report);
}
