/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* In each case a long request goes first, so that a short one would overtake it if it could. */
#include "verbs/conformance.h"

#define LONG (64 * KIB)
#define TAIL (LONG - 8)
#define ROUNDS 6

static void ask_for(uint32_t order)
{
	join_sides((struct qp_options){.order = order});
}

static void post_both(const struct request *first, const struct request *second)
{
	struct suet_qp_ex *qp = start_batch();

	build_request(qp, first);
	build_request(qp, second);
	assert_ok(suet_wr_complete(qp));
}

static void perform_both(const struct request *first, const struct request *second)
{
	post_both(first, second);
	expect_done();
	expect_done();
}

static void sends_match_receives_in_order(void)
{
	enum {
		COUNT = 32,
		ROOM = 32 * KIB
	};

	ask_for(SUET_ORDER_SAS);
	/* Half the receives come late, so that order has to survive holding too. */
	for (size_t i = 0; i < COUNT / 2; i++)
		post_receive(i, i * ROOM, ROOM);
	for (size_t i = 0; i < COUNT; i++)
		post(SEND, .id = i, .at = i, .length = i % 2 ? i : ROOM - i);
	for (size_t i = 0; i < COUNT; i++) {
		struct suet_wc wc;

		if (i >= COUNT / 2)
			post_receive(i, i * ROOM, ROOM);
		wc = expect_received().wc;
		assert_int_equal(wc.byte_len, wc.wr_id % 2 ? wc.wr_id : ROOM - wc.wr_id);
		expect_bytes(&far, wc.wr_id * ROOM, near.buffer + wc.wr_id, wc.byte_len);
		assert_true(qp_type == SUET_QPT_RU || wc.wr_id == i);
	}
}

static void a_write_does_not_overtake_a_write(void)
{
	ask_for(SUET_ORDER_RDMA_WAW);
	for (size_t i = 0; i < ROUNDS; i++) {
		perform_both(REQUEST(WRITE, .at = i, .length = LONG),
			     REQUEST(WRITE, .at = 2 * LONG + i, .remote_at = TAIL, .length = 8));
		expect_bytes(&far, 0, near.buffer + i, TAIL);
		expect_bytes(&far, TAIL, near.buffer + 2 * LONG + i, 8);
	}
}

static void read_after_write(struct request *read)
{
	read->at = 2 * LONG;
	read->remote_at = TAIL;
	read->length = 8;
	for (size_t i = 0; i < ROUNDS; i++) {
		perform_both(REQUEST(WRITE, .at = i, .length = LONG), read);
		expect_bytes(&far, 0, near.buffer + i, LONG);
		expect_bytes(&near, 2 * LONG, near.buffer + i + TAIL, 8);
	}
}

static void a_read_does_not_overtake_a_write(void)
{
	ask_for(SUET_ORDER_RDMA_RAW);
	read_after_write(REQUEST(READ));
}

static void an_atomic_does_not_overtake_a_write(void)
{
	ask_for(SUET_ORDER_RAW | SUET_ORDER_WAW);
	read_after_write(REQUEST(ATOMIC, .atomic = SUET_ATOMIC_READ, .type = SUET_TYPE_UINT64));
}

static void a_fence_orders_what_is_otherwise_unordered(void)
{
	read_after_write(REQUEST(READ, .flags = SUET_SEND_FENCE));
}

static void a_write_does_not_overtake_a_read(void)
{
	ask_for(SUET_ORDER_RDMA_WAR);
	for (size_t i = 0; i < ROUNDS; i++) {
		/* As on a card, RC promises this only behind a fence. */
		perform_both(REQUEST(READ, .length = LONG),
			     REQUEST(WRITE, .at = 2 * LONG + i, .remote_at = TAIL, .length = 8,
				     .flags = qp_type == SUET_QPT_RC ? SUET_SEND_FENCE : 0));
		expect_bytes(&near, 0, far.expected, LONG);
		expect_bytes(&far, TAIL, near.buffer + 2 * LONG + i, 8);
	}
}

static void a_send_does_not_overtake_a_write(void)
{
	ask_for(SUET_ORDER_SAW);
	for (size_t i = 0; i < ROUNDS; i++) {
		post_receive(0, 0, 0);
		post_both(REQUEST(WRITE, .at = i, .length = LONG, .unsignalled = true),
			  REQUEST(SEND));
		expect_received();
		expect_bytes(&far, 0, near.buffer + i, LONG);
		expect_done();
	}
}

static void a_send_does_not_overtake_a_read(void)
{
	ask_for(SUET_ORDER_SAR);
	for (size_t i = 0; i < ROUNDS; i++) {
		post_receive(0, TAIL, 8);
		perform_both(REQUEST(READ, .length = LONG),
			     REQUEST(SEND, .at = 2 * LONG + i, .length = 8));
		expect_received();
		expect_bytes(&near, 0, far.expected, LONG);
		expect_bytes(&far, TAIL, near.buffer + 2 * LONG + i, 8);
	}
}

static void reads_and_writes_do_not_overtake_a_held_send(void)
{
	ask_for(SUET_ORDER_RAS | SUET_ORDER_WAS);
	post(SEND, .length = LONG);
	post_both(REQUEST(READ, .at = 2 * LONG, .length = 8),
		  REQUEST(WRITE, .at = 3 * LONG, .remote_at = TAIL, .length = 8));
	settle();
	post_receive(0, 0, LONG);
	for (int i = 0; i < 3; i++)
		expect_done();
	expect_bytes(&near, 2 * LONG, near.buffer, 8);
	expect_bytes(&far, 0, near.buffer, TAIL);
	expect_bytes(&far, TAIL, near.buffer + 3 * LONG, 8);
}

static void atomics_apply_in_order(void)
{
	enum {
		COUNT = 64
	};
	uint64_t *olds = (void *)near.buffer;

	ask_for(SUET_ORDER_ATOMIC_RAR | SUET_ORDER_ATOMIC_RAW | SUET_ORDER_ATOMIC_WAR |
		SUET_ORDER_ATOMIC_WAW);
	for (size_t i = 0; i < COUNT; i++)
		post(ATOMIC, .at = 8 * i, .length = 8, .atomic = SUET_ATOMIC_WRITE,
		     .type = SUET_TYPE_UINT64, .operand = i);
	for (size_t i = 0; i < COUNT; i++)
		expect_done();
	for (size_t i = 1; i < COUNT; i++)
		assert_int_equal(olds[i], i - 1);
	accept_bytes(&near, 0, COUNT * sizeof(*olds));
	expect_bytes(&far, 0, &(uint64_t){COUNT - 1}, 8);
}

static void rc_completes_in_posting_order(void)
{
	enum {
		COUNT = 60
	};

	for (size_t i = 0; i < COUNT; i++)
		post(i % 3 ? WRITE : READ, .id = i, .length = i % 3 ? 0 : LONG / 4);
	for (size_t i = 0; i < COUNT; i++)
		assert_int_equal(expect_done().wc.wr_id, i);
	expect_bytes(&near, 0, far.buffer, LONG / 4);
}

const struct verbs_case order_cases[] = {
	CASE(sends_match_receives_in_order, RU | RC),
	CASE(a_write_does_not_overtake_a_write, RU | RC),
	CASE(a_read_does_not_overtake_a_write, RU | RC),
	CASE(an_atomic_does_not_overtake_a_write, RU | RC),
	CASE(a_write_does_not_overtake_a_read, RU | RC),
	CASE(a_send_does_not_overtake_a_write, RU | RC),
	CASE(a_send_does_not_overtake_a_read, RU),
	CASE(reads_and_writes_do_not_overtake_a_held_send, RU | RC),
	CASE(atomics_apply_in_order, RU | RC),
	CASE(a_fence_orders_what_is_otherwise_unordered, RU),
	CASE(rc_completes_in_posting_order, RC),
	{0},
};
