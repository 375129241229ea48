/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Making QPs: their numbers, states and semantics. */
#include "verbs/traffic.h"

#define RESOURCE(index) ((index) << SUET_QPN_UET_RI_SHIFT)
#define ABSOLUTE SUET_QPN_UET_ABSOLUTE_ADDR_BIT

static int try_create(struct suet_qp_init_attr_ex attr)
{
	struct suet_qp *qp = suet_create_qp_ex(near.context, &attr);

	if (!qp)
		return errno;
	own(QP, qp);
	assert_int_equal(state_of(qp), attr.qp_type == SUET_QPT_RU ? SUET_QPS_RTS : SUET_QPS_RESET);
	if (attr.create_flags & SUET_QP_CREATE_SOURCE_QPN)
		assert_int_equal(qp->qp_num, attr.source_qpn);
	return 0;
}

static int try_number(struct suet_pd *pd, struct suet_job_key *key, uint32_t qp_num)
{
	struct suet_qp_init_attr_ex attr = qp_attr(&near, SUET_QPT_RU);

	attr.pd = pd;
	attr.job_key = key;
	attr.comp_mask ^= SUET_QP_INIT_ATTR_CREATE_FLAGS | (key ? 0 : SUET_QP_INIT_ATTR_JKEY);
	attr.create_flags = SUET_QP_CREATE_SOURCE_QPN;
	attr.source_qpn = qp_num;
	return try_create(attr);
}

static void a_new_ru_qp_is_ready_and_relative_if_it_has_a_job_key(void)
{
	assert_int_equal(near.qp->state, SUET_QPS_RTS);
	assert_int_equal(state_of(near.qp), SUET_QPS_RTS);
	assert_false(near.qp->qp_num & (ABSOLUTE | SUET_QPN_UET_RESERVED_MASK));
	assert_true(make_qp(&near, (struct qp_options){.absolute = true})->qp_num & ABSOLUTE);
}

static void a_chosen_number_is_kept_and_may_repeat_in_another_job(void)
{
	assert_ok(try_number(near.pd, make_job_key(&near, job_id + 1), 0));
	assert_ok(try_number(near.pd, make_job_key(&near, job_id + 2), 0));
	assert_ok(try_number(near.pd, make_job_key(&near, job_id + 3), 0xffffff));
}

static void a_bad_number_is_refused(void)
{
	assert_error(try_number(near.pd, near.job_key, near.qp->qp_num | 1 << 24), EINVAL);
	assert_error(try_number(near.pd, NULL, near.qp->qp_num ^ RESOURCE(1)), EINVAL);
}

static void a_pd_has_one_process_number_which_no_other_may_use(void)
{
	struct suet_pd *other = own(PD, suet_alloc_pd(near.context));
	struct suet_job_key *key = own(JOB_KEY, suet_create_jkey(other, near.job));
	uint32_t taken = near.qp->qp_num;

	assert_error(try_number(near.pd, near.job_key, taken), EADDRINUSE);
	assert_error(try_number(near.pd, near.job_key, taken ^ RESOURCE(7) ^ 0x100), EINVAL);
	assert_error(try_number(other, key, taken ^ RESOURCE(7)), EADDRINUSE);
	assert_ok(try_number(near.pd, near.job_key, taken ^ RESOURCE(7)));
}

static void another_context_cannot_take_a_number_in_use(void)
{
	uint32_t absolute = make_qp(&far, (struct qp_options){.absolute = true})->qp_num;

	assert_ok(destroy(near.qp));
	near.pd = own(PD, suet_alloc_pd(near.context));
	near.job_key = own(JOB_KEY, suet_create_jkey(near.pd, near.job));
	assert_error(try_number(near.pd, near.job_key, far.qp->qp_num), EADDRINUSE);
	assert_error(try_number(near.pd, NULL, absolute), EADDRINUSE);
}

static int try_attributes(enum suet_qp_state state, int mask)
{
	struct suet_qp_init_attr_ex attr = qp_attr(&near, SUET_QPT_RU);

	attr.comp_mask |= SUET_QP_INIT_ATTR_QP_ATTR;
	attr.qp_attr =
		&(struct suet_qp_attr){.qp_state = state, .port_num = 1, .path_mtu = SUET_MTU_1024};
	attr.qp_attr_mask = SUET_QP_STATE | mask;
	return try_create(attr);
}

static void ru_takes_five_attributes_and_starts_only_ready(void)
{
	const int allowed = SUET_QP_STATE | SUET_QP_PKEY_INDEX | SUET_QP_PORT |
			    SUET_QP_ACCESS_FLAGS | SUET_QP_PATH_MTU;
	struct suet_qp_attr attr = {.qp_state = SUET_QPS_RTS, .cur_qp_state = SUET_QPS_RTS};

	assert_ok(try_attributes(SUET_QPS_RTS, allowed));
	assert_error(try_attributes(SUET_QPS_INIT, 0), EINVAL);
	for (int bit = 1; bit <= SUET_QP_DEST_QPN; bit <<= 1) {
		if (bit & allowed)
			continue;
		assert_error(try_attributes(SUET_QPS_RTS, bit), EINVAL);
		assert_error(suet_modify_qp(near.qp, &attr, SUET_QP_STATE | bit), EINVAL);
	}
}

static void other_types_refuse_what_only_ru_has(void)
{
	for (uint32_t bit = SUET_QP_INIT_ATTR_QP_ATTR; bit <= SUET_QP_INIT_ATTR_JKEY; bit <<= 1) {
		struct suet_qp_init_attr_ex attr = qp_attr(&near, qp_type);

		attr.comp_mask |= bit;
		attr.job_key = near.job_key;
		attr.qp_attr = &(struct suet_qp_attr){0};
		attr.qp_semantics = &(struct suet_qp_semantics){0};
		assert_error(try_create(attr), EOPNOTSUPP);
	}
	assert_error(try_create(qp_attr(&near, SUET_QPT_UC)), EOPNOTSUPP);
}

static void sizes_beyond_the_limits_are_refused(void)
{
	struct suet_device_attr_ex device = device_attr(&near);
	struct suet_qp_init_attr_ex attrs[6];

	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++)
		attrs[i] = qp_attr(&near, qp_type);
	attrs[0].cap.max_send_wr = device.orig_attr.max_qp_wr + 1;
	attrs[1].cap.max_recv_wr = UINT32_MAX;
	attrs[2].cap.max_send_sge = device.orig_attr.max_sge + 1;
	attrs[3].cap.max_inline_data = device.max_inline_data + 1;
	attrs[4].send_cq = NULL;
	attrs[5].recv_cq = far.recv_cq;
	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++)
		assert_error(try_create(attrs[i]), EINVAL);
	assert_refused(suet_create_cq(near.context, device.orig_attr.max_cqe + 1, NULL, NULL, 0),
		       EINVAL);
	assert_error(destroy(near.send_cq), EBUSY);
}

static void ru_follows_its_own_state_table(void)
{
	static const struct {
		enum suet_qp_state to;
		int error;
	} steps[] = {
		{SUET_QPS_INIT, EOPNOTSUPP},  {SUET_QPS_RTR, EOPNOTSUPP},
		{SUET_QPS_RESET, EOPNOTSUPP}, {SUET_QPS_ERR, 0},
		{SUET_QPS_RTS, EOPNOTSUPP},   {SUET_QPS_RESET, 0},
		{SUET_QPS_INIT, EOPNOTSUPP},  {SUET_QPS_ERR, 0},
		{SUET_QPS_RESET, 0},	      {SUET_QPS_RTS, 0},
	};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		enum suet_qp_state before = state_of(near.qp);

		assert_error(move_qp(near.qp, steps[i].to), steps[i].error);
		assert_int_equal(state_of(near.qp), steps[i].error ? before : steps[i].to);
	}
	expect_usable();
}

static void a_ready_ru_qp_takes_attributes_but_no_new_mtu(void)
{
	struct suet_qp_attr attr = {.qp_state = SUET_QPS_RTS,
				    .qp_access_flags = SUET_ACCESS_REMOTE_READ,
				    .path_mtu = SUET_MTU_512};

	assert_error(suet_modify_qp(near.qp, &attr, SUET_QP_ACCESS_FLAGS), EINVAL);
	assert_error(suet_modify_qp(near.qp, &attr, SUET_QP_STATE | SUET_QP_PATH_MTU), EINVAL);
	assert_ok(suet_modify_qp(near.qp, &attr, SUET_QP_STATE | SUET_QP_ACCESS_FLAGS));
	attr = (struct suet_qp_attr){0};
	assert_ok(suet_query_qp(near.qp, &attr, SUET_QP_ACCESS_FLAGS, NULL));
	assert_int_equal(attr.qp_access_flags, SUET_ACCESS_REMOTE_READ);
}

static void rc_and_ud_walk_through_every_state(void)
{
	struct suet_qp_attr attr;

	near.qp = far.qp = make_qp(&near, (struct qp_options){0});
	assert_true(near.qp->qp_num < 1 << 24);
	assert_error(try_post_sges(0, NULL, 0), EINVAL);
	for (enum suet_qp_state state = SUET_QPS_INIT; state <= SUET_QPS_RTS; state++) {
		assert_error(try_post(REQUEST(SEND)), EINVAL);
		assert_error(move_qp(near.qp, SUET_QPS_RTS), EINVAL);
		advance_qp(&near, near.qp, state, &far, 0x123456);
		assert_int_equal(state_of(near.qp), state);
	}
	assert_error(move_qp(near.qp, SUET_QPS_INIT), EINVAL);
	assert_ok(suet_query_qp(near.qp, &attr, 0, NULL));
	if (qp_type == SUET_QPT_UD) {
		assert_int_equal(attr.qkey, QKEY);
		return;
	}
	assert_int_equal(attr.dest_qp_num, 0x123456);
	assert_true(attr.timeout == 19 && attr.retry_cnt == 7 && attr.rnr_retry == 7);
}

static void limits_can_be_set_and_read_back(void)
{
	struct suet_qp_limits limits = {.comp_mask = SUET_QP_LIMITS_WINDOW};
	struct suet_qp_limits newer[2] = {[1].window = 1};

	assert_error(suet_set_qp_limits(near.qp, &limits), EINVAL);
	assert_error(suet_query_qp_limits(near.qp, &limits, sizeof(limits) - 1), EINVAL);
	assert_ok(suet_query_qp_limits(near.qp, newer, sizeof(newer)));
	assert_true(newer[0].window && !newer[1].window);
	assert_ok(suet_query_qp_limits(near.qp, &limits, sizeof(limits)));
	assert_int_equal(limits.timeout_ms, 10000);
	limits.window = 3;
	assert_ok(suet_set_qp_limits(near.qp, &limits));
	limit_qp(near.qp, 123, SUET_FOREVER);
	assert_ok(suet_query_qp_limits(near.qp, &limits, sizeof(limits)));
	assert_true(limits.window == 3 && limits.timeout_ms == 123);
	assert_int_equal(limits.hold_timeout_ms, SUET_FOREVER);
}

static int query_semantics(enum suet_qp_type type, struct suet_qp_semantics *supported, size_t size)
{
	return suet_query_qp_semantics(near.context, type, 1, near.gid_index, supported, size);
}

static void semantics_are_offered_for_types_that_exist(void)
{
	struct suet_qp_semantics supported;

	assert_error(query_semantics(SUET_QPT_UC, &supported, sizeof(supported)), EOPNOTSUPP);
	assert_error(query_semantics(SUET_QPT_DRIVER, &supported, sizeof(supported)), EINVAL);
	assert_error(query_semantics(SUET_QPT_RU, NULL, sizeof(supported)), EINVAL);
	assert_error(query_semantics(SUET_QPT_RU, &supported, sizeof(supported.comp_mask)), EINVAL);
	assert_ok(query_semantics(qp_type, &supported, sizeof(supported)));
	assert_int_equal(supported.max_pdu, payload_mtu());
	assert_true(supported.max_rdma_raw_size ||
		    !(supported.msg_order & (SUET_ORDER_RDMA_RAW | SUET_ORDER_RAW)));
	assert_true(supported.max_rdma_war_size ||
		    !(supported.msg_order & (SUET_ORDER_RDMA_WAR | SUET_ORDER_WAR)));
	assert_true(supported.max_rdma_waw_size ||
		    !(supported.msg_order & (SUET_ORDER_RDMA_WAW | SUET_ORDER_WAW)));
}

static int try_semantics(struct suet_qp_semantics *wanted)
{
	struct suet_qp_init_attr_ex attr = qp_attr(&near, SUET_QPT_RU);

	attr.comp_mask |= SUET_QP_INIT_ATTR_QP_SEMANTICS;
	attr.qp_semantics = wanted;
	return try_create(attr);
}

static void semantics_beyond_those_supported_are_refused_unless_masked_out(void)
{
	struct suet_qp_semantics supported, wanted[8];

	assert_ok(query_semantics(SUET_QPT_RU, &supported, sizeof(supported)));
	assert_ok(try_semantics(&supported));
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		wanted[i] = supported;
	wanted[0].comp_mask |= 1 << 20;
	wanted[1].msg_order |= 1 << 20;
	wanted[2].max_pdu *= 2;
	wanted[3].imm_data_size = 128;
	wanted[4].usage_flags |= 1 << 20;
	wanted[5].max_rdma_raw_size = 0;
	wanted[6].max_rdma_war_size = 0;
	wanted[7].max_rdma_waw_size = 0;
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		assert_error(try_semantics(&wanted[i]), EINVAL);

	memset(wanted, 0xff, sizeof(*wanted));
	wanted->comp_mask = SUET_QP_SEMANTICS_MASK_IMM;
	wanted->imm_data_size = SUET_IMM_DATA_SIZE_32;
	assert_ok(try_semantics(wanted));
}

static const struct verbs_case cases[] = {
	CASE(a_new_ru_qp_is_ready_and_relative_if_it_has_a_job_key, RU),
	CASE(a_chosen_number_is_kept_and_may_repeat_in_another_job, RU),
	CASE(a_bad_number_is_refused, RU),
	CASE(a_pd_has_one_process_number_which_no_other_may_use, RU),
	CASE(another_context_cannot_take_a_number_in_use, RU),
	CASE(ru_takes_five_attributes_and_starts_only_ready, RU),
	CASE(other_types_refuse_what_only_ru_has, RC | UD),
	CASE(sizes_beyond_the_limits_are_refused, RU | RC | UD),
	CASE(ru_follows_its_own_state_table, RU),
	CASE(a_ready_ru_qp_takes_attributes_but_no_new_mtu, RU),
	CASE(rc_and_ud_walk_through_every_state, RC | UD),
	CASE(limits_can_be_set_and_read_back, RU),
	CASE(semantics_are_offered_for_types_that_exist, RU | RC | UD),
	CASE(semantics_beyond_those_supported_are_refused_unless_masked_out, RU),
	{0},
};

int main(void)
{
	return RUN(&over_shm, cases) | RUN(&over_local, cases);
}
