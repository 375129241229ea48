/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* NSCC: how the window answers delay, ECN marks and trims. */
#include "support/test.h"
#include "transport/congestion/congestion.h"

#define PACKET 4200U
#define MAX_WINDOW (1U << 20)
#define RTT (10 * MICROSECOND)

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

/* Acknowledges @rounds windows, each of which takes @rtt. */
static void ack_rounds(int rounds, duration_t rtt, bool marked)
{
	struct congestion_ack ack = {.bytes = PACKET, .rtt = rtt, .marked = marked};

	while (rounds--) {
		uint32_t packets = max_u32(sender.window / PACKET, 1);

		for (uint32_t i = 0; i < packets; i++) {
			now += rtt / packets;
			ack.sent = now - rtt;
			congestion_acked(&sender, &ack, now);
		}
	}
}

static void begin_at_full_window(enum congestion_control control)
{
	begin(control);
	ack_rounds(8, RTT, false);
	assert_int_equal(sender.window, MAX_WINDOW);
}

static void lose(enum congestion_loss kind)
{
	now += MICROSECOND;
	congestion_lost(&sender, kind, PACKET, 0, now - MICROSECOND, now);
}

static void slow_start_doubles_the_window_until_a_mark(void **state)
{
	uint32_t before;

	(void)state;
	begin(CONGESTION_NSCC);
	assert_int_equal(sender.window, 64 * 1024);
	ack_rounds(1, RTT, false);
	assert_in_range(sender.window, 120 * 1024, 128 * 1024);
	ack_rounds(1, RTT, true);
	before = sender.window;
	ack_rounds(1, RTT, false);
	assert_in_range(sender.window, before + 1, before + before / 8);
}

static void an_unused_window_does_not_grow(void **state)
{
	(void)state;
	begin(CONGESTION_NSCC);
	sender.backlog = 0;
	ack_rounds(8, RTT, false);
	assert_int_equal(sender.window, 64 * 1024);
}

static uint32_t growth_at(duration_t rtt, bool marked)
{
	uint32_t before;

	begin(CONGESTION_NSCC);
	ack_rounds(1, RTT, true);
	before = sender.window;
	ack_rounds(4, rtt, marked);
	return sender.window - before;
}

static void growth_is_faster_the_further_delay_is_below_the_target(void **state)
{
	(void)state;
	assert_in_range(growth_at(RTT, true), 1, PACKET);
	assert_true(growth_at(50 * MICROSECOND, false) > 2 * growth_at(140 * MICROSECOND, false));
	assert_true(growth_at(RTT, false) > 2 * growth_at(50 * MICROSECOND, false));
}

static void a_descheduled_peer_does_not_shrink_the_window(void **state)
{
	(void)state;
	begin_at_full_window(CONGESTION_NSCC);
	for (int i = 0; i < 20; i++) {
		lose(LOSS_TIMEOUT);
		ack_rounds(1, 20 * MILLISECOND, false);
		ack_rounds(2, 300 * MICROSECOND, false);
	}
	assert_int_equal(sender.window, MAX_WINDOW);
}

static void a_standing_queue_shrinks_it_within_bounds(void **state)
{
	(void)state;
	begin_at_full_window(CONGESTION_NSCC);
	for (int i = 0; i < 100; i++)
		ack_rounds(1, 20 * MILLISECOND * sender.window / MAX_WINDOW, false);
	assert_int_equal(sender.window, MAX_WINDOW / 8);
	ack_rounds(100, RTT, false);
	assert_int_equal(sender.window, MAX_WINDOW);
}

/* The queue is @dip long in every twelfth round, and else @delay. */
static uint32_t mean_window_behind(duration_t delay, duration_t dip)
{
	uint64_t sum = 0;

	begin_at_full_window(CONGESTION_NSCC);
	for (int i = 1; i <= 1000; i++) {
		ack_rounds(1, i % 12 ? delay : dip, false);
		sum += sender.window;
	}
	return sum / 1000;
}

static void a_queue_that_is_not_ours_is_competed_for(void **state)
{
	(void)state;
	assert_in_range(mean_window_behind(10 * MILLISECOND, 10 * MILLISECOND), MAX_WINDOW / 8 * 7,
			MAX_WINDOW - 1);
	assert_in_range(mean_window_behind(1500 * MICROSECOND, MILLISECOND), MAX_WINDOW / 4 * 3,
			MAX_WINDOW - 1);
}

static void a_small_window_competes_too(void **state)
{
	uint64_t sum = 0;

	(void)state;
	begin(CONGESTION_NSCC);
	ack_rounds(1, RTT, false);
	lose(LOSS_TRIMMED);
	for (int i = 0; i < 1000; i++) {
		ack_rounds(1, 10 * MILLISECOND, false);
		sum += sender.window;
	}
	assert_in_range(sum / 1000, MAX_WINDOW / 8 * 7, MAX_WINDOW - 1);
}

static void marks_shrink_it_only_with_delay(void **state)
{
	(void)state;
	begin_at_full_window(CONGESTION_NSCC);
	ack_rounds(5, RTT, true);
	assert_int_equal(sender.window, MAX_WINDOW);
	ack_rounds(5, 500 * MICROSECOND, true);
	assert_in_range(sender.window, 1, MAX_WINDOW / 4);
}

static void marks_halve_it_at_most_once_a_round_trip(void **state)
{
	(void)state;
	begin_at_full_window(CONGESTION_NSCC);
	ack_rounds(1, 600 * MICROSECOND, true);
	for (int round = 0; round < 3; round++) {
		uint32_t before = sender.window;

		ack_rounds(1, 600 * MICROSECOND, true);
		assert_in_range(sender.window, before / 2, before / 4 * 3);
	}
}

static void each_algorithm_answers_its_own_trims(void **state)
{
	static const struct {
		enum congestion_control control;
		uint32_t fabric, last_hop;
	} rows[] = {
		{CONGESTION_NSCC, PACKET, PACKET},
		{CONGESTION_NSCC_RCCC, PACKET, 0},
		{CONGESTION_RCCC, 0, 0},
		{CONGESTION_NONE, 0, 0},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		begin_at_full_window(rows[i].control);
		lose(LOSS_TRIMMED);
		assert_int_equal(MAX_WINDOW - sender.window, rows[i].fabric);
		begin_at_full_window(rows[i].control);
		lose(LOSS_TRIMMED_LAST_HOP);
		assert_int_equal(MAX_WINDOW - sender.window, rows[i].last_hop);
	}
}

static void rccc_alone_ignores_marks_and_delay(void **state)
{
	(void)state;
	begin_at_full_window(CONGESTION_RCCC);
	ack_rounds(20, 10 * MILLISECOND, true);
	assert_int_equal(sender.window, MAX_WINDOW);
}

static void quick_adapt_falls_to_what_got_through_and_ignores_older_trims(void **state)
{
	(void)state;
	begin_at_full_window(CONGESTION_NSCC);
	now += MILLISECOND;
	congestion_acked(&sender, &(struct congestion_ack){0}, now);
	congestion_acked(&sender, &(struct congestion_ack){.bytes = 10 * PACKET}, now);
	sender.in_flight = 2 * PACKET;
	now += MILLISECOND;
	lose(LOSS_TRIMMED);
	assert_int_equal(sender.window, 10 * PACKET);
	lose(LOSS_TRIMMED);
	lose(LOSS_TRIMMED);
	assert_int_equal(sender.window, 10 * PACKET);
	lose(LOSS_TRIMMED);
	assert_int_equal(sender.window, 9 * PACKET);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(slow_start_doubles_the_window_until_a_mark),
		cmocka_unit_test(an_unused_window_does_not_grow),
		cmocka_unit_test(growth_is_faster_the_further_delay_is_below_the_target),
		cmocka_unit_test(a_descheduled_peer_does_not_shrink_the_window),
		cmocka_unit_test(a_standing_queue_shrinks_it_within_bounds),
		cmocka_unit_test(a_queue_that_is_not_ours_is_competed_for),
		cmocka_unit_test(a_small_window_competes_too),
		cmocka_unit_test(marks_shrink_it_only_with_delay),
		cmocka_unit_test(marks_halve_it_at_most_once_a_round_trip),
		cmocka_unit_test(each_algorithm_answers_its_own_trims),
		cmocka_unit_test(rccc_alone_ignores_marks_and_delay),
		cmocka_unit_test(quick_adapt_falls_to_what_got_through_and_ignores_older_trims),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
