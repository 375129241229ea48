/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "lane.h"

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

static struct suet_mr *allocate_region(const struct lane *lane, size_t length, int access)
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
	return must_have(suet_reg_mr_ex(lane->session->endpoint.pd, &attr));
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
static struct suet_mr *allocate_landing(const struct lane *lane)
{
	struct suet_mr_init_attr attr = {
		.length = lane->slots * lane->slot_size + PATTERN_SHIFTS,
		.access = ALL_RIGHTS,
	};

	if (lane->plan.flags & PLAN_OFFLOAD)
		return suet_alloc_offload_mr(lane->session->endpoint.pd, &attr);
	if (lane->plan.flags & PLAN_IDEMPOTENT)
		attr.access |= SUET_ACCESS_IDEMPOTENT_SAFE;
	if (lane->plan.qp == PLAN_RC)
		attr.access |= SUET_ACCESS_ZERO_BASED;
	return allocate_region(lane, attr.length, attr.access);
}

static uint8_t *slot_at(const struct lane *lane, uint64_t slot)
{
	return (uint8_t *)lane->landing->addr + slot * lane->slot_size;
}

static uint64_t slot_of(const struct lane *lane, uint64_t number)
{
	return lane->checked ? number % lane->slots : 0;
}

static size_t shift_of(const struct lane *lane, uint64_t number)
{
	return lane->checked ? (uint32_t)number % PATTERN_SHIFTS : 0;
}

static const uint8_t *message_at(const struct lane *lane, uint64_t number)
{
	return (const uint8_t *)lane->pattern->addr + shift_of(lane, number);
}

/* Every piece has a gap after it, and they land in the opposite order. */
static void lay_out_pieces(struct lane *lane, uint64_t number)
{
	uint32_t count = lane->plan.pieces, size = lane->plan.size;

	for (uint64_t i = 0; i < count; i++)
		lane->pieces[i] = (struct suet_piece){
			.addr = (uintptr_t)message_at(lane, number) + 2 * i * size,
			.remote_addr = 2 * (count - 1 - i) * size,
			.length = size,
		};
}

static uint32_t receives_needed(const struct lane *lane, bool is_server)
{
	const struct plan *plan = &lane->plan;
	bool echo = plan->flags & PLAN_ECHO;

	if (plan->operation != OP_SEND)
		return echo && plan->qp == PLAN_RC ? MIN_RECEIVES : 0;
	if (!is_server && !echo)
		return 0;
	return lane->checked ? lane->slots : max_u32(2 * plan_window(plan), MIN_RECEIVES);
}

static void post_receives(struct lane *lane, const uint64_t *slots, int count)
{
	struct suet_recv_wr receives[POLL_BATCH], *bad;
	struct suet_sge buffers[POLL_BATCH];

	for (int i = 0; i < count; i++) {
		buffers[i] = (struct suet_sge){(uintptr_t)slot_at(lane, slots[i]), lane->slot_size,
					       lane->landing->lkey};
		receives[i] = (struct suet_recv_wr){slots[i], &receives[i + 1], &buffers[i], 1};
	}
	if (!count)
		return;
	receives[count - 1].next = NULL;
	must_succeed(suet_post_recv(&lane->qp->qp_base, receives, &bad));
}

static void create_qp(struct lane *lane)
{
	const struct plan *plan = &lane->plan;
	uint32_t requests = plan_window(plan) * (plan->flags & PLAN_UNCHAINED ? plan->pieces : 1);
	struct suet_qp *qp = endpoint_create_qp(&lane->session->endpoint, qp_types[plan->qp], UNSET,
						max_u32(2 * requests, MIN_SEND_DEPTH),
						max_u32(lane->receives, 1));
	struct suet_qp_attr attr = {
		.qp_state = SUET_QPS_INIT,
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = ALL_RIGHTS,
	};
	int mask = SUET_QP_STATE | SUET_QP_PKEY_INDEX | SUET_QP_PORT |
		   (plan->qp == PLAN_UD ? SUET_QP_QKEY : SUET_QP_ACCESS_FLAGS);

	lane->qp = suet_qp_to_qp_ex(qp);
	if (plan->qp != PLAN_RU)
		must_succeed(suet_modify_qp(qp, &attr, mask));
	for (uint32_t i = 0; i < lane->receives; i++)
		post_receives(lane, &(uint64_t){slot_of(lane, i)}, 1);
}

const char *lane_open(struct lane *lane, struct session *session, const struct plan *plan,
		      bool is_server)
{
	*lane = (struct lane){
		.session = session,
		.plan = *plan,
		.numbered = plan_is_numbered(plan),
		.checked = plan->flags & PLAN_CHECK,
		.inlined = plan->size && plan->size <= session->endpoint.max_inline,
		.slots = plan_slots(plan),
		.headroom = plan->qp == PLAN_UD ? sizeof(struct suet_grh) : 0,
	};
	if (!is_server)
		lane->plan.flags &= ~(PLAN_OFFLOAD | PLAN_IDEMPOTENT);
	lane->slot_size = lane->headroom + plan_span(plan);
	lane->receives = min_u32(receives_needed(lane, is_server), session->endpoint.max_depth);
	if (plan->flags & PLAN_UNCHAINED && plan->pieces > session->endpoint.max_depth)
		return "the send queue cannot hold that many --pieces";
	lane->landing = allocate_landing(lane);
	if (!lane->landing)
		return suet_last_error();
	if (is_server && plan->operation == OP_READ)
		fill_with_pattern(lane->landing->addr, lane->landing->length);
	lane->pattern = allocate_region(lane, plan_span(plan) + PATTERN_SHIFTS, 0);
	fill_with_pattern(lane->pattern->addr, lane->pattern->length);
	lane->pieces = allocate(plan->pieces, sizeof(*lane->pieces));
	lay_out_pieces(lane, 0);
	create_qp(lane);
	return NULL;
}

/* Walks an RC or UD QP on from INIT. */
static void start_qp(struct lane *lane)
{
	bool connected = lane->plan.qp == PLAN_RC;
	struct suet_qp *qp = &lane->qp->qp_base;
	struct suet_qp_attr attr = {
		.qp_state = SUET_QPS_RTR,
		.path_mtu = SUET_MTU_1024,
		.dest_qp_num = lane->remote.qpn,
		.ah_attr = endpoint_path(&lane->session->endpoint),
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

void lane_connect(struct lane *lane, struct target remote)
{
	struct endpoint *endpoint = &lane->session->endpoint;
	struct suet_ah_attr path = endpoint_path(endpoint);

	lane->remote = remote;
	if (lane->plan.qp == PLAN_RU) {
		lane->address = &endpoint_address(endpoint, remote.qpn)->ah_base;
		return;
	}
	if (lane->plan.qp == PLAN_UD)
		lane->address = must_have(suet_create_ah(endpoint->pd, &path));
	start_qp(lane);
}

void lane_close(struct lane *lane)
{
	must_succeed(suet_destroy_qp(&lane->qp->qp_base));
	if (lane->address)
		must_succeed(suet_destroy_ah(lane->address));
	free_region(lane->pattern, false);
	free_region(lane->landing, lane->plan.flags & PLAN_OFFLOAD);
	free(lane->pieces);
}

struct target lane_target(const struct lane *lane)
{
	const struct suet_mr *landing = lane->landing;

	return (struct target){lane->qp->qp_base.qp_num,
			       lane->plan.qp == PLAN_RU ? landing->rkey64 : landing->rkey};
}

static inline void set_destination(const struct lane *lane)
{
	if (likely(lane->plan.qp == PLAN_RU))
		suet_wr_set_ru_addr(lane->qp,
				    container_of(lane->address, struct suet_ah_ex, ah_base), 0);
	else if (lane->plan.qp == PLAN_UD)
		suet_wr_set_ud_addr(lane->qp, lane->address, lane->remote.qpn, QKEY);
}

static inline void set_source(const struct lane *lane, const uint8_t *bytes)
{
	if (lane->inlined)
		suet_wr_set_inline_data(lane->qp, bytes, lane->plan.size);
	else
		suet_wr_set_sge(lane->qp, lane->pattern->lkey, (uintptr_t)bytes, lane->plan.size);
}

static inline void set_sink(const struct lane *lane, uint64_t slot, uint32_t length)
{
	suet_wr_set_sge(lane->qp, lane->landing->lkey, (uintptr_t)slot_at(lane, slot), length);
}

static void build_chain(struct lane *lane, uint64_t number, unsigned int inner_flags)
{
	struct suet_qp_ex *qp = lane->qp;
	unsigned int last_flags = qp->wr_flags;
	uint32_t count = lane->plan.pieces;

	if (lane->checked)
		lay_out_pieces(lane, number);
	if (!(lane->plan.flags & PLAN_UNCHAINED)) {
		suet_wr_chain_write(qp, lane->remote.rkey);
		suet_wr_set_pieces(qp, lane->pattern->lkey, count, lane->pieces);
		set_destination(lane);
		return;
	}
	for (uint64_t i = 0; i < count; i++) {
		qp->wr_flags = i + 1 < count ? inner_flags : last_flags;
		suet_wr_rdma_write64(qp, lane->remote.rkey, lane->pieces[i].remote_addr);
		set_source(lane, message_at(lane, number) + 2 * i * lane->plan.size);
		set_destination(lane);
	}
}

static inline void build_message(const struct lane *lane, uint64_t number)
{
	uint64_t rkey = lane->remote.rkey, slot = slot_of(lane, number);
	struct suet_qp_ex *qp = lane->qp;

	switch (lane->plan.operation) {
	case OP_SEND:
		if (lane->numbered)
			suet_wr_send_imm(qp, htobe32(number));
		else
			suet_wr_send(qp);
		set_source(lane, message_at(lane, number));
		break;
	case OP_WRITE:
		if (lane->numbered)
			suet_wr_rdma_write64_imm(qp, rkey, 0, htobe32(number));
		else
			suet_wr_rdma_write64(qp, rkey, slot * lane->slot_size);
		set_source(lane, message_at(lane, number));
		break;
	case OP_READ:
		suet_wr_rdma_read64(qp, rkey, shift_of(lane, number));
		set_sink(lane, slot, lane->plan.size);
		break;
	default:
		suet_wr_atomic(qp, rkey, 0, SUET_ATOMIC_SUM,
			       lane->plan.size == 4 ? SUET_TYPE_UINT32 : SUET_TYPE_UINT64, 1, 0);
		set_sink(lane, 0, lane->plan.size);
	}
	set_destination(lane);
}

bool lane_post(struct lane *lane, const struct batch *batch)
{
	struct suet_qp_ex *qp = lane->qp;
	int error;

	suet_wr_start(qp);
	qp->wr_id = batch->wr_id;
	for (uint32_t i = 0; i < batch->count; i++) {
		qp->wr_flags = batch->flags | (i + 1 == batch->count ? batch->last_flags : 0);
		if (lane->plan.operation == OP_CHAIN)
			build_chain(lane, batch->first + i, batch->flags);
		else
			build_message(lane, batch->first + i);
	}
	error = suet_wr_complete(qp);
	if (unlikely(error && error != ENOMEM))
		must_succeed(error);
	return !error;
}

void lane_read_back(struct lane *lane)
{
	suet_wr_start(lane->qp);
	lane->qp->wr_flags = SUET_SEND_SIGNALED;
	suet_wr_rdma_read64(lane->qp, lane->remote.rkey, 0);
	set_sink(lane, 0, lane->slots * lane->slot_size);
	set_destination(lane);
	must_succeed(suet_wr_complete(lane->qp));
}

void lane_replenish(struct lane *lane, const struct suet_wc_ex *completions, int count)
{
	uint64_t slots[POLL_BATCH];
	int used = 0;

	for (int i = 0; i < count; i++)
		if (completions[i].wc.opcode & SUET_WC_RECV &&
		    !(completions[i].wc.wc_flags & SUET_WC_NO_RECEIVE))
			slots[used++] = completions[i].wc.wr_id;
	post_receives(lane, slots, used);
}

bool lane_arrival_is_intact(const struct lane *lane, const struct suet_wc *arrival)
{
	const uint8_t *bytes = slot_at(lane, arrival->opcode == SUET_WC_RECV ? arrival->wr_id : 0);

	return arrival->byte_len == lane->headroom + lane->plan.size &&
	       !memcmp(bytes + lane->headroom, message_at(lane, be32toh(arrival->imm_data)),
		       lane->plan.size);
}

bool lane_slot_is_intact(const struct lane *lane, uint64_t number)
{
	const uint8_t *slot = slot_at(lane, slot_of(lane, number));
	uint32_t size = lane->plan.size;

	for (uint64_t i = 0; i < lane->plan.pieces; i++)
		if (memcmp(slot + lane->pieces[i].remote_addr,
			   message_at(lane, number) + 2 * i * size, size))
			return false;
	return true;
}

uint64_t lane_fetched(const struct lane *lane)
{
	const void *value = lane->landing->addr;

	return lane->plan.size == 4 ? *(const uint32_t *)value : *(const uint64_t *)value;
}
