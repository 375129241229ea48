/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Removes from the registry what dead endpoints and jobs have left. */
#include "link/xdp/registry/registry.h"

struct dead_job {
	struct xdp_state *state;
	uint32_t id;
};

static bool prefix_is_of_job(const void *key, const void *value, void *context)
{
	(void)value;
	return ((const struct peer_prefix *)key)->job == ((struct dead_job *)context)->id;
}

static bool claim_drop_if_confined(const void *key, const void *value, void *context)
{
	const struct process_owner *owner = value;
	const struct dead_job *job = context;
	struct xdp_endpoint *endpoint = &job->state->endpoints[owner->slot % UET_SLOT_COUNT];

	if (((const struct process_name *)key)->job != job->id || !endpoint->confined)
		return false;
	endpoint->claims[0]--;
	return true;
}

/* The JobID may go to someone else next, so no function keeps a right to it. */
void registry_revoke_job(const struct program *program, uint32_t id)
{
	struct dead_job job = {program->state, id};

	for (int slot = SLOT_FIRST_FUNCTION; slot < UET_SLOT_COUNT; slot++)
		for (int i = 0; i < ENDPOINT_MAX_JOBS; i++)
			if (program->state->endpoints[slot].jobs[i] == id)
				program->state->endpoints[slot].jobs[i] = GUARD_ANY_JOB;
	map_delete_where(program->maps[MAP_processes], claim_drop_if_confined, &job);
	map_delete_where(program->maps[MAP_peers], prefix_is_of_job, &job);
}

static bool job_revoke_if_dead(const void *key, const void *value, void *program)
{
	if (map_lives(((const struct job_entry *)value)->token))
		return false;
	registry_revoke_job(program, *(const uint32_t *)key);
	return true;
}

static bool claim_is_orphaned(const void *key, const void *value, void *context)
{
	const struct process_owner *owner = value;
	const struct xdp_state *state = context;

	(void)key;
	return state->endpoints[owner->slot % UET_SLOT_COUNT].stats_id != owner->stats_id;
}

static void registry_empty_slots(struct registry *registry, const uint32_t *slots, uint32_t count)
{
	const struct program *program = &registry->program;

	map_delete_where(program->maps[MAP_processes], claim_is_orphaned, program->state);
	for (uint32_t i = 0; i < count; i++) {
		for (uint32_t id = 1; id < ENDPOINT_MAX_ARENAS; id++)
			registry_remove_arena(registry, &(struct tenant){.slot = slots[i]}, id);
		bpf_map_delete_elem(program->maps[MAP_qps], &slots[i]);
		bpf_map_delete_elem(program->maps[MAP_regions], &slots[i]);
		program_retire_counters(program, slots[i]);
	}
}

/* Returns whether any endpoint lives. */
static bool registry_sweep_slots(struct registry *registry)
{
	uint32_t dead[UET_SLOT_COUNT], count = 0;
	bool any = false;

	for (uint32_t slot = SLOT_DIRECT; slot < UET_SLOT_COUNT; slot++) {
		struct xdp_endpoint *endpoint = &registry->program.state->endpoints[slot];

		if (!endpoint->stats_id)
			continue;
		if (map_lives(endpoint->stats_id)) {
			any = true;
			continue;
		}
		__atomic_store_n(&endpoint->stats_id, 0, __ATOMIC_RELEASE);
		dead[count++] = slot;
	}
	if (count)
		registry_empty_slots(registry, dead, count);
	return any;
}

bool registry_sweep(struct registry *registry)
{
	int jobs = registry->program.maps[MAP_jobs];
	bool endpoints = registry_sweep_slots(registry);
	uint32_t first;

	map_delete_where(jobs, job_revoke_if_dead, &registry->program);
	return endpoints || !bpf_map_get_next_key(jobs, NULL, &first);
}

void registry_lock_and_sweep(struct registry *registry)
{
	(void)registry_locked(registry, NULL, registry_sweep(registry));
}
