/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A message's way from its first packet, by a receive, to the CQ. */
#include <endian.h>
#include <netinet/ip.h>

#include "verbs/device/links.h"
#include "verbs/objects/qp.h"

static const uint32_t kept_sizes[KEPT_SIZES] = {128,  256,  512,  1024,
						2048, 4096, 8192, MAX_KEPT_LENGTH};

void arrivals_init_pools(struct context *context)
{
	pool_init(&context->arrivals, sizeof(struct arrival), UINT32_MAX);
	pool_init(&context->receives, sizeof(struct receive), UINT32_MAX);
	for (unsigned int i = 0; i < KEPT_SIZES; i++)
		pool_init(&context->kept[i], kept_sizes[i], UINT32_MAX);
}

static unsigned int kept_class(size_t length)
{
	unsigned int size_class = 0;

	while (kept_sizes[size_class] < length)
		size_class++;
	return size_class;
}

/* Finds room for the data of a message that has no receive, if the budget allows. */
static bool keep(struct context *context, struct arrival *arrival, uint32_t length)
{
	unsigned int size_class;

	if (!length)
		return true;
	if (length > MAX_KEPT_LENGTH)
		return false;
	size_class = kept_class(length);
	if (context->kept_bytes + kept_sizes[size_class] > context->settings.unexpected_bytes)
		return false;
	arrival->kept = (struct iovec){pool_get(&context->kept[size_class]), length};
	if (!arrival->kept.iov_base)
		return false;
	context->kept_bytes += kept_sizes[size_class];
	arrival->buffer.iov = &arrival->kept;
	arrival->buffer.iov_count = 1;
	arrival->buffer.capacity = length;
	return true;
}

static struct cq *receive_cq(const struct qp *qp)
{
	return to_cq(qp->public.qp_base.recv_cq);
}

static bool is_immediate(const struct arrival *arrival)
{
	return arrival->completion.entry.wc.opcode == SUET_WC_RECV_RDMA_WITH_IMM;
}

static void start_completion(struct completion *completion, struct qp *qp,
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

struct arrival *arrival_create(struct context *context, struct qp *qp)
{
	struct arrival *arrival = pool_get(&context->arrivals);

	if (unlikely(!arrival))
		return NULL;
	start_completion(&arrival->completion, qp, COMPLETION_PART);
	arrival->buffer = (struct receive_buffer){.return_code = UET_RC_OK};
	list_init(&arrival->waiting);
	arrival->multi = NULL;
	arrival->bound = arrival->deferred = arrival->landed = false;
	arrival->solicited = arrival->discarded = false;
	arrival->kept.iov_base = NULL;
	arrival->buffers.count = 0;
	list_append(&qp->arrivals, &arrival->completion.link);
	return arrival;
}

void arrival_release(struct context *context, struct arrival *arrival)
{
	struct qp *qp = arrival->completion.qp;

	if (arrival->completion.kind == COMPLETION_RECEIVE)
		qp->receive->held--;
	else if (arrival->completion.kind == COMPLETION_UNMATCHED)
		receive_cq(qp)->unmatched--;
	pool_put(&context->arrivals, arrival);
}

static void stop_waiting(struct context *context, struct arrival *arrival)
{
	if (list_linked(&arrival->waiting)) {
		list_remove(&arrival->waiting);
		context->waiting--;
	}
}

/* Lets go of all but the record. */
static void settle(struct context *context, struct arrival *arrival)
{
	if (unlikely(arrival->kept.iov_base)) {
		unsigned int size_class = kept_class(arrival->kept.iov_len);

		pool_put(&context->kept[size_class], arrival->kept.iov_base);
		context->kept_bytes -= kept_sizes[size_class];
	}
	buffers_release(&arrival->buffers);
	list_remove(&arrival->completion.link);
}

static void forget(struct context *context, struct arrival *arrival)
{
	stop_waiting(context, arrival);
	settle(context, arrival);
	arrival_release(context, arrival);
}

/* The last of a multi-receive buffer's messages to land gives the buffer back. */
static void leave_multi(struct context *context, struct arrival *arrival)
{
	struct receive *multi = arrival->multi;

	if (--multi->landings || list_linked(&multi->link)) {
		arrival->completion.kind = COMPLETION_PART;
		arrival->completion.entry.wc.wc_flags |= SUET_WC_MORE;
	} else {
		pool_put(&context->receives, multi);
	}
}

void arrival_complete(struct context *context, struct arrival *arrival)
{
	struct completion *completion = &arrival->completion;
	struct qp *qp = completion->qp;

	if (unlikely(arrival->discarded)) {
		forget(context, arrival);
		return;
	}
	if (unlikely(arrival->kept.iov_base) && arrival->landed)
		buffers_fill(&arrival->buffers, arrival->kept.iov_base, arrival->kept.iov_len);
	settle(context, arrival);
	if (unlikely(arrival->multi))
		leave_multi(context, arrival);
	if (unlikely(completion->entry.wc.status)) {
		uint8_t code = arrival->buffer.return_code;

		qp->counters.receives_failed++;
		if (qp->type == SUET_QPT_RC)
			qp_break(context, qp,
				 code == UET_RC_TOO_LONG ? SUET_EVENT_QP_REQ_ERR
							 : SUET_EVENT_QP_FATAL,
				 code == UET_RC_OK ? 0 : code);
	}
	cq_add(context, receive_cq(qp), completion, arrival->solicited);
}

/* Writes the GRH that begins a UD receive, and leaves the buffers just after it. */
static void lead_with_grh(const struct context *context, struct arrival *arrival)
{
	struct suet_wc_ex *entry = &arrival->completion.entry;
	struct suet_grh grh = {
		.version_tclass_flow = htobe32(6U << 28),
		.paylen = htobe16(entry->message_len),
		.next_hdr = IPPROTO_UDP,
		.hop_limit = IPDEFTTL,
		.sgid = entry->peer,
	};
	size_t skip = sizeof(grh);

	memcpy(&grh.dgid, &context->port.addresses[entry->sgid_index / 2], sizeof(grh.dgid));
	buffers_fill(&arrival->buffers, &grh, sizeof(grh));
	for (uint32_t i = 0; i < arrival->buffers.count; i++) {
		struct iovec *piece = &arrival->buffers.iov[i];
		size_t step = min_u64(skip, piece->iov_len);

		*piece = (struct iovec){(char *)piece->iov_base + step, piece->iov_len - step};
		skip -= step;
	}
	entry->wc.wc_flags |= SUET_WC_GRH;
	/* The GRH cannot tell the two encapsulations apart, so suet_init_ah_from_wc() reads this.
	 */
	entry->wc.dlid_path_bits = entry->sgid_index % 2;
}

OUT_OF_LINE void arrival_bind(struct context *context, struct arrival *arrival, uint64_t wr_id,
			      const struct suet_pd *pd, const struct suet_sge *sges, uint32_t count)
{
	struct completion *completion = &arrival->completion;
	struct receive_buffer *buffer = &arrival->buffer;
	uint64_t length = completion->entry.message_len, lead = 0;
	int64_t room;

	stop_waiting(context, arrival);
	arrival->bound = true;
	completion->kind = COMPLETION_RECEIVE;
	completion->entry.wc.wr_id = wr_id;
	if (is_immediate(arrival))
		return;

	room = buffers_take(&arrival->buffers, context, pd, sges, count, SUET_ACCESS_LOCAL_WRITE);
	if (unlikely(room < 0)) {
		completion_fail(completion, SUET_CAUSE_BAD_LOCAL_KEY);
		buffer->return_code = UET_RC_DROPPED;
		room = 0;
	}
	if (completion->qp->type == SUET_QPT_UD) {
		lead = sizeof(struct suet_grh);
		lead_with_grh(context, arrival);
	}
	if (unlikely(lead + length > (uint64_t)room) && !completion->entry.wc.status) {
		completion_fail(completion, SUET_CAUSE_TRUNCATED);
		if (completion->qp->type == SUET_QPT_RC)
			buffer->return_code = UET_RC_TOO_LONG;
	}
	completion->entry.wc.byte_len = min_u64(lead + length, room);
	if (!arrival->kept.iov_base) {
		buffer->iov = arrival->buffers.iov;
		buffer->iov_count = arrival->buffers.count;
		buffer->capacity = max_u64(completion->entry.wc.byte_len, lead) - lead;
	}
}

OUT_OF_LINE void arrival_proceed(struct context *context, struct arrival *arrival)
{
	if (arrival->landed) {
		context_tick(context);
		arrival_complete(context, arrival);
	} else if (arrival->deferred) {
		arrival->deferred = false;
		context->resumed = true;
		transport_resume(&arrival->buffer);
	}
}

static void note_immediate(struct arrival *arrival, const struct request *request)
{
	struct suet_wc_ex *entry = &arrival->completion.entry;

	if (request->has_immediate) {
		entry->wc.wc_flags |= SUET_WC_WITH_IMM;
		entry->wc.imm_data = htobe32((uint32_t)request->immediate);
		entry->imm64_data = htobe64(request->immediate);
	}
}

static void describe(const struct context *context, struct arrival *arrival,
		     const struct request *request)
{
	struct suet_wc_ex *entry = &arrival->completion.entry;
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
	note_immediate(arrival, request);
	if (request->operation == OPERATION_TAGGED_SEND) {
		entry->wc.wc_flags |= SUET_WC_TAGGED;
		entry->tag = request->key;
		arrival->solicited = false;
	} else if (request->operation == OPERATION_SEND) {
		arrival->solicited = request->key & SEND_KEY_SOLICITED;
	} else {
		entry->wc.opcode = SUET_WC_RECV_RDMA_WITH_IMM;
		arrival->solicited = true;
	}
}

static struct match refuse(uint8_t code)
{
	return (struct match){.kind = MATCH_REFUSED, .return_code = code};
}

static struct match busy(const struct request *request)
{
	return request->must_take ? refuse(UET_RC_NO_MATCH) : (struct match){.kind = MATCH_BUSY};
}

static struct match take(struct arrival *arrival)
{
	return (struct match){.kind = MATCH_TAKEN, .buffer = &arrival->buffer};
}

static uint32_t unmatched_room(const struct cq *cq)
{
	return max_u32(cq->public.cqe, MIN_UNMATCHED_ROOM);
}

/* Twice the limits, so that reaching them does not stop packets that need no room. */
bool arrivals_overdrawn(struct transport_host *host, const struct request *request)
{
	struct context *context = host_context(host);
	const struct qp *qp = qp_find(context, request->job, request->qpn);

	return context->waiting >= 2 * MAX_WAITING ||
	       (qp && receive_cq(qp)->unmatched >= 2 * unmatched_room(receive_cq(qp)));
}

static struct match take_unmatched(struct arrival *arrival, const struct request *request)
{
	struct cq *cq = receive_cq(arrival->completion.qp);

	if (cq->unmatched >= unmatched_room(cq) && !request->must_take)
		return busy(request);
	cq->unmatched++;
	arrival->bound = true;
	arrival->completion.kind = COMPLETION_UNMATCHED;
	arrival->completion.entry.wc.wc_flags |= SUET_WC_NO_RECEIVE;
	return take(arrival);
}

/* Decides how a message waits for its receive: with its data here, or still at the sender. */
static struct match take_unexpected(struct context *context, struct arrival *arrival,
				    const struct request *request)
{
	struct qp *qp = arrival->completion.qp;
	bool tagged = request->operation == OPERATION_TAGGED_SEND;
	bool eager = tagged || qp->keeps_unexpected;
	struct match match = take(arrival);

	if (qp->type == SUET_QPT_UD)
		return refuse(UET_RC_NO_MATCH);
	if (context->waiting >= MAX_WAITING && !request->must_take)
		return busy(request);
	if (!is_immediate(arrival) &&
	    !((eager || !request->deferrable) && keep(context, arrival, request->length))) {
		if (!request->deferrable)
			return refuse(UET_RC_NO_MATCH);
		arrival->deferred = true;
		match.kind = MATCH_DEFERRED;
		match.overtakable = eager;
	}
	list_append(tagged ? &qp->tagged_waiting : &qp->receive->starved, &arrival->waiting);
	context->waiting++;
	qp->counters.messages_unexpected++;
	return match;
}

struct match arrival_begin(struct transport_host *host, const struct request *request)
{
	struct context *context = host_context(host);
	uint8_t code;
	struct qp *qp = target_admit(context, request, &code);
	struct arrival *arrival;
	struct match match;

	if (unlikely(!qp))
		return refuse(code);
	if (request->operation == OPERATION_TAGGED_SEND &&
	    !(qp->operations & SUET_QP_EX_WITH_TAGGED))
		return refuse(UET_RC_UNSUPPORTED_OP);
	if (qp->type == SUET_QPT_UD && (uint32_t)request->key != qp->attr.qkey) {
		context->qkey_violations++;
		return refuse(UET_RC_BAD_MKEY);
	}
	arrival = arrival_create(context, qp);
	if (unlikely(!arrival))
		return busy(request);
	describe(context, arrival, request);

	if (is_immediate(arrival) && !qp->immediate_takes_receive)
		match = take_unmatched(arrival, request);
	else if (likely(receive_queue_match(context, arrival)))
		return take(arrival);
	else
		match = take_unexpected(context, arrival, request);
	if (!match.buffer)
		forget(context, arrival);
	return match;
}

FLAT bool arrival_deliver(struct transport_host *host, const struct request *request,
			  const void *data)
{
	struct context *context = host_context(host);
	uint8_t code;
	struct qp *qp = target_admit(context, request, &code);
	struct arrival *arrival = qp ? pool_get(&context->arrivals) : NULL;

	if (unlikely(!arrival))
		return false;
	links_expect_request(context);
	start_completion(&arrival->completion, qp, COMPLETION_RECEIVE);
	describe(context, arrival, request);
	if (unlikely(!receive_queue_fill(context, qp, &arrival->completion.entry, data))) {
		pool_put(&context->arrivals, arrival);
		return false;
	}
	qp->counters.messages_received++;
	qp->counters.bytes_received += request->length;
	cq_add(context, receive_cq(qp), &arrival->completion, arrival->solicited);
	return true;
}

void arrival_landed(struct transport_host *host, struct receive_buffer *buffer,
		    const struct request *request)
{
	struct arrival *arrival = container_of(buffer, struct arrival, buffer);
	struct qp_counters *counters = &arrival->completion.qp->counters;

	counters->messages_received++;
	if (!is_immediate(arrival))
		counters->bytes_received += arrival->completion.entry.message_len;
	arrival->landed = true;
	note_immediate(arrival, request);
	if (likely(arrival->bound))
		arrival_complete(host_context(host), arrival);
	/*
	 * The sender of a long message often posts its next receive only once it has the ACK, and a
	 * long answer that came first would be turned away.
	 */
	if (unlikely(request->length > MAX_KEPT_LENGTH))
		host_context(host)->delivered = false;
}

static void give_up(struct context *context, struct arrival *arrival, enum suet_wc_cause cause)
{
	if (!arrival->bound || arrival->completion.kind == COMPLETION_UNMATCHED) {
		forget(context, arrival);
		return;
	}
	arrival->completion.entry.wc.byte_len = 0;
	completion_fail(&arrival->completion, cause);
	arrival_complete(context, arrival);
}

void arrival_abandoned(struct transport_host *host, struct receive_buffer *buffer)
{
	give_up(host_context(host), container_of(buffer, struct arrival, buffer),
		SUET_CAUSE_SENDER_GAVE_UP);
}

void arrivals_cancel(struct context *context, struct qp *qp, const struct region *region,
		     enum suet_wc_cause cause)
{
	list_for_each (arrival, &qp->arrivals, struct arrival, completion.link) {
		if (region && !buffers_use(&arrival->buffers, region))
			continue;
		if (!arrival->landed)
			transport_refuse(&arrival->buffer,
					 region ? UET_RC_DROPPED : UET_RC_BAD_INDEX);
		give_up(context, arrival, cause);
	}
}
