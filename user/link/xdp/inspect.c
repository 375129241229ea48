/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Counters and tables, from inside a link or from outside all of them. */
#include "link/xdp/internal.h"

#include <stdlib.h>
#include <unistd.h>

static void add(struct xdp_counters *list, const char *name, uint64_t value)
{
	list->entries[list->count++] = (struct xdp_counter){name, value};
}

static void list_counters(struct xdp_counters *list, const struct counters *kernel,
			  const struct board *board)
{
	list->count = 0;
#define ADD_KERNELS(name) add(list, #name, kernel->values[COUNT_##name]);
#define ADD_BOARDS(name) add(list, #name, board->name);
	if (kernel) {
		XDP_COUNTERS(ADD_KERNELS)
		FILTER_COUNTERS(ADD_KERNELS)
	}
	SOCKET_COUNTERS(ADD_BOARDS)
	LINK_COUNTERS(ADD_BOARDS)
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

/* False if its owner has gone. */
static bool read_board(uint32_t id, struct board *board)
{
	int fd = id ? bpf_map_get_fd_by_id(id) : -1;
	bool found = fd >= 0 && !bpf_map_lookup_elem(fd, &(uint32_t){0}, board);

	close_fd(&fd);
	return found;
}

static int add_endpoints(const struct program *program, struct xdp_report *report)
{
	struct counters kernel = {};
	struct board sum = {}, board;

	for (uint32_t slot = 0; slot <= COUNTERS_RETIRED; slot++) {
		int error = program_add_counters(program, slot, &kernel);

		if (error)
			return error;
	}
	for (uint32_t slot = SLOT_DIRECT; slot < UET_SLOT_COUNT; slot++) {
		if (!read_board(program->state->endpoints[slot].board, &board))
			continue;
		add_board(&sum, &board);
		report->endpoint_count++;
	}
	list_counters(&report->counters, &kernel, &sum);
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
