/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The registry's lock, the interface's settings, and slots. */
#include "link/xdp/registry.h"

#include <fcntl.h>
#include <string.h>

#define LOCK_PATIENCE (20 * SECOND)
/* A closed function keeps its slot until the kernel has removed its veth. */
#define SLOT_PATIENCE (3 * SECOND)

int registry_open(struct registry *registry, const struct xdp_interface *interface,
		  enum xdp_hook hook, char *why)
{
	int error;

	*registry = (struct registry){
		.ifindex = interface->index,
		.namespace = -1,
		.token = -1,
		.anchor = -1,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
	};
	memcpy(registry->name, interface->name, sizeof(registry->name));
	error = program_attach(&registry->program, interface, hook, why);
	if (error)
		return error;
	registry->namespace = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
	if (registry->namespace < 0)
		error = explain_step(why, last_error(), "open /proc/thread-self/ns/net");
	if (!error) {
		registry->token = map_create_token();
		registry->token_id = map_id(registry->token);
		if (registry->token < 0)
			error = explain_step(why, registry->token, "create a BPF map");
	}
	if (error)
		registry_close(registry);
	return error;
}

void registry_close(struct registry *registry)
{
	close_fd(&registry->anchor);
	close_fd(&registry->token);
	close_fd(&registry->namespace);
	program_close(&registry->program);
}

void registry_abandon(struct registry *registry)
{
	registry->program.state = NULL;
	registry_close(registry);
}

static bool try_lock(struct registry *registry)
{
	uint32_t *lock = &registry->program.state->lock;
	uint32_t holder = __atomic_load_n(lock, __ATOMIC_RELAXED);

	if (holder && map_lives(holder))
		return false;
	return __atomic_compare_exchange_n(lock, &holder, registry->token_id, false,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

int registry_lock(struct registry *registry, char *why)
{
	instant_t start = clock_now();

	pthread_mutex_lock(&registry->mutex);
	do {
		if (try_lock(registry))
			return 0;
	} while (back_off(start, LOCK_PATIENCE));
	pthread_mutex_unlock(&registry->mutex);
	return explain(why, -ETIMEDOUT,
		       "a process has stopped while opening or closing %s; continue or end it",
		       registry->name);
}

void registry_unlock(struct registry *registry)
{
	__atomic_store_n(&registry->program.state->lock, 0, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&registry->mutex);
}

_Static_assert(XDP_MAX_ADDRESSES == MAX_ADDRESSES, "XDP knows every address of the GID table");

void registry_describe(struct registry *registry, const struct xdp_interface *interface)
{
	struct state *state = registry->program.state;

	memcpy(state->mac, interface->mac, sizeof(interface->mac));
	memcpy(state->addresses, interface->addresses,
	       interface->address_count * sizeof(*state->addresses));
	__atomic_store_n(&state->address_count, interface->address_count, __ATOMIC_RELEASE);
}

static bool is_disowned(const void *key, const void *value, void *context)
{
	const struct process_owner *owner = value;
	const struct state *state = context;

	(void)key;
	return state->endpoints[owner->slot % UET_SLOT_COUNT].board != owner->board;
}

static void empty_slots(struct registry *registry, const uint32_t *slots, uint32_t count)
{
	const struct program *program = &registry->program;

	map_delete_where(program->maps[MAP_processes], is_disowned, program->state);
	for (uint32_t i = 0; i < count; i++) {
		for (uint32_t id = 1; id < ENDPOINT_MAX_ARENAS; id++)
			registry_remove_arena(registry, &(struct tenant){.slot = slots[i]}, id);
		bpf_map_delete_elem(program->maps[MAP_qps], &slots[i]);
		bpf_map_delete_elem(program->maps[MAP_regions], &slots[i]);
		program_retire_counters(program, slots[i]);
	}
}

/* Returns whether any endpoint lives. */
static bool sweep_slots(struct registry *registry)
{
	uint32_t dead[UET_SLOT_COUNT], count = 0;
	bool any = false;

	for (uint32_t slot = SLOT_DIRECT; slot < UET_SLOT_COUNT; slot++) {
		struct endpoint *endpoint = &registry->program.state->endpoints[slot];

		if (!endpoint->board)
			continue;
		if (map_lives(endpoint->board)) {
			any = true;
			continue;
		}
		__atomic_store_n(&endpoint->board, 0, __ATOMIC_RELEASE);
		dead[count++] = slot;
	}
	if (count)
		empty_slots(registry, dead, count);
	return any;
}

bool registry_sweep(struct registry *registry)
{
	bool endpoints = sweep_slots(registry);

	return registry_sweep_jobs(registry) || endpoints;
}

void registry_tidy(struct registry *registry)
{
	if (registry_lock(registry, NULL))
		return;
	registry_sweep(registry);
	registry_unlock(registry);
}

static int sweep_and_settle(struct registry *registry, const struct fabric_settings *wanted,
			    char *why)
{
	struct state *state = registry->program.state;
	struct fabric_settings *present = &state->settings;
	bool in_use = registry_sweep(registry);

	if (!wanted)
		return 0;
	if (!in_use) {
		*present = *wanted;
		state->shared = state->filtering = false;
	}
	if (present->udp_port != wanted->udp_port || present->ip_protocol != wanted->ip_protocol ||
	    present->crc != wanted->crc)
		return explain(
			why, -EBUSY,
			"%s is in use with UDP port %u, IP protocol %u and the CRC %s; use the same settings, or stop its users",
			registry->name, present->udp_port, present->ip_protocol,
			present->crc ? "on" : "off");
	present->dscp_trimmed = wanted->dscp_trimmed ?: present->dscp_trimmed;
	present->dscp_trimmed_last_hop =
		wanted->dscp_trimmed_last_hop ?: present->dscp_trimmed_last_hop;
	return 0;
}

int registry_settle(struct registry *registry, const struct fabric_settings *settings, char *why)
{
	int error = registry_lock(registry, why);

	if (error)
		return error;
	error = sweep_and_settle(registry, settings, why);
	registry_unlock(registry);
	return error;
}

/* A process that drops its board and keeps its socket loses its rights, but still pays for it. */
static bool slot_is_taken(const struct program *program, uint32_t slot)
{
	uint32_t ifindex;

	return program->state->endpoints[slot].board ||
	       !bpf_map_lookup_elem(program->maps[MAP_functions], &slot, &ifindex);
}

/* How many slots @job is charged with. */
static uint32_t count_functions(const struct program *program, uint32_t job)
{
	uint32_t count = 0;

	for (uint32_t slot = SLOT_FIRST_FUNCTION; slot < UET_SLOT_COUNT; slot++) {
		const struct endpoint *endpoint = &program->state->endpoints[slot];

		count += endpoint->confined && endpoint->charged_job == job &&
			 slot_is_taken(program, slot);
	}
	return count;
}

static bool some_slot_is_draining(const struct program *program)
{
	for (uint32_t slot = SLOT_FIRST_FUNCTION; slot < UET_SLOT_COUNT; slot++)
		if (!program->state->endpoints[slot].board && slot_is_taken(program, slot))
			return true;
	return false;
}

static bool has_functions(const struct program *program)
{
	for (uint32_t slot = SLOT_FIRST_FUNCTION; slot < UET_SLOT_COUNT; slot++)
		if (program->state->endpoints[slot].board)
			return true;
	return false;
}

static int choose_slot(struct registry *registry, const struct lease *lease, char *why)
{
	const struct program *program = &registry->program;
	const struct endpoint *direct = &program->state->endpoints[SLOT_DIRECT];
	struct job_entry job;

	if (lease->zero_copy && has_functions(program))
		return explain(
			why, -EBUSY,
			"zero-copy would see the packets of the functions on %s; use copy mode, or stop them",
			registry->name);
	if (lease->attach != XDP_ATTACH_FUNCTION && !direct->board)
		return SLOT_DIRECT;
	if (direct->board && direct->zero_copy)
		return explain(
			why, -EBUSY,
			"process %u has %s to itself, for zero-copy; run it in copy mode, or stop it",
			direct->pid, registry->name);
	if (lease->attach == XDP_ATTACH_DIRECT)
		return explain(
			why, -EBUSY,
			"process %u is attached directly to %s; attach as a function, or stop it",
			direct->pid, registry->name);
	if (!bpf_map_lookup_elem(program->maps[MAP_jobs], &lease->job, &job) &&
	    count_functions(program, lease->job) >= job.max_functions)
		return explain(
			why, -EDQUOT,
			"job %u has all the %u processes that it may have on %s; end one, or raise its quota",
			lease->job, job.max_functions, registry->name);
	for (int slot = SLOT_FIRST_FUNCTION; slot < UET_SLOT_COUNT; slot++)
		if (!slot_is_taken(program, slot))
			return slot;
	return explain(why, -ENOSPC, "%s has all the %u functions that it can; end a process",
		       registry->name, UET_SLOT_COUNT - SLOT_FIRST_FUNCTION);
}

static void occupy(struct registry *registry, const struct lease *lease,
		   const struct tenant *tenant)
{
	struct endpoint *endpoint = registry_endpoint(registry, tenant);

	*endpoint = (struct endpoint){
		.confined = lease->job != XDP_ANY_JOB,
		.zero_copy = lease->zero_copy && tenant->slot == SLOT_DIRECT,
		.charged_job = lease->job,
		.pid = lease->owner,
	};
	for (int i = 0; i < ENDPOINT_MAX_JOBS; i++)
		endpoint->jobs[i] = GUARD_ANY_JOB;
	if (tenant->slot != SLOT_DIRECT)
		registry->program.state->shared = true;
	__atomic_store_n(&endpoint->board, tenant->board, __ATOMIC_RELEASE);
}

static int take_slot(struct registry *registry, const struct lease *lease, struct tenant *tenant,
		     char *why)
{
	instant_t start = clock_now();
	bool worth_waiting;
	int slot;

	do {
		slot = registry_lock(registry, why);
		if (slot)
			return slot;
		slot = sweep_and_settle(registry, lease->settings, why)
			       ?: choose_slot(registry, lease, why);
		if (slot > 0) {
			tenant->slot = slot;
			occupy(registry, lease, tenant);
		}
		worth_waiting = (slot == -EDQUOT || slot == -ENOSPC) &&
				some_slot_is_draining(&registry->program);
		registry_unlock(registry);
	} while (worth_waiting && back_off(start, SLOT_PATIENCE));
	return slot < 0 ? slot : 0;
}

static int install_table(int outer, uint32_t slot, const char *name, uint32_t key_size,
			 uint32_t value_size, uint32_t entries, int *fd)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_NO_PREALLOC);

	*fd = bpf_map_create(BPF_MAP_TYPE_HASH, name, key_size, value_size, entries, &options);
	return *fd < 0 ? *fd : bpf_map_update_elem(outer, &slot, fd, BPF_ANY);
}

static int install_tables(const struct program *program, uint32_t slot, struct tenant_files *files)
{
	return install_table(program->maps[MAP_qps], slot, "suet_own_qps",
			     sizeof(struct guard_qp_name), sizeof(struct guard_qp), XDP_MAX_QPS,
			     &files->qps)
		       ?: install_table(program->maps[MAP_regions], slot, "suet_own_keys",
					sizeof(struct guard_region_name),
					sizeof(struct guard_region),
					slot == SLOT_DIRECT ? XDP_MAX_DIRECT_REGION_KEYS
							    : XDP_MAX_REGION_KEYS,
					&files->regions);
}

int registry_lease(struct registry *registry, const struct lease *lease, struct tenant *tenant,
		   struct tenant_files *files, char *why)
{
	int error;

	*files = NO_TENANT_FILES;
	files->board = map_create_shared("suet_board", sizeof(struct board), 1, 0);
	if (files->board < 0)
		return explain_step(why, files->board, "create a BPF map");
	tenant->board = map_id(files->board);
	error = take_slot(registry, lease, tenant, why);
	if (!error) {
		error = install_tables(&registry->program, tenant->slot, files);
		if (error)
			explain_step(why, error, "create the endpoint's tables");
	}
	if (error)
		tenant_files_close(files);
	return error;
}

void tenant_files_close(struct tenant_files *files)
{
	close_fd(&files->qps);
	close_fd(&files->regions);
	close_fd(&files->board);
}

bool registry_identify(struct registry *registry, int fd, struct tenant *tenant)
{
	tenant->board = map_id(fd);
	for (tenant->slot = SLOT_FIRST_FUNCTION; tenant->board && tenant->slot < UET_SLOT_COUNT;
	     tenant->slot++)
		if (registry_endpoint(registry, tenant)->board == tenant->board)
			return registry_endpoint(registry, tenant)->confined;
	return false;
}
