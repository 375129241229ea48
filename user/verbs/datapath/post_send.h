/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What the files that write into a send queue's ring share. They hold the queue's lock. */
#ifndef VERBS_DATAPATH_POST_SEND_H
#define VERBS_DATAPATH_POST_SEND_H

#include "verbs/objects/qp.h"

static inline struct qp *from_qp_ex(struct suet_qp_ex *qp)
{
	return container_of(qp, struct qp, public);
}

/* Only the first failure of a batch counts, and nothing more is written after it. */
#define batch_fail(queue, ...)                            \
	do {                                              \
		(queue)->batch_error = fail(__VA_ARGS__); \
		(queue)->current = NULL;                  \
	} while (0)

/* Gives the current WQE the SGEs or the inline data of @wr. */
void wr_list_data(struct qp *qp, const struct suet_send_wr *wr);

#endif
