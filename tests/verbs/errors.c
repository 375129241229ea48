/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Failures name their cause, touch nothing, and leave RU and UD QPs usable. */
#include "verbs/conformance.h"

#define refuse(cause, ...) (post(__VA_ARGS__), expect_failed(cause), expect_usable())

/* One that fits a packet, and one that takes many. */
static const size_t lengths[] = {8, 100 * KIB};

static void an_unknown_or_stale_key_is_refused(void)
{
	struct suet_mr *region = make_region(&far, 0, BUFFER_SIZE, ALL_ACCESS);
	uint64_t stale = key_of(region);

	assert_ok(destroy(region));
	for (enum operation operation = WRITE; operation <= READ; operation++)
		for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
			refuse(SUET_CAUSE_BAD_KEY, operation, .key = stale, .length = lengths[i]);
	refuse(SUET_CAUSE_BAD_KEY, ATOMIC, .key = stale, .atomic = SUET_ATOMIC_SUM, .operand = 1);
	refuse(SUET_CAUSE_BAD_KEY, WRITE, .key = stale, .length = 8, .immediate_bits = 32);
}

static void each_operation_needs_its_own_right(void)
{
	static const int rights[] = {[WRITE] = SUET_ACCESS_REMOTE_WRITE,
				     [READ] = SUET_ACCESS_REMOTE_READ,
				     [ATOMIC] = SUET_ACCESS_REMOTE_ATOMIC};

	for (enum operation operation = WRITE; operation <= ATOMIC; operation++)
		refuse(SUET_CAUSE_NO_RIGHTS, operation, .length = 8, .atomic = SUET_ATOMIC_SUM,
		       .type = SUET_TYPE_UINT64, .operand = 1,
		       .region = make_region(&far, 0, KIB, ALL_ACCESS & ~rights[operation]));
}

static void one_byte_past_the_region_is_refused_whole(void)
{
	struct suet_mr *region = make_region(&far, KIB, 200 * KIB, ALL_ACCESS);

	for (enum operation operation = WRITE; operation <= READ; operation++) {
		for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
			refuse(SUET_CAUSE_OUT_OF_RANGE, operation, .region = region,
			       .remote_at = region->length - lengths[i] + 1, .length = lengths[i]);
		refuse(SUET_CAUSE_OUT_OF_RANGE, operation, .region = region,
		       .remote_at = (size_t)-4, .length = 8);
	}
}

static void a_bad_local_buffer_fails_its_request(void)
{
	struct suet_pd *other = own(PD, suet_alloc_pd(near.context));
	struct suet_mr *foreign = own(MR, suet_reg_mr(other, near.buffer, KIB, ALL_ACCESS));
	struct suet_sge sges[] = {
		{(uintptr_t)near.buffer, 8, near.mr->lkey ^ 0x5a5a5a},
		{(uintptr_t)near.buffer, 8, foreign->lkey},
		sge_of(&near, BUFFER_SIZE - 7, 8),
		{(uintptr_t)near.buffer - 1, 8, near.mr->lkey},
	};
	struct suet_sge read_only = {(uintptr_t)near.buffer, 8, make_region(&near, 0, 8, 0)->lkey};

	for (size_t i = 0; i < ARRAY_SIZE(sges); i++)
		refuse(SUET_CAUSE_BAD_LOCAL_KEY, SEND, .sges = &sges[i], .sge_count = 1,
		       .unsignalled = true);
	if (qp_type != SUET_QPT_UD)
		refuse(SUET_CAUSE_BAD_LOCAL_KEY, READ, .sges = &read_only, .sge_count = 1);
}

static void a_receive_into_unwritable_memory_fails(void)
{
	struct suet_sge sge = {(uintptr_t)far.buffer, KIB, make_region(&far, 0, KIB, 0)->lkey};

	assert_ok(try_post_sges(3, &sge, 1));
	post(SEND, .length = 8);
	assert_int_equal(expect_on(far.recv_cq, SUET_CAUSE_BAD_LOCAL_KEY).wc.wr_id, 3);
	next_completion(near.send_cq);
}

static void a_destroyed_or_foreign_job_key_sends_nothing(void)
{
	struct suet_pd *other = own(PD, suet_alloc_pd(near.context));
	struct suet_job_key *foreign = own(JOB_KEY, suet_create_jkey(other, near.job));
	struct suet_job_key *key = own(JOB_KEY, suet_create_jkey(near.pd, near.job));
	uint32_t stale = key->jkey;

	assert_ok(destroy(key));
	refuse(SUET_CAUSE_BAD_JOB_KEY, WRITE, .length = 8, .jkey = stale);
	refuse(SUET_CAUSE_BAD_JOB_KEY, WRITE, .length = 8, .jkey = foreign->jkey);
}

static void a_relative_qp_refuses_other_jobs_and_keeps_its_receive(void)
{
	uint32_t other_job = make_job_key(&near, job_id + 1)->jkey;
	/* Where the other job is live, the same number may be a QP of its own, which is missing. */
	enum suet_wc_cause cause = medium->layout == PAIR || medium->layout == PATH
					   ? SUET_CAUSE_WRONG_JOB
					   : SUET_CAUSE_NO_SUCH_QP;

	post_receive(5, 0, 8);
	post(SEND, .length = 8, .jkey = other_job);
	expect_failed(cause);
	post(WRITE, .length = 8, .jkey = other_job);
	expect_failed(cause);
	perform(SEND);
	assert_int_equal(expect_received().wc.wr_id, 5);
}

static void a_request_for_no_qp_is_refused(void)
{
	refuse(SUET_CAUSE_NO_SUCH_QP, SEND,
	       .ah = make_far_ah(far.qp->qp_num ^ SUET_QPN_UET_RI_MASK));
	/* A socket that answers for its host knows of no jobs but its own. */
	refuse(medium->crowded ? SUET_CAUSE_WRONG_JOB : SUET_CAUSE_NO_SUCH_QP, WRITE, .length = 8,
	       .ah = make_far_ah(far.qp->qp_num ^ SUET_QPN_UET_PID_ON_FEP_MASK));
}

static void a_message_longer_than_its_receive_is_truncated(void)
{
	size_t room = qp_type == SUET_QPT_UD ? 100 : 50 * KIB;
	struct suet_wc_ex completion;

	post_receive(4, 0, room);
	post(SEND, .length = 2 * room);
	completion = expect_on(far.recv_cq, SUET_CAUSE_TRUNCATED);
	assert_int_equal(completion.wc.wr_id, 4);
	accept_bytes(&far, 0, receive_header());
	if (qp_type == SUET_QPT_RC) {
		accept_bytes(&far, 0, room);
		expect_failed(SUET_CAUSE_RECEIVE_TOO_SMALL);
	} else {
		assert_int_equal(completion.message_len, 2 * room);
		expect_bytes(&far, receive_header(), near.buffer, room);
		expect_done();
	}
	expect_usable();
}

static bool a_message_waits(void)
{
	struct suet_wc_ex found;

	run_engines();
	return !suet_peek(far.qp, &(struct suet_match){0}, SUET_PEEK_LOOK, &found, sizeof(found));
}

static void a_send_that_never_finds_a_receive_fails_and_is_withdrawn(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		limit_qp(near.qp, PATIENCE_MS, 10);
		post(SEND, .length = lengths[i]);
		expect_failed(SUET_CAUSE_NO_RECEIVE);
		eventually(!a_message_waits());
		expect_usable();
	}
}

static void rnr_retry_bounds_the_wait_for_a_receive(void)
{
	for (uint8_t rnr_retry = 0; rnr_retry < 7; rnr_retry += 6) {
		join_with_retries(19, 7, rnr_retry);
		post_receive(0, 0, 0);
		perform(SEND);
		post(SEND);
		expect_failed(SUET_CAUSE_NO_RECEIVE);
	}
}

static void datagrams_that_do_not_fit_are_lost(void)
{
	refuse(SUET_CAUSE_BAD_LENGTH, SEND, .length = payload_mtu() + 1);
	post_receive(1, 0, 8);
	perform(SEND, .length = 8, .qkey = QKEY + 1);
	perform(SEND, .qkey = 1U << 31);
	assert_int_equal(expect_received().wc.byte_len, receive_header());
	accept_bytes(&far, 0, receive_header());
	assert_error(try_post(REQUEST(WRITE, .length = 8)), EOPNOTSUPP);
}

static void a_denied_request_in_a_batch_fails_alone(void)
{
	enum {
		COUNT = 32
	};

	for (int round = 0; round < 2; round++) {
		struct suet_qp_ex *qp = start_batch();

		for (size_t i = 0; i < COUNT; i++)
			build_request(qp, REQUEST(WRITE, .id = i, .at = i + round, .length = 8,
						  .remote_at = 8 * i, .key = i % 5 == 2 ? 999 : 0));
		assert_ok(suet_wr_complete(qp));
		for (size_t i = 0; i < COUNT; i++) {
			struct suet_wc_ex completion = next_completion(near.send_cq);
			size_t id = completion.wc.wr_id;

			check_completion(completion, id % 5 == 2 ? SUET_CAUSE_BAD_KEY : 0, __FILE__,
					 __LINE__);
			if (id % 5 != 2)
				expect_bytes(&far, 8 * id, near.buffer + id + round, 8);
		}
	}
}

static void an_error_flushes_an_rc_qp_in_order(void)
{
	struct suet_qp_ex *qp = start_batch();

	build_request(qp, REQUEST(WRITE, .id = 1, .length = 8));
	build_request(qp, REQUEST(WRITE, .id = 2, .length = 8, .key = 999));
	build_request(qp,
		      REQUEST(WRITE, .id = 3, .length = 8, .remote_at = 8, .unsignalled = true));
	assert_ok(suet_wr_complete(qp));
	assert_int_equal(expect_done().wc.wr_id, 1);
	assert_int_equal(expect_failed(SUET_CAUSE_BAD_KEY).wc.wr_id, 2);
	assert_int_equal(expect_failed(SUET_CAUSE_FLUSHED).wc.wr_id, 3);
	assert_int_equal(state_of(near.qp), SUET_QPS_ERR);
	post(SEND, .id = 4);
	assert_int_equal(expect_failed(SUET_CAUSE_FLUSHED).wc.wr_id, 4);
	expect_bytes(&far, 0, near.buffer, 8);
}

static void entering_the_error_state_flushes_and_reset_recovers(void)
{
	uint64_t deferred = counter(&near, "sends_held");

	post(SEND, .id = 1, .unsignalled = true);
	eventually((run_engines(), counter(&near, "sends_held") > deferred));
	assert_ok(move_qp(near.qp, SUET_QPS_ERR));
	assert_int_equal(expect_failed(SUET_CAUSE_FLUSHED).wc.wr_id, 1);
	assert_ok(move_qp(far.qp, SUET_QPS_ERR));
	post_receive(2, 0, 8);
	assert_int_equal(expect_on(far.recv_cq, SUET_CAUSE_FLUSHED).wc.wr_id, 2);

	assert_error(move_qp(near.qp, SUET_QPS_RTS), qp_type == SUET_QPT_RU ? EOPNOTSUPP : EINVAL);
	assert_ok(move_qp(near.qp, SUET_QPS_RESET));
	assert_ok(move_qp(far.qp, SUET_QPS_RESET));
	if (qp_type == SUET_QPT_RU) {
		assert_ok(move_qp(near.qp, SUET_QPS_RTS));
		assert_ok(move_qp(far.qp, SUET_QPS_RTS));
	}
	connect_to(&near, &far, far.qp->qp_num);
	connect_to(&far, &near, near.qp->qp_num);
	expect_usable();
}

static void an_rc_send_waits_for_its_peer_to_be_ready(void)
{
	near.qp = make_qp(&near, (struct qp_options){0});
	far.qp = make_qp(&far, (struct qp_options){0});
	connect_to(&near, &far, far.qp->qp_num);
	advance_qp(&far, far.qp, SUET_QPS_INIT, &near, 0);
	post_receive(0, 0, 8);
	post(SEND, .length = 8);
	settle();
	expect_empty(far.recv_cq);
	connect_to(&far, &near, near.qp->qp_num);
	expect_done();
	expect_received();
	expect_bytes(&far, 0, near.buffer, 8);
}

static void an_rc_qp_admits_only_its_peer_and_its_rights(void)
{
	struct suet_qp_attr attr = {.qp_access_flags = SUET_ACCESS_REMOTE_READ};
	struct suet_qp *connected = near.qp;

	near.qp = make_qp(&near, (struct qp_options){0});
	connect_to(&near, &far, far.qp->qp_num);
	limit_qp(near.qp, 100, 100);
	post(WRITE, .length = 8);
	assert_int_equal(next_completion(near.send_cq).wc.status, SUET_WC_RETRY_EXC_ERR);

	near.qp = connected;
	assert_ok(suet_modify_qp(far.qp, &attr, SUET_QP_ACCESS_FLAGS));
	perform(READ, .length = 8);
	expect_bytes(&near, 0, far.buffer, 8);
	post(WRITE, .at = 8, .length = 8);
	expect_failed(SUET_CAUSE_NO_RIGHTS);
}

const struct verbs_case error_cases[] = {
	CASE(an_unknown_or_stale_key_is_refused, RU),
	CASE(an_unknown_or_stale_key_is_refused, RC | TWO_QPS),
	CASE(each_operation_needs_its_own_right, RU),
	CASE(each_operation_needs_its_own_right, RC | TWO_QPS),
	CASE(one_byte_past_the_region_is_refused_whole, RU),
	CASE(one_byte_past_the_region_is_refused_whole, RC | TWO_QPS),
	CASE(a_bad_local_buffer_fails_its_request, RU | RC | UD),
	CASE(a_receive_into_unwritable_memory_fails, RU | RC | UD),
	CASE(a_destroyed_or_foreign_job_key_sends_nothing, RU),
	CASE(a_relative_qp_refuses_other_jobs_and_keeps_its_receive, RU),
	CASE(a_request_for_no_qp_is_refused, RU),
	CASE(a_message_longer_than_its_receive_is_truncated, RU | RC | UD | TWO_QPS),
	CASE(a_send_that_never_finds_a_receive_fails_and_is_withdrawn, RU | RC),
	CASE(rnr_retry_bounds_the_wait_for_a_receive, RC | TWO_QPS),
	CASE(datagrams_that_do_not_fit_are_lost, UD),
	CASE(a_denied_request_in_a_batch_fails_alone, RU),
	CASE(an_error_flushes_an_rc_qp_in_order, RC | TWO_QPS),
	CASE(entering_the_error_state_flushes_and_reset_recovers, RU | RC),
	CASE(an_rc_send_waits_for_its_peer_to_be_ready, RC | TWO_QPS),
	CASE(an_rc_qp_admits_only_its_peer_and_its_rights, RC | TWO_QPS),
	{0},
};
