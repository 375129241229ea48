/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Tagged, directed, multiple and claimed receives. */
#include <endian.h>

#include "verbs/conformance.h"

#define ROOM (128 * KIB)
#define TAG(...) ((struct suet_match){.flags = SUET_RECV_TAGGED, .tag = __VA_ARGS__})

/* Receive @id lies at @id times ROOM. */
static void post_matching(uint64_t id, struct suet_match match)
{
	struct suet_sge sge = sge_of(&far, id * ROOM, ROOM);

	assert_ok(suet_post_recv_ex(
		far.qp, &(struct suet_recv_wr_ex){
				.wr_id = id, .sg_list = &sge, .num_sge = 1, .match = match}));
}

static void expect_match(uint64_t id, uint64_t tag, size_t length)
{
	struct suet_wc_ex completion = expect_received();

	assert_int_equal(completion.wc.wr_id, id);
	assert_int_equal(completion.tag, tag);
	assert_int_equal(completion.wc.byte_len, length);
	assert_true(completion.wc.wc_flags & SUET_WC_TAGGED);
	expect_bytes(&far, id * ROOM, near.buffer, length);
}

static struct suet_wc_ex await_waiting(struct suet_match match, enum suet_peek_action action)
{
	struct suet_wc_ex found;

	eventually((run_engines(), !suet_peek(far.qp, &match, action, &found, sizeof(found))));
	return found;
}

static void a_tag_takes_the_oldest_receive_that_matches(void)
{
	const uint64_t high = UINT64_C(1) << 63;

	post_receive(0, 0, 0);
	post_matching(1, TAG(high | 5));
	post_matching(2, TAG(0x100, .ignore = 0xff));
	post_matching(3, TAG(0, .ignore = UINT64_MAX));
	post_matching(4, TAG(0x142));
	perform(TAGGED, .tag = 0x142, .length = 100 * KIB);
	expect_match(2, 0x142, 100 * KIB);
	perform(TAGGED, .tag = 5);
	expect_match(3, 5, 0);
	perform(TAGGED, .tag = high | 5, .length = 8, .immediate_bits = 64);
	assert_int_equal(be64toh(expect_received().imm64_data), IMMEDIATE);
	expect_bytes(&far, ROOM, near.buffer, 8);
	perform(SEND);
	assert_int_equal(expect_received().wc.wr_id, 0);

	assert_ok(suet_cancel_recv(far.qp, 4));
	assert_int_equal(expect_on(far.recv_cq, SUET_CAUSE_CANCELLED).wc.wr_id, 4);
	assert_error(suet_cancel_recv(far.qp, 4), ENOENT);
}

static void unexpected_messages_wait_and_match_in_any_order(void)
{
	const size_t lengths[] = {100 * KIB, 8, 0, 90 * KIB};

	join_sides((struct qp_options){.order = SUET_ORDER_SAS});
	for (size_t tag = 0; tag < ARRAY_SIZE(lengths); tag++)
		post(TAGGED, .tag = tag, .length = lengths[tag]);
	assert_int_equal(await_waiting(TAG(3), SUET_PEEK_LOOK).message_len, lengths[3]);
	post_matching(3, TAG(3));
	expect_match(3, 3, lengths[3]);
	for (size_t tag = 0; tag < 3; tag++) {
		post_matching(tag, TAG(0, .ignore = UINT64_MAX));
		expect_match(tag, tag, lengths[tag]);
	}
	for (size_t tag = 0; tag < ARRAY_SIZE(lengths); tag++)
		expect_done();
}

static void a_directed_receive_takes_only_its_source(void)
{
	struct suet_match match = {
		.flags = SUET_RECV_TAGGED | SUET_RECV_DIRECTED, .source = near.gid, .src_id = 99};

	post_matching(1, match);
	match.src_id = NEAR_ID;
	post_matching(2, match);
	perform(TAGGED, .length = 8);
	expect_match(2, 0, 8);
}

static void a_claimed_message_goes_to_its_claimant_alone(void)
{
	for (size_t length = 8; length < ROOM; length += 100 * KIB) {
		struct suet_sge sge = sge_of(&far, 0, ROOM);
		struct suet_recv_wr_ex receive = {
			.sg_list = &sge, .num_sge = 1, .match.flags = SUET_RECV_CLAIMED};
		struct suet_wc_ex found;

		post(TAGGED, .tag = 7, .length = length);
		receive.claim = await_waiting(TAG(7), SUET_PEEK_CLAIM).wc.wr_id;
		assert_error(suet_peek(far.qp, &TAG(7), SUET_PEEK_LOOK, &found, sizeof(found)),
			     ENOMSG);
		assert_ok(suet_post_recv_ex(far.qp, &receive));
		expect_match(0, 7, length);
		expect_done();
		assert_error(suet_post_recv_ex(far.qp, &receive), ENOENT);

		post(TAGGED, .tag = 8, .length = length);
		await_waiting(TAG(8), SUET_PEEK_DISCARD);
		expect_done();
		expect_empty(far.recv_cq);
	}
}

static void one_buffer_takes_messages_until_it_is_nearly_full(void)
{
	struct suet_sge sge = sge_of(&far, 0, 400);

	assert_ok(suet_post_recv_ex(far.qp,
				    &(struct suet_recv_wr_ex){.sg_list = &sge,
							      .num_sge = 1,
							      .min_free = 100,
							      .match.flags = SUET_RECV_MULTI}));
	for (size_t i = 0; i < 3; i++) {
		struct suet_wc_ex completion;

		perform(SEND, .at = i, .length = 101);
		completion = expect_received();
		assert_int_equal(completion.offset, 101 * i);
		assert_int_equal(!!(completion.wc.wc_flags & SUET_WC_MORE), i < 2);
		expect_bytes(&far, completion.offset, near.buffer + i, 101);
	}
}

static void untagged_messages_are_buffered_for_a_qp_that_asks(void)
{
	join_sides((struct qp_options){.create_flags = SUET_QP_CREATE_KEEP_UNEXPECTED});
	perform(SEND, .length = 100);
	post_receive(0, 0, 100);
	expect_received();
	expect_bytes(&far, 0, near.buffer, 100);
}

const struct verbs_case matching_cases[] = {
	CASE(a_tag_takes_the_oldest_receive_that_matches, RU),
	CASE(unexpected_messages_wait_and_match_in_any_order, RU),
	CASE(a_directed_receive_takes_only_its_source, RU),
	CASE(a_claimed_message_goes_to_its_claimant_alone, RU),
	CASE(one_buffer_takes_messages_until_it_is_nearly_full, RU),
	CASE(untagged_messages_are_buffered_for_a_qp_that_asks, RU),
	{0},
};
