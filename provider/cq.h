/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Completion queues: lists of the operations that have ended, so that none can overrun. */
#ifndef PROVIDER_CQ_H
#define PROVIDER_CQ_H

#include "operation.h"

struct cq {
	struct fid_cq fid;
	struct domain *domain;
	struct list operations;
	size_t entry_size; /* every format is a prefix of the tagged one */
	struct waiter waiter;
	unsigned int signals; /* calls of fi_cq_signal() */
	bool signal_pending;
	struct name error_data; /* what fi_cq_readerr() points err_data at */
	atomic_uint users;
};

int cq_open(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **result,
	    void *context);
int cq_trywait(struct cq *cq);

/* Takes over @operation, which is on no list. Needs the domain's lock. */
static inline void cq_append(struct cq *cq, struct operation *operation)
{
	list_append(&cq->operations, &operation->link);
	waiter_wake(&cq->waiter);
}

#endif
