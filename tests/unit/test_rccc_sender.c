/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* RCCC at the sender: speculative credit, demand, and lost or repeated grants. */
#include <uet/pds.h>

#include "support/test.h"
#include "transport/congestion/congestion.h"

#define PACKET 4200U
#define MAX_WINDOW (1U << 20)
#define CREDIT_UNIT 256

static struct transport_config config;
static struct congestion sender;
static instant_t now;

static void begin(enum congestion_control control)
{
	config = (struct transport_config){
		.congestion = control,
		.jitter = 50 * MICROSECOND,
		.max_window = MAX_WINDOW,
	};
	now = SECOND;
	congestion_init(&sender, &config, PACKET, now);
	sender.backlog = 100 * (uint64_t)MAX_WINDOW;
}

static uint32_t send_while_allowed(void)
{
	uint32_t sent = 0;

	sender.in_flight = 1;
	for (; congestion_next_send(&sender, now) <= now; sent += PACKET)
		congestion_sent(&sender, PACKET, now);
	return sent;
}

static void only_rccc_waits_for_credit(void **state)
{
	(void)state;
	begin(CONGESTION_NSCC);
	assert_false(congestion_uses_credit(&sender));
	begin(CONGESTION_NONE);
	assert_false(congestion_uses_credit(&sender));
	begin(CONGESTION_NSCC_RCCC);
	assert_true(congestion_uses_credit(&sender));
}

static void an_idle_sender_has_one_initial_window_of_credit(void **state)
{
	(void)state;
	begin(CONGESTION_RCCC);
	assert_in_range(send_while_allowed(), 64 * 1024, 64 * 1024 + PACKET);
	sender.in_flight = sender.backlog = 0;
	congestion_acked(&sender, &(struct congestion_ack){0}, now);
	assert_in_range(send_while_allowed(), 64 * 1024, 64 * 1024 + PACKET);
}

static void demand_is_the_backlog_that_credit_does_not_cover(void **state)
{
	(void)state;
	begin(CONGESTION_RCCC);
	sender.backlog = 64 * 1024;
	assert_int_equal(congestion_credit_target(&sender), 0);
	sender.backlog += 10 * CREDIT_UNIT + 1;
	assert_int_equal(congestion_credit_target(&sender), 11);
	congestion_credited(&sender, 4);
	assert_int_equal(congestion_credit_target(&sender), 11);
	sender.backlog = UINT64_C(1) << 40;
	assert_in_range(congestion_credit_target(&sender), 1 << 21, (1 << 23) - 1);
}

static void credit_is_a_running_total_that_wraps(void **state)
{
	const uint32_t grant = 10 * PACKET / CREDIT_UNIT;
	uint32_t total = 0;

	(void)state;
	begin(CONGESTION_RCCC);
	assert_true(send_while_allowed() >= PACKET);
	for (uint32_t granted = 0; granted < 1U << 25; granted += grant) {
		congestion_credited(&sender, (total + grant) & 0xffffff);
		congestion_credited(&sender, total);
		total = (total + grant) & 0xffffff;
		assert_in_range(send_while_allowed(), 9 * PACKET, 10 * PACKET);
	}
	/* The last grant may have been lost, so silence does not hold the sender for ever. */
	sender.in_flight = 0;
	assert_in_range(congestion_next_send(&sender, now), now + 1, now + SECOND);
}

static void credit_is_saved_up_to_one_window(void **state)
{
	(void)state;
	begin(CONGESTION_RCCC);
	congestion_credited(&sender, 10 * MAX_WINDOW / CREDIT_UNIT);
	assert_in_range(send_while_allowed(), MAX_WINDOW, MAX_WINDOW + PACKET);
}

static void acks_pace_a_sender_only_if_its_peer_grants_nothing(void **state)
{
	struct congestion_ack ack = {.bytes = 3 * PACKET};

	(void)state;
	begin(CONGESTION_RCCC);
	send_while_allowed();
	congestion_acked(&sender, &ack, now);
	assert_int_equal(send_while_allowed(), 3 * PACKET);
	ack.feedback = &(struct congestion_feedback){.type = UET_CC_CREDIT};
	congestion_acked(&sender, &ack, now);
	assert_int_equal(send_while_allowed(), 0);
}

static void after_a_time_out_it_follows_a_receiver_that_restarted(void **state)
{
	(void)state;
	begin(CONGESTION_RCCC);
	congestion_credited(&sender, 1000);
	send_while_allowed();
	sender.in_flight = 0;
	now = congestion_next_send(&sender, now);
	congestion_sent(&sender, PACKET, now);
	congestion_credited(&sender, 0);
	congestion_credited(&sender, 10 * PACKET / CREDIT_UNIT);
	assert_in_range(send_while_allowed(), 9 * PACKET, 10 * PACKET);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_rccc_waits_for_credit),
		cmocka_unit_test(an_idle_sender_has_one_initial_window_of_credit),
		cmocka_unit_test(demand_is_the_backlog_that_credit_does_not_cover),
		cmocka_unit_test(credit_is_a_running_total_that_wraps),
		cmocka_unit_test(credit_is_saved_up_to_one_window),
		cmocka_unit_test(acks_pace_a_sender_only_if_its_peer_grants_nothing),
		cmocka_unit_test(after_a_time_out_it_follows_a_receiver_that_restarted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
