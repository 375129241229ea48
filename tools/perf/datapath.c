/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "datapath.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define QKEY 0x70657266
#define MIN_SEND_DEPTH 256 /* pings stay queued until a coalesced ACK comes */
#define MIN_RECEIVES 16
#define PATTERN_SEED 1
#define CHOSEN_KEY 0x70657266
#define RC_TIMEOUT 18 /* with 7 retries, about nine seconds */
#define RC_RETRIES 7
#define ALL_RIGHTS                                                                      \
	(SUET_ACCESS_LOCAL_WRITE | SUET_ACCESS_REMOTE_WRITE | SUET_ACCESS_REMOTE_READ | \
	 SUET_ACCESS_REMOTE_ATOMIC)

static const enum suet_qp_type qp_types[] = {
	[PLAN_RU] = SUET_QPT_RU,
	[PLAN_RC] = SUET_QPT_RC,
	[PLAN_UD] = SUET_QPT_UD,
};

static void fill_with_pattern(uint8_t *bytes, size_t length)
{
	uint64_t state = PATTERN_SEED;

	for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
		uint64_t word = htole64(random_next(&state));

		memcpy(bytes + at, &word, min_u64(sizeof(word), length - at));
	}
}

static struct suet_mr *allocate_region(const struct datapath *datapath, size_t length, int access)
{
	struct suet_mr_init_attr attr = {
		.length = length,
		.access = access,
		.comp_mask = SUET_REG_MR_MASK_ADDR,
		.addr = mmap(NULL, length, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
	};

	if (attr.addr == MAP_FAILED)
		die("out of memory; lower --size");
	if (access & SUET_ACCESS_IDEMPOTENT_SAFE) {
		attr.comp_mask |= SUET_REG_MR_MASK_RKEY;
		attr.rkey = CHOSEN_KEY;
	}
	return must_have(suet_reg_mr_ex(datapath->session->endpoint.pd, &attr));
}

static void free_region(struct suet_mr *region, bool offloaded)
{
	void *memory = region->addr;
	size_t length = region->length;

	must_succeed(suet_dereg_mr(region));
	if (!offloaded)
		munmap(memory, length);
}

/* Only the library can fail to allocate for XDP, and then this returns NULL. */
static struct suet_mr *allocate_sink(const struct datapath *datapath)
{
	struct suet_mr_init_attr attr = {
		.length = datapath->slots * datapath->slot_size + PATTERN_SHIFTS,
		.access = ALL_RIGHTS,
	};

	if (datapath->plan.flags & PLAN_OFFLOAD)
		return suet_alloc_offload_mr(datapath->session->endpoint.pd, &attr);
	if (datapath->plan.flags & PLAN_IDEMPOTENT)
		attr.access |= SUET_ACCESS_IDEMPOTENT_SAFE;
	if (datapath->plan.qp == PLAN_RC)
		attr.access |= SUET_ACCESS_ZERO_BASED;
	return allocate_region(datapath, attr.length, attr.access);
}

static uint8_t *slot_at(const struct datapath *datapath, uint64_t slot)
{
	return (uint8_t *)datapath->sink->addr + slot * datapath->slot_size;
}

static uint64_t slot_of(const struct datapath *datapath, uint64_t number)
{
	return datapath->checked ? number % datapath->slots : 0;
}

static size_t shift_of(const struct datapath *datapath, uint64_t number)
{
	return datapath->checked ? (uint32_t)number % PATTERN_SHIFTS : 0;
}

static const uint8_t *message_at(const struct datapath *datapath, uint64_t number)
{
	return (const uint8_t *)datapath->pattern->addr + shift_of(datapath, number);
}

/* Every piece has a gap after it, and they land in the opposite order. */
static void lay_out_pieces(struct datapath *datapath, uint64_t number)
{
	uint32_t count = datapath->plan.pieces, size = datapath->plan.size;

	for (uint64_t i = 0; i < count; i++)
		datapath->pieces[i] = (struct suet_piece){
			.addr = (uintptr_t)message_at(datapath, number) + 2 * i * size,
			.remote_addr = 2 * (count - 1 - i) * size,
			.length = size,
		};
}

static uint32_t receives_needed(const struct datapath *datapath, bool is_server)
{
	const struct plan *plan = &datapath->plan;
	bool echo = plan->flags & PLAN_ECHO;

	if (plan->operation != OP_SEND)
		return echo && plan->qp == PLAN_RC ? MIN_RECEIVES : 0;
	if (!is_server && !echo)
		return 0;
	return datapath->checked ? datapath->slots : max_u32(2 * plan_window(plan), MIN_RECEIVES);
}

static void post_receives(struct datapath *datapath, const uint64_t *slots, int count)
{
	struct suet_recv_wr receives[POLL_BATCH], *bad;
	struct suet_sge buffers[POLL_BATCH];

	for (int i = 0; i < count; i++) {
		buffers[i] = (struct suet_sge){(uintptr_t)slot_at(datapath, slots[i]),
					       datapath->slot_size, datapath->sink->lkey};
		receives[i] = (struct suet_recv_wr){slots[i], &receives[i + 1], &buffers[i], 1};
	}
	if (!count)
		return;
	receives[count - 1].next = NULL;
	must_succeed(suet_post_recv(&datapath->qp->qp_base, receives, &bad));
}

static void create_qp(struct datapath *datapath)
{
	const struct plan *plan = &datapath->plan;
	uint32_t requests = plan_window(plan) * (plan->flags & PLAN_UNCHAINED ? plan->pieces : 1);
	struct suet_qp *qp = endpoint_create_qp(&datapath->session->endpoint, qp_types[plan->qp],
						UNSET, max_u32(2 * requests, MIN_SEND_DEPTH),
						max_u32(datapath->receives, 1));
	struct suet_qp_attr attr = {
		.qp_state = SUET_QPS_INIT,
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = ALL_RIGHTS,
	};
	int mask = SUET_QP_STATE | SUET_QP_PKEY_INDEX | SUET_QP_PORT |
		   (plan->qp == PLAN_UD ? SUET_QP_QKEY : SUET_QP_ACCESS_FLAGS);

	datapath->qp = suet_qp_to_qp_ex(qp);
	if (plan->qp != PLAN_RU)
		must_succeed(suet_modify_qp(qp, &attr, mask));
	for (uint32_t i = 0; i < datapath->receives; i++)
		post_receives(datapath, &(uint64_t){slot_of(datapath, i)}, 1);
}

const char *datapath_open(struct datapath *datapath, struct session *session,
			  const struct plan *plan, bool is_server)
{
	*datapath = (struct datapath){
		.session = session,
		.plan = *plan,
		.numbered = plan_is_numbered(plan),
		.checked = plan->flags & PLAN_CHECK,
		.inlined = plan->size && plan->size <= session->endpoint.max_inline,
		.slots = plan_slots(plan),
		.headroom = plan->qp == PLAN_UD ? sizeof(struct suet_grh) : 0,
	};
	if (!is_server)
		datapath->plan.flags &= ~(PLAN_OFFLOAD | PLAN_IDEMPOTENT);
	datapath->slot_size = datapath->headroom + plan_span(plan);
	datapath->receives =
		min_u32(receives_needed(datapath, is_server), session->endpoint.max_depth);
	if (plan->flags & PLAN_UNCHAINED && plan->pieces > session->endpoint.max_depth)
		return "the send queue cannot hold that many --pieces";
	datapath->sink = allocate_sink(datapath);
	if (!datapath->sink)
		return suet_last_error();
	if (is_server && plan->operation == OP_READ)
		fill_with_pattern(datapath->sink->addr, datapath->sink->length);
	datapath->pattern = allocate_region(datapath, plan_span(plan) + PATTERN_SHIFTS, 0);
	fill_with_pattern(datapath->pattern->addr, datapath->pattern->length);
	datapath->pieces = allocate(plan->pieces, sizeof(*datapath->pieces));
	lay_out_pieces(datapath, 0);
	create_qp(datapath);
	return NULL;
}

/* Walks an RC or UD QP on from INIT. */
static void start_qp(struct datapath *datapath)
{
	bool connected = datapath->plan.qp == PLAN_RC;
	struct suet_qp *qp = &datapath->qp->qp_base;
	struct suet_qp_attr attr = {
		.qp_state = SUET_QPS_RTR,
		.path_mtu = SUET_MTU_1024,
		.dest_qp_num = datapath->remote.qpn,
		.ah_attr = endpoint_path(&datapath->session->endpoint),
		.max_rd_atomic = 16,
		.max_dest_rd_atomic = 16,
		.timeout = RC_TIMEOUT,
		.retry_cnt = RC_RETRIES,
		.rnr_retry = RC_RETRIES,
	};
	int to_receive = SUET_QP_AV | SUET_QP_PATH_MTU | SUET_QP_DEST_QPN | SUET_QP_RQ_PSN |
			 SUET_QP_MAX_DEST_RD_ATOMIC | SUET_QP_MIN_RNR_TIMER;
	int to_send =
		SUET_QP_TIMEOUT | SUET_QP_RETRY_CNT | SUET_QP_RNR_RETRY | SUET_QP_MAX_QP_RD_ATOMIC;

	must_succeed(suet_modify_qp(qp, &attr, SUET_QP_STATE | (connected ? to_receive : 0)));
	attr.qp_state = SUET_QPS_RTS;
	must_succeed(suet_modify_qp(qp, &attr,
				    SUET_QP_STATE | SUET_QP_SQ_PSN | (connected ? to_send : 0)));
}

void datapath_connect(struct datapath *datapath, struct target remote)
{
	struct endpoint *endpoint = &datapath->session->endpoint;
	struct suet_ah_attr path = endpoint_path(endpoint);

	datapath->remote = remote;
	if (datapath->plan.qp == PLAN_RU) {
		datapath->address = &endpoint_address(endpoint, remote.qpn)->ah_base;
		return;
	}
	if (datapath->plan.qp == PLAN_UD)
		datapath->address = must_have(suet_create_ah(endpoint->pd, &path));
	start_qp(datapath);
}

void datapath_close(struct datapath *datapath)
{
	must_succeed(suet_destroy_qp(&datapath->qp->qp_base));
	if (datapath->address)
		must_succeed(suet_destroy_ah(datapath->address));
	free_region(datapath->pattern, false);
	free_region(datapath->sink, datapath->plan.flags & PLAN_OFFLOAD);
	free(datapath->pieces);
}

struct target datapath_target(const struct datapath *datapath)
{
	const struct suet_mr *sink = datapath->sink;

	return (struct target){datapath->qp->qp_base.qp_num,
			       datapath->plan.qp == PLAN_RU ? sink->rkey64 : sink->rkey};
}

static inline void set_destination(const struct datapath *datapath)
{
	if (likely(datapath->plan.qp == PLAN_RU))
		suet_wr_set_ru_addr(datapath->qp,
				    container_of(datapath->address, struct suet_ah_ex, ah_base), 0);
	else if (datapath->plan.qp == PLAN_UD)
		suet_wr_set_ud_addr(datapath->qp, datapath->address, datapath->remote.qpn, QKEY);
}

static inline void set_source(const struct datapath *datapath, const uint8_t *bytes)
{
	if (datapath->inlined)
		suet_wr_set_inline_data(datapath->qp, bytes, datapath->plan.size);
	else
		suet_wr_set_sge(datapath->qp, datapath->pattern->lkey, (uintptr_t)bytes,
				datapath->plan.size);
}

static inline void set_sink(const struct datapath *datapath, uint64_t slot, uint32_t length)
{
	suet_wr_set_sge(datapath->qp, datapath->sink->lkey, (uintptr_t)slot_at(datapath, slot),
			length);
}

static void build_chain(struct datapath *datapath, uint64_t number, unsigned int inner_flags)
{
	struct suet_qp_ex *qp = datapath->qp;
	unsigned int last_flags = qp->wr_flags;
	uint32_t count = datapath->plan.pieces;

	if (datapath->checked)
		lay_out_pieces(datapath, number);
	if (!(datapath->plan.flags & PLAN_UNCHAINED)) {
		suet_wr_chain_write(qp, datapath->remote.rkey);
		suet_wr_set_pieces(qp, datapath->pattern->lkey, count, datapath->pieces);
		set_destination(datapath);
		return;
	}
	for (uint64_t i = 0; i < count; i++) {
		qp->wr_flags = i + 1 < count ? inner_flags : last_flags;
		suet_wr_rdma_write64(qp, datapath->remote.rkey, datapath->pieces[i].remote_addr);
		set_source(datapath, message_at(datapath, number) + 2 * i * datapath->plan.size);
		set_destination(datapath);
	}
}

static inline void build_message(const struct datapath *datapath, uint64_t number)
{
	uint64_t rkey = datapath->remote.rkey, slot = slot_of(datapath, number);
	struct suet_qp_ex *qp = datapath->qp;

	switch (datapath->plan.operation) {
	case OP_SEND:
		if (datapath->numbered)
			suet_wr_send_imm(qp, htobe32(number));
		else
			suet_wr_send(qp);
		set_source(datapath, message_at(datapath, number));
		break;
	case OP_WRITE:
		if (datapath->numbered)
			suet_wr_rdma_write64_imm(qp, rkey, 0, htobe32(number));
		else
			suet_wr_rdma_write64(qp, rkey, slot * datapath->slot_size);
		set_source(datapath, message_at(datapath, number));
		break;
	case OP_READ:
		suet_wr_rdma_read64(qp, rkey, shift_of(datapath, number));
		set_sink(datapath, slot, datapath->plan.size);
		break;
	default:
		suet_wr_atomic(qp, rkey, 0, SUET_ATOMIC_SUM,
			       datapath->plan.size == 4 ? SUET_TYPE_UINT32 : SUET_TYPE_UINT64, 1,
			       0);
		set_sink(datapath, 0, datapath->plan.size);
	}
	set_destination(datapath);
}

bool datapath_post(struct datapath *datapath, const struct batch *batch)
{
	struct suet_qp_ex *qp = datapath->qp;
	int error;

	suet_wr_start(qp);
	qp->wr_id = batch->wr_id;
	for (uint32_t i = 0; i < batch->count; i++) {
		qp->wr_flags = batch->flags | (i + 1 == batch->count ? batch->last_flags : 0);
		if (datapath->plan.operation == OP_CHAIN)
			build_chain(datapath, batch->first + i, batch->flags);
		else
			build_message(datapath, batch->first + i);
	}
	error = suet_wr_complete(qp);
	if (unlikely(error && error != ENOMEM))
		must_succeed(error);
	return !error;
}

void datapath_read_back(struct datapath *datapath)
{
	suet_wr_start(datapath->qp);
	datapath->qp->wr_flags = SUET_SEND_SIGNALED;
	suet_wr_rdma_read64(datapath->qp, datapath->remote.rkey, 0);
	set_sink(datapath, 0, datapath->slots * datapath->slot_size);
	set_destination(datapath);
	must_succeed(suet_wr_complete(datapath->qp));
}

void datapath_replenish(struct datapath *datapath, const struct suet_wc_ex *completions, int count)
{
	uint64_t slots[POLL_BATCH];
	int used = 0;

	for (int i = 0; i < count; i++)
		if (completions[i].wc.opcode & SUET_WC_RECV &&
		    !(completions[i].wc.wc_flags & SUET_WC_NO_RECEIVE))
			slots[used++] = completions[i].wc.wr_id;
	post_receives(datapath, slots, used);
}

bool datapath_receive_is_intact(const struct datapath *datapath, const struct suet_wc *received)
{
	const uint8_t *bytes =
		slot_at(datapath, received->opcode == SUET_WC_RECV ? received->wr_id : 0);

	return received->byte_len == datapath->headroom + datapath->plan.size &&
	       !memcmp(bytes + datapath->headroom,
		       message_at(datapath, be32toh(received->imm_data)), datapath->plan.size);
}

bool datapath_slot_is_intact(const struct datapath *datapath, uint64_t number)
{
	const uint8_t *slot = slot_at(datapath, slot_of(datapath, number));
	uint32_t size = datapath->plan.size;

	for (uint64_t i = 0; i < datapath->plan.pieces; i++)
		if (memcmp(slot + datapath->pieces[i].remote_addr,
			   message_at(datapath, number) + 2 * i * size, size))
			return false;
	return true;
}

uint64_t datapath_fetched(const struct datapath *datapath)
{
	const void *value = datapath->sink->addr;

	return datapath->plan.size == 4 ? *(const uint32_t *)value : *(const uint64_t *)value;
}
