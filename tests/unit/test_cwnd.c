/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The congestion window: its bounds, pacing, the receiver's penalty, and the fixed window. */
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
static void ack_rounds(int rounds, duration_t rtt, bool marked,
		       const struct congestion_feedback *feedback)
{
	struct congestion_ack ack = {
		.bytes = PACKET, .rtt = rtt, .marked = marked, .feedback = feedback};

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
	ack_rounds(8, RTT, false, NULL);
	assert_int_equal(sender.window, MAX_WINDOW);
}

static void lose(enum congestion_loss kind)
{
	now += MICROSECOND;
	congestion_lost(&sender, kind, PACKET, 0, now - MICROSECOND, now);
}

static void it_starts_at_64_kib_or_eight_packets_within_the_maximum(void **state)
{
	(void)state;
	begin(CONGESTION_NSCC);
	assert_int_equal(sender.window, 64 * 1024);
	congestion_init(&sender, &config, 9000, now);
	assert_int_equal(sender.window, 8 * 9000);
	config.max_window = 20000;
	congestion_init(&sender, &config, 9000, now);
	assert_int_equal(sender.window, 20000);
}

static void a_known_link_rate_caps_it_near_the_bdp(void **state)
{
	uint64_t bdp;

	(void)state;
	begin(CONGESTION_NSCC);
	config.link_rate = 8 * SECOND; /* a byte each nanosecond */
	ack_rounds(20, RTT, false, NULL);
	bdp = RTT + 3 * config.jitter;
	assert_in_range(sender.window, bdp * 16 / 10, bdp * 17 / 10);
}

static void below_one_packet_the_sender_paces(void **state)
{
	(void)state;
	begin_at_full_window(CONGESTION_NSCC);
	for (int i = 0; i < 1000; i++)
		lose(LOSS_TRIMMED);
	assert_int_equal(sender.window, PACKET / 16);
	congestion_sent(&sender, PACKET, now);
	assert_in_range(congestion_next_send(&sender, now), now + 16 * RTT, now + 17 * RTT);
	sender.backlog = PACKET / 16;
	assert_int_equal(congestion_next_send(&sender, now), now);
}

static void a_fraction_of_a_packet_counts_on_average(void **state)
{
	int allowed = 0;

	(void)state;
	begin(CONGESTION_NSCC);
	for (int i = 0; i < 256; i++) {
		congestion_acked(&sender, &(struct congestion_ack){0}, now);
		sender.in_flight = sender.window - PACKET / 4;
		allowed += congestion_next_send(&sender, now) == now;
	}
	assert_in_range(allowed, 62, 66);
}

static void a_busy_receiver_takes_it_down_to_one_packet(void **state)
{
	(void)state;
	begin_at_full_window(CONGESTION_NSCC);
	lose(LOSS_RECEIVER_BUSY);
	assert_int_equal(sender.window, MAX_WINDOW - PACKET);
	for (int i = 0; i < 1000; i++)
		lose(LOSS_RECEIVER_BUSY);
	assert_int_equal(sender.window, PACKET);
}

static void a_penalty_is_obeyed_and_lifted(void **state)
{
	(void)state;
	begin_at_full_window(CONGESTION_NSCC);
	ack_rounds(10, RTT, false, &(struct congestion_feedback){.penalty = 96});
	assert_int_equal(sender.window, MAX_WINDOW / 4);
	congestion_acked(&sender,
			 &(struct congestion_ack){
				 .feedback = &(struct congestion_feedback){.restore = true}},
			 now);
	assert_int_equal(sender.window, MAX_WINDOW);
}

static void on_a_long_path_a_penalty_limits_bursts(void **state)
{
	const duration_t rtt = 5 * MILLISECOND;

	(void)state;
	begin(CONGESTION_NSCC);
	ack_rounds(20, rtt, false, &(struct congestion_feedback){.penalty = 112});
	assert_int_equal(sender.window, MAX_WINDOW);
	for (; congestion_next_send(&sender, now) <= now; sender.in_flight += PACKET)
		congestion_sent(&sender, PACKET, now);
	assert_in_range(sender.in_flight, MAX_WINDOW / 8, MAX_WINDOW / 8 + PACKET);
	assert_in_range(congestion_next_send(&sender, now) - now, rtt / 32, rtt / 8);
}

static void the_fixed_window_heeds_nothing(void **state)
{
	(void)state;
	begin(CONGESTION_NONE);
	ack_rounds(1, RTT, false, NULL);
	ack_rounds(5, MILLISECOND, true, NULL);
	lose(LOSS_INFERRED);
	lose(LOSS_TRIMMED);
	lose(LOSS_RECEIVER_BUSY);
	ack_rounds(1, RTT, false, &(struct congestion_feedback){.penalty = 96});
	sender.in_flight = MAX_WINDOW - PACKET;
	assert_int_equal(congestion_next_send(&sender, now), now);
	sender.in_flight = MAX_WINDOW;
	assert_int_equal(congestion_next_send(&sender, now), NEVER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_starts_at_64_kib_or_eight_packets_within_the_maximum),
		cmocka_unit_test(a_known_link_rate_caps_it_near_the_bdp),
		cmocka_unit_test(below_one_packet_the_sender_paces),
		cmocka_unit_test(a_fraction_of_a_packet_counts_on_average),
		cmocka_unit_test(a_busy_receiver_takes_it_down_to_one_packet),
		cmocka_unit_test(a_penalty_is_obeyed_and_lifted),
		cmocka_unit_test(on_a_long_path_a_penalty_limits_bursts),
		cmocka_unit_test(the_fixed_window_heeds_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
