/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Posts receives, and matches them with messages. */
#include "base/copy.h"
#include "verbs/engine.h"
#include "verbs/objects/qp.h"

#define KNOWN_FLAGS (SUET_RECV_TAGGED | SUET_RECV_DIRECTED | SUET_RECV_MULTI | SUET_RECV_CLAIMED)

int receive_queue_init(struct receive_queue *queue, struct suet_pd *pd, uint32_t max_wr,
		       uint32_t max_sge)
{
	*queue = (struct receive_queue){.pd = pd, .max_wr = max_wr, .max_sge = max_sge};
	list_init(&queue->unexpected);
	if (!wq_ring_init(&queue->ring, max_wr,
			  sizeof(struct receive_wqe) + max_sge * sizeof(struct suet_sge)))
		return fail_no_memory();
	return 0;
}

/* Completes a receive that has no message. */
static void recv_complete_empty(struct context *context, struct qp *qp, uint64_t wr_id,
				uint32_t flags, enum suet_wc_cause cause)
{
	struct rx_entry *rx = rx_entry_create(context, qp);

	if (!rx) {
		qp->receive->outstanding--;
		event_raise(context, &context->events, &to_cq(qp->public.qp_base.recv_cq)->overrun);
		return;
	}
	rx->completion.kind = COMPLETION_RECEIVE;
	rx->completion.entry.wc.wr_id = wr_id;
	rx->completion.entry.wc.wc_flags = flags;
	completion_fail(&rx->completion, cause);
	rx_entry_complete(context, rx);
}

/* Ends a listed receive. If messages are still arriving in it, the last of those does. */
static void recv_retire(struct context *context, struct qp *qp, struct listed_receive *receive,
			enum suet_wc_cause cause)
{
	uint32_t flags = receive->match.flags & SUET_RECV_TAGGED ? SUET_WC_TAGGED : 0;

	list_remove(&receive->link);
	if (receive->rx_entries)
		return;
	recv_complete_empty(context, qp, receive->wr_id, cause ? flags : flags | SUET_WC_NO_RECEIVE,
			    cause);
	pool_put(&context->receives, receive);
}

static bool match_accepts(const struct suet_match *match, const struct suet_wc_ex *entry)
{
	if (match->flags & SUET_RECV_TAGGED && (match->tag ^ entry->tag) & ~match->ignore)
		return false;
	return !(match->flags & SUET_RECV_DIRECTED) ||
	       (match->src_id == entry->src_id &&
		!memcmp(&match->source, &entry->peer, sizeof(entry->peer)));
}

/* Returns false, having retired the buffer, if the message does not fit in what is left. */
static bool recv_bind_multi(struct context *context, struct rx_entry *rx,
			    struct listed_receive *receive)
{
	struct suet_wc_ex *entry = &rx->completion.entry;
	struct qp *qp = rx->completion.qp;
	struct suet_sge rest = receive->sges[0];
	uint32_t length = entry->wc.opcode == SUET_WC_RECV ? entry->message_len : 0;
	uint32_t step = max_u32(length, 1); /* so that a buffer bounds its completions */

	rest.addr += receive->used;
	rest.length -= receive->used;
	if (receive->used && length > rest.length) {
		recv_retire(context, qp, receive, SUET_CAUSE_NONE);
		return false;
	}
	entry->offset = receive->used;
	rx->multi = receive;
	receive->rx_entries++;
	if (step >= rest.length || rest.length - step < receive->min_free)
		list_remove(&receive->link);
	else
		receive->used += step;
	rx_entry_bind(context, rx, receive->wr_id, qp->receive->pd, &rest, 1);
	return true;
}

static bool recv_bind_listed(struct context *context, struct rx_entry *rx,
			     struct listed_receive *receive)
{
	if (receive->match.flags & SUET_RECV_MULTI)
		return recv_bind_multi(context, rx, receive);
	rx_entry_bind(context, rx, receive->wr_id, rx->completion.qp->receive->pd, receive->sges,
		      receive->count);
	list_remove(&receive->link);
	pool_put(&context->receives, receive);
	return true;
}

static void recv_consume_plain(struct context *context, struct receive_queue *queue)
{
	if (unlikely(queue->ring.tail - ++queue->ring.head < queue->limit)) {
		queue->limit = 0;
		event_raise(context, &context->events, &queue->limit_reached);
	}
}

static void recv_bind_plain(struct context *context, struct rx_entry *rx,
			    struct receive_queue *queue)
{
	const struct receive_wqe *wqe = wq_ring_entry(&queue->ring, queue->ring.head);

	rx_entry_bind(context, rx, wqe->wr_id, queue->pd, wqe->sges, wqe->count);
	recv_consume_plain(context, queue);
}

static struct list *recv_list_for(struct qp *qp, const struct suet_wc_ex *entry)
{
	return entry->wc.wc_flags & SUET_WC_TAGGED ? &qp->tagged_receives : &qp->untagged_receives;
}

static bool recv_has_plain_for(const struct qp *qp, const struct suet_wc_ex *entry)
{
	return !(entry->wc.wc_flags & SUET_WC_TAGGED) && !wq_ring_empty(&qp->receive->ring);
}

bool receive_queue_match(struct context *context, struct rx_entry *rx)
{
	const struct suet_wc_ex *entry = &rx->completion.entry;
	struct qp *qp = rx->completion.qp;
	struct list *listed = recv_list_for(qp, entry);

	list_for_each (receive, listed, struct listed_receive, link)
		if (match_accepts(&receive->match, entry) && recv_bind_listed(context, rx, receive))
			return true;
	if (!recv_has_plain_for(qp, entry))
		return false;
	recv_bind_plain(context, rx, qp->receive);
	return true;
}

static bool sge_fill(const struct context *context, const struct suet_pd *pd,
		     const struct suet_sge *sges, uint32_t count, const void *from, size_t length)
{
	void *to;

	if (unlikely(count != 1))
		return !count && !length;
	to = sge_memory(context, pd, sges, SUET_ACCESS_LOCAL_WRITE);
	if (unlikely(!to || length > sges->length))
		return false;
	copy_bytes(to, from, length);
	return true;
}

static bool recv_fill_listed(struct context *context, struct qp *qp, struct listed_receive *receive,
			     struct suet_wc_ex *entry, const void *data)
{
	if (receive->match.flags & SUET_RECV_MULTI ||
	    !sge_fill(context, qp->receive->pd, receive->sges, receive->count, data,
		      entry->message_len))
		return false;
	entry->wc.wr_id = receive->wr_id;
	list_remove(&receive->link);
	pool_put(&context->receives, receive);
	return true;
}

bool receive_queue_fill(struct context *context, struct qp *qp, struct suet_wc_ex *entry,
			const void *data)
{
	struct receive_queue *queue = qp->receive;
	const struct receive_wqe *wqe = wq_ring_entry(&queue->ring, queue->ring.head);
	struct list *listed = recv_list_for(qp, entry);

	list_for_each (receive, listed, struct listed_receive, link)
		if (match_accepts(&receive->match, entry))
			return recv_fill_listed(context, qp, receive, entry, data);
	if (!recv_has_plain_for(qp, entry) ||
	    !sge_fill(context, queue->pd, wqe->sges, wqe->count, data, entry->message_len))
		return false;
	entry->wc.wr_id = wqe->wr_id;
	recv_consume_plain(context, queue);
	return true;
}

OUT_OF_LINE void receive_queue_flush(struct context *context, struct qp *qp)
{
	struct wq_ring *ring = &qp->own_receive.ring;

	while (!wq_ring_empty(ring)) {
		const struct receive_wqe *wqe = wq_ring_entry(ring, ring->head++);

		recv_complete_empty(context, qp, wqe->wr_id, 0, SUET_CAUSE_FLUSHED);
	}
	list_for_each (receive, &qp->untagged_receives, struct listed_receive, link)
		recv_retire(context, qp, receive, SUET_CAUSE_FLUSHED);
	list_for_each (receive, &qp->tagged_receives, struct listed_receive, link)
		recv_retire(context, qp, receive, SUET_CAUSE_FLUSHED);
}

/* Ends a call that may have matched unexpected messages, and releases the engine's lock. */
static int recv_finish_call(struct context *context, int error)
{
	if (unlikely(context->resumed || !list_empty(&context->failing_qps))) {
		context->resumed = false;
		context_tick(context);
		engine_send(context);
	}
	context_unlock(context);
	if (unlikely(error))
		errno = error;
	return error;
}

static int recv_check_room(const struct receive_queue *queue, uint32_t count)
{
	if (unlikely(count > queue->max_sge))
		return fail(EINVAL, "the receive has %d SGEs, and its queue takes %u", (int)count,
			    queue->max_sge);
	if (unlikely(queue->outstanding >= queue->max_wr))
		return fail(ENOMEM, "the receive queue is full; poll its CQ and try again");
	return 0;
}

static int recv_check_qp(const struct qp *qp)
{
	if (unlikely(qp->public.qp_base.srq))
		return fail(EINVAL, "the QP has an SRQ; post receives there");
	if (unlikely(qp_state(qp) == SUET_QPS_RESET))
		return fail(EINVAL, "the QP is in RESET; move it on before posting receives");
	return 0;
}

/* Returns the entry for a receive that recv_check_room() has passed, for its SGEs to be filled in.
 */
static struct receive_wqe *recv_add_plain(struct receive_queue *queue, uint64_t wr_id,
					  uint32_t count)
{
	struct receive_wqe *wqe = wq_ring_entry(&queue->ring, queue->ring.tail++);

	queue->outstanding++;
	wqe->wr_id = wr_id;
	wqe->count = count;
	return wqe;
}

static int recv_add_list(struct receive_queue *queue, struct suet_recv_wr **wr)
{
	for (; *wr; *wr = (*wr)->next) {
		int error = recv_check_room(queue, (*wr)->num_sge);
		struct receive_wqe *wqe;

		if (error)
			return error;
		wqe = recv_add_plain(queue, (*wr)->wr_id, (*wr)->num_sge);
		for (uint32_t i = 0; i < wqe->count; i++)
			wqe->sges[i] = (*wr)->sg_list[i];
	}
	return 0;
}

/* @qp is NULL for an SRQ. */
static void recv_ring_doorbell(struct context *context, struct receive_queue *queue, struct qp *qp)
{
	if (qp && unlikely(qp_state(qp) == SUET_QPS_ERR))
		receive_queue_flush(context, qp);
	while (unlikely(!list_empty(&queue->unexpected)) && !wq_ring_empty(&queue->ring)) {
		struct rx_entry *rx =
			container_of(queue->unexpected.next, struct rx_entry, unexpected);

		recv_bind_plain(context, rx, queue);
		rx_entry_proceed(context, rx);
	}
}

FLAT int suet_post_recv(struct suet_qp *public_qp, struct suet_recv_wr *wr,
			struct suet_recv_wr **bad_wr)
{
	struct context *context = context_lock(public_qp->context);
	struct qp *qp = to_qp(public_qp);
	int error = recv_check_qp(qp) ?: recv_add_list(qp->receive, &wr);

	if (error && bad_wr)
		*bad_wr = wr;
	recv_ring_doorbell(context, qp->receive, qp);
	return recv_finish_call(context, error);
}

int suet_post_srq_recv(struct suet_srq *srq, struct suet_recv_wr *wr, struct suet_recv_wr **bad_wr)
{
	struct context *context = context_lock(srq->context);
	int error = recv_add_list(&to_srq(srq)->queue, &wr);

	if (error && bad_wr)
		*bad_wr = wr;
	recv_ring_doorbell(context, &to_srq(srq)->queue, NULL);
	return recv_finish_call(context, error);
}

int suet_post_recv64(struct suet_qp *public_qp, struct suet_recv_wr64 *wr,
		     struct suet_recv_wr64 **bad_wr)
{
	struct context *context = context_lock(public_qp->context);
	struct qp *qp = to_qp(public_qp);
	int error = recv_check_qp(qp);

	for (; wr && !error; wr = wr->next) {
		struct receive_wqe *wqe;

		error = recv_check_room(qp->receive, wr->num_sge);
		if (error)
			break;
		wqe = recv_add_plain(qp->receive, wr->wr_id, wr->num_sge);
		for (uint32_t i = 0; i < wqe->count; i++)
			wqe->sges[i] = sge_from_64(&wr->sg_list[i]);
	}
	if (error && bad_wr)
		*bad_wr = wr;
	recv_ring_doorbell(context, qp->receive, qp);
	return recv_finish_call(context, error);
}

/* Checks @given, and puts its source in the form that receive entries have. */
static int match_copy_checked(const struct qp *qp, const struct suet_match *given,
			      struct suet_match *match)
{
	if (unlikely(!(qp->operations & SUET_QP_EX_WITH_TAGGED)))
		return fail(EOPNOTSUPP, "matching needs an RU QP, outside strict mode");
	if (unlikely(given->flags & ~KNOWN_FLAGS))
		return fail(EINVAL, "the match's flags 0x%x have an unknown bit", given->flags);
	*match = *given;
	if (match->flags & SUET_RECV_DIRECTED) {
		struct in6_addr source = address_from_gid(&given->source);

		memcpy(&match->source, &source, sizeof(source));
	}
	return recv_check_qp(qp);
}

static struct list *unexpected_list_for(struct qp *qp, const struct suet_match *match)
{
	return match->flags & SUET_RECV_TAGGED ? &qp->tagged_unexpected : &qp->receive->unexpected;
}

static int recv_take_claimed(struct context *context, struct qp *qp,
			     const struct suet_recv_wr_ex *wr)
{
	list_for_each (rx, &qp->claimed, struct rx_entry, unexpected) {
		if (rx->claim != wr->claim)
			continue;
		qp->receive->outstanding++;
		rx_entry_bind(context, rx, wr->wr_id, qp->receive->pd, wr->sg_list, wr->num_sge);
		rx_entry_proceed(context, rx);
		return 0;
	}
	return fail(ENOENT, "no message has that claim: it was taken, or its sender gave up");
}

static void recv_match_unexpected(struct context *context, struct qp *qp,
				  struct listed_receive *receive)
{
	struct list *waiting = unexpected_list_for(qp, &receive->match);
	bool multi = receive->match.flags & SUET_RECV_MULTI;

	list_for_each (rx, waiting, struct rx_entry, unexpected) {
		bool more;

		if (!match_accepts(&receive->match, &rx->completion.entry))
			continue;
		if (!recv_bind_listed(context, rx, receive))
			return;
		more = multi && list_linked(&receive->link);
		rx_entry_proceed(context, rx);
		if (!more)
			return;
	}
}

static int recv_add_listed(struct context *context, struct qp *qp, const struct suet_recv_wr_ex *wr)
{
	struct suet_match match;
	struct listed_receive *receive;
	int error = match_copy_checked(qp, &wr->match, &match)
			    ?: recv_check_room(qp->receive, wr->num_sge);

	if (error)
		return error;
	if (match.flags & SUET_RECV_CLAIMED)
		return recv_take_claimed(context, qp, wr);
	if (match.flags & SUET_RECV_MULTI && wr->num_sge != 1)
		return fail(EINVAL, "a multi-receive buffer has exactly one SGE");
	receive = pool_get(&context->receives);
	if (!receive)
		return fail_no_memory();
	receive->match = match;
	receive->wr_id = wr->wr_id;
	receive->count = wr->num_sge;
	receive->min_free = wr->min_free;
	receive->used = receive->rx_entries = 0;
	for (uint32_t i = 0; i < wr->num_sge; i++)
		receive->sges[i] = wr->sg_list[i];
	list_append(match.flags & SUET_RECV_TAGGED ? &qp->tagged_receives : &qp->untagged_receives,
		    &receive->link);
	qp->receive->outstanding++;
	if (unlikely(qp_state(qp) == SUET_QPS_ERR))
		receive_queue_flush(context, qp);
	else
		recv_match_unexpected(context, qp, receive);
	return 0;
}

int suet_post_recv_ex(struct suet_qp *qp, const struct suet_recv_wr_ex *wr)
{
	struct context *context = context_lock(qp->context);

	return recv_finish_call(context, recv_add_listed(context, to_qp(qp), wr));
}

static struct rx_entry *unexpected_find(struct qp *qp, const struct suet_match *match)
{
	struct list *waiting = unexpected_list_for(qp, match);

	list_for_each (rx, waiting, struct rx_entry, unexpected)
		if (match_accepts(match, &rx->completion.entry))
			return rx;
	return NULL;
}

int suet_peek(struct suet_qp *public_qp, const struct suet_match *match,
	      enum suet_peek_action action, struct suet_wc_ex *wc, size_t wc_size)
{
	struct context *context = context_lock(public_qp->context);
	struct qp *qp = to_qp(public_qp);
	struct suet_match adopted;
	struct rx_entry *rx;
	int error = match_copy_checked(qp, match, &adopted);

	if (!error && action > SUET_PEEK_DISCARD)
		error = fail(EINVAL, "there is no peek action %d", action);
	if (error)
		return recv_finish_call(context, error);
	engine_poll(context);
	rx = unexpected_find(qp, &adopted);
	if (!rx)
		return recv_finish_call(context, fail(ENOMSG, "no such message waits"));

	if (action == SUET_PEEK_CLAIM) {
		rx->completion.entry.wc.wr_id = rx->claim = ++context->last_claim;
		list_move_to_end(&qp->claimed, &rx->unexpected);
	}
	copy_out(wc, wc_size, &rx->completion.entry, sizeof(*wc));
	if (action == SUET_PEEK_DISCARD) {
		rx_entry_bind(context, rx, 0, NULL, NULL, 0);
		rx->completion.kind = COMPLETION_PART;
		rx->discarded = true;
		rx_entry_proceed(context, rx);
	}
	return recv_finish_call(context, 0);
}

static bool recv_cancel_listed(struct context *context, struct qp *qp, struct list *listed,
			       uint64_t wr_id)
{
	list_for_each (receive, listed, struct listed_receive, link) {
		if (receive->wr_id == wr_id) {
			recv_retire(context, qp, receive, SUET_CAUSE_CANCELLED);
			return true;
		}
	}
	return false;
}

static bool recv_cancel_plain(struct context *context, struct qp *qp, uint64_t wr_id)
{
	struct wq_ring *ring = &qp->own_receive.ring;

	for (uint32_t i = ring->head; i != ring->tail; i++) {
		if (((struct receive_wqe *)wq_ring_entry(ring, i))->wr_id != wr_id)
			continue;
		for (; i != ring->head; i--)
			memcpy(wq_ring_entry(ring, i), wq_ring_entry(ring, i - 1), ring->stride);
		ring->head++;
		recv_complete_empty(context, qp, wr_id, 0, SUET_CAUSE_CANCELLED);
		return true;
	}
	return false;
}

int suet_cancel_recv(struct suet_qp *public_qp, uint64_t wr_id)
{
	struct context *context = context_lock(public_qp->context);
	struct qp *qp = to_qp(public_qp);
	bool found = recv_cancel_listed(context, qp, &qp->tagged_receives, wr_id) ||
		     recv_cancel_listed(context, qp, &qp->untagged_receives, wr_id) ||
		     recv_cancel_plain(context, qp, wr_id);

	return recv_finish_call(context,
				found ? 0 : fail(ENOENT, "no unmatched receive has that wr_id"));
}
