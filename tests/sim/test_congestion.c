/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The controllers alone, fed one event at a time. */
#include "sim/expect.h"
#include "transport/congestion/congestion.h"

#define PACKET 4200U
#define RTT (10 * MICROSECOND)

static struct transport_config config;
static struct congestion sender;
static instant_t now;
static uint64_t dice;

static void begin(enum congestion_control control)
{
	config = (struct transport_config){
		.congestion = control,
		.jitter = 50 * MICROSECOND,
		.max_window = MIB,
		.entropies = 64,
	};
	now = SECOND;
	congestion_init(&sender, &config, PACKET, now);
	sender.backlog = 100 * MIB;
}

/* Acknowledges @rounds windows, each of which takes @rtt. */
static void ack_rounds(int rounds, duration_t rtt, bool marked,
		       const struct congestion_feedback *feedback)
{
	while (rounds--) {
		uint32_t packets = max_u32(sender.window / PACKET, 1);

		for (uint32_t i = 0; i < packets; i++) {
			now += rtt / packets;
			congestion_acked(&sender,
					 &(struct congestion_ack){PACKET, rtt, now - rtt, 0, marked,
								  feedback},
					 now);
		}
	}
}

static void begin_at_full_window(void)
{
	begin(CONGESTION_NSCC);
	expect_at_most(sender.window, 64 * KIB);
	ack_rounds(8, RTT, false, NULL);
	assert_int_equal(sender.window, MIB);
}

static void lose(enum congestion_loss kind, uint16_t entropy)
{
	now += MICROSECOND;
	congestion_lost(&sender, kind, PACKET, entropy, now - MICROSECOND, now);
}

static void a_descheduled_peer_does_not_shrink_the_window(void **state)
{
	(void)state;
	begin_at_full_window();
	for (int i = 0; i < 20; i++) {
		lose(LOSS_TIMEOUT, 0);
		ack_rounds(1, 20 * MILLISECOND, false, NULL);
		ack_rounds(2, 300 * MICROSECOND, false, NULL);
	}
	assert_int_equal(sender.window, MIB);
}

static void a_standing_queue_shrinks_it_within_bounds(void **state)
{
	(void)state;
	begin_at_full_window();
	ack_rounds(100, 10 * MILLISECOND, false, NULL);
	assert_int_equal(sender.window, MIB / 8);
	ack_rounds(100, RTT, false, NULL);
	assert_int_equal(sender.window, MIB);
}

static void marks_shrink_it_only_with_delay(void **state)
{
	(void)state;
	begin_at_full_window();
	ack_rounds(5, RTT, true, NULL);
	assert_int_equal(sender.window, MIB);
	ack_rounds(5, 500 * MICROSECOND, true, NULL);
	expect_at_most(sender.window, 0.25 * MIB);
}

static void drops_shrink_it_only_with_delay(void **state)
{
	(void)state;
	begin_at_full_window();
	lose(LOSS_INFERRED, 0);
	assert_int_equal(sender.window, MIB);
	ack_rounds(1, 500 * MICROSECOND, false, NULL);
	lose(LOSS_INFERRED, 0);
	expect_at_most(sender.window, 0.875 * MIB);
}

static void a_penalty_is_obeyed_and_lifted(void **state)
{
	(void)state;
	begin_at_full_window();
	ack_rounds(10, RTT, false, &(struct congestion_feedback){.penalty = 96});
	assert_int_equal(sender.window, MIB / 4);
	congestion_acked(&sender,
			 &(struct congestion_ack){
				 .feedback = &(struct congestion_feedback){.restore = true}},
			 now);
	assert_int_equal(sender.window, MIB);
}

static void the_fixed_window_heeds_nothing(void **state)
{
	(void)state;
	begin(CONGESTION_NONE);
	ack_rounds(1, RTT, false, NULL);
	ack_rounds(5, MILLISECOND, true, NULL);
	lose(LOSS_INFERRED, 0);
	lose(LOSS_TRIMMED, 0);
	sender.in_flight = MIB - PACKET;
	assert_int_equal(congestion_next_send(&sender, now), now);
	sender.in_flight = MIB;
	assert_int_equal(congestion_next_send(&sender, now), NEVER);
}

static uint32_t send_while_allowed(void)
{
	uint32_t sent = 0;

	sender.in_flight = 1;
	for (; congestion_next_send(&sender, now) <= now; sent += PACKET)
		congestion_sent(&sender, PACKET, now);
	return sent;
}

static void credit_is_a_running_total_that_wraps(void **state)
{
	const uint32_t grant = 10 * PACKET / 256;
	uint32_t total = 0;

	(void)state;
	begin(CONGESTION_RCCC);
	expect_at_least(send_while_allowed(), PACKET);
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

static void grants_go_in_turn_at_the_link_rate(void **state)
{
	struct grant grants[3], *next;
	uint32_t credit[3] = {0}, total;
	struct grantor grantor;

	(void)state;
	begin(CONGESTION_RCCC);
	config.link_rate = 8 * GIGABIT;
	grantor_init(&grantor, &config);
	assert_int_equal(grantor_deadline(&grantor), NEVER);
	for (int i = 0; i < 3; i++) {
		grant_init(&grants[i]);
		grantor_demanded(&grantor, &grants[i], i ? 1000000 : 100);
	}
	for (; now < SECOND + 10 * MILLISECOND; now = grantor_deadline(&grantor))
		while ((next = grantor_next(&grantor, &total, now)))
			credit[next - grants] = total;
	assert_int_equal(credit[0], 100);
	assert_in_range(credit[1] * 256, 4900000, 5050000);
	assert_in_range(credit[2] * 256, 4900000, 5050000);
}

static void spraying_uses_as_many_values_as_asked(void **state)
{
	static const uint16_t pools[] = {1, 3, 64, 256, 1000};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(pools); i++) {
		bool seen[UINT16_MAX + 1] = {0};
		uint32_t distinct = 0;

		begin(CONGESTION_NSCC);
		config.entropies = pools[i];
		for (int packet = 0; packet < 2000; packet++) {
			uint16_t entropy = congestion_entropy(&sender, true, &dice, now);

			assert_in_range(entropy, 49152, UINT16_MAX);
			distinct += !seen[entropy];
			seen[entropy] = true;
		}
		assert_int_equal(distinct, pools[i]);
	}
}

static uint32_t send_over_dead_values(int packets)
{
	uint32_t lost = 0;

	while (packets--) {
		uint16_t entropy = congestion_entropy(&sender, true, &dice, now);

		if (entropy % 4)
			continue;
		lose(LOSS_INFERRED, entropy);
		lost++;
	}
	return lost;
}

static void spraying_leaves_dead_values_but_tries_them_again(void **state)
{
	(void)state;
	begin(CONGESTION_NSCC);
	send_over_dead_values(500);
	assert_in_range(send_over_dead_values(20000), 10, 200);
}

static void ordered_traffic_moves_only_after_trouble(void **state)
{
	uint16_t steady;

	(void)state;
	begin(CONGESTION_NSCC);
	steady = congestion_entropy(&sender, false, &dice, now);
	ack_rounds(100, RTT, false, NULL);
	assert_int_equal(congestion_entropy(&sender, false, &dice, now), steady);
	lose(LOSS_TIMEOUT, steady);
	assert_int_not_equal(congestion_entropy(&sender, false, &dice, now), steady);
	steady = congestion_entropy(&sender, false, &dice, now);
	lose(LOSS_TIMEOUT, steady);
	assert_int_equal(congestion_entropy(&sender, false, &dice, now), steady);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_descheduled_peer_does_not_shrink_the_window),
		cmocka_unit_test(a_standing_queue_shrinks_it_within_bounds),
		cmocka_unit_test(marks_shrink_it_only_with_delay),
		cmocka_unit_test(drops_shrink_it_only_with_delay),
		cmocka_unit_test(a_penalty_is_obeyed_and_lifted),
		cmocka_unit_test(the_fixed_window_heeds_nothing),
		cmocka_unit_test(credit_is_a_running_total_that_wraps),
		cmocka_unit_test(grants_go_in_turn_at_the_link_rate),
		cmocka_unit_test(spraying_uses_as_many_values_as_asked),
		cmocka_unit_test(spraying_leaves_dead_values_but_tries_them_again),
		cmocka_unit_test(ordered_traffic_moves_only_after_trouble),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
