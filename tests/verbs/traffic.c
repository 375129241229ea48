/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "verbs/traffic.h"

#include <endian.h>

struct suet_sge sge_of(const struct side *side, size_t offset, size_t length)
{
	return (struct suet_sge){(uintptr_t)side->buffer + offset, length, side->mr->lkey};
}

uint64_t key_of(const struct suet_mr *region)
{
	return qp_type == SUET_QPT_RU ? region->rkey64 : region->rkey;
}

uint64_t remote_address(const struct suet_mr *region, size_t offset)
{
	return offset + (qp_type == SUET_QPT_RU ? 0 : (uintptr_t)region->addr);
}

struct suet_qp_ex *start_batch(void)
{
	struct suet_qp_ex *qp = suet_qp_to_qp_ex(near.qp);

	suet_wr_start(qp);
	return qp;
}

static void build_send(struct suet_qp_ex *qp, const struct request *request)
{
	if (request->operation == TAGGED && request->immediate_bits)
		suet_wr_send_tagged_imm64(qp, request->tag, htobe64(IMMEDIATE));
	else if (request->operation == TAGGED)
		suet_wr_send_tagged(qp, request->tag);
	else if (request->immediate_bits == 64)
		suet_wr_send_imm64(qp, htobe64(IMMEDIATE));
	else if (request->immediate_bits)
		suet_wr_send_imm(qp, htobe32((uint32_t)IMMEDIATE));
	else
		suet_wr_send(qp);
}

static void build_write(struct suet_qp_ex *qp, unsigned int bits, uint64_t key, uint64_t address)
{
	bool wide = key > UINT32_MAX;

	if (bits == 64 && wide)
		suet_wr_rdma_write64_imm64(qp, key, address, htobe64(IMMEDIATE));
	else if (bits == 64)
		suet_wr_rdma_write_imm64(qp, key, address, htobe64(IMMEDIATE));
	else if (bits && wide)
		suet_wr_rdma_write64_imm(qp, key, address, htobe32((uint32_t)IMMEDIATE));
	else if (bits)
		suet_wr_rdma_write_imm(qp, key, address, htobe32((uint32_t)IMMEDIATE));
	else if (wide)
		suet_wr_rdma_write64(qp, key, address);
	else
		suet_wr_rdma_write(qp, key, address);
}

static void build_access(struct suet_qp_ex *qp, const struct request *request)
{
	const struct suet_mr *region = request->region ?: far.mr;
	uint64_t address = remote_address(region, request->remote_at);
	uint64_t key = request->key ?: key_of(region);

	if (request->operation == WRITE)
		build_write(qp, request->immediate_bits, key, address);
	else if (request->operation == ATOMIC)
		suet_wr_atomic(qp, key, address, request->atomic, request->type, request->operand,
			       request->compare);
	else if (key > UINT32_MAX)
		suet_wr_rdma_read64(qp, key, address);
	else
		suet_wr_rdma_read(qp, key, address);
}

void address_request(struct suet_qp_ex *qp, const struct request *request)
{
	struct suet_ah *ah = request->ah ?: near.ah;

	if (qp_type == SUET_QPT_UD)
		suet_wr_set_ud_addr(qp, ah, far.qp->qp_num, request->qkey ?: QKEY);
	if (qp_type == SUET_QPT_RU)
		suet_wr_set_ru_addr(qp, request->by_index ? NULL : suet_ah_to_ah_ex(ah),
				    request->index);
	if (request->jkey)
		suet_wr_set_job_key(qp, request->jkey);
}

void build_request(struct suet_qp_ex *qp, const struct request *request)
{
	uint8_t *data = near.buffer + request->at;

	qp->wr_id = request->id;
	qp->wr_flags = request->flags | (request->unsignalled ? 0 : SUET_SEND_SIGNALED);
	(request->operation <= TAGGED ? build_send : build_access)(qp, request);
	address_request(qp, request);
	if (request->sges)
		suet_wr_set_sge_list(qp, request->sge_count, request->sges);
	else if (request->flags & SUET_SEND_INLINE)
		suet_wr_set_inline_data(qp, data, request->length);
	else if (request->length)
		suet_wr_set_sge(qp, near.mr->lkey, (uintptr_t)data, request->length);
}

int try_post(const struct request *request)
{
	struct suet_qp_ex *qp = start_batch();

	build_request(qp, request);
	return suet_wr_complete(qp);
}

size_t receive_header(void)
{
	return qp_type == SUET_QPT_UD ? sizeof(struct suet_grh) : 0;
}

int try_post_sges(uint64_t id, struct suet_sge *sges, int count)
{
	struct suet_recv_wr receive = {.wr_id = id, .sg_list = sges, .num_sge = count}, *bad;

	if (far.qp->srq)
		return suet_post_srq_recv(far.qp->srq, &receive, &bad);
	return suet_post_recv(far.qp, &receive, &bad);
}

void post_receive(uint64_t id, size_t offset, size_t length)
{
	struct suet_sge sge = sge_of(&far, offset, receive_header() + length);

	assert_ok(try_post_sges(id, &sge, 1));
}

void run_engines(void)
{
	if (near.context && !near.asleep)
		expect_empty(near.idle_cq);
	if (far.context && !far.asleep)
		expect_empty(far.idle_cq);
}

void settle(void)
{
	for (int round = 0; round < 10; round++) {
		run_engines();
		test_sleep(200 * MICROSECOND);
	}
}

static bool poll_one(struct suet_cq *cq, struct suet_wc_ex *completion)
{
	int count = suet_poll_cq_ex(cq, 1, completion, sizeof(*completion));

	assert_in_range(count, 0, 1);
	if (!count)
		run_engines();
	return count;
}

struct suet_wc_ex next_completion(struct suet_cq *cq)
{
	struct suet_wc_ex completion;

	eventually(poll_one(cq, &completion));
	return completion;
}

static enum suet_wc_status status_of(enum suet_wc_cause cause)
{
	static const enum suet_wc_status statuses[] = {
		[SUET_CAUSE_BAD_KEY... SUET_CAUSE_NOT_IDEMPOTENT] = SUET_WC_REM_ACCESS_ERR,
		[SUET_CAUSE_NO_SUCH_QP] = SUET_WC_REM_OP_ERR,
		[SUET_CAUSE_PEER_UNREACHABLE... SUET_CAUSE_NO_ROUTE] = SUET_WC_RETRY_EXC_ERR,
		[SUET_CAUSE_NO_RECEIVE] = SUET_WC_RNR_RETRY_EXC_ERR,
		[SUET_CAUSE_RECEIVE_TOO_SMALL... SUET_CAUSE_MISALIGNED] = SUET_WC_REM_INV_REQ_ERR,
		[SUET_CAUSE_REFUSED] = SUET_WC_REM_OP_ERR,
		[SUET_CAUSE_TRUNCATED... SUET_CAUSE_BAD_LENGTH] = SUET_WC_LOC_LEN_ERR,
		[SUET_CAUSE_BAD_LOCAL_KEY] = SUET_WC_LOC_PROT_ERR,
		[SUET_CAUSE_BAD_JOB_KEY] = SUET_WC_LOC_ACCESS_ERR,
		[SUET_CAUSE_BAD_ADDRESS_INDEX] = SUET_WC_LOC_QP_OP_ERR,
		[SUET_CAUSE_FLUSHED... SUET_CAUSE_CANCELLED] = SUET_WC_WR_FLUSH_ERR,
		[SUET_CAUSE_SENDER_GAVE_UP] = SUET_WC_REM_ABORT_ERR,
		[SUET_CAUSE_DEVICE_GONE] = SUET_WC_FATAL_ERR,
	};

	if (cause == SUET_CAUSE_NO_SUCH_QP && qp_type == SUET_QPT_RC)
		return SUET_WC_RETRY_EXC_ERR;
	return statuses[cause];
}

struct suet_wc_ex check_completion(struct suet_wc_ex completion, enum suet_wc_cause cause,
				   const char *file, int line)
{
	const struct suet_wc *wc = &completion.wc;

	if (wc->vendor_err != cause || wc->status != status_of(cause))
		fail_at(file, line, "request %ju ended with %s (%s), not %s (%s)",
			(uintmax_t)wc->wr_id, suet_wc_status_str(wc->status),
			suet_wc_cause_str(wc->vendor_err), suet_wc_status_str(status_of(cause)),
			suet_wc_cause_str(cause));
	return completion;
}

void expect_usable(void)
{
	if (qp_type == SUET_QPT_RC && state_of(near.qp) == SUET_QPS_ERR) {
		assert_ok(destroy(near.qp));
		if (far.qp != near.qp)
			assert_ok(destroy(far.qp));
		join_sides((struct qp_options){0});
	}
	assert_int_equal(state_of(near.qp), SUET_QPS_RTS);
	post_receive(UINT64_MAX, 0, 0);
	assert_int_equal(perform(SEND, .id = UINT64_MAX).wc.wr_id, UINT64_MAX);
	assert_int_equal(expect_received().wc.wr_id, UINT64_MAX);
	accept_bytes(&far, 0, receive_header());
}

struct suet_async_event expect_event(struct side *side, enum suet_event_type type)
{
	struct suet_async_event event;

	assert_ok(suet_wait_async_event(side->context, &event, PATIENCE_MS));
	suet_ack_async_event(&event);
	assert_string_equal(suet_event_type_str(event.event_type), suet_event_type_str(type));
	return event;
}
