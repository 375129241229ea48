/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Telling XDP what a link owns: processes, QPs, regions, and memory that XDP serves. */
#include "link/xdp/internal.h"

#include <linux/membarrier.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Far longer than any run of the XDP program. */
#define PROGRAM_RUN_BOUND (20 * MILLISECOND)

static bool was_granted(struct xdp_link *link, uint32_t job, uint32_t process)
{
	return (process & UET_PID_MASK) - link->link.first_process < link->link.process_count &&
	       ((process & UET_QPN_ABSOLUTE) || job_token_of(link, job) == link->granted_token);
}

static int petition_about(struct xdp_link *link, enum petition_kind kind, uint32_t job,
			  uint32_t process)
{
	return job_petition(link, process & UET_QPN_ABSOLUTE ? XDP_ANY_JOB : job, kind, process);
}

int tables_claim_process(struct link *link, uint32_t job, uint32_t process)
{
	struct xdp_link *self = to_xdp(link);

	if (!is_attached(self))
		return -EPERM;
	if (self->mode.privileged)
		return registry_claim(&self->registry, &self->tenant, job, process);
	return was_granted(self, job, process) ? 0
					       : petition_about(self, PETITION_CLAIM, job, process);
}

void tables_release_process(struct link *link, uint32_t job, uint32_t process)
{
	struct xdp_link *self = to_xdp(link);

	if (!is_attached(self))
		return;
	if (self->mode.privileged)
		registry_release(&self->registry, &self->tenant, job, process);
	else if (!was_granted(self, job, process))
		petition_about(self, PETITION_RELEASE, job, process);
}

static int set_entry(int map, const void *key, const void *value)
{
	int error = value ? bpf_map_update_elem(map, key, value, BPF_ANY)
			  : bpf_map_delete_elem(map, key);

	if (error == -ENOENT)
		return 0;
	return error == -E2BIG ? -ENOSPC : error;
}

int tables_set_qp(struct link *link, const struct guard_qp_name *name, const struct guard_qp *qp)
{
	struct xdp_link *self = to_xdp(link);

	return is_attached(self) ? set_entry(self->files.qps, name, qp) : -EPERM;
}

static int set_early_region(struct xdp_link *link, const struct guard_region_name *name,
			    const struct guard_region *region)
{
	struct early_region *added = region ? malloc(sizeof(*added)) : NULL;

	if (region && !added)
		return -ENOMEM;
	list_for_each (early, &link->early_regions, struct early_region, node) {
		if (early->name.key == name->key && early->name.pd == name->pd) {
			list_remove(&early->node);
			free(early);
		}
	}
	if (added) {
		*added = (struct early_region){.name = *name, .region = *region};
		list_append(&link->early_regions, &added->node);
	}
	return 0;
}

int tables_enter_early_regions(struct xdp_link *link)
{
	list_for_each (early, &link->early_regions, struct early_region, node) {
		int error = set_entry(link->files.regions, &early->name, &early->region);

		if (error)
			return error;
	}
	tables_forget_early_regions(link);
	return 0;
}

void tables_forget_early_regions(struct xdp_link *link)
{
	list_for_each (early, &link->early_regions, struct early_region, node)
		free(early);
	list_init(&link->early_regions);
}

/* A map update does not wait for programs that have read the old entry. This does. */
static void wait_for_programs(void)
{
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0))
		pause_for(PROGRAM_RUN_BOUND);
}

int tables_set_region(struct link *link, const struct guard_region_name *name,
		      const struct guard_region *region)
{
	struct xdp_link *self = to_xdp(link);
	struct guard_region old = {};
	int error;

	if (!is_attached(self))
		return set_early_region(self, name, region);
	if (self->had_arenas)
		bpf_map_lookup_elem(self->files.regions, name, &old);
	error = set_entry(self->files.regions, name, region);
	if (old.served)
		wait_for_programs();
	return error;
}

static int add_arena(struct xdp_link *link, uint32_t pages, uint32_t *id, char *why)
{
	int fd, error;

	if (!link->mode.privileged)
		return job_petition_arena(link, pages, id, why);
	error = registry_lock(&link->registry, why);
	if (error)
		return error;
	fd = registry_add_arena(&link->registry, &link->tenant, pages, id, why);
	registry_unlock(&link->registry);
	return fd;
}

int xdp_memory_allocate(struct link *link, size_t length, struct xdp_memory *memory, char *why)
{
	struct xdp_link *self = to_xdp(link);
	uint64_t pages = length / ARENA_PAGE_SIZE + (length % ARENA_PAGE_SIZE != 0);
	int fd;

	if (!is_attached(self))
		return explain(why, -EPERM, "the link has no slot; import a job first");
	if (!pages || pages > UINT32_MAX)
		return explain(why, -EINVAL, "XDP cannot serve %zu bytes; ask for another size",
			       length);
	*memory = (struct xdp_memory){.length = length};
	fd = add_arena(self, pages, &memory->id, why);
	if (fd < 0)
		return fd;
	self->arenas[memory->id % ENDPOINT_MAX_ARENAS] = fd;
	self->had_arenas = true;
	memory->base = map_shared(fd, length, true, 0);
	if (memory->base)
		return 0;
	xdp_memory_free(link, memory);
	return explain_step(why, -ENOMEM, "map memory for XDP");
}

void xdp_memory_free(struct link *link, struct xdp_memory *memory)
{
	struct xdp_link *self = to_xdp(link);

	unmap(memory->base, memory->length);
	close_fd(&self->arenas[memory->id % ENDPOINT_MAX_ARENAS]);
	if (!self->mode.privileged) {
		job_petition(self, XDP_ANY_JOB, PETITION_REMOVE_ARENA, memory->id);
	} else if (!registry_lock(&self->registry, NULL)) {
		registry_remove_arena(&self->registry, &self->tenant, memory->id);
		registry_unlock(&self->registry);
	}
	*memory = (struct xdp_memory){};
}
