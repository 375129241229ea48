/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Making the objects of a case, and destroying them after it. */
#include "verbs/world.h"

#define MAX_OWNED 512
#define PLAIN_OPERATIONS (SUET_QP_EX_WITH_SEND | SUET_QP_EX_WITH_SEND_WITH_IMM)
#define RC_READY_MASK                                                               \
	(SUET_QP_TIMEOUT | SUET_QP_RETRY_CNT | SUET_QP_RNR_RETRY | SUET_QP_SQ_PSN | \
	 SUET_QP_MAX_QP_RD_ATOMIC)

struct owned {
	enum object_kind kind;
	void *object;
};

static struct owned owned[MAX_OWNED];
static size_t owned_count;

void *own(enum object_kind kind, void *object)
{
	assert_refused(object, 0);
	assert_true(owned_count < MAX_OWNED);
	owned[owned_count++] = (struct owned){kind, object};
	return object;
}

static int call_destructor(const struct owned *entry)
{
	switch (entry->kind) {
	case QP:
		return suet_destroy_qp(entry->object);
	case MR:
		return suet_dereg_mr(entry->object);
	case AH:
		return suet_destroy_ah(entry->object);
	case SRQ:
		return suet_destroy_srq(entry->object);
	case JOB_KEY:
		return suet_destroy_jkey(entry->object);
	case JOB:
		return suet_dealloc_job(entry->object);
	case CQ:
		return suet_destroy_cq(entry->object);
	case CHANNEL:
		return suet_destroy_comp_channel(entry->object);
	default:
		return suet_dealloc_pd(entry->object);
	}
}

int destroy(void *object)
{
	size_t at = 0;
	int error;

	while (owned[at].object != object)
		assert_true(++at < owned_count);
	error = call_destructor(&owned[at]);
	if (!error)
		memmove(&owned[at], &owned[at + 1], (--owned_count - at) * sizeof(*owned));
	return error;
}

void destroy_all(void)
{
	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
		for (size_t at = owned_count; at--;)
			if (owned[at].kind == kind)
				assert_ok(destroy(owned[at].object));
}

void forget_all(void)
{
	owned_count = 0;
}

struct suet_job_attr job_attr(const struct side *side, uint32_t id)
{
	return (struct suet_job_attr){
		.comp_mask = SUET_JOB_ATTR_ID | SUET_JOB_ATTR_MAX_ADDR_ENTRIES |
			     SUET_JOB_ATTR_SGID_INDEX,
		.id = id,
		.max_addr_entries = TABLE_SIZE,
		.sgid_index = side->gid_index,
	};
}

struct suet_job_key *make_job_key(struct side *side, uint32_t id)
{
	struct suet_job_attr attr = job_attr(side, id);
	struct suet_job *job = own(JOB, suet_join_job(side->context, &attr, NULL));

	return own(JOB_KEY, suet_create_jkey(side->pd, job));
}

struct suet_mr_init_attr region_attr(const struct side *side, size_t offset, size_t length)
{
	return (struct suet_mr_init_attr){
		.comp_mask = SUET_REG_MR_MASK_ADDR,
		.addr = side->buffer + offset,
		.length = length,
		.access = ALL_ACCESS,
	};
}

struct suet_mr *make_region(struct side *side, size_t offset, size_t length, int access)
{
	return own(MR, suet_reg_mr(side->pd, side->buffer + offset, length, access));
}

struct suet_cq *make_cq(struct side *side, struct suet_comp_channel *channel)
{
	return own(CQ, suet_create_cq(side->context, 4 * QUEUE_DEPTH, side, channel, 0));
}

struct suet_ah_attr_ex address_of(const struct side *from, const struct side *to, uint32_t qp_num)
{
	return (struct suet_ah_attr_ex){
		.ah_attr = {.grh = {.dgid = to->gid,
				    .sgid_index = from->gid_index,
				    .hop_limit = 64},
			    .is_global = 1,
			    .port_num = 1},
		.remote_qpn = qp_num,
	};
}

struct suet_ah *make_far_ah(uint32_t qp_num)
{
	struct suet_ah_attr_ex address = address_of(&near, &far, qp_num);

	return own(AH, suet_create_ah_ex(near.pd, &address));
}

struct suet_qp_init_attr_ex qp_attr(const struct side *side, enum suet_qp_type type)
{
	struct suet_device_attr_ex device = device_attr(side);
	uint32_t sges = min_u32(MAX_SGES, device.orig_attr.max_sge);
	struct suet_qp_init_attr_ex attr = {
		.send_cq = side->send_cq,
		.recv_cq = side->recv_cq,
		.cap = {QUEUE_DEPTH, QUEUE_DEPTH, sges, sges,
			min_u32(INLINE_SIZE, device.max_inline_data)},
		.qp_type = type,
		.comp_mask = SUET_QP_INIT_ATTR_PD | SUET_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = side->pd,
		.send_ops_flags = PLAIN_OPERATIONS,
	};

	if (type != SUET_QPT_UD)
		attr.send_ops_flags |= SUET_QP_EX_WITH_RDMA_WRITE | SUET_QP_EX_WITH_RDMA_READ |
				       SUET_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
	if (type == SUET_QPT_RU) {
		attr.comp_mask |= SUET_QP_INIT_ATTR_SRC_ID | SUET_QP_INIT_ATTR_JKEY;
		attr.src_id = side == &far ? FAR_ID : NEAR_ID;
		attr.job_key = side->job_key;
	}
	return attr;
}

/* Finds a free absolute QPN in the PD of @side, by letting the library pick one. */
static uint32_t free_absolute_qpn(struct side *side)
{
	struct suet_qp_init_attr_ex attr = qp_attr(side, SUET_QPT_RU);
	struct suet_qp *qp;
	uint32_t qp_num;

	attr.comp_mask &= ~SUET_QP_INIT_ATTR_JKEY;
	qp = own(QP, suet_create_qp_ex(side->context, &attr));
	qp_num = qp->qp_num;
	assert_ok(destroy(qp));
	return qp_num;
}

struct suet_qp *make_qp(struct side *side, struct qp_options options)
{
	struct suet_qp_init_attr_ex attr = qp_attr(side, qp_type);
	struct suet_qp_semantics semantics;

	attr.sq_sig_all = options.signal_all;
	attr.srq = side == &far ? options.far_srq : NULL;
	attr.cap.max_send_wr = attr.cap.max_recv_wr = options.depth ?: QUEUE_DEPTH;
	attr.comp_mask |= SUET_QP_INIT_ATTR_CREATE_FLAGS;
	attr.create_flags = options.create_flags;
	if (options.absolute) {
		attr.create_flags |= SUET_QP_CREATE_SOURCE_QPN;
		attr.source_qpn = free_absolute_qpn(side);
	}
	if (qp_type == SUET_QPT_RU && (options.order || options.usage)) {
		assert_ok(suet_query_qp_semantics(side->context, qp_type, 1, side->gid_index,
						  &semantics, sizeof(semantics)));
		semantics.msg_order = options.order;
		semantics.usage_flags = options.usage;
		attr.comp_mask |= SUET_QP_INIT_ATTR_QP_SEMANTICS;
		attr.qp_semantics = &semantics;
	}
	return own(QP, suet_create_qp_ex(side->context, &attr));
}

void advance_qp(struct side *side, struct suet_qp *qp, enum suet_qp_state state,
		const struct side *peer, uint32_t peer_qp_num)
{
	static const int rc_masks[] = {
		[SUET_QPS_INIT] = SUET_QP_PKEY_INDEX | SUET_QP_PORT | SUET_QP_ACCESS_FLAGS,
		[SUET_QPS_RTR] = SUET_QP_AV | SUET_QP_PATH_MTU | SUET_QP_DEST_QPN | SUET_QP_RQ_PSN |
				 SUET_QP_MAX_DEST_RD_ATOMIC | SUET_QP_MIN_RNR_TIMER,
		[SUET_QPS_RTS] = RC_READY_MASK,
	};
	static const int ud_masks[] = {
		[SUET_QPS_INIT] = SUET_QP_PKEY_INDEX | SUET_QP_PORT | SUET_QP_QKEY,
		[SUET_QPS_RTS] = SUET_QP_SQ_PSN,
	};
	const int *masks = qp->qp_type == SUET_QPT_RC ? rc_masks : ud_masks;
	struct suet_qp_attr attr = {
		.qp_state = state_of(qp),
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = ALL_ACCESS,
		.ah_attr = address_of(side, peer, 0).ah_attr,
		.path_mtu = SUET_MTU_1024,
		.dest_qp_num = peer_qp_num,
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.min_rnr_timer = 12,
		.timeout = 19,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	while (attr.qp_state++ < state)
		assert_ok(suet_modify_qp(qp, &attr, SUET_QP_STATE | masks[attr.qp_state]));
}

void connect_to(struct side *side, const struct side *peer, uint32_t peer_qp_num)
{
	struct suet_ah_attr_ex address = address_of(side, peer, peer_qp_num);

	if (qp_type == SUET_QPT_RU) {
		side->ah = own(AH, suet_create_ah_ex(side->pd, &address));
		return;
	}
	if (qp_type == SUET_QPT_UD)
		side->ah = own(AH, suet_create_ah(side->pd, &address.ah_attr));
	advance_qp(side, side->qp, SUET_QPS_RTS, peer, peer_qp_num);
}

void join_sides(struct qp_options options)
{
	near.qp = make_qp(&near, options);
	far.qp = medium->layout == ONE_QP ? near.qp : make_qp(&far, options);
	connect_to(&near, &far, far.qp->qp_num);
	connect_to(&far, &near, near.qp->qp_num);
}

void join_with_retries(uint8_t timeout, uint8_t retry_cnt, uint8_t rnr_retry)
{
	struct suet_qp_attr attr = {.qp_state = SUET_QPS_RTS,
				    .timeout = timeout,
				    .retry_cnt = retry_cnt,
				    .rnr_retry = rnr_retry};

	near.qp = make_qp(&near, (struct qp_options){0});
	far.qp = make_qp(&far, (struct qp_options){0});
	connect_to(&far, &near, near.qp->qp_num);
	advance_qp(&near, near.qp, SUET_QPS_RTR, &far, far.qp->qp_num);
	assert_ok(suet_modify_qp(near.qp, &attr, SUET_QP_STATE | RC_READY_MASK));
}

int move_qp(struct suet_qp *qp, enum suet_qp_state state)
{
	return suet_modify_qp(qp, &(struct suet_qp_attr){.qp_state = state}, SUET_QP_STATE);
}

enum suet_qp_state state_of(struct suet_qp *qp)
{
	struct suet_qp_attr attr;

	assert_ok(suet_query_qp(qp, &attr, SUET_QP_STATE, NULL));
	return attr.qp_state;
}

void limit_qp(struct suet_qp *qp, uint32_t timeout_ms, uint32_t hold_timeout_ms)
{
	struct suet_qp_limits limits = {
		.comp_mask = SUET_QP_LIMITS_TIMEOUT | SUET_QP_LIMITS_HOLD_TIMEOUT,
		.timeout_ms = timeout_ms,
		.hold_timeout_ms = hold_timeout_ms,
	};

	assert_ok(suet_set_qp_limits(qp, &limits));
}

struct suet_device_attr_ex device_attr(const struct side *side)
{
	struct suet_device_attr_ex attr;

	assert_ok(suet_query_device_ex(side->context, NULL, &attr));
	return attr;
}

size_t payload_mtu(void)
{
	struct suet_port_attr port;

	assert_ok(suet_query_port(near.context, 1, &port));
	return (size_t)128 << port.active_mtu;
}

uint64_t counter(const struct side *side, const char *name)
{
	uint64_t value;

	assert_ok(suet_query_counter(side->context, name, &value));
	return value;
}
