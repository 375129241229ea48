/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What the registry gives an endpoint beyond its slot: PIDonFEP values, jobs and arenas. */
#include "link/xdp/registry.h"

#include <unistd.h>

/* Grants come from the top of the range, out of the way of the values that people choose. */
#define FIRST_GRANTED_PROCESS (UET_PID_MASK + 1 - UET_SLOT_COUNT * GRANTED_PROCESSES)

static bool is_absolute(uint32_t process)
{
	return process & UET_QPN_ABSOLUTE;
}

static struct process_name name_of(uint32_t job, uint32_t process)
{
	return (struct process_name){is_absolute(process) ? GUARD_ANY_JOB : job,
				     process & UET_QPN_PROCESS_MASK};
}

/* The board of the owner of a value, or 0. */
static uint32_t owner_of(struct registry *registry, uint32_t job, uint32_t process)
{
	struct process_name name = name_of(job, process);
	struct process_owner owner = {};

	bpf_map_lookup_elem(registry->program.maps[MAP_processes], &name, &owner);
	return owner.board;
}

static int try_claim(struct registry *registry, const struct tenant *tenant, uint32_t job,
		     uint32_t process)
{
	struct process_name name = name_of(job, process);
	struct process_owner owner = {tenant->slot, tenant->board};
	int error = bpf_map_update_elem(registry->program.maps[MAP_processes], &name, &owner,
					BPF_NOEXIST);

	if (error == -EEXIST)
		return owner_of(registry, job, process) == tenant->board ? 0 : -EADDRINUSE;
	return error == -E2BIG ? -ENOSPC : error;
}

int registry_claim(struct registry *registry, const struct tenant *tenant, uint32_t job,
		   uint32_t process)
{
	int error = try_claim(registry, tenant, job, process);

	if (error != -EADDRINUSE)
		return error;
	registry_tidy(registry);
	return try_claim(registry, tenant, job, process);
}

void registry_release(struct registry *registry, const struct tenant *tenant, uint32_t job,
		      uint32_t process)
{
	struct endpoint *endpoint = registry_endpoint(registry, tenant);
	struct process_name name = name_of(job, process);

	if (owner_of(registry, job, process) != tenant->board)
		return;
	bpf_map_delete_elem(registry->program.maps[MAP_processes], &name);
	if (endpoint->confined)
		endpoint->claims[is_absolute(process)]--;
}

int registry_claim_confined(struct registry *registry, const struct tenant *tenant, uint32_t job,
			    uint32_t process)
{
	uint32_t *claims = &registry_endpoint(registry, tenant)->claims[is_absolute(process)];
	uint32_t owner = owner_of(registry, job, process);
	int error;

	if (owner == tenant->board)
		return 0;
	if (*claims >= (is_absolute(process) ? MAX_ABSOLUTE_CLAIMS : MAX_RELATIVE_CLAIMS))
		return -EDQUOT;
	if (owner)
		registry_sweep(registry);
	error = try_claim(registry, tenant, job, process);
	if (!error)
		++*claims;
	return error;
}

bool endpoint_is_in_job(const struct endpoint *endpoint, uint32_t job)
{
	for (int i = 0; i < ENDPOINT_MAX_JOBS; i++)
		if (endpoint->jobs[i] == job)
			return true;
	return false;
}

static bool range_is_free(struct registry *registry, uint32_t job, uint32_t first)
{
	for (uint32_t process = first; process < first + GRANTED_PROCESSES; process++)
		if (owner_of(registry, job, process) ||
		    owner_of(registry, job, process | UET_QPN_ABSOLUTE))
			return false;
	return true;
}

/* Tries the slot's own range first. Returns 0 if none is free. */
static uint16_t find_range(struct registry *registry, const struct tenant *tenant, uint32_t job)
{
	for (uint32_t step = 0; step <= UET_PID_MASK; step += GRANTED_PROCESSES) {
		uint32_t first = (FIRST_GRANTED_PROCESS + tenant->slot * GRANTED_PROCESSES - step) &
				 UET_PID_MASK;

		if (first && range_is_free(registry, job, first))
			return first;
	}
	return 0;
}

static bool enrol(struct endpoint *endpoint, uint32_t job)
{
	for (int i = 0; i < ENDPOINT_MAX_JOBS && !endpoint_is_in_job(endpoint, job); i++)
		if (endpoint->jobs[i] == GUARD_ANY_JOB)
			endpoint->jobs[i] = job;
	return endpoint_is_in_job(endpoint, job);
}

int registry_admit(struct registry *registry, const struct tenant *tenant, uint32_t job,
		   uint16_t *first_process, char *why)
{
	int error = 0;

	if (!enrol(registry_endpoint(registry, tenant), job))
		return explain(why, -EDQUOT,
			       "an unprivileged context can be in %u jobs; open another context",
			       ENDPOINT_MAX_JOBS);
	if (!first_process)
		return 0;
	*first_process = find_range(registry, tenant, job);
	if (!*first_process)
		return explain(why, -ENOSPC, "%s has no free QPNs left for job %u; end a process",
			       registry->name, job);
	for (uint32_t i = 0; !error && i < GRANTED_PROCESSES; i++)
		error = registry_claim_confined(registry, tenant, job, *first_process + i)
				?: registry_claim_confined(registry, tenant, job,
							   (*first_process + i) | UET_QPN_ABSOLUTE);
	return error ? explain_step(why, error, "reserve QPNs") : 0;
}

static uint32_t arena_key(const struct tenant *tenant, uint32_t id)
{
	return tenant->slot * ENDPOINT_MAX_ARENAS + id;
}

int registry_add_arena(struct registry *registry, const struct tenant *tenant, uint32_t pages,
		       uint32_t *id, char *why)
{
	struct endpoint *endpoint = registry_endpoint(registry, tenant);
	/* Number 0 stands for a region that is not served. */
	uint64_t unused = ~(endpoint->arenas | 1);
	int fd, error;

	if (!unused)
		return explain(
			why, -ENOSPC,
			"a context can have %u blocks of memory for XDP; allocate fewer and larger ones",
			ENDPOINT_MAX_ARENAS - 1);
	if (endpoint->confined && pages > MAX_CONFINED_ARENA_PAGES - endpoint->arena_pages)
		return explain(
			why, -EDQUOT,
			"an unprivileged context can have %u MiB of memory for XDP; ask for less, or use ordinary memory",
			MAX_CONFINED_ARENA_PAGES * ARENA_PAGE_SIZE >> 20);
	*id = __builtin_ctzll(unused);
	fd = map_create_shared("suet_arena", ARENA_PAGE_SIZE, pages, BPF_F_INNER_MAP);
	error = fd < 0 ? fd
		       : bpf_map_update_elem(registry->program.maps[MAP_arenas],
					     &(uint32_t){arena_key(tenant, *id)}, &fd, BPF_ANY);
	if (error) {
		close_fd(&fd);
		return explain_step(why, error, "allocate memory for XDP");
	}
	endpoint->arenas |= 1ULL << *id;
	endpoint->arena_pages += pages;
	return fd;
}

static uint32_t arena_pages(int arenas, uint32_t key)
{
	struct bpf_map_info info = {};
	uint32_t size = sizeof(info);
	int fd = map_open_inner(arenas, key);

	if (fd >= 0) {
		bpf_obj_get_info_by_fd(fd, &info, &size);
		close(fd);
	}
	return info.max_entries;
}

void registry_remove_arena(struct registry *registry, const struct tenant *tenant, uint32_t id)
{
	struct endpoint *endpoint = registry_endpoint(registry, tenant);
	int arenas = registry->program.maps[MAP_arenas];
	uint32_t key = arena_key(tenant, id);

	if (id >= ENDPOINT_MAX_ARENAS || !(endpoint->arenas & 1ULL << id))
		return;
	endpoint->arena_pages -= arena_pages(arenas, key);
	endpoint->arenas &= ~(1ULL << id);
	bpf_map_delete_elem(arenas, &key);
}
