/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Protection domains and regions. All of these need the context's lock. */
#ifndef VERBS_OBJECTS_REGION_H
#define VERBS_OBJECTS_REGION_H

#include "verbs/objects/job.h"

/* The high half of every lkey64. The low half is the lkey. */
#define LKEY64_MARK 0x4c4b4559U

struct pd {
	struct suet_pd public;
	struct list member;
	uint32_t users;
};

static inline struct pd *to_pd(struct suet_pd *pd)
{
	return container_of(pd, struct pd, public);
}

/* One of the names that peers know a region by. Unused while its key is 0. */
struct region_name {
	struct table_node node;
	struct region *region;
	uint64_t key;
};

struct region {
	struct table_node by_lkey;
	struct suet_pd *pd;
	uint8_t *memory;
	uint64_t local_base; /* what SGEs call the first byte */
	uint32_t access;
	uint32_t users; /* SGEs of work and receive entries under way */
	struct guard_region guard;
	struct region_name names[2];

	struct suet_mr public;
	bool exposed; /* to peers */
	struct list member;
	struct job_key *job_key;
	struct region *parent;
	uint32_t children;
	struct qp *qp;
	struct list attachment;
	struct link_memory *offloaded;
};

static inline struct region *to_region(struct suet_mr *mr)
{
	return container_of(mr, struct region, public);
}

/* Returns 0, which no region has, for a value that is not a local key of either width. */
static inline uint32_t lkey_from_64(uint64_t lkey)
{
	return lkey >> 32 == LKEY64_MARK || !(lkey >> 32) ? (uint32_t)lkey : 0;
}

static inline struct suet_sge sge_from_64(const struct suet_sge64 *sge)
{
	return (struct suet_sge){sge->addr, sge->length, lkey_from_64(sge->lkey64)};
}

static inline struct region *region_by_lkey(const struct context *context, const struct suet_pd *pd,
					    uint32_t lkey, uint32_t access)
{
	struct region *region =
		table_find_entry(&context->regions_by_lkey, lkey, struct region, by_lkey);

	return region && region->pd == pd && !(access & ~region->access) ? region : NULL;
}

static inline bool region_holds(const struct region *region, uint64_t offset, uint64_t length)
{
	return offset <= region->guard.length && length <= region->guard.length - offset;
}

/* The whole address space starts at NULL, where C has no pointer arithmetic. */
static inline void *region_at(const struct region *region, uint64_t offset)
{
	return (void *)((uintptr_t)region->memory + offset);
}

/* The memory of a list of SGEs. It keeps each region told that it is in use. */
struct buffers {
	uint32_t count;
	struct iovec iov[MAX_SGE];
	struct region *regions[MAX_SGE];
};

/* Returns the SGEs' total length, or -1, holding nothing, if one is outside a suitable region. */
int64_t buffers_take(struct buffers *buffers, const struct context *context,
		     const struct suet_pd *pd, const struct suet_sge *sges, uint32_t count,
		     uint32_t access);
bool buffers_use(const struct buffers *buffers, const struct region *region);
/* Copies @length bytes, or as many as fit, to the start of the buffers. */
void buffers_fill(const struct buffers *buffers, const void *from, size_t length);

static inline void buffers_release(struct buffers *buffers)
{
	while (buffers->count)
		buffers->regions[--buffers->count]->users--;
}

/* The enum guard_right bits that enum suet_access_flags grant. */
uint32_t rights_from_access(uint32_t access);
struct region *region_by_rkey(const struct context *context, const struct suet_pd *pd,
			      uint64_t key);
/* Fails if a region of @pd has one of this one's keys. */
int region_check_keys(const struct context *context, const struct region *region,
		      const struct suet_pd *pd);
/* Gives the region its remote names: @chosen, or else two random ones. */
int region_name(struct context *context, struct region *region, uint64_t chosen);
/* Makes its names and guard entry known to the engine and to XDP, or neither. */
int region_expose(struct context *context, struct region *region);
/* Once this returns, no peer touches the region. */
void region_revoke(struct context *context, struct region *region);
void region_detach(struct context *context, struct region *region);
void region_destroy(struct context *context, struct region *region);
void pd_destroy(struct context *context, struct pd *pd);

#endif
