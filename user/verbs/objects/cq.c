/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Creates, resizes and destroys CQs. */
#include "verbs/objects/cq.h"

#include <limits.h>

#include "verbs/engine.h"
#include "verbs/objects/qp.h"

#define KNOWN_WC_FLAGS                                                                           \
	(SUET_WC_STANDARD_FLAGS | SUET_WC_EX_WITH_COMPLETION_TIMESTAMP | SUET_WC_EX_WITH_IMM64 | \
	 SUET_WC_EX_WITH_SRC_ID | SUET_WC_EX_WITH_JOB_ID)
#define KNOWN_CQ_FLAGS (SUET_CREATE_CQ_ATTR_SINGLE_THREADED | SUET_CREATE_CQ_ATTR_IGNORE_OVERRUN)

static struct cq *cq_from_extended(struct suet_cq_ex *cq)
{
	return container_of(cq, struct cq, extended);
}

static OUT_OF_LINE void cq_wake_sleepers(struct context *context, struct cq *cq)
{
	cq->wakes++;
	futex_wake(&cq->wakes, INT_MAX);
	cq->slept_on = false;
	context->handover.awaited = false;
}

static void cq_notify(struct context *context, struct cq *cq)
{
	struct suet_comp_channel *channel = cq->public.channel;

	cq->arming = DISARMED;
	event_raise(context, channel ? &to_channel(channel)->queue : &context->events,
		    &cq->notification);
}

static void completion_release(struct context *context, struct completion *completion)
{
	if (completion->kind == COMPLETION_WORK)
		work_release(context, container_of(completion, struct work, completion));
	else
		rx_entry_release(context, container_of(completion, struct rx_entry, completion));
}

void cq_add(struct context *context, struct cq *cq, struct completion *completion, bool solicited)
{
	if (unlikely(completion->qp->discarding)) {
		completion_release(context, completion);
		return;
	}
	completion->entry.timestamp = context->now;
	context->delivered = true;
	list_append(&cq->entries, &completion->link);
	if (unlikely(cq->count++ == (uint32_t)cq->public.cqe) && cq->reports_overrun)
		event_raise(context, &context->events, &cq->overrun);
	if (unlikely(cq->arming) &&
	    (cq->arming == ARMED || solicited || completion->entry.wc.status))
		cq_notify(context, cq);
	if (unlikely(cq->slept_on))
		cq_wake_sleepers(context, cq);
}

static void cq_remove(struct context *context, struct cq *cq, struct completion *completion)
{
	list_remove(&completion->link);
	cq->count--;
	completion_release(context, completion);
}

void cq_purge(struct context *context, struct cq *cq, const struct qp *qp)
{
	list_for_each (completion, &cq->entries, struct completion, link)
		if (completion->qp == qp)
			cq_remove(context, cq, completion);
}

static int cq_poll(struct cq *cq, int max, void *to, size_t size)
{
	struct context *context;
	int count = 0;

	if (unlikely(max < 0))
		return -fail(EINVAL, "cannot poll for %d completions", max);
	context = context_lock(cq->public.context);
	if (!cq->count)
		engine_poll(context);
	for (; count < max && cq->count; count++) {
		struct completion *first = container_of(cq->entries.next, struct completion, link);

		if (likely(size <= sizeof(first->entry)))
			memcpy((char *)to + count * size, &first->entry, size);
		else
			copy_out((char *)to + count * size, size, &first->entry,
				 sizeof(first->entry));
		cq_remove(context, cq, first);
	}
	context_unlock(context);
	return count;
}

static OUT_OF_LINE int cq_poll_resized(struct cq *cq, int max, void *to, size_t size)
{
	return cq_poll(cq, max, to, size);
}

FLAT int suet_poll_cq(struct suet_cq *cq, int num_entries, struct suet_wc *wc)
{
	return cq_poll(to_cq(cq), num_entries, wc, sizeof(*wc));
}

FLAT int suet_poll_cq_ex(struct suet_cq *cq, int num_entries, struct suet_wc_ex *wc, size_t wc_size)
{
	if (likely(wc_size == sizeof(*wc)))
		return cq_poll(to_cq(cq), num_entries, wc, sizeof(*wc));
	if (wc_size < sizeof(wc->wc))
		return -fail(EINVAL, "wc_size is %zu; pass sizeof(struct suet_wc_ex)", wc_size);
	return cq_poll_resized(to_cq(cq), num_entries, wc, wc_size);
}

int suet_next_poll(struct suet_cq_ex *cq)
{
	if (!suet_poll_cq_ex(suet_cq_ex_to_cq(cq), 1, &cq->current, sizeof(cq->current)))
		return ENOENT;
	cq->status = cq->current.wc.status;
	cq->wr_id = cq->current.wc.wr_id;
	return 0;
}

int suet_start_poll(struct suet_cq_ex *cq, struct suet_poll_cq_attr *attr)
{
	int error;

	if (unlikely(attr && attr->comp_mask))
		return fail(EINVAL, "the comp_mask of a poll must be 0");
	lock_take(&cq_from_extended(cq)->poll_lock);
	error = suet_next_poll(cq);
	if (error)
		suet_end_poll(cq);
	return error;
}

void suet_end_poll(struct suet_cq_ex *cq)
{
	lock_release(&cq_from_extended(cq)->poll_lock);
}

int suet_req_notify_cq(struct suet_cq *public_cq, int solicited_only)
{
	struct context *context = context_lock(public_cq->context);
	struct cq *cq = to_cq(public_cq);

	if (cq->arming != ARMED)
		cq->arming = solicited_only ? ARMED_SOLICITED : ARMED;
	thread_take_over(context);
	context_unlock(context);
	return 0;
}

/* Lets go of the context's lock meanwhile. */
static int cq_sleep(struct context *context, struct cq *cq, instant_t deadline)
{
	uint32_t wakes = cq->wakes;
	int error;

	cq->slept_on = true;
	thread_take_over(context);
	context_unlock(context);
	error = futex_sleep(&cq->wakes, wakes, deadline);
	lock_take(&context->lock);
	return error;
}

int suet_wait_cq(struct suet_cq *public_cq, uint32_t timeout_ms)
{
	instant_t deadline = instant_after(clock_now(), from_milliseconds(timeout_ms));
	struct context *context = context_lock(public_cq->context);
	struct cq *cq = to_cq(public_cq);
	int error = 0;

	if (!cq->count)
		engine_poll(context);
	if (!timeout_ms)
		error = ETIMEDOUT;
	while (!cq->count && !cq->interrupted && !error)
		error = cq_sleep(context, cq, deadline);
	if (cq->count) {
		error = 0;
	} else if (cq->interrupted) {
		cq->interrupted = false;
		error = EINTR;
	}
	context_unlock(context);
	if (!error)
		return 0;
	return fail(error, error == ETIMEDOUT ? "no completion came in time"
					      : "the wait for a completion was interrupted");
}

int suet_interrupt_cq(struct suet_cq *cq)
{
	struct context *context = context_lock(cq->context);

	to_cq(cq)->interrupted = true;
	cq_wake_sleepers(context, to_cq(cq));
	context_unlock(context);
	return 0;
}

static int cq_check_size(const struct context *context, uint32_t cqe, uint32_t least)
{
	if (cqe < least || cqe > context->caps->max_cqe)
		return fail(EINVAL, "this CQ takes %u to %u entries, not %d", least,
			    context->caps->max_cqe, (int)cqe);
	return 0;
}

static int cq_check_attr(struct context *context, const struct suet_cq_init_attr_ex *attr,
			 uint32_t flags)
{
	if (attr->comp_mask & ~SUET_CQ_INIT_ATTR_MASK_FLAGS || flags & ~KNOWN_CQ_FLAGS ||
	    attr->wc_flags & ~(uint64_t)KNOWN_WC_FLAGS)
		return fail(EOPNOTSUPP, "the CQ's comp_mask, flags or wc_flags has an unknown bit");
	if (attr->comp_vector)
		return fail(EINVAL, "the only completion vector is 0");
	if (attr->channel && attr->channel->context != &context->public)
		return fail(EINVAL, "the channel belongs to another context");
	return cq_check_size(context, attr->cqe, 1)
		       ?: object_list_admit(context, &context->cqs, context->caps->max_cq, "CQs");
}

static int cq_create(struct context *context, const struct suet_cq_init_attr_ex *attr,
		     struct cq **made)
{
	uint32_t flags = attr->comp_mask & SUET_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0;
	int error = cq_check_attr(context, attr, flags);
	struct cq *cq;

	if (error)
		return error;
	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return fail_no_memory();
	cq->public = (struct suet_cq){
		.context = &context->public,
		.channel = attr->channel,
		.cq_context = attr->cq_context,
		.handle = object_list_add(&context->cqs, &cq->member),
		.cqe = (int)attr->cqe,
	};
	list_init(&cq->entries);
	cq->reports_overrun = context->settings.flags & SUET_OPEN_STRICT &&
			      !(flags & SUET_CREATE_CQ_ATTR_IGNORE_OVERRUN);
	event_init(&cq->notification,
		   (struct suet_async_event){{.cq = &cq->public}, SUET_EVENT_CQ_COMPLETION},
		   &cq->unacknowledged);
	event_init(&cq->overrun, (struct suet_async_event){{.cq = &cq->public}, SUET_EVENT_CQ_ERR},
		   &cq->unacknowledged);
	if (attr->channel)
		attr->channel->refcnt++;
	*made = cq;
	return 0;
}

struct suet_cq_ex *suet_create_cq_ex(struct suet_context *public_context,
				     struct suet_cq_init_attr_ex *attr)
{
	struct context *context = context_lock(public_context);
	struct cq *cq = NULL;
	int error = cq_create(context, attr, &cq);

	context_unlock(context);
	return error ? null_with_errno(error) : &cq->extended;
}

struct suet_cq *suet_cq_ex_to_cq(struct suet_cq_ex *cq)
{
	return cq ? &cq_from_extended(cq)->public : NULL;
}

struct suet_cq *suet_create_cq(struct suet_context *context, int cqe, void *cq_context,
			       struct suet_comp_channel *channel, int comp_vector)
{
	struct suet_cq_init_attr_ex attr = {
		.cqe = cqe,
		.cq_context = cq_context,
		.channel = channel,
		.comp_vector = comp_vector,
	};

	return suet_cq_ex_to_cq(suet_create_cq_ex(context, &attr));
}

int suet_resize_cq(struct suet_cq *cq, int cqe)
{
	struct context *context = context_lock(cq->context);
	int error = cq_check_size(context, cqe, max_u32(to_cq(cq)->count, 1));

	if (!error)
		cq->cqe = cqe;
	context_unlock(context);
	return error;
}

void cq_destroy(struct context *context, struct cq *cq)
{
	event_withdraw(&cq->notification);
	event_withdraw(&cq->overrun);
	event_await_acknowledged(context, &cq->unacknowledged);
	if (cq->public.channel)
		cq->public.channel->refcnt--;
	object_list_remove(&context->cqs, &cq->member);
	free(cq);
}

int suet_destroy_cq(struct suet_cq *cq)
{
	struct context *context = context_lock(cq->context);
	int error = 0;

	if (to_cq(cq)->users)
		error = fail(EBUSY, "a QP still uses the CQ; destroy that first");
	else
		cq_destroy(context, to_cq(cq));
	context_unlock(context);
	return error;
}
