/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Adds and removes arenas: the memory of offloaded regions, which XDP reads and writes itself. */
#include "link/xdp/registry/registry.h"

static uint32_t arena_key(const struct tenant *tenant, uint32_t id)
{
	return tenant->slot * ENDPOINT_MAX_ARENAS + id;
}

int registry_add_arena(struct registry *registry, const struct tenant *tenant, uint32_t pages,
		       uint32_t *id, char *why)
{
	struct xdp_endpoint *endpoint = registry_endpoint(registry, tenant);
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

void registry_remove_arena(struct registry *registry, const struct tenant *tenant, uint32_t id)
{
	struct xdp_endpoint *endpoint = registry_endpoint(registry, tenant);
	int arenas = registry->program.maps[MAP_arenas];
	uint32_t key = arena_key(tenant, id);
	int fd;

	if (id >= ENDPOINT_MAX_ARENAS || !(endpoint->arenas & 1ULL << id))
		return;
	fd = map_open_inner(arenas, key);
	endpoint->arena_pages -= map_info(fd).max_entries;
	close_fd(&fd);
	endpoint->arenas &= ~(1ULL << id);
	bpf_map_delete_elem(arenas, &key);
}
