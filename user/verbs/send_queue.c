/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "verbs/send_queue.h"

#include <endian.h>

#include "verbs/links.h"
#include "verbs/qp.h"

#define EARLY_RETRY_DELAY (5 * MILLISECOND)

static struct work *first_active(struct send_queue *queue)
{
	return list_first(&queue->active, struct work, completion.link);
}

void work_release(struct context *context, struct work *work)
{
	atomic_uint *released = &work->completion.qp->send.released;

	pool_put(&context->works, work);
	atomic_store_explicit(released, atomic_load_explicit(released, memory_order_relaxed) + 1,
			      memory_order_release);
}

static void retire(struct context *context, struct qp *qp, struct work *work)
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
			qp_break(context, qp, SUET_EVENT_QP_FATAL, 0);
	} else if (!work->signaled) {
		work_release(context, work);
		return;
	}
	cq_add(context, to_cq(qp->public.qp_base.send_cq), completion, false);
}

/* After the first failure on RC, all that follows is flushed, however it really ended. */
static void retire_in_order(struct context *context, struct qp *qp)
{
	struct work *work;

	while ((work = first_active(&qp->send)) && work->ended) {
		if (unlikely(qp->send.flushing)) {
			work->completion.entry.wc.status = SUET_WC_SUCCESS;
			completion_fail(&work->completion, SUET_CAUSE_FLUSHED);
		}
		qp->send.flushing = work->completion.entry.wc.status != SUET_WC_SUCCESS;
		retire(context, qp, work);
	}
}

static void end(struct context *context, struct work *work)
{
	struct qp *qp = work->completion.qp;
	struct send_queue *queue = &qp->send;

	buffers_release(&work->buffers);
	if (work->spill)
		pool_put(&context->spills, work->spill);
	work->ended = true;
	queue->reads -= work->transfer.message.operation == OPERATION_READ;
	if (qp->type != SUET_QPT_RC) {
		retire(context, qp, work);
	} else {
		if (unlikely(work->completion.entry.wc.status) && !queue->barrier)
			queue->barrier = work;
		retire_in_order(context, qp);
	}
	if (unlikely(!ring_empty(&queue->ring)))
		list_move_to_end(&context->stalled_qps, &queue->stalled);
}

static void store_fetched(struct work *work)
{
	const struct message *message = &work->transfer.message;
	uint32_t width = uet_atomic_width(message->atomic.type);
	size_t low_end = BYTE_ORDER == BIG_ENDIAN ? sizeof(message->fetched) - width : 0;

	buffers_fill(&work->buffers, (const char *)&message->fetched + low_end, width);
}

static bool is_first_on_rc(const struct qp *qp)
{
	return qp->type == SUET_QPT_RC && unlikely(!qp->answered);
}

/*
 * A card drops what comes to an RC QP before RTR, and programs rely on the sender's retries. So a
 * QP's first request goes alone, and is tried again until the peer has a QP for it.
 */
static OUT_OF_LINE bool is_early(struct context *context, struct work *work)
{
	struct qp *qp = work->completion.qp;
	struct send_queue *queue = &qp->send;

	if (!is_first_on_rc(qp) || work->fragmented || work->completion.entry.wc.status ||
	    cause_of_message(&work->transfer.message) != SUET_CAUSE_NO_SUCH_QP ||
	    context->now >= instant_after(queue->first_tried, queue->timeout))
		return false;
	if (list_empty(&context->early_qps))
		context->early_retry = context->now + EARLY_RETRY_DELAY;
	list_append(&context->early_qps, &queue->early);
	return true;
}

static void retry_early(struct context *context, struct send_queue *queue)
{
	list_remove(&queue->early);
	transport_post(context->transport, &queue->barrier->transfer.message, context->now);
}

void send_queue_retry_early(struct context *context)
{
	list_for_each (queue, &context->early_qps, struct send_queue, early)
		retry_early(context, queue);
	context->early_retry = NEVER;
}

FLAT OUT_OF_LINE void send_queue_reap(struct context *context)
{
	struct message *message;

	while ((message = transport_finished(context->transport))) {
		struct transfer *transfer = container_of(message, struct transfer, message);
		struct work *work = transfer->work;

		if (likely(message->outcome == OUTCOME_SUCCESS)) {
			work->completion.qp->answered = true;
			if (message->operation == OPERATION_ATOMIC)
				store_fetched(work);
		} else if (is_early(context, work)) {
			continue;
		} else {
			completion_fail(&work->completion, cause_of_message(message));
			if (message->outcome == OUTCOME_PATH_FAILED &&
			    message->route.via & ROUTE_LOCAL)
				links_log_local_trouble(context, message->path_error);
		}
		if (unlikely(work->fragmented)) {
			chain_release_fragment(context, transfer);
			if (chain_post_fragments(context, work))
				continue;
		}
		end(context, work);
	}
}

void send_queue_cancel(struct context *context, struct qp *qp, const struct region *region,
		       enum suet_wc_cause cause)
{
	send_queue_reap(context);
	if (list_linked(&qp->send.early))
		retry_early(context, &qp->send);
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
	send_queue_reap(context);
}

static enum delivery choose_delivery(const struct context *context, const struct qp *qp,
				     const struct wqe *wqe)
{
	enum suet_delivery wanted = context->settings.delivery;

	if (wqe->operation == OPERATION_SEND || wqe->operation == OPERATION_TAGGED_SEND) {
		if (qp->type == SUET_QPT_UD)
			return DELIVERY_UUD;
		return qp->sends_ordered ? DELIVERY_ROD : DELIVERY_RUD;
	}
	if (qp->rdma_ordered)
		return DELIVERY_ROD;
	if (wqe->operation == OPERATION_ATOMIC || wqe->flags & (WQE_IMMEDIATE | WQE_CHAIN))
		return DELIVERY_RUD;
	if (wanted == SUET_DELIVERY_RUDI ||
	    (wanted == SUET_DELIVERY_AUTO && wqe->key & UET_KEY_IDEMPOTENT_SAFE))
		return DELIVERY_RUDI;
	return DELIVERY_RUD;
}

/* Consecutive requests mostly go to one place, so the queue keeps its last aim. */
static OUT_OF_LINE enum suet_wc_cause take_aim(struct context *context, struct aim *aim,
					       const struct destination *to, uint32_t job)
{
	struct link *link = links_for(context, to->local);

	aim->to = *to;
	aim->job = job;
	aim->known = link;
	if (!link)
		return SUET_CAUSE_NO_ROUTE;
	aim->route = link->ops->route(link, to->gid_index, &to->address, job, to->qpn);
	return SUET_CAUSE_NONE;
}

static bool is_aimed_at(const struct aim *aim, const struct destination *to, uint32_t job)
{
	return aim->known && aim->job == job && aim->to.qpn == to->qpn &&
	       aim->to.gid_index == to->gid_index &&
	       !memcmp(&aim->to.address, &to->address, sizeof(to->address));
}

static OUT_OF_LINE enum suet_wc_cause aim_by_names(struct context *context, struct qp *qp,
						   const struct wqe *wqe)
{
	const struct job_key *key = qp->job_key;
	struct destination to = wqe->destination;

	if (wqe->jkey) {
		key = job_key_find(context, qp->public.qp_base.pd, wqe->jkey);
		if (!key)
			return SUET_CAUSE_BAD_JOB_KEY;
	}
	if (!key || (wqe->flags & WQE_INDEXED &&
		     !job_destination(context, key->job, wqe->destination.qpn, &to)))
		return SUET_CAUSE_BAD_ADDRESS_INDEX;
	return take_aim(context, &qp->send.aim, &to, key->job->id);
}

/* Points the queue's aim at where @wqe goes. */
static enum suet_wc_cause aim_at(struct context *context, struct qp *qp, const struct wqe *wqe)
{
	const struct destination *to = qp->type == SUET_QPT_RC ? &qp->peer : &wqe->destination;
	uint32_t job = qp->job_key ? qp->job_key->job->id : context->default_job;

	if (wqe->jkey || wqe->flags & WQE_INDEXED)
		return aim_by_names(context, qp, wqe);
	if (likely(is_aimed_at(&qp->send.aim, to, job)))
		return SUET_CAUSE_NONE;
	return take_aim(context, &qp->send.aim, to, job);
}

static void address(struct work *work, const struct aim *aim)
{
	struct message *message = &work->transfer.message;
	struct suet_wc_ex *entry = &work->completion.entry;

	message->route = aim->route;
	message->qpn = aim->to.qpn;
	message->job = entry->job_id = aim->job;
	entry->sgid_index = aim->to.gid_index;
	memcpy(&entry->peer, &aim->to.address, sizeof(entry->peer));
}

static enum suet_wc_cause take_inline(struct context *context, struct work *work,
				      const struct wqe *wqe)
{
	struct transfer *transfer = &work->transfer;
	void *copy = work->data;

	if (wqe->count <= sizeof(wqe->data[0])) {
		memcpy(copy, wqe->data, sizeof(wqe->data[0]));
	} else {
		if (wqe->count > sizeof(work->data)) {
			copy = work->spill = pool_get(&context->spills);
			if (!copy)
				return SUET_CAUSE_NO_RESOURCES;
		}
		memcpy(copy, wqe->data, wqe->count);
	}
	transfer->piece = (struct iovec){copy, wqe->count};
	transfer->message.iov = &transfer->piece;
	transfer->message.iov_count = 1;
	transfer->message.length = wqe->count;
	return SUET_CAUSE_NONE;
}

static enum suet_wc_cause take_sges(struct context *context, struct qp *qp, struct work *work,
				    const struct wqe *wqe)
{
	struct message *message = &work->transfer.message;
	bool atomic = wqe->operation == OPERATION_ATOMIC;
	bool filled = atomic || wqe->operation == OPERATION_READ;
	int64_t length = buffers_take(&work->buffers, context, qp->public.qp_base.pd,
				      (const struct suet_sge *)wqe->data, wqe->count,
				      filled ? SUET_ACCESS_LOCAL_WRITE : 0);

	if (length < 0)
		return SUET_CAUSE_BAD_LOCAL_KEY;
	if (length > MESSAGE_MAX_LENGTH ||
	    (atomic && length && length != uet_atomic_width(wqe->atomic_type)))
		return SUET_CAUSE_BAD_LENGTH;
	message->iov = work->buffers.iov;
	message->iov_count = work->buffers.count;
	message->length = length;
	return SUET_CAUSE_NONE;
}

static enum suet_wc_cause take_data(struct context *context, struct qp *qp, struct work *work,
				    const struct wqe *wqe)
{
	enum suet_wc_cause cause;

	if (wqe->flags & WQE_CHAIN)
		return chain_prepare(context, work, wqe);
	if (wqe->flags & WQE_INLINE)
		cause = take_inline(context, work, wqe);
	else
		cause = take_sges(context, qp, work, wqe);
	if (!cause && qp->type == SUET_QPT_UD &&
	    work->transfer.message.length > links_payload_mtu(context))
		return SUET_CAUSE_BAD_LENGTH;
	return cause;
}

static bool is_signaled(const struct qp *qp, const struct wqe *wqe)
{
	return qp->signal_all || wqe->flags & WQE_SIGNALED;
}

/* Whether something will wait for the ACK of @wqe, which has yet to become active. */
static bool is_awaited(const struct qp *qp, const struct wqe *wqe)
{
	return is_signaled(qp, wqe) || qp->send.active_count + 1 >= qp->send.window / 2 ||
	       is_first_on_rc(qp);
}

static uint64_t key_of(const struct wqe *wqe)
{
	bool solicited = wqe->operation == OPERATION_SEND && wqe->flags & WQE_SOLICITED;

	return solicited ? wqe->key | SEND_KEY_SOLICITED : wqe->key;
}

static void describe(struct context *context, struct qp *qp, struct work *work,
		     const struct wqe *wqe)
{
	struct message *message = &work->transfer.message;
	struct send_queue *queue = &qp->send;

	work->completion.qp = qp;
	work->completion.kind = COMPLETION_WORK;
	work->completion.entry = (struct suet_wc_ex){
		.wc.wr_id = wqe->wr_id,
		.wc.opcode = wqe->wc_opcode,
		.wc.qp_num = qp->public.qp_base.qp_num,
		.wc.wc_flags = wqe->operation == OPERATION_TAGGED_SEND ? SUET_WC_TAGGED : 0,
		.qp_context = qp->public.qp_base.qp_context,
	};
	work->signaled = is_signaled(qp, wqe);
	work->ended = false;
	work->fragmented = false;
	work->spill = NULL;
	work->buffers.count = 0;
	work->transfer.work = work;

	message->initiator = qp->initiator;
	message->operation = wqe->operation;
	message->delivery = choose_delivery(context, qp, wqe);
	message->has_immediate = wqe->flags & WQE_IMMEDIATE;
	message->awaited = is_awaited(qp, wqe);
	message->sprayed = !qp->rdma_ordered;
	message->chain = NULL;
	message->key = key_of(wqe);
	message->offset = wqe->remote;
	message->immediate = message->has_immediate ? wqe->immediate : 0;
	if (wqe->operation == OPERATION_ATOMIC)
		message->atomic = (struct atomic_operation){wqe->atomic_op, wqe->atomic_type,
							    wqe->immediate, wqe->compare};
	message->timeout = queue->timeout;
	message->hold_timeout = queue->hold_timeout;
}

/* Makes @work of the ring's first entry, as far as its address. */
static void activate(struct context *context, struct qp *qp, struct work *work,
		     const struct wqe *wqe)
{
	struct send_queue *queue = &qp->send;

	describe(context, qp, work, wqe);
	list_append(&queue->active, &work->completion.link);
	queue->ring.head++;
	queue->active_count++;
	queue->reads += wqe->operation == OPERATION_READ;
	qp->counters.requests++;
}

/* Returns why @work cannot be sent, if so. */
static enum suet_wc_cause prepare(struct context *context, struct qp *qp, struct work *work,
				  const struct wqe *wqe)
{
	enum suet_wc_cause cause =
		qp_state(qp) == SUET_QPS_RTS ? aim_at(context, qp, wqe) : SUET_CAUSE_FLUSHED;

	if (likely(!cause) || cause == SUET_CAUSE_NO_ROUTE)
		address(work, &qp->send.aim);
	return cause ?: take_data(context, qp, work, wqe);
}

static void note_length(struct qp *qp, struct work *work)
{
	struct suet_wc_ex *entry = &work->completion.entry;

	entry->wc.byte_len = entry->message_len = work->transfer.message.length;
	qp->counters.request_bytes += entry->message_len;
}

/* Hands the work to the transport, or fails it. */
static void launch(struct context *context, struct qp *qp, struct work *work, const struct wqe *wqe)
{
	enum suet_wc_cause cause = prepare(context, qp, work, wqe);
	struct message *message = &work->transfer.message;

	if (unlikely(cause)) {
		completion_fail(&work->completion, cause);
		end(context, work);
		return;
	}
	note_length(qp, work);
	if (is_first_on_rc(qp)) {
		qp->send.barrier = work;
		qp->send.first_tried = context->now;
	}
	if (likely(!message->chain) || chain_is_taken_whole(context, work)) {
		transport_post(context->transport, message, context->now);
		return;
	}
	chain_fragment(work);
	if (message->delivery == DELIVERY_ROD)
		qp->send.barrier = work;
	if (!chain_post_fragments(context, work))
		end(context, work);
}

static bool must_wait(const struct qp *qp, const struct wqe *wqe)
{
	const struct send_queue *queue = &qp->send;

	return queue->barrier || queue->active_count >= queue->window ||
	       (wqe->flags & WQE_FENCE && queue->active_count) ||
	       (queue->reads && qp->after_read & 1 << wqe->operation);
}

/* The doorbell sets a record aside for each entry. */
static struct work *take_spare(struct context *context)
{
	struct work *work = container_of(context->spare_works.next, struct work, completion.link);

	list_remove(&work->completion.link);
	return work;
}

void send_queue_run(struct context *context, struct qp *qp)
{
	struct ring *ring = &qp->send.ring;

	while (!ring_empty(ring)) {
		const struct wqe *wqe = ring_entry(ring, ring->head);
		struct work *work;

		if (unlikely(must_wait(qp, wqe)))
			return;
		work = take_spare(context);
		activate(context, qp, work, wqe);
		launch(context, qp, work, wqe);
	}
}

OUT_OF_LINE bool send_queue_accept(struct context *context, struct qp *qp, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		struct work *work = pool_get(&context->works);

		if (unlikely(!work)) {
			while (i--)
				pool_put(&context->works, take_spare(context));
			return false;
		}
		list_append(&context->spare_works, &work->completion.link);
	}
	qp->send.ring.tail += count;
	context_tick(context);
	send_queue_run(context, qp);
	return true;
}

/* Finds the data of @wqe, if it is in one piece that take_data() cannot fail to take. */
static bool find_data(struct context *context, const struct qp *qp, const struct wqe *wqe,
		      struct iovec *data)
{
	const struct suet_sge *sge = (const struct suet_sge *)wqe->data;

	*data = (struct iovec){(void *)wqe->data, wqe->count};
	if (wqe->flags & WQE_INLINE)
		return likely(wqe->count <= WORK_INLINE_SIZE) || pool_ready(&context->spills);
	if (wqe->count != 1)
		return !wqe->count;
	*data = (struct iovec){sge_memory(context, qp->public.qp_base.pd, sge, 0), sge->length};
	return data->iov_base;
}

static bool send_brief(struct context *context, struct qp *qp, const struct wqe *wqe)
{
	const struct aim *aim = &qp->send.aim;
	struct request send;
	struct iovec data;

	if (wqe->operation > OPERATION_TAGGED_SEND || qp->type == SUET_QPT_UD ||
	    unlikely(qp_state(qp) != SUET_QPS_RTS || is_first_on_rc(qp) || must_wait(qp, wqe)) ||
	    aim_at(context, qp, wqe) || !aim->to.local || !find_data(context, qp, wqe, &data))
		return false;
	send = (struct request){
		.route = &aim->route,
		.job = aim->job,
		.qpn = aim->to.qpn,
		.initiator = qp->initiator,
		.length = data.iov_len,
		.operation = wqe->operation,
		.delivery = choose_delivery(context, qp, wqe),
		.has_immediate = wqe->flags & WQE_IMMEDIATE,
		.key = key_of(wqe),
		.immediate = wqe->immediate,
	};
	return transport_send_brief(context->transport, &send, data.iov_base, is_awaited(qp, wqe));
}

bool send_queue_hurry(struct context *context, struct qp *qp)
{
	struct send_queue *queue = &qp->send;
	const struct wqe *wqe = ring_entry(&queue->ring, queue->ring.head);
	struct work *work;

	if (!ring_empty(&queue->ring) || !pool_ready(&context->works) ||
	    !send_brief(context, qp, wqe))
		return false;
	context_tick(context);
	queue->ring.tail++;
	work = pool_get(&context->works);
	activate(context, qp, work, wqe);
	address(work, &queue->aim);
	take_data(context, qp, work, wqe);
	note_length(qp, work);
	transport_keep_brief(context->transport, &work->transfer.message, context->now);
	return true;
}
