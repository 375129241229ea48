/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Receive entries: one for each incoming message, from its first packet to its completion. */
#include <endian.h>
#include <netinet/ip.h>

#include "verbs/device/links.h"
#include "verbs/objects/qp.h"

static const uint32_t unexpected_sizes[UNEXPECTED_SIZES] = {
	128, 256, 512, 1024, 2048, 4096, 8192, MAX_UNEXPECTED_LENGTH};

void arrivals_init_pools(struct context *context)
{
	pool_init(&context->rx_entries, sizeof(struct rx_entry), UINT32_MAX);
	pool_init(&context->receives, sizeof(struct listed_receive), UINT32_MAX);
	for (unsigned int i = 0; i < UNEXPECTED_SIZES; i++)
		pool_init(&context->unexpected[i], unexpected_sizes[i], UINT32_MAX);
}

static unsigned int unexpected_size_class(size_t length)
{
	unsigned int size_class = 0;

	while (unexpected_sizes[size_class] < length)
		size_class++;
	return size_class;
}

/* Finds room for the data of a message that has no receive, if the budget allows. */
static bool rx_entry_buffer_unexpected(struct context *context, struct rx_entry *rx,
				       uint32_t length)
{
	unsigned int size_class;

	if (!length)
		return true;
	if (length > MAX_UNEXPECTED_LENGTH)
		return false;
	size_class = unexpected_size_class(length);
	if (context->unexpected_bytes + unexpected_sizes[size_class] >
	    context->settings.unexpected_bytes)
		return false;
	rx->bounce = (struct iovec){pool_get(&context->unexpected[size_class]), length};
	if (!rx->bounce.iov_base)
		return false;
	context->unexpected_bytes += unexpected_sizes[size_class];
	rx->buffer.iov = &rx->bounce;
	rx->buffer.iov_count = 1;
	rx->buffer.capacity = length;
	return true;
}

static struct cq *qp_recv_cq(const struct qp *qp)
{
	return to_cq(qp->public.qp_base.recv_cq);
}

static bool rx_entry_is_immediate(const struct rx_entry *rx)
{
	return rx->completion.entry.wc.opcode == SUET_WC_RECV_RDMA_WITH_IMM;
}

static void completion_init_receive(struct completion *completion, struct qp *qp,
				    enum completion_kind kind)
{
	completion->qp = qp;
	completion->kind = kind;
	completion->entry = (struct suet_wc_ex){
		.wc.opcode = SUET_WC_RECV,
		.wc.qp_num = qp->public.qp_base.qp_num,
		.qp_context = qp->public.qp_base.qp_context,
	};
}

struct rx_entry *rx_entry_create(struct context *context, struct qp *qp)
{
	struct rx_entry *rx = pool_get(&context->rx_entries);

	if (unlikely(!rx))
		return NULL;
	completion_init_receive(&rx->completion, qp, COMPLETION_PART);
	rx->buffer = (struct receive_buffer){.return_code = UET_RC_OK};
	list_init(&rx->unexpected);
	rx->multi = NULL;
	rx->bound = rx->deferred = rx->received = false;
	rx->solicited = rx->discarded = false;
	rx->bounce.iov_base = NULL;
	rx->buffers.count = 0;
	list_append(&qp->rx_entries, &rx->completion.link);
	return rx;
}

void rx_entry_release(struct context *context, struct rx_entry *rx)
{
	struct qp *qp = rx->completion.qp;

	if (rx->completion.kind == COMPLETION_RECEIVE)
		qp->receive->outstanding--;
	else if (rx->completion.kind == COMPLETION_UNMATCHED)
		qp_recv_cq(qp)->unmatched--;
	pool_put(&context->rx_entries, rx);
}

static void rx_entry_unlink_unexpected(struct context *context, struct rx_entry *rx)
{
	if (list_linked(&rx->unexpected)) {
		list_remove(&rx->unexpected);
		context->unexpected_count--;
	}
}

/* Releases its buffers and takes it off its QP. */
static void rx_entry_detach(struct context *context, struct rx_entry *rx)
{
	if (unlikely(rx->bounce.iov_base)) {
		unsigned int size_class = unexpected_size_class(rx->bounce.iov_len);

		pool_put(&context->unexpected[size_class], rx->bounce.iov_base);
		context->unexpected_bytes -= unexpected_sizes[size_class];
	}
	buffers_release(&rx->buffers);
	list_remove(&rx->completion.link);
}

static void rx_entry_discard(struct context *context, struct rx_entry *rx)
{
	rx_entry_unlink_unexpected(context, rx);
	rx_entry_detach(context, rx);
	rx_entry_release(context, rx);
}

/* The last of a multi-receive buffer's messages to complete gives the buffer back. */
static void rx_entry_leave_multi(struct context *context, struct rx_entry *rx)
{
	struct listed_receive *multi = rx->multi;

	if (--multi->rx_entries || list_linked(&multi->link)) {
		rx->completion.kind = COMPLETION_PART;
		rx->completion.entry.wc.wc_flags |= SUET_WC_MORE;
	} else {
		pool_put(&context->receives, multi);
	}
}

void rx_entry_complete(struct context *context, struct rx_entry *rx)
{
	struct completion *completion = &rx->completion;
	struct qp *qp = completion->qp;

	if (unlikely(rx->discarded)) {
		rx_entry_discard(context, rx);
		return;
	}
	if (unlikely(rx->bounce.iov_base) && rx->received)
		buffers_fill(&rx->buffers, rx->bounce.iov_base, rx->bounce.iov_len);
	rx_entry_detach(context, rx);
	if (unlikely(rx->multi))
		rx_entry_leave_multi(context, rx);
	if (unlikely(completion->entry.wc.status)) {
		uint8_t code = rx->buffer.return_code;

		qp->counters.receives_failed++;
		if (qp->type == SUET_QPT_RC)
			qp_set_error(context, qp,
				     code == UET_RC_TOO_LONG ? SUET_EVENT_QP_REQ_ERR
							     : SUET_EVENT_QP_FATAL,
				     code == UET_RC_OK ? 0 : code);
	}
	cq_add(context, qp_recv_cq(qp), completion, rx->solicited);
}

/* Writes the GRH that begins a UD receive, and leaves the buffers just after it. */
static void rx_entry_write_grh(const struct context *context, struct rx_entry *rx)
{
	struct suet_wc_ex *entry = &rx->completion.entry;
	struct suet_grh grh = {
		.version_tclass_flow = htobe32(6U << 28),
		.paylen = htobe16(entry->message_len),
		.next_hdr = IPPROTO_UDP,
		.hop_limit = IPDEFTTL,
		.sgid = entry->peer,
	};
	size_t skip = sizeof(grh);

	memcpy(&grh.dgid, &context->port.addresses[entry->sgid_index / 2], sizeof(grh.dgid));
	buffers_fill(&rx->buffers, &grh, sizeof(grh));
	for (uint32_t i = 0; i < rx->buffers.count; i++) {
		struct iovec *piece = &rx->buffers.iov[i];
		size_t step = min_u64(skip, piece->iov_len);

		*piece = (struct iovec){(char *)piece->iov_base + step, piece->iov_len - step};
		skip -= step;
	}
	entry->wc.wc_flags |= SUET_WC_GRH;
	/* The GRH cannot tell the two encapsulations apart, so suet_init_ah_from_wc() reads this.
	 */
	entry->wc.dlid_path_bits = entry->sgid_index % 2;
}

OUT_OF_LINE void rx_entry_bind(struct context *context, struct rx_entry *rx, uint64_t wr_id,
			       const struct suet_pd *pd, const struct suet_sge *sges,
			       uint32_t count)
{
	struct completion *completion = &rx->completion;
	struct receive_buffer *buffer = &rx->buffer;
	uint64_t length = completion->entry.message_len, lead = 0;
	int64_t room;

	rx_entry_unlink_unexpected(context, rx);
	rx->bound = true;
	completion->kind = COMPLETION_RECEIVE;
	completion->entry.wc.wr_id = wr_id;
	if (rx_entry_is_immediate(rx))
		return;

	room = buffers_take(&rx->buffers, context, pd, sges, count, SUET_ACCESS_LOCAL_WRITE);
	if (unlikely(room < 0)) {
		completion_fail(completion, SUET_CAUSE_BAD_LOCAL_KEY);
		buffer->return_code = UET_RC_DROPPED;
		room = 0;
	}
	if (completion->qp->type == SUET_QPT_UD) {
		lead = sizeof(struct suet_grh);
		rx_entry_write_grh(context, rx);
	}
	if (unlikely(lead + length > (uint64_t)room) && !completion->entry.wc.status) {
		completion_fail(completion, SUET_CAUSE_TRUNCATED);
		if (completion->qp->type == SUET_QPT_RC)
			buffer->return_code = UET_RC_TOO_LONG;
	}
	completion->entry.wc.byte_len = min_u64(lead + length, room);
	if (!rx->bounce.iov_base) {
		buffer->iov = rx->buffers.iov;
		buffer->iov_count = rx->buffers.count;
		buffer->capacity = max_u64(completion->entry.wc.byte_len, lead) - lead;
	}
}

OUT_OF_LINE void rx_entry_proceed(struct context *context, struct rx_entry *rx)
{
	if (rx->received) {
		context_tick(context);
		rx_entry_complete(context, rx);
	} else if (rx->deferred) {
		rx->deferred = false;
		context->resumed = true;
		transport_resume(&rx->buffer);
	}
}

static void rx_entry_set_immediate(struct rx_entry *rx, const struct request *request)
{
	struct suet_wc_ex *entry = &rx->completion.entry;

	if (request->has_immediate) {
		entry->wc.wc_flags |= SUET_WC_WITH_IMM;
		entry->wc.imm_data = htobe32((uint32_t)request->immediate);
		entry->imm64_data = htobe64(request->immediate);
	}
}

static void rx_entry_describe(const struct context *context, struct rx_entry *rx,
			      const struct request *request)
{
	struct suet_wc_ex *entry = &rx->completion.entry;
	const struct route *route = request->route;

	memcpy(&entry->peer, &route->remote, sizeof(entry->peer));
	if (route->via & ROUTE_LOCAL) {
		int own = port_find_address(&context->port, &route->remote);

		entry->sgid_index = own < 0 ? 0 : 2 * own;
	} else {
		entry->sgid_index = route->via;
	}
	entry->job_id = request->job;
	entry->src_id = entry->wc.src_qp = request->initiator;
	entry->message_len = entry->wc.byte_len = request->length;
	rx_entry_set_immediate(rx, request);
	if (request->operation == OPERATION_TAGGED_SEND) {
		entry->wc.wc_flags |= SUET_WC_TAGGED;
		entry->tag = request->key;
		rx->solicited = false;
	} else if (request->operation == OPERATION_SEND) {
		rx->solicited = request->key & SEND_KEY_SOLICITED;
	} else {
		entry->wc.opcode = SUET_WC_RECV_RDMA_WITH_IMM;
		rx->solicited = true;
	}
}

static struct match match_refused(uint8_t code)
{
	return (struct match){.kind = MATCH_REFUSED, .return_code = code};
}

static struct match match_busy(const struct request *request)
{
	return request->must_take ? match_refused(UET_RC_NO_MATCH)
				  : (struct match){.kind = MATCH_BUSY};
}

static struct match match_taken(struct rx_entry *rx)
{
	return (struct match){.kind = MATCH_TAKEN, .buffer = &rx->buffer};
}

static uint32_t cq_unmatched_room(const struct cq *cq)
{
	return max_u32(cq->public.cqe, MIN_UNMATCHED_ROOM);
}

/* Twice the limits, so that reaching them does not stop packets that need no room. */
bool receive_is_overdrawn(struct transport_host *host, const struct request *request)
{
	struct context *context = host_context(host);
	const struct qp *qp = qp_find(context, request->job, request->qpn);

	return context->unexpected_count >= 2 * MAX_UNEXPECTED ||
	       (qp && qp_recv_cq(qp)->unmatched >= 2 * cq_unmatched_room(qp_recv_cq(qp)));
}

static struct match receive_unmatched(struct rx_entry *rx, const struct request *request)
{
	struct cq *cq = qp_recv_cq(rx->completion.qp);

	if (cq->unmatched >= cq_unmatched_room(cq) && !request->must_take)
		return match_busy(request);
	cq->unmatched++;
	rx->bound = true;
	rx->completion.kind = COMPLETION_UNMATCHED;
	rx->completion.entry.wc.wc_flags |= SUET_WC_NO_RECEIVE;
	return match_taken(rx);
}

/* Decides how a message waits for its receive: with its data here, or still at the sender. */
static struct match receive_unexpected(struct context *context, struct rx_entry *rx,
				       const struct request *request)
{
	struct qp *qp = rx->completion.qp;
	bool tagged = request->operation == OPERATION_TAGGED_SEND;
	bool eager = tagged || qp->buffers_unexpected;
	struct match match = match_taken(rx);

	if (qp->type == SUET_QPT_UD)
		return match_refused(UET_RC_NO_MATCH);
	if (context->unexpected_count >= MAX_UNEXPECTED && !request->must_take)
		return match_busy(request);
	if (!rx_entry_is_immediate(rx) &&
	    !((eager || !request->deferrable) &&
	      rx_entry_buffer_unexpected(context, rx, request->length))) {
		if (!request->deferrable)
			return match_refused(UET_RC_NO_MATCH);
		rx->deferred = true;
		match.kind = MATCH_DEFERRED;
		match.overtakable = eager;
	}
	list_append(tagged ? &qp->tagged_unexpected : &qp->receive->unexpected, &rx->unexpected);
	context->unexpected_count++;
	qp->counters.messages_unexpected++;
	return match;
}

struct match receive_match(struct transport_host *host, const struct request *request)
{
	struct context *context = host_context(host);
	uint8_t code;
	struct qp *qp = target_admit(context, request, &code);
	struct rx_entry *rx;
	struct match match;

	if (unlikely(!qp))
		return match_refused(code);
	if (request->operation == OPERATION_TAGGED_SEND &&
	    !(qp->operations & SUET_QP_EX_WITH_TAGGED))
		return match_refused(UET_RC_UNSUPPORTED_OP);
	if (qp->type == SUET_QPT_UD && (uint32_t)request->key != qp->attr.qkey) {
		context->qkey_violations++;
		return match_refused(UET_RC_BAD_MKEY);
	}
	rx = rx_entry_create(context, qp);
	if (unlikely(!rx))
		return match_busy(request);
	rx_entry_describe(context, rx, request);

	if (rx_entry_is_immediate(rx) && !qp->immediate_takes_receive)
		match = receive_unmatched(rx, request);
	else if (likely(receive_queue_match(context, rx)))
		return match_taken(rx);
	else
		match = receive_unexpected(context, rx, request);
	if (!match.buffer)
		rx_entry_discard(context, rx);
	return match;
}

FLAT bool receive_deliver(struct transport_host *host, const struct request *request,
			  const void *data)
{
	struct context *context = host_context(host);
	uint8_t code;
	struct qp *qp = target_admit(context, request, &code);
	struct rx_entry *rx = qp ? pool_get(&context->rx_entries) : NULL;

	if (unlikely(!rx))
		return false;
	links_expect_request(context);
	completion_init_receive(&rx->completion, qp, COMPLETION_RECEIVE);
	rx_entry_describe(context, rx, request);
	if (unlikely(!receive_queue_fill(context, qp, &rx->completion.entry, data))) {
		pool_put(&context->rx_entries, rx);
		return false;
	}
	qp->counters.messages_received++;
	qp->counters.bytes_received += request->length;
	cq_add(context, qp_recv_cq(qp), &rx->completion, rx->solicited);
	return true;
}

void receive_done(struct transport_host *host, struct receive_buffer *buffer,
		  const struct request *request)
{
	struct rx_entry *rx = container_of(buffer, struct rx_entry, buffer);
	struct qp_counters *counters = &rx->completion.qp->counters;

	counters->messages_received++;
	if (!rx_entry_is_immediate(rx))
		counters->bytes_received += rx->completion.entry.message_len;
	rx->received = true;
	rx_entry_set_immediate(rx, request);
	if (likely(rx->bound))
		rx_entry_complete(host_context(host), rx);
	/*
	 * The sender of a long message often posts its next receive only once it has the ACK, and a
	 * long answer that came first would be deferred.
	 */
	if (unlikely(request->length > MAX_UNEXPECTED_LENGTH))
		host_context(host)->delivered = false;
}

static void rx_entry_abort(struct context *context, struct rx_entry *rx, enum suet_wc_cause cause)
{
	if (!rx->bound || rx->completion.kind == COMPLETION_UNMATCHED) {
		rx_entry_discard(context, rx);
		return;
	}
	rx->completion.entry.wc.byte_len = 0;
	completion_fail(&rx->completion, cause);
	rx_entry_complete(context, rx);
}

void receive_abandoned(struct transport_host *host, struct receive_buffer *buffer)
{
	rx_entry_abort(host_context(host), container_of(buffer, struct rx_entry, buffer),
		       SUET_CAUSE_SENDER_GAVE_UP);
}

void rx_entries_cancel(struct context *context, struct qp *qp, const struct region *region,
		       enum suet_wc_cause cause)
{
	list_for_each (rx, &qp->rx_entries, struct rx_entry, completion.link) {
		if (region && !buffers_use(&rx->buffers, region))
			continue;
		if (!rx->received)
			transport_refuse(&rx->buffer, region ? UET_RC_DROPPED : UET_RC_BAD_INDEX);
		rx_entry_abort(context, rx, cause);
	}
}
