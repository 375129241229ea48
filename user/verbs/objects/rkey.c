/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A region as peers see it: its remote keys, and who may use them. */
#include <sys/random.h>

#include "verbs/device/links.h"
#include "verbs/objects/qp.h"

/* Keeps the 32-bit keys that the library picks clear of the small ones that programs choose. */
#define PICKED_KEY32 0x80000000U

uint32_t rights_from_access(uint32_t access)
{
	return (access & SUET_ACCESS_REMOTE_WRITE ? GUARD_WRITE : 0) |
	       (access & SUET_ACCESS_REMOTE_READ ? GUARD_READ : 0) |
	       (access & SUET_ACCESS_REMOTE_ATOMIC ? GUARD_ATOMIC : 0) |
	       (access & SUET_ACCESS_IDEMPOTENT_SAFE ? GUARD_IDEMPOTENT : 0);
}

static uint64_t rkey_hash(const struct suet_pd *pd, uint64_t key)
{
	return key ^ (uint64_t)pd->handle << 24;
}

struct region *region_by_rkey(const struct context *context, const struct suet_pd *pd, uint64_t key)
{
	for (struct table_node *node = table_find(&context->regions_by_rkey, rkey_hash(pd, key));
	     node; node = table_find_next(node)) {
		struct region_name *name = container_of(node, struct region_name, node);

		if (name->region->pd == pd)
			return name->region;
	}
	return NULL;
}

int region_check_keys(const struct context *context, const struct region *region,
		      const struct suet_pd *pd)
{
	for (size_t i = 0; i < ARRAY_SIZE(region->names); i++)
		if (region->names[i].key && region_by_rkey(context, pd, region->names[i].key))
			return fail(EEXIST,
				    "another region of the PD has key 0x%llx; choose another",
				    (unsigned long long)region->names[i].key);
	return 0;
}

static int region_pick_keys(struct context *context, struct region *region, uint64_t marks)
{
	uint64_t secret[2];

	do {
		if (getrandom(secret, sizeof(secret), 0) != sizeof(secret))
			return fail_system("a random key");
		region->names[0].key = (secret[0] & SUET_KEY_USER_MASK) | UET_KEY_ASSIGNED | marks;
		region->names[1].key = (uint32_t)secret[1] | PICKED_KEY32;
	} while (region_check_keys(context, region, region->pd));
	return 0;
}

int region_name(struct context *context, struct region *region, uint64_t chosen)
{
	uint64_t marks = region->offloaded ? UET_KEY_PAD_READS : 0;
	int error;

	if (region->access & SUET_ACCESS_IDEMPOTENT_SAFE)
		marks |= UET_KEY_IDEMPOTENT_SAFE;
	if (chosen) {
		region->names[0].key = chosen | marks;
		error = region_check_keys(context, region, region->pd);
	} else {
		error = region_pick_keys(context, region, marks);
	}
	region->public.rkey64 = region->names[0].key;
	region->public.rkey =
		region->public.rkey64 <= UINT32_MAX ? region->public.rkey64 : region->names[1].key;
	return error;
}

/* Tells the links of the region's guard entry or, with NULL, that it has none. */
static int region_publish(struct context *context, const struct region *region,
			  const struct guard_region *guard)
{
	int error = 0;

	for (size_t i = 0; i < ARRAY_SIZE(region->names) && !error; i++) {
		struct guard_region_name name = {.key = region->names[i].key,
						 .pd = region->pd->handle};

		if (name.key)
			error = links_set_region(context, &name, guard);
	}
	return error;
}

int region_expose(struct context *context, struct region *region)
{
	int error = region_publish(context, region, &region->guard);

	if (error) {
		region_publish(context, region, NULL);
		return error;
	}
	for (size_t i = 0; i < ARRAY_SIZE(region->names); i++) {
		struct region_name *name = &region->names[i];

		name->region = region;
		if (name->key)
			table_insert(&context->regions_by_rkey, &name->node,
				     rkey_hash(region->pd, name->key));
	}
	region->exposed = true;
	return 0;
}

void region_revoke(struct context *context, struct region *region)
{
	if (!region->exposed)
		return;
	region->exposed = false;
	for (size_t i = 0; i < ARRAY_SIZE(region->names); i++)
		if (region->names[i].key)
			table_remove(&context->regions_by_rkey, &region->names[i].node);
	region_publish(context, region, NULL);
	if (region->access & SUET_ACCESS_REMOTE_READ)
		transport_revoke(context->engine.transport);
}

/* Admits only the QP with @handle from now on. */
static int region_restrict_to(struct context *context, struct region *region, uint32_t handle)
{
	int error;

	region->guard.qp = handle;
	error = region_publish(context, region, &region->guard);
	if (region->access & SUET_ACCESS_REMOTE_READ)
		transport_revoke(context->engine.transport);
	return error;
}

int suet_attach_mr(struct suet_qp *public_qp, struct suet_mr *mr)
{
	AUTO_UNLOCK struct context *context = context_lock(public_qp->context);
	struct region *region = to_region(mr);
	struct qp *qp = to_qp(public_qp);
	uint32_t before = region->guard.qp;
	int error;

	if (qp->type != SUET_QPT_RU || qp->public.qp_base.pd != region->pd)
		return fail(EINVAL, "a region attaches only to an RU QP of its own PD");
	if (region->job_key && (!qp->job_key || qp->job_key->job->id != region->guard.job))
		return fail(EINVAL, "the region is bound to job %u, and the QP is not",
			    region->guard.job);
	if (region->qp)
		return fail(EBUSY, "the region is attached already; detach it first");
	error = region_restrict_to(context, region, qp->public.qp_base.handle);
	if (error) {
		region_restrict_to(context, region, before);
		return error;
	}
	region->qp = qp;
	list_append(&qp->regions, &region->attachment);
	return 0;
}

void region_detach(struct context *context, struct region *region)
{
	region->qp = NULL;
	list_remove(&region->attachment);
	/* Replacing an entry can fail, and removing one cannot. */
	if (region_restrict_to(context, region, GUARD_NO_QP))
		region_publish(context, region, NULL);
}

int suet_detach_mr(struct suet_qp *qp, struct suet_mr *mr)
{
	AUTO_UNLOCK struct context *context = context_lock(qp->context);

	if (mr->context != qp->context || to_region(mr)->qp != to_qp(qp))
		return fail(EINVAL, "the region is not attached to this QP");
	region_detach(context, to_region(mr));
	return 0;
}
