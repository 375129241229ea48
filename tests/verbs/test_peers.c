/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Peers in other processes, which pause, die and come back. */
#include <sched.h>

#include "verbs/remote.h"

#define STREAM 16

static struct peer target;

static void start_stream(void)
{
	for (int i = 0; i < STREAM; i++)
		post(WRITE, .id = i, .length = BUFFER_SIZE);
}

static void finish_stream(void)
{
	for (int i = 0; i < STREAM; i++)
		expect_done();
}

static void a_process_that_makes_no_call_is_written_and_read(void)
{
	start_target(&target, NULL);
	perform(READ, .length = BUFFER_SIZE);
	assert_int_equal(pattern_match(near.buffer, BUFFER_SIZE, FAR_ID), BUFFER_SIZE);
	pattern_fill(near.buffer, BUFFER_SIZE, NEAR_ID);
	perform(WRITE, .length = BUFFER_SIZE);
	finish_target(&target, BUFFER_SIZE);
}

static void a_sender_that_spins_shares_one_processor_with_its_target(void)
{
	cpu_set_t all, one;
	struct suet_wc wc;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	assert_int_equal(sched_getaffinity(0, sizeof(all), &all), 0);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
	start_target(&target, NULL);
	post(WRITE, .length = BUFFER_SIZE);
	while (!suet_poll_cq(near.send_cq, 1, &wc))
		;
	assert_int_equal(wc.status, SUET_WC_SUCCESS);
	finish_target(&target, BUFFER_SIZE);
	assert_int_equal(sched_setaffinity(0, sizeof(all), &all), 0);
}

static void a_paused_peer_is_waited_for_without_a_storm(void)
{
	uint64_t resent;

	start_target(&target, NULL);
	perform(WRITE, .length = 8);
	peer_pause(&target);
	resent = counter(&near, "retransmits");
	start_stream();
	assert_error(suet_wait_cq(near.send_cq, 300), ETIMEDOUT);
	assert_in_range(counter(&near, "retransmits") - resent, 0, 100);
	peer_resume(&target);
	finish_stream();
	finish_target(&target, BUFFER_SIZE);
}

static void every_request_to_a_killed_peer_ends_once(void)
{
	uint32_t ended = 0;

	start_target(&target, NULL);
	perform(WRITE, .length = 8);
	limit_qp(near.qp, 200, 200);
	peer_pause(&target);
	start_stream();
	peer_kill(&target);
	for (int i = 0; i < STREAM; i++) {
		struct suet_wc wc = next_completion(near.send_cq).wc;

		assert_true(wc.status == SUET_WC_RETRY_EXC_ERR ||
			    wc.vendor_err == SUET_CAUSE_NO_SUCH_QP ||
			    (i && wc.vendor_err == SUET_CAUSE_FLUSHED));
		ended |= 1U << wc.wr_id;
	}
	assert_int_equal(ended, (1U << STREAM) - 1);
	settle();
	expect_empty(near.send_cq);
}

static void a_stopped_peer_times_out(void)
{
	instant_t start;

	start_target(&target, NULL);
	perform(WRITE, .length = 8);
	limit_qp(near.qp, 100, 100);
	peer_pause(&target);
	start = test_now();
	post(READ, .length = 8);
	expect_failed(SUET_CAUSE_PEER_UNREACHABLE);
	assert_true(test_now() - start >= 100 * MILLISECOND);

	/* A late answer must not reach a buffer that has been given back. */
	peer_resume(&target);
	if (qp_type == SUET_QPT_RU) {
		limit_qp(near.qp, PATIENCE_MS, PATIENCE_MS);
		perform(WRITE, .length = 16);
	}
	finish_target(&target, 8);
	settle();
}

static void new_requests_reach_a_restarted_peer(void)
{
	for (int life = 0; life < 2; life++) {
		peer_kill(&target);
		start_target(&target, NULL);
		perform(WRITE, .length = BUFFER_SIZE);
	}
	finish_target(&target, BUFFER_SIZE);
}

static void a_held_send_fails_when_its_target_dies(void)
{
	start_target(&target, NULL);
	limit_qp(near.qp, 200, SUET_FOREVER);
	post(SEND, .length = 8);
	settle();
	peer_kill(&target);
	assert_int_not_equal(next_completion(near.send_cq).wc.status, SUET_WC_SUCCESS);
}

static void requests_end_as_soon_as_a_local_peer_is_seen_to_have_gone(void)
{
	struct suet_wc wc;

	start_target(&target, NULL);
	post(SEND, .length = 8);
	settle();
	assert_int_equal(counter(&near, "local_channels"), 1);
	peer_kill(&target);
	eventually(!counter(&near, "local_channels"));
	assert_int_equal(suet_poll_cq(near.send_cq, 1, &wc), 1);
	assert_int_equal(wc.vendor_err, SUET_CAUSE_PEER_UNREACHABLE);
}

static void stay_alive(struct peer *parent, void *argument)
{
	(void)argument;
	peer_meet(parent);
	peer_meet(parent);
}

static void fork_and_system_leave_a_transfer_alone(void)
{
	struct peer child;

	start_target(&target, NULL);
	start_stream();
	peer_start(&child, stay_alive, NULL);
	peer_meet(&child);
	assert_int_equal(system("true"), 0);
	finish_stream();
	finish_target(&target, BUFFER_SIZE);

	/* The child holds nothing that would keep its parent's place taken. */
	forget_all();
	close_side(&near);
	open_side(&near,
		  &(struct suet_open_attr){.attach = medium->layout == PAIR ? SUET_ATTACH_DIRECT
									    : SUET_ATTACH_AUTO});
	peer_meet(&child);
	peer_finish(&child);
}

static const struct verbs_case cases[] = {
	CASE(a_process_that_makes_no_call_is_written_and_read, RU | BARE),
	CASE(a_sender_that_spins_shares_one_processor_with_its_target, RU | BARE),
	CASE(a_paused_peer_is_waited_for_without_a_storm, RU | BARE),
	CASE(every_request_to_a_killed_peer_ends_once, RU | RC | BARE),
	CASE(a_stopped_peer_times_out, RU | BARE),
	CASE(new_requests_reach_a_restarted_peer, RU | BARE),
	CASE(a_held_send_fails_when_its_target_dies, RU | BARE),
	CASE(fork_and_system_leave_a_transfer_alone, RU | BARE),
	{0},
};

static const struct verbs_case local_cases[] = {
	CASE(requests_end_as_soon_as_a_local_peer_is_seen_to_have_gone, RU | BARE),
	{0},
};

int main(void)
{
	return RUN(&over_veth, cases) | RUN(&as_nobody, cases) | RUN(&as_nobody, local_cases);
}
