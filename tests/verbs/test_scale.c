/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Many objects at once, and many one after another. */
#include <malloc.h>

#include "verbs/traffic.h"

#define MANY_QPS 4096
#define MANY_REGIONS 65536

static void make_small_qp(struct side *side)
{
	struct suet_qp_init_attr_ex attr = qp_attr(side, qp_type);

	attr.cap = (struct suet_qp_cap){4, 4, 1, 1, 0};
	assert_refused(side->qp = suet_create_qp_ex(side->context, &attr), 0);
}

static void thousands_of_qps_each_carry_a_message(void)
{
	assert_ok(destroy(near.qp));
	assert_ok(destroy(far.qp));
	for (size_t i = 0; i < MANY_QPS; i++) {
		make_small_qp(&near);
		make_small_qp(&far);
		connect_to(&near, &far, far.qp->qp_num);
		connect_to(&far, &near, near.qp->qp_num);
		post_receive(i, i, 1);
		perform(SEND, .at = i, .length = 1);
		assert_int_equal(expect_received().wc.qp_num, far.qp->qp_num);
		forget_all();
	}
	expect_bytes(&far, 0, near.buffer, MANY_QPS);
}

static void tens_of_thousands_of_regions_are_each_reachable(void)
{
	static struct suet_mr *regions[MANY_REGIONS];

	assert_ok(destroy(far.mr));
	for (size_t i = 0; i < MANY_REGIONS; i++)
		assert_refused(regions[i] = suet_reg_mr(far.pd, far.buffer + 8 * i, 8, ALL_ACCESS),
			       0);
	for (size_t first = 0; first < MANY_REGIONS; first += QUEUE_DEPTH) {
		struct suet_qp_ex *qp = start_batch();

		for (size_t i = first; i < first + QUEUE_DEPTH; i++)
			build_request(
				qp, REQUEST(WRITE, .region = regions[i], .at = 8 * i, .length = 8));
		assert_ok(suet_wr_complete(qp));
		for (size_t i = 0; i < QUEUE_DEPTH; i++)
			expect_done();
	}
	expect_bytes(&far, 0, near.buffer, 8 * (size_t)MANY_REGIONS);
	for (size_t i = 0; i < MANY_REGIONS; i++)
		assert_ok(suet_dereg_mr(regions[i]));
}

static void unexpected_messages_beyond_the_budget_wait_at_their_sender(void)
{
	enum {
		BUFFERED = 16,
		COUNT = 200
	};
	struct suet_recv_wr_ex receive = {.num_sge = 1, .match.flags = SUET_RECV_TAGGED};

	open_side(&near, &medium->near);
	open_side(&far, &(struct suet_open_attr){.unexpected_bytes = BUFFERED * KIB});
	join_sides((struct qp_options){0});
	for (size_t i = 0; i < COUNT; i++)
		post(TAGGED, .tag = i, .at = i * KIB, .length = KIB);
	for (size_t i = 0; i < BUFFERED; i++)
		expect_done();
	eventually((run_engines(), counter(&near, "sends_held") == COUNT - BUFFERED));
	expect_empty(near.send_cq);
	for (size_t i = COUNT; i--;) {
		struct suet_sge sge = sge_of(&far, i * KIB, KIB);

		receive.sg_list = &sge;
		receive.match.tag = i;
		assert_ok(suet_post_recv_ex(far.qp, &receive));
		expect_received();
	}
	expect_bytes(&far, 0, near.buffer, COUNT * KIB);
}

static void churn(unsigned int rounds)
{
	while (rounds--) {
		join_sides((struct qp_options){.depth = 4});
		expect_usable();
		for (struct side *side = &near; side; side = side == &near ? &far : NULL) {
			assert_ok(destroy(side->qp));
			if (qp_type != SUET_QPT_RC)
				assert_ok(destroy(side->ah));
		}
	}
}

static void churn_leaves_memory_and_descriptors_flat(void)
{
	unsigned int descriptors;
	size_t allocated;

	churn(200);
	descriptors = test_count_descriptors();
	allocated = mallinfo2().uordblks;
	churn((int)strtol(getenv("CHURN_ROUNDS") ?: "2000", NULL, 10));
	assert_in_range(test_count_descriptors(), 0, descriptors);
	assert_in_range(mallinfo2().uordblks, 0, allocated + 64 * KIB);
}

static const struct verbs_case cases[] = {
	CASE(churn_leaves_memory_and_descriptors_flat, RU | RC),
	CASE(tens_of_thousands_of_regions_are_each_reachable, RU),
	CASE(thousands_of_qps_each_carry_a_message, RU | RC | FRESH),
	CASE(unexpected_messages_beyond_the_budget_wait_at_their_sender, RU | BARE),
	{0},
};

int main(void)
{
	return RUN(&over_veth, cases) | RUN(&over_local, cases);
}
