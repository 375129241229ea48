/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * libibverbs' names for SoftUET, so that a program compiles unedited: put this folder's parent on
 * the include path, and link with libsuet in place of libibverbs. What SoftUET lacks but programs
 * commonly probe for is declared, and fails with EOPNOTSUPP.
 */
#ifndef INFINIBAND_VERBS_H
#define INFINIBAND_VERBS_H

/* Programs count on libibverbs to include these. */
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include <suet/verbs.h>

#include "names.h"

#define ibv_reg_mr_iova2 suet_reg_mr_iova

/* Only for static_rate, which is ignored. */
enum ibv_rate {
	IBV_RATE_MAX,
};

static inline int suet_compat_refuse(void)
{
	return errno = EOPNOTSUPP;
}

static inline void *suet_compat_refuse_object(void)
{
	errno = EOPNOTSUPP;
	return NULL;
}

static inline const char *ibv_node_type_str(enum ibv_node_type type)
{
	return type == IBV_NODE_CA ? "channel adapter" : "unknown";
}

static inline int ibv_get_pkey_index(struct ibv_context *context, uint8_t port_num, __be16 pkey)
{
	__be16 only;

	return ibv_query_pkey(context, port_num, 0, &only) || only != pkey ? -1 : 0;
}

/* The packets of a message are placed in any order, so its last byte vouches for no other. */
static inline int ibv_query_qp_data_in_order(struct ibv_qp *qp, enum ibv_wr_opcode opcode,
					     uint32_t flags)
{
	(void)qp, (void)opcode, (void)flags;
	return 0;
}

/*
 * Programs for earlier drafts of the RU verbs give four calls a last argument of flags, which had
 * to be 0, spell the QPN's fields without UET, and leave a job's table size out.
 */

#undef ibv_create_jkey
#undef ibv_insert_addr
#undef ibv_remove_addr
#undef ibv_query_addr
#define ibv_create_jkey(pd, job, ...) suet_create_jkey(pd, job)
#define ibv_insert_addr(job, attr, index, ...) suet_insert_addr(job, attr, index)
#define ibv_remove_addr(job, index, ...) suet_remove_addr(job, index)
#define ibv_query_addr(job, index, attr, ...) suet_query_addr(job, index, attr)

#define IBV_QPN_PID_ON_FEP_MASK SUET_QPN_UET_PID_ON_FEP_MASK
#define IBV_QPN_PID_ON_FEP_SHIFT SUET_QPN_UET_PID_ON_FEP_SHIFT
#define IBV_QPN_RI_MASK SUET_QPN_UET_RI_MASK
#define IBV_QPN_RI_SHIFT SUET_QPN_UET_RI_SHIFT
#define IBV_QPN_ABSOLUTE_ADDR_BIT SUET_QPN_UET_ABSOLUTE_ADDR_BIT

#undef ibv_alloc_job

/* Strict mode wants the size, as the latest draft does. */
static inline struct ibv_job *ibv_alloc_job(struct ibv_context *context, struct ibv_job_attr *attr,
					    void *user_context)
{
	struct ibv_job_attr sized;
	struct suet_context_attr got;

	if (!attr || attr->comp_mask & IBV_JOB_ATTR_MAX_ADDR_ENTRIES ||
	    suet_query_context(context, &got, sizeof(got)) || got.settings.flags & SUET_OPEN_STRICT)
		return suet_alloc_job(context, attr, user_context);
	sized = *attr;
	sized.comp_mask |= IBV_JOB_ATTR_MAX_ADDR_ENTRIES;
	sized.max_addr_entries = 16;
	return suet_alloc_job(context, &sized, user_context);
}

/* Multicast. */

static inline int ibv_attach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	(void)qp, (void)gid, (void)lid;
	return suet_compat_refuse();
}

#define ibv_detach_mcast ibv_attach_mcast

/* Prefetching and dma-buf. */

enum ibv_advise_mr_advice {
	IBV_ADVISE_MR_ADVICE_PREFETCH,
	IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE,
	IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT,
};

#define IBV_ADVISE_MR_FLAG_FLUSH 1
#define IB_UVERBS_ADVISE_MR_FLAG_FLUSH IBV_ADVISE_MR_FLAG_FLUSH

static inline int ibv_advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
				struct ibv_sge *sg_list, uint32_t num_sge)
{
	(void)pd, (void)advice, (void)flags, (void)sg_list, (void)num_sge;
	return suet_compat_refuse();
}

static inline struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
					       uint64_t iova, int fd, int access)
{
	(void)pd, (void)offset, (void)length, (void)iova, (void)fd, (void)access;
	return (struct ibv_mr *)suet_compat_refuse_object();
}

/* Memory windows. */

enum ibv_mw_type {
	IBV_MW_TYPE_1 = 1,
	IBV_MW_TYPE_2,
};

struct ibv_mw;

static inline struct ibv_mw *ibv_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	(void)pd, (void)type;
	return (struct ibv_mw *)suet_compat_refuse_object();
}

static inline int ibv_dealloc_mw(struct ibv_mw *mw)
{
	(void)mw;
	return suet_compat_refuse();
}

/* Device memory. */

struct ibv_dm;

struct ibv_alloc_dm_attr {
	size_t length;
	uint32_t log_align_req, comp_mask;
};

static inline struct ibv_dm *ibv_alloc_dm(struct ibv_context *context,
					  struct ibv_alloc_dm_attr *attr)
{
	(void)context, (void)attr;
	return (struct ibv_dm *)suet_compat_refuse_object();
}

static inline int ibv_free_dm(struct ibv_dm *dm)
{
	(void)dm;
	return suet_compat_refuse();
}

static inline struct ibv_mr *ibv_reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
					   size_t length, unsigned int access)
{
	(void)pd, (void)dm, (void)offset, (void)length, (void)access;
	return (struct ibv_mr *)suet_compat_refuse_object();
}

static inline int ibv_memcpy_to_dm(struct ibv_dm *dm, uint64_t offset, const void *from,
				   size_t length)
{
	(void)dm, (void)offset, (void)from, (void)length;
	return suet_compat_refuse();
}

static inline int ibv_memcpy_from_dm(void *to, struct ibv_dm *dm, uint64_t offset, size_t length)
{
	(void)to, (void)dm, (void)offset, (void)length;
	return suet_compat_refuse();
}

#endif
