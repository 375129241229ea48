/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Send, receive and completion queues, flow control, and events. */
#include <fcntl.h>
#include <poll.h>

#include "verbs/conformance.h"

static void inline_data_is_copied_at_once(void)
{
	uint8_t data[INLINE_SIZE];
	struct suet_data_buf parts[] = {{data, 3}, {data + 3, 0}, {data + 3, sizeof(data) - 3}};
	struct suet_qp_ex *qp;

	post_receive(0, 0, sizeof(data));
	memcpy(data, near.buffer, sizeof(data));
	qp = start_batch();
	build_request(qp, REQUEST(SEND));
	suet_wr_set_inline_data_list(qp, ARRAY_SIZE(parts), parts);
	memset(data, 0, sizeof(data));
	assert_ok(suet_wr_complete(qp));
	expect_done();
	expect_received();
	accept_bytes(&far, 0, receive_header());
	expect_bytes(&far, receive_header(), near.buffer, sizeof(data));
	assert_error(try_post(REQUEST(SEND, .flags = SUET_SEND_INLINE, .length = 64 * KIB)),
		     EINVAL);
}

static void only_signalled_successes_complete(void)
{
	for (uint64_t id = 1; id <= 3 * QUEUE_DEPTH; id++) {
		post(WRITE, .id = id, .length = 8, .unsignalled = id % 64);
		if (id % 64)
			continue;
		assert_int_equal(expect_done().wc.wr_id, id);
		assert_ok(suet_drain_qp(near.qp, PATIENCE_MS));
	}
	expect_empty(near.send_cq);
	expect_bytes(&far, 0, near.buffer, 8);

	post(WRITE, .id = 7, .length = 8, .remote_at = BUFFER_SIZE, .unsignalled = true);
	assert_int_equal(expect_failed(SUET_CAUSE_OUT_OF_RANGE).wc.wr_id, 7);
	join_sides((struct qp_options){.signal_all = true});
	assert_int_equal(perform(WRITE, .id = 8, .unsignalled = true).wc.wr_id, 8);
}

static void a_full_queue_refuses_until_it_is_polled(void)
{
	struct suet_qp_init_attr attr;

	join_sides((struct qp_options){.depth = 4});
	assert_ok(suet_query_qp(near.qp, &(struct suet_qp_attr){0}, SUET_QP_CAP, &attr));
	for (uint32_t i = 0; i < attr.cap.max_send_wr; i++)
		post(WRITE);
	assert_error(try_post(REQUEST(WRITE)), ENOMEM);
	expect_done();
	post(WRITE);
	for (uint32_t i = 0; i < attr.cap.max_recv_wr; i++)
		post_receive(i, 0, 0);
	assert_error(try_post_sges(0, NULL, 0), ENOMEM);
}

static void a_bad_or_aborted_batch_sends_nothing(void)
{
	struct suet_sge too_many[64] = {0};
	struct suet_qp_ex *qp = start_batch();

	build_request(qp, REQUEST(WRITE, .length = 8));
	build_request(qp, REQUEST(WRITE, .sges = too_many, .sge_count = ARRAY_SIZE(too_many)));
	build_request(qp, REQUEST(WRITE, .length = 8));
	assert_error(suet_wr_complete(qp), EINVAL);
	for (int i = 0; i < 2 * QUEUE_DEPTH; i++) {
		build_request(start_batch(), REQUEST(WRITE, .length = 8));
		suet_wr_abort(qp);
	}
	expect_usable();
	expect_empty(near.send_cq);
}

static void a_small_cq_loses_nothing(void)
{
	near.send_cq = own(CQ, suet_create_cq(near.context, 1, NULL, NULL, 0));
	join_sides((struct qp_options){0});
	for (int i = 0; i < QUEUE_DEPTH; i++)
		post(WRITE);
	assert_ok(suet_drain_qp(near.qp, PATIENCE_MS));
	for (int i = 0; i < QUEUE_DEPTH; i++)
		expect_done();
}

static void sends_are_held_until_receives_are_posted(void)
{
	enum {
		COUNT = 8
	};
	size_t total = 0;

	for (size_t i = 0; i < COUNT; i++) {
		post(SEND, .length = i % 2 ? 100 * KIB + i : i);
		total += i % 2 ? 100 * KIB + i : i;
	}
	settle();
	expect_empty(near.send_cq);
	for (size_t i = 0; i < COUNT; i++) {
		size_t length;

		post_receive(i, i * 128 * KIB, 128 * KIB);
		length = expect_received().wc.byte_len;
		expect_bytes(&far, i * 128 * KIB, near.buffer, length);
		total -= length;
		expect_done();
	}
	assert_int_equal(total, 0);
}

static void a_held_send_does_not_hold_back_other_work(void)
{
	struct side waiting = near, not_ready = far;

	post(SEND, .id = 1);
	if (qp_type == SUET_QPT_RU)
		assert_int_equal(perform(WRITE, .id = 2).wc.wr_id, 2);
	join_sides((struct qp_options){0});
	expect_usable();
	near = waiting;
	far = not_ready;
	post_receive(0, 0, 0);
	assert_int_equal(expect_done().wc.wr_id, 1);
}

static void the_window_bounds_the_requests_under_way(void)
{
	struct suet_qp_limits limits = {.comp_mask = SUET_QP_LIMITS_WINDOW, .window = 1};

	assert_ok(suet_set_qp_limits(near.qp, &limits));
	post(SEND, .id = 1);
	post(WRITE, .id = 2, .length = 8);
	settle();
	expect_empty(near.send_cq);
	expect_nothing_else(&far);
	post_receive(0, 0, 0);
	assert_int_equal(expect_done().wc.wr_id, 1);
	assert_int_equal(expect_done().wc.wr_id, 2);
	expect_bytes(&far, 0, near.buffer, 8);
}

static void qps_share_a_receive_queue(void)
{
	struct suet_srq_init_attr attr = {.attr = {.max_wr = 8, .max_sge = 1}};
	struct suet_srq *srq = own(SRQ, suet_create_srq(far.pd, &attr));
	struct side nears[2], fars[2];

	for (int i = 0; i < 2; i++) {
		join_sides((struct qp_options){.far_srq = srq});
		nears[i] = near;
		fars[i] = far;
	}
	assert_error(destroy(srq), EBUSY);
	for (size_t i = 0; i < 4; i++)
		post_receive(i, i * KIB, 100);
	for (size_t i = 0; i < 4; i++) {
		struct suet_wc wc;

		near = nears[i % 2];
		far = fars[i % 2];
		perform(SEND, .at = i, .length = 100);
		wc = expect_received().wc;
		assert_int_equal(wc.wr_id, i);
		assert_int_equal(wc.qp_num, far.qp->qp_num);
		accept_bytes(&far, i * KIB, receive_header());
		expect_bytes(&far, i * KIB + receive_header(), near.buffer + i, 100);
	}
	if (qp_type == SUET_QPT_UD)
		return;
	post(SEND);
	settle();
	post_receive(4, 0, 0);
	assert_int_equal(expect_received().wc.wr_id, 4);
	expect_done();
}

static bool is_readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) == 1;
}

static void take_cq_event(struct suet_comp_channel *channel)
{
	struct suet_cq *cq;
	void *cq_context;

	assert_true(is_readable(channel->fd, PATIENCE_MS));
	assert_ok(suet_get_cq_event(channel, &cq, &cq_context));
	suet_ack_cq_events(cq, 1);
	assert_ptr_equal(cq, far.recv_cq);
	assert_ptr_equal(cq_context, &far);
	assert_false(is_readable(channel->fd, 0));
}

static void an_armed_cq_wakes_its_channel_once(void)
{
	struct suet_comp_channel *channel = own(CHANNEL, suet_create_comp_channel(far.context));

	far.recv_cq = make_cq(&far, channel);
	join_sides((struct qp_options){0});
	assert_error(destroy(channel), EBUSY);
	assert_ok(suet_req_notify_cq(far.recv_cq, 0));
	post_receive(0, 0, 0);
	post(SEND, .unsignalled = true);
	take_cq_event(channel);
	expect_received();
	expect_usable();
	assert_false(is_readable(channel->fd, 0));

	assert_ok(suet_req_notify_cq(far.recv_cq, 1));
	expect_usable();
	assert_false(is_readable(channel->fd, 0));
	post_receive(0, 0, 0);
	post(SEND, .flags = SUET_SEND_SOLICITED);
	take_cq_event(channel);

	assert_int_equal(fcntl(channel->fd, F_SETFL, O_NONBLOCK), 0);
	assert_int_equal(suet_get_cq_event(channel, &(struct suet_cq *){0}, &(void *){0}), -1);
	assert_int_equal(errno, EAGAIN);
}

static void a_wait_ends_with_a_completion_or_its_time(void)
{
	instant_t start = test_now();

	assert_error(suet_wait_cq(near.send_cq, 5), ETIMEDOUT);
	assert_true(test_now() - start >= 5 * MILLISECOND);
	assert_ok(suet_interrupt_cq(near.send_cq));
	assert_error(suet_wait_cq(near.send_cq, SUET_FOREVER), EINTR);
	post(READ, .length = 100 * KIB);
	assert_ok(suet_wait_cq(near.send_cq, PATIENCE_MS));
	assert_int_equal(suet_poll_cq(near.send_cq, 1, &(struct suet_wc){0}), 1);
	expect_bytes(&near, 0, far.buffer, 100 * KIB);
}

const struct verbs_case queue_cases[] = {
	CASE(inline_data_is_copied_at_once, RU | RC | UD),
	CASE(only_signalled_successes_complete, RU | RC | TWO_QPS),
	CASE(a_full_queue_refuses_until_it_is_polled, RU | RC),
	CASE(a_bad_or_aborted_batch_sends_nothing, RU | RC),
	CASE(a_small_cq_loses_nothing, RU),
	CASE(sends_are_held_until_receives_are_posted, RU | RC),
	CASE(a_held_send_does_not_hold_back_other_work, RU | RC),
	CASE(the_window_bounds_the_requests_under_way, RU),
	CASE(qps_share_a_receive_queue, RU | RC | UD | TWO_QPS),
	CASE(an_armed_cq_wakes_its_channel_once, RU | RC | UD | TWO_QPS),
	CASE(a_wait_ends_with_a_completion_or_its_time, RU),
	{0},
};
