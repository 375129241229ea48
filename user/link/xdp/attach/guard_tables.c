/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Writes the BPF maps of an endpoint's QPs and regions, by which XDP checks remote access. */

#include <linux/membarrier.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "link/xdp/xdp_link.h"

/* Far longer than any run of the XDP program. */
#define PROGRAM_RUN_BOUND (20 * MILLISECOND)

/* A region that was set before the link had tables. */
struct pending_region {
	struct list node;
	struct guard_region_name name;
	struct guard_region region;
};

static int guard_set_entry(int map, const void *key, const void *value)
{
	int error = value ? bpf_map_update_elem(map, key, value, BPF_ANY)
			  : bpf_map_delete_elem(map, key);

	if (error == -ENOENT)
		return 0;
	return error == -E2BIG ? -ENOSPC : error;
}

int guard_set_qp(struct link *link, const struct guard_qp_name *name, const struct guard_qp *qp)
{
	struct xdp_link *self = to_xdp(link);

	return xdp_is_attached(self) ? guard_set_entry(self->files.qps, name, qp) : -EPERM;
}

static int guard_set_pending(struct xdp_link *link, const struct guard_region_name *name,
			     const struct guard_region *region)
{
	struct pending_region *added = region ? malloc(sizeof(*added)) : NULL;

	if (region && !added)
		return -ENOMEM;
	list_for_each (pending, &link->pending_regions, struct pending_region, node) {
		if (pending->name.key == name->key && pending->name.pd == name->pd) {
			list_remove(&pending->node);
			free(pending);
		}
	}
	if (added) {
		*added = (struct pending_region){.name = *name, .region = *region};
		list_append(&link->pending_regions, &added->node);
	}
	return 0;
}

int guard_enter_pending(struct xdp_link *link)
{
	list_for_each (pending, &link->pending_regions, struct pending_region, node) {
		int error = guard_set_entry(link->files.regions, &pending->name, &pending->region);

		if (error)
			return error;
	}
	guard_free_pending(link);
	return 0;
}

void guard_free_pending(struct xdp_link *link)
{
	list_for_each (pending, &link->pending_regions, struct pending_region, node)
		free(pending);
	list_init(&link->pending_regions);
}

int guard_set_region(struct link *link, const struct guard_region_name *name,
		     const struct guard_region *region)
{
	struct xdp_link *self = to_xdp(link);
	struct guard_region old = {};
	int error;

	if (!xdp_is_attached(self))
		return guard_set_pending(self, name, region);
	if (self->had_arenas)
		bpf_map_lookup_elem(self->files.regions, name, &old);
	error = guard_set_entry(self->files.regions, name, region);
	/* A map update does not wait for programs that have read the old entry. This does. */
	if (old.served && syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0))
		pause_for(PROGRAM_RUN_BOUND);
	return error;
}
