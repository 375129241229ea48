/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Shared receive queues. */
#include "verbs/datapath/receive_queue.h"

struct suet_srq *suet_create_srq(struct suet_pd *pd, struct suet_srq_init_attr *attr)
{
	AUTO_UNLOCK struct context *context = context_lock(pd->context);
	const struct device_caps *caps = context->caps;
	struct suet_srq_attr *size = &attr->attr;
	struct srq *srq;
	int error;

	if (context_require_full(context, "SRQs"))
		return NULL;
	if (!size->max_wr || size->max_wr > caps->max_wr || size->max_sge > caps->max_sge)
		return fail_null(EINVAL, "an SRQ takes 1 to %u receives of up to %u SGEs",
				 caps->max_wr, caps->max_sge);
	srq = object_alloc(context, &context->srqs, caps->max_srq, "SRQs", sizeof(*srq));
	if (!srq)
		return NULL;
	error = receive_queue_init(&srq->queue, pd, size->max_wr, max_u32(size->max_sge, 1));
	if (error) {
		free(srq);
		return null_with_errno(error);
	}
	srq->public = (struct suet_srq){
		.context = pd->context,
		.srq_context = attr->srq_context,
		.pd = pd,
		.handle = object_list_add(&context->srqs, &srq->member),
	};
	srq->engine = &context->engine;
	event_init(&srq->queue.limit_reached, &context->events,
		   (struct suet_async_event){{.srq = &srq->public}, SUET_EVENT_SRQ_LIMIT_REACHED},
		   &srq->unacknowledged);
	to_pd(pd)->users++;
	size->max_sge = srq->queue.max_sge;
	return &srq->public;
}

int suet_modify_srq(struct suet_srq *srq, struct suet_srq_attr *attr, int attr_mask)
{
	AUTO_UNLOCK struct context *context = context_lock(srq->context);
	struct receive_queue *queue = &to_srq(srq)->queue;

	if (attr_mask & ~SUET_SRQ_LIMIT)
		return fail(EOPNOTSUPP, "only the limit of an SRQ can be changed");
	if (!attr_mask)
		return 0;
	if (attr->srq_limit > queue->max_wr)
		return fail(EINVAL, "the limit exceeds the SRQ's %u receives", queue->max_wr);
	queue->limit = attr->srq_limit;
	return 0;
}

int suet_query_srq(struct suet_srq *srq, struct suet_srq_attr *attr)
{
	const struct receive_queue *queue = &to_srq(srq)->queue;
	AUTO_UNLOCK struct context *context = context_lock(srq->context);

	*attr = (struct suet_srq_attr){queue->max_wr, queue->max_sge, queue->limit};
	return 0;
}

void srq_destroy(struct context *context, struct srq *srq)
{
	event_withdraw(&srq->queue.limit_reached);
	event_await_acknowledged(context, &srq->unacknowledged);
	to_pd(srq->public.pd)->users--;
	object_list_remove(&context->srqs, &srq->member);
	wq_ring_destroy(&srq->queue.ring);
	free(srq);
}

int suet_destroy_srq(struct suet_srq *srq)
{
	AUTO_UNLOCK struct context *context = context_lock(srq->context);

	if (to_srq(srq)->users)
		return fail(EBUSY, "a QP still uses the SRQ; destroy that first");
	srq_destroy(context, to_srq(srq));
	return 0;
}
