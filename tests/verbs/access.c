/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Access classes, derived regions, and revocation. */
#include "verbs/conformance.h"

#define STREAMED (256 * KIB)

enum {
	BOUND = 1,
	ATTACHED = 2,
	DERIVED = 4
};

/* Tries a write, a read and an atomic, each of which must succeed exactly if @admitted. */
static void probe(struct suet_mr *region, struct suet_ah *ah, uint32_t jkey, bool admitted)
{
	static size_t at;

	for (enum operation operation = WRITE; operation <= ATOMIC; operation++) {
		size_t offset = (uint8_t *)region->addr - far.buffer;

		at = (at + 8) % (BUFFER_SIZE / 2);
		post(operation, .region = region, .ah = ah, .jkey = jkey, .at = at, .length = 8,
		     .atomic = SUET_ATOMIC_READ, .type = SUET_TYPE_UINT64);
		assert_int_equal(next_completion(near.send_cq).wc.status,
				 admitted ? SUET_WC_SUCCESS : SUET_WC_REM_ACCESS_ERR);
		if (admitted && operation == WRITE)
			expect_bytes(&far, offset, near.buffer + at, 8);
		else if (admitted)
			expect_bytes(&near, at, far.buffer + offset, 8);
	}
}

static struct suet_mr *make_classed_region(unsigned int class, struct suet_qp *qp)
{
	struct suet_mr_init_attr attr = region_attr(&far, class * KIB, KIB);
	struct suet_mr *region;

	attr.comp_mask |= (class & BOUND ? SUET_REG_MR_MASK_JKEY : 0) |
			  (class & DERIVED ? SUET_REG_MR_MASK_CUR_MR : 0);
	attr.job_key = far.job_key;
	attr.cur_mr = far.mr;
	region = own(MR, suet_reg_mr_ex(far.pd, &attr));
	if (class & ATTACHED)
		assert_ok(suet_attach_mr(qp, region));
	return region;
}

static struct suet_qp *make_qp_in_another_pd(void)
{
	struct suet_qp_init_attr_ex attr = qp_attr(&far, SUET_QPT_RU);

	attr.pd = own(PD, suet_alloc_pd(far.context));
	attr.comp_mask &= ~SUET_QP_INIT_ATTR_JKEY;
	return own(QP, suet_create_qp_ex(far.context, &attr));
}

static void each_access_class_admits_exactly_its_own(void)
{
	/* Through the QP under the job, and another job; likewise through a sibling; another PD. */
	static const bool admitted[4][5] = {
		[0] = {true, true, true, true, false},
		[BOUND] = {true, false, true, false, false},
		[ATTACHED] = {true, true, false, false, false},
		[BOUND | ATTACHED] = {true, false, false, false, false},
	};
	struct suet_qp *qp = make_qp(&far, (struct qp_options){.absolute = true});
	struct suet_qp *sibling = make_qp(&far, (struct qp_options){.absolute = true});
	struct suet_ah *ways[] = {make_far_ah(qp->qp_num), make_far_ah(sibling->qp_num),
				  make_far_ah(make_qp_in_another_pd()->qp_num)};
	const uint32_t jobs[] = {near.job_key->jkey, make_job_key(&near, job_id + 1)->jkey};

	for (unsigned int class = 0; class <= (BOUND | ATTACHED | DERIVED); class ++) {
		struct suet_mr *region = make_classed_region(class, qp);

		for (size_t cell = 0; cell < ARRAY_SIZE(*admitted); cell++)
			probe(region, ways[cell / 2], jobs[cell % 2],
			      admitted[class & ~DERIVED][cell]);
	}
}

static void an_absolute_qp_admits_any_job_and_a_job_key_lasts_one_request(void)
{
	uint32_t other_job = make_job_key(&near, job_id + 1)->jkey;

	join_sides((struct qp_options){.absolute = true});
	for (int i = 0; i < 4; i++) {
		post_receive(0, 0, 0);
		perform(SEND, .jkey = i % 2 ? 0 : other_job);
		assert_int_equal(expect_received().job_id, i % 2 ? job_id : job_id + 1);
	}
}

static void detaching_revokes_and_attaching_again_restores(void)
{
	struct suet_mr *region = make_classed_region(ATTACHED, far.qp);
	struct suet_qp *temporary = make_qp(&far, (struct qp_options){0});

	probe(region, NULL, 0, true);
	assert_ok(suet_detach_mr(far.qp, region));
	probe(region, NULL, 0, false);
	assert_ok(suet_attach_mr(temporary, region));
	assert_ok(destroy(temporary));
	probe(region, NULL, 0, false);
	assert_ok(suet_attach_mr(far.qp, region));
	probe(region, NULL, 0, true);
}

static void a_derived_region_has_its_own_range_rights_and_chosen_key(void)
{
	struct suet_mr_init_attr attr = region_attr(&far, KIB, 100);
	struct suet_mr *child;

	attr.comp_mask |= SUET_REG_MR_MASK_CUR_MR | SUET_REG_MR_MASK_RKEY;
	attr.cur_mr = far.mr;
	attr.rkey = 0xabcdef012345;
	attr.access = SUET_ACCESS_REMOTE_READ;
	child = own(MR, suet_reg_mr_ex(far.pd, &attr));
	assert_int_equal(child->rkey64, attr.rkey);
	perform(READ, .region = child, .length = 100);
	expect_bytes(&near, 0, far.buffer + KIB, 100);
	post(READ, .region = child, .length = 101);
	expect_failed(SUET_CAUSE_OUT_OF_RANGE);
	post(WRITE, .region = child, .length = 8);
	expect_failed(SUET_CAUSE_NO_RIGHTS);
}

static void an_idempotent_key_serves_writes_and_reads(void)
{
	struct suet_mr_init_attr attr = region_attr(&far, 0, BUFFER_SIZE);
	struct suet_mr *region;

	attr.comp_mask |= SUET_REG_MR_MASK_RKEY;
	attr.rkey = 7;
	attr.access |= SUET_ACCESS_IDEMPOTENT_SAFE;
	region = own(MR, suet_reg_mr_ex(far.pd, &attr));
	assert_int_equal(region->rkey64, 7 | SUET_KEY_IDEMPOTENT_SAFE);
	perform(WRITE, .region = region, .length = 100 * KIB + 1);
	expect_bytes(&far, 0, near.buffer, 100 * KIB + 1);
	perform(READ, .region = region, .at = 200 * KIB, .remote_at = 300 * KIB, .length = 99999);
	expect_bytes(&near, 200 * KIB, far.buffer + 300 * KIB, 99999);
	post(WRITE, .region = region, .remote_at = BUFFER_SIZE, .length = 1);
	expect_failed(SUET_CAUSE_OUT_OF_RANGE);
}

static void reregistering_changes_range_and_rights(void)
{
	struct suet_mr *region = make_region(&far, 0, 8, SUET_ACCESS_REMOTE_READ);

	assert_ok(suet_rereg_mr(region,
				SUET_REREG_MR_CHANGE_TRANSLATION | SUET_REREG_MR_CHANGE_ACCESS,
				NULL, far.buffer + KIB, KIB, ALL_ACCESS));
	perform(WRITE, .region = region, .length = KIB);
	expect_bytes(&far, KIB, near.buffer, KIB);
}

/* Returns how many of @count requests failed, each with @cause. */
static unsigned int count_failures(unsigned int count, enum suet_wc_cause cause)
{
	unsigned int failures = 0;

	while (count--) {
		struct suet_wc_ex completion = next_completion(near.send_cq);

		if (completion.wc.status)
			failures +=
				!!check_completion(completion, cause, __FILE__, __LINE__).wc.status;
	}
	return failures;
}

/* Starts more work than can have ended when the first request has. */
static void start_stream(struct request *request)
{
	for (int i = 0; i < 8; i++)
		assert_ok(try_post(request));
	expect_done();
}

static void nothing_is_placed_once_deregistration_returns(void)
{
	struct suet_mr *region = make_region(&far, 0, BUFFER_SIZE, ALL_ACCESS);
	struct request *write = REQUEST(WRITE, .key = region->rkey64, .length = STREAMED);

	start_stream(write);
	assert_ok(destroy(region));
	memcpy(far.buffer, far.expected, BUFFER_SIZE);
	assert_ok(try_post(write));
	assert_true(count_failures(8, SUET_CAUSE_BAD_KEY) > 0);
}

static void nothing_is_read_once_deregistration_returns(void)
{
	struct suet_mr *region = make_region(&far, 0, BUFFER_SIZE, ALL_ACCESS);
	struct request *read = REQUEST(READ, .key = region->rkey64, .length = STREAMED);

	start_stream(read);
	assert_ok(destroy(region));
	memset(far.buffer, 0xee, BUFFER_SIZE);
	accept_bytes(&far, 0, BUFFER_SIZE);
	assert_ok(try_post(read));
	assert_true(count_failures(8, SUET_CAUSE_BAD_KEY) > 0);
	assert_null(memmem(near.buffer, BUFFER_SIZE, far.buffer, 16));
	accept_bytes(&near, 0, BUFFER_SIZE);
}

static void deregistering_a_local_buffer_fails_the_requests_that_use_it(void)
{
	struct suet_mr *region = make_region(&near, 0, BUFFER_SIZE, ALL_ACCESS);
	struct suet_sge sge = {(uintptr_t)near.buffer, STREAMED, region->lkey};

	start_stream(REQUEST(READ, .sges = &sge, .sge_count = 1));
	post(SEND, .sges = &sge, .sge_count = 1);
	assert_ok(destroy(region));
	memcpy(near.buffer, near.expected, BUFFER_SIZE);
	assert_true(count_failures(8, SUET_CAUSE_BAD_LOCAL_KEY) > 0);
	settle();
}

const struct verbs_case access_cases[] = {
	CASE(each_access_class_admits_exactly_its_own, RU),
	CASE(an_absolute_qp_admits_any_job_and_a_job_key_lasts_one_request, RU),
	CASE(detaching_revokes_and_attaching_again_restores, RU),
	CASE(a_derived_region_has_its_own_range_rights_and_chosen_key, RU),
	CASE(an_idempotent_key_serves_writes_and_reads, RU),
	CASE(reregistering_changes_range_and_rights, RU | RC),
	CASE(nothing_is_placed_once_deregistration_returns, RU),
	CASE(nothing_is_read_once_deregistration_returns, RU),
	CASE(deregistering_a_local_buffer_fails_the_requests_that_use_it, RU),
	{0},
};
