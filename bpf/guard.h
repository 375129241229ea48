/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The access rules, and the table entries that they read. XDP and the engine run this same code. */
#ifndef BPF_GUARD_H
#define BPF_GUARD_H

#include <uet/vendor.h>

/* Stands for the job of an absolute QP, and for that of a region bound to none. */
#define GUARD_ANY_JOB 0xffffffffU
#define GUARD_ANY_QP 0xffffffffU
/* The QP of a region that was detached: no request comes through it. */
#define GUARD_NO_QP 0xfffffffeU

enum guard_right {
	GUARD_WRITE = 1 << 0,
	GUARD_READ = 1 << 1,
	GUARD_ATOMIC = 1 << 2,
	GUARD_IDEMPOTENT = 1 << 3, /* RUDI may be used */
};

struct guard_qp_name {
	__u32 job;
	__u32 qpn;
};

struct guard_qp {
	__u32 pd;
	__u32 handle; /* unique among the context's QPs */
	__u32 rights; /* what the QP lets through */
	/* Whether requests give a region's address, as on RC, rather than an offset into it. */
	__u32 by_address;
};

struct guard_region_name {
	__u64 key;
	__u32 pd;
	__u32 zero;
};

struct guard_region {
	__u64 address; /* of the first byte, for QPs that are by_address */
	__u64 length;
	__u32 job;
	__u32 qp; /* the handle of the QP that it is attached to */
	__u32 rights;
	__u32 served; /* the arena in which XDP can reach the memory, or 0 */
	__u64 arena_offset;
};

/* Turns what a request gives into an offset. An address below the region wraps, and so fails. */
static inline __attribute__((always_inline)) __u64
guard_offset(const struct guard_qp *qp, const struct guard_region *region, __u64 given)
{
	return qp->by_address ? given - region->address : given;
}

/* Judges @job's request, which needs @rights over @length bytes at @given. @region may be NULL. */
static inline __attribute__((always_inline)) __u8 guard_check(const struct guard_qp *qp,
							      const struct guard_region *region,
							      __u32 job, __u32 rights, __u64 given,
							      __u64 length)
{
	__u64 offset;
	__u32 missing;

	if (!region || (region->qp != GUARD_ANY_QP && region->qp != qp->handle))
		return UET_RC_BAD_MKEY;
	if (region->job != GUARD_ANY_JOB && region->job != job)
		return UET_RC_BAD_JOB_ID;
	missing = rights & ~(region->rights & qp->rights);
	if (missing)
		return missing == GUARD_IDEMPOTENT ? UET_RC_OP_VIOLATION : UET_RC_PERM_VIOLATION;
	offset = guard_offset(qp, region, given);
	if (offset > region->length || length > region->length - offset)
		return UET_RC_BAD_ADDR;
	return UET_RC_OK;
}

/* An empty read or write with key 0 touches no region, and needs none. It carries an immediate. */
static inline __attribute__((always_inline)) int guard_needs_no_region(__u64 key, __u64 length)
{
	return !key && !length;
}

#endif
