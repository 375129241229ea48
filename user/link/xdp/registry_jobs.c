/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The registry's jobs, and the peers that each may reach. */
#include "link/xdp/registry.h"

#include <string.h>
#include <unistd.h>

#define DEFAULT_MAX_FUNCTIONS 80
#define MAX_TABLE_SIZE (1U << 30)
#define ADDRESS_BITS 128

struct dead_job {
	struct state *state;
	uint32_t id;
};

static bool is_prefix_of(const void *key, const void *value, void *context)
{
	(void)value;
	return ((const struct peer_prefix *)key)->job == ((struct dead_job *)context)->id;
}

static bool is_confined_claim_in(const void *key, const void *value, void *context)
{
	const struct process_owner *owner = value;
	const struct dead_job *job = context;
	struct endpoint *endpoint = &job->state->endpoints[owner->slot % UET_SLOT_COUNT];

	if (((const struct process_name *)key)->job != job->id || !endpoint->confined)
		return false;
	endpoint->claims[0]--;
	return true;
}

/* The JobID may go to someone else next, so no function keeps a right to it. */
static void dissolve(const struct program *program, uint32_t id)
{
	struct dead_job job = {program->state, id};

	for (int slot = SLOT_FIRST_FUNCTION; slot < UET_SLOT_COUNT; slot++)
		for (int i = 0; i < ENDPOINT_MAX_JOBS; i++)
			if (program->state->endpoints[slot].jobs[i] == id)
				program->state->endpoints[slot].jobs[i] = GUARD_ANY_JOB;
	map_delete_where(program->maps[MAP_processes], is_confined_claim_in, &job);
	map_delete_where(program->maps[MAP_peers], is_prefix_of, &job);
}

static bool dissolve_if_dead(const void *key, const void *value, void *program)
{
	if (map_lives(((const struct job_entry *)value)->token))
		return false;
	dissolve(program, *(const uint32_t *)key);
	return true;
}

bool registry_sweep_jobs(struct registry *registry)
{
	int jobs = registry->program.maps[MAP_jobs];
	uint32_t first;

	map_delete_where(jobs, dissolve_if_dead, &registry->program);
	return !bpf_map_get_next_key(jobs, NULL, &first);
}

static int write_head(int table, const struct xdp_job_options *options)
{
	void *head = map_shared(table, options->head_size, true, 0);

	if (!head)
		return last_error();
	memcpy(head, options->head, options->head_size);
	unmap(head, options->head_size);
	return 0;
}

/* Once it is frozen, no descriptor or mapping of the table can change it. */
static int create_table(const struct xdp_job_options *options)
{
	uint32_t pages = (options->table_size + ARENA_PAGE_SIZE - 1) / ARENA_PAGE_SIZE;
	int fd = map_create_shared("suet_job", ARENA_PAGE_SIZE, pages, 0);
	int error;

	if (fd < 0)
		return fd;
	error = (options->head_size ? write_head(fd, options) : 0) ?: bpf_map_freeze(fd);
	if (error)
		close(fd);
	return error ?: fd;
}

static int enter_job(struct registry *registry, uint32_t id, const struct job_entry *entry,
		     char *why)
{
	int error = registry_lock(registry, why);

	if (error)
		return error;
	registry_sweep(registry);
	error = bpf_map_update_elem(registry->program.maps[MAP_jobs], &id, entry, BPF_NOEXIST);
	registry_unlock(registry);
	if (error == -EEXIST)
		return explain(why, error, "job %u is live on %s; join it, or choose another JobID",
			       id, registry->name);
	if (error == -E2BIG)
		return explain(why, -ENOSPC, "%s has all the %u jobs that it can; end one",
			       registry->name, MAX_JOBS);
	return error ? explain_step(why, error, "record the job") : 0;
}

int registry_add_job(struct registry *registry, uint32_t id, const struct xdp_job_options *options,
		     struct job_hold *hold, char *why)
{
	int error;

	if (id > UET_JOB_MASK)
		return explain(why, -EINVAL, "JobID %u is too large; choose one up to %u", id,
			       UET_JOB_MASK);
	if (!options->table_size || options->table_size > MAX_TABLE_SIZE ||
	    options->head_size > options->table_size)
		return explain(why, -EINVAL, "a job's table takes 1 byte to 1 GiB; ask for that");
	hold->table = create_table(options);
	hold->token = hold->table < 0 ? hold->table : map_create_token();
	hold->entry = (struct job_entry){
		.token = map_id(hold->token),
		.table = map_id(hold->table),
		.table_size = options->table_size,
		.max_functions = options->max_functions ?: DEFAULT_MAX_FUNCTIONS,
	};
	error = hold->token < 0 ? explain_step(why, hold->token, "create the job's table")
				: enter_job(registry, id, &hold->entry, why);
	if (error)
		job_hold_close(hold);
	return error;
}

/* Needs the lock. Reads the entry of the job that @hold is of, or gives -ENOENT. */
static int read_entry(struct registry *registry, uint32_t id, const struct job_hold *hold,
		      struct job_entry *entry)
{
	int error = bpf_map_lookup_elem(registry->program.maps[MAP_jobs], &id, entry);

	return !error && entry->token != hold->entry.token ? -ENOENT : error;
}

static int mark_shared(struct registry *registry, uint32_t id, const struct job_hold *hold)
{
	struct job_entry entry;
	int error = registry_lock(registry, NULL);

	if (error)
		return error;
	error = read_entry(registry, id, hold, &entry);
	entry.shared = true;
	if (!error)
		error = bpf_map_update_elem(registry->program.maps[MAP_jobs], &id, &entry,
					    BPF_EXIST);
	registry_unlock(registry);
	return error;
}

int registry_open_job(struct registry *registry, uint32_t id, struct job_hold *hold, char *why)
{
	int error;

	hold->token = bpf_map_lookup_elem(registry->program.maps[MAP_jobs], &id, &hold->entry)
			      ?: bpf_map_get_fd_by_id(hold->entry.token);
	hold->table = hold->token < 0 ? hold->token : bpf_map_get_fd_by_id(hold->entry.table);
	if (hold->table < 0)
		error = hold->table;
	else
		error = hold->entry.shared ? 0 : mark_shared(registry, id, hold);
	if (!error)
		return 0;
	job_hold_close(hold);
	if (error == -ENOENT)
		return explain(why, error, "job %u is not live on %s; allocate it first", id,
			       registry->name);
	return require_admin(why, "join a live job")
		       ?: explain_step(why, error, "open the job's table");
}

/* The sweep needs CAP_SYS_ADMIN to see that a job has ended. Of one never shared, we know. */
void registry_close_job(struct registry *registry, uint32_t id, struct job_hold *hold)
{
	struct job_entry entry;

	job_hold_close(hold);
	if (registry_lock(registry, NULL))
		return;
	if (!read_entry(registry, id, hold, &entry) && !entry.shared) {
		dissolve(&registry->program, id);
		bpf_map_delete_elem(registry->program.maps[MAP_jobs], &id);
	}
	registry_sweep(registry);
	registry_unlock(registry);
}

void job_hold_close(struct job_hold *hold)
{
	close_fd(&hold->token);
	close_fd(&hold->table);
}

static int add_prefix(const struct program *program, uint32_t id, const struct xdp_prefix *prefix)
{
	struct peer_prefix key = {.bits = PEER_PREFIX_JOB_BITS + prefix->length, .job = id};
	struct peer_prefix everyone = {.bits = PEER_PREFIX_JOB_BITS, .job = id};
	struct job_entry entry;
	int error = bpf_map_lookup_elem(program->maps[MAP_jobs], &id, &entry);

	memcpy(&key.address, &prefix->address, sizeof(key.address));
	if (!error)
		error = bpf_map_update_elem(program->maps[MAP_peers], &key, &(uint8_t){true},
					    BPF_ANY);
	if (!error && !entry.prefixes++ && prefix->length)
		error = bpf_map_update_elem(program->maps[MAP_peers], &everyone, &(uint8_t){false},
					    BPF_ANY);
	if (error)
		return error;
	program->state->filtering = true;
	return bpf_map_update_elem(program->maps[MAP_jobs], &id, &entry, BPF_EXIST);
}

int registry_allow(struct registry *registry, uint32_t id, const struct xdp_prefix *prefix,
		   char *why)
{
	int error;

	if (prefix->length > ADDRESS_BITS)
		return explain(why, -EINVAL, "a prefix has at most %u bits; shorten it",
			       ADDRESS_BITS);
	error = registry_lock(registry, why);
	if (error)
		return error;
	error = add_prefix(&registry->program, id, prefix);
	registry_unlock(registry);
	return error ? explain_step(why, error, "add the prefix") : 0;
}
