/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Turns the messages that the transport has finished into send completions. */
#include <endian.h>

#include "verbs/device/links.h"
#include "verbs/objects/qp.h"

#define FIRST_RETRY_DELAY (5 * MILLISECOND)

static struct work *send_queue_first(struct send_queue *queue)
{
	return list_first(&queue->active, struct work, completion.link);
}

static void work_retire(struct engine *engine, struct qp *qp, struct work *work)
{
	struct send_queue *queue = &qp->send;
	struct completion *completion = &work->completion;

	list_remove(&completion->link);
	queue->active_count--;
	if (unlikely(queue->barrier == work))
		queue->barrier = NULL;
	if (unlikely(completion->entry.wc.status)) {
		qp->counters.requests_failed++;
		if (qp->type == SUET_QPT_RC)
			qp_set_error(engine, qp, SUET_EVENT_QP_FATAL, 0);
	} else if (!work->signaled) {
		completion_release(engine, completion);
		return;
	}
	cq_add(engine, to_cq(qp->public.qp_base.send_cq), completion, false);
}

/* After the first failure on RC, all that follows is flushed, however it really ended. */
static void send_queue_retire_in_order(struct engine *engine, struct qp *qp)
{
	struct work *work;

	while ((work = send_queue_first(&qp->send)) && work->ended) {
		if (unlikely(qp->send.flushing)) {
			work->completion.entry.wc.status = SUET_WC_SUCCESS;
			completion_fail(&work->completion, SUET_CAUSE_FLUSHED);
		}
		qp->send.flushing = work->completion.entry.wc.status != SUET_WC_SUCCESS;
		work_retire(engine, qp, work);
	}
}

void work_end(struct engine *engine, struct work *work)
{
	struct qp *qp = work->completion.qp;
	struct send_queue *queue = &qp->send;

	buffers_release(&work->buffers);
	if (work->long_inline)
		pool_put(&engine->long_inlines, work->long_inline);
	work->ended = true;
	queue->reads -= work->transfer.message.operation == OPERATION_READ;
	if (qp->type != SUET_QPT_RC) {
		work_retire(engine, qp, work);
	} else {
		if (unlikely(work->completion.entry.wc.status) && !queue->barrier)
			queue->barrier = work;
		send_queue_retire_in_order(engine, qp);
	}
	if (unlikely(!wq_ring_empty(&queue->ring)))
		list_move_to_end(&engine->tasks, &queue->resume.link);
}

static void work_store_fetched(struct work *work)
{
	const struct message *message = &work->transfer.message;
	uint32_t width = uet_atomic_width(message->atomic.type);
	size_t low_end = BYTE_ORDER == BIG_ENDIAN ? sizeof(message->fetched) - width : 0;

	buffers_fill(&work->buffers, (const char *)&message->fetched + low_end, width);
}

/*
 * A card drops what comes to an RC QP before RTR, and programs rely on the sender's retries. So a
 * QP's first request goes alone, and is tried again until the peer has a QP for it.
 */
static OUT_OF_LINE bool work_retry_later(struct engine *engine, struct work *work)
{
	struct qp *qp = work->completion.qp;
	struct send_queue *queue = &qp->send;

	if (!qp_is_unanswered(qp) || work->fragmented || work->completion.entry.wc.status ||
	    cause_of_message(engine, &work->transfer.message) != SUET_CAUSE_NO_SUCH_QP ||
	    engine->now >= instant_after(queue->first_tried, queue->timeout))
		return false;
	engine_schedule_at(engine, &queue->retry, engine->now + FIRST_RETRY_DELAY);
	return true;
}

void send_queue_repost(struct engine *engine, struct engine_task *retry)
{
	struct send_queue *queue = container_of(retry, struct send_queue, retry);

	list_remove(&retry->link);
	transport_post(engine->transport, &queue->barrier->transfer.message, engine->now);
}

FLAT OUT_OF_LINE void send_queue_reap(struct engine *engine)
{
	struct message *message;

	while ((message = transport_finished(engine->transport))) {
		struct transfer *transfer = container_of(message, struct transfer, message);
		struct work *work = transfer->work;

		if (likely(message->outcome == OUTCOME_SUCCESS)) {
			work->completion.qp->peer_answered = true;
			if (message->operation == OPERATION_ATOMIC)
				work_store_fetched(work);
		} else if (work_retry_later(engine, work)) {
			continue;
		} else {
			completion_fail(&work->completion, cause_of_message(engine, message));
			links_log_failure(context_of(engine), message);
		}
		if (unlikely(work->fragmented)) {
			chain_release_fragment(engine, transfer);
			if (chain_post_fragments(engine, work))
				continue;
		}
		work_end(engine, work);
	}
}

void send_queue_cancel(struct engine *engine, struct qp *qp, const struct region *region,
		       enum suet_wc_cause cause)
{
	send_queue_reap(engine);
	if (list_linked(&qp->send.retry.link))
		send_queue_repost(engine, &qp->send.retry);
	list_for_each (work, &qp->send.active, struct work, completion.link) {
		if (work->ended || (region && !buffers_use(&work->buffers, region)))
			continue;
		completion_fail(&work->completion, cause);
		if (work->fragmented) {
			list_for_each (fragment, &work->fragments, struct transfer, sibling)
				transport_cancel(&fragment->message);
		} else {
			transport_cancel(&work->transfer.message);
		}
	}
	send_queue_reap(engine);
}
