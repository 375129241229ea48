/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Protection domains and memory regions. */
#ifndef SUET_MEMORY_H
#define SUET_MEMORY_H

#include <suet/job.h>

#ifdef __cplusplus
extern "C" {
#endif

struct suet_qp;

struct suet_pd {
	struct suet_context *context;
	uint32_t handle;
};

/* ENOSPC: too many. */
struct suet_pd *suet_alloc_pd(struct suet_context *context);
/* EBUSY: a job key, region, QP, SRQ or address handle remains. */
int suet_dealloc_pd(struct suet_pd *pd);

enum suet_access_flags {
	SUET_ACCESS_LOCAL_WRITE = 1 << 0,
	SUET_ACCESS_REMOTE_WRITE = 1 << 1, /* this and REMOTE_ATOMIC need LOCAL_WRITE */
	SUET_ACCESS_REMOTE_READ = 1 << 2,
	SUET_ACCESS_REMOTE_ATOMIC = 1 << 3,
	SUET_ACCESS_MW_BIND = 1 << 4, /* there are no memory windows, so it grants nothing */
	SUET_ACCESS_ZERO_BASED = 1 << 5,
	/*
	 * Leaves the pages alone until they are used. With a NULL address and a length of SIZE_MAX,
	 * the region is the whole address space, and can have local rights only.
	 */
	SUET_ACCESS_ON_DEMAND = 1 << 6,
	SUET_ACCESS_HUGETLB = 1 << 7,
	/*
	 * Admits RUDI, under which a late duplicate of a write may land again, over newer data.
	 * Needs a chosen key, to which it adds SUET_KEY_IDEMPOTENT_SAFE.
	 */
	SUET_ACCESS_IDEMPOTENT_SAFE = 1 << 16,
	SUET_ACCESS_RELAXED_ORDERING = 1 << 20,
};

/* A chosen key may use these bits. The second is the same as SUET_ACCESS_IDEMPOTENT_SAFE. */
#define SUET_KEY_USER_MASK 0xffffffffffffULL
#define SUET_KEY_IDEMPOTENT_SAFE (1ULL << 63)

/*
 * Remote addresses are offsets into the region on RU. On RC they count from the region's iova,
 * which is its address unless it is zero-based or was given another. Local addresses are virtual,
 * or likewise count from an iova that was given.
 */
struct suet_mr {
	struct suet_context *context;
	struct suet_pd *pd;
	void *addr;
	size_t length;
	uint32_t handle;
	uint32_t lkey;
	uint32_t rkey; /* 0 if the key was chosen and needs more than 32 bits */
	uint64_t lkey64;
	uint64_t rkey64; /* a second name for the region; keys that the library picks are random */
};

enum suet_mr_init_attr_mask {
	SUET_REG_MR_MASK_IOVA = 1 << 0,
	SUET_REG_MR_MASK_ADDR = 1 << 1,
	SUET_REG_MR_MASK_FD = 1 << 2, /* dma-buf, which gives EOPNOTSUPP */
	SUET_REG_MR_MASK_FD_OFFSET = 1 << 3,
	SUET_REG_MR_MASK_JKEY = 1 << 6,
	SUET_REG_MR_MASK_RKEY = 1 << 7,
	SUET_REG_MR_MASK_CUR_MR = 1 << 8,
	SUET_REG_MR_MASK_DERIVE_CNT = 1 << 9,
};

struct suet_mr_init_attr {
	size_t length;
	int access; /* enum suet_access_flags */
	uint64_t comp_mask;
	uint64_t iova;
	void *addr;
	int fd;
	uint64_t fd_offset;
	struct suet_job_key *job_key; /* admits that job alone */
	uint64_t rkey;		      /* the chosen key: not 0, and unique in the PD */
	struct suet_mr *cur_mr;	      /* the parent, whose range, rights and job bound this one */
	uint32_t derive_cnt;	      /* a hint, which is not needed */
};

/*
 * Registers memory, which must stay mapped until it is deregistered. Nothing is pinned. EFAULT: it
 * is not mapped, or not writable as @access needs. EINVAL: bad @access. ENOSPC: too many regions.
 */
struct suet_mr *suet_reg_mr(struct suet_pd *pd, void *addr, size_t length, unsigned int access);
/* Likewise, with @iova as the address of the first byte. */
struct suet_mr *suet_reg_mr_iova(struct suet_pd *pd, void *addr, size_t length, uint64_t iova,
				 unsigned int access);
/*
 * Likewise, with all the options. EEXIST: the chosen key is taken. EINVAL: a job key or parent of
 * another PD, a bad chosen key, or a child that exceeds its parent.
 */
struct suet_mr *suet_reg_mr_ex(struct suet_pd *pd, struct suet_mr_init_attr *attr);
/*
 * Allocates and registers zeroed memory that XDP can reach. XDP then serves RUDI reads and writes
 * of it by itself, even while this process is stopped. The region is idempotent-safe, and peers
 * must use its rkey64, which has more bits than a chosen key. Of attr->comp_mask only JKEY and RKEY
 * apply. Deregistering frees the memory. EOPNOTSUPP: no SUET_DEVICE_OFFLOAD. ENOSPC: the context
 * has 63 such regions. EDQUOT: it has no privilege, and they would exceed 64 MiB.
 */
struct suet_mr *suet_alloc_offload_mr(struct suet_pd *pd, struct suet_mr_init_attr *attr);
/*
 * Once this returns, no byte of the region is placed or read, except by a same-host peer that was
 * stopped as it began a single copy. Requests that were using it locally complete with
 * SUET_WC_LOC_PROT_ERR. EBUSY: it is attached, or is a parent.
 */
int suet_dereg_mr(struct suet_mr *mr);

enum suet_rereg_mr_flags {
	SUET_REREG_MR_CHANGE_TRANSLATION = 1 << 0,
	SUET_REREG_MR_CHANGE_PD = 1 << 1,
	SUET_REREG_MR_CHANGE_ACCESS = 1 << 2,
};

enum suet_rereg_mr_err_code {
	SUET_REREG_MR_ERR_INPUT = -1, /* the region is as it was */
	SUET_REREG_MR_ERR_CMD = -4,   /* peers cannot reach it: deregister it */
};

/*
 * Changes a region and keeps its keys. Returns 0, or an enum suet_rereg_mr_err_code with errno set.
 * EINVAL: it is job-bound, derived, a parent, attached or offloaded.
 */
int suet_rereg_mr(struct suet_mr *mr, int flags, struct suet_pd *pd, void *addr, size_t length,
		  int access);

/*
 * Admits requests to @mr through @qp alone. EINVAL: @qp is not RU, is of another PD, or lacks the
 * job that @mr is bound to. EBUSY: @mr is attached already.
 */
int suet_attach_mr(struct suet_qp *qp, struct suet_mr *mr);
/*
 * Revokes: once this returns no peer reaches @mr, until it is attached again. Destroying @qp does
 * the same. EINVAL: it is not attached to @qp.
 */
int suet_detach_mr(struct suet_qp *qp, struct suet_mr *mr);

#ifdef __cplusplus
}
#endif

#endif
