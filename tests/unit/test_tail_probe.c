/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Silence draws a probe, and only the answer to that is evidence of loss. */
#include "unit/pair.h"

#define LONGEST_INTERVAL (100 * MILLISECOND)

static struct send *tail_send;
static struct recorded_packet *tail;

static bool is_probe(const struct recorded_packet *packet)
{
	return packet->uet.pds.type == UET_PDS_CONTROL && packet->uet.pds.next == UET_CONTROL_PROBE;
}

/* Follows the initiator's deadlines to its next packet. */
static struct recorded_packet *await_packet(void)
{
	instant_t limit = pair.now + SECOND;
	struct recorded_packet *packet;

	while (!(packet = fep_poll(&pair.initiator))) {
		pair.now = max_u64(pair.now + 1, transport_deadline(pair.initiator.transport));
		assert_true(pair.now < limit);
	}
	return packet;
}

static struct recorded_packet *await_probe(void)
{
	struct recorded_packet *probe = await_packet();

	assert_true(is_probe(probe));
	return probe;
}

static void send_tail(void)
{
	pair_connect(DELIVERY_RUD);
	pair_transmit(&tail_send, &tail, 1);
}

static void a_probe_waits_for_the_round_trip_the_jitter_and_a_delayed_ack(void **state)
{
	duration_t expected = PAIR_RTT + pair.config.jitter + pair.config.ack_delay;
	instant_t sent;

	(void)state;
	send_tail();
	sent = pair.now;
	await_probe();
	assert_in_range(pair.now - sent, expected - MICROSECOND, expected + MICROSECOND);
	assert_null(fep_poll(&pair.initiator));
	assert_int_equal(pair.initiator.counters->timeouts, 1);
}

static void its_answer_has_a_lost_tail_resent(void **state)
{
	(void)state;
	send_tail();
	assert_true(pair_exchange(await_probe())->uet.pds.flags & UET_ACK_PROBE);
	tail = fep_take(&pair.initiator);
	assert_true(packet_starts(tail, tail_send));
	pair_exchange(tail);
	fep_progress(&pair.initiator);
	assert_true(send_succeeded(tail_send));
}

static void its_answer_replaces_a_lost_ack(void **state)
{
	(void)state;
	send_tail();
	pair_deliver(tail);
	fep_take(&pair.target);
	pair_exchange(await_probe());
	assert_null(fep_poll(&pair.initiator));
	assert_true(send_succeeded(tail_send));
}

static void nothing_is_probed_once_all_is_acknowledged(void **state)
{
	(void)state;
	send_tail();
	pair_exchange(tail);
	pair_run(SECOND);
	assert_int_equal(pair.initiator.counters->timeouts, 0);
}

static void probes_back_off_to_a_limit_and_the_data_goes_too_after_ten(void **state)
{
	duration_t interval;
	instant_t last;

	(void)state;
	send_tail();
	last = pair.now;
	await_probe();
	interval = pair.now - last;
	for (int probes = 1; probes < 14; probes++) {
		last = pair.now;
		if (probes >= 10)
			assert_true(packet_starts(await_packet(), tail_send));
		await_probe();
		interval = min_u64(2 * interval, LONGEST_INTERVAL);
		assert_int_equal(pair.now - last, interval);
	}
	assert_int_equal(interval, LONGEST_INTERVAL);
}

static void a_silent_peer_gets_no_new_data_until_it_answers(void **state)
{
	struct send *next;

	(void)state;
	send_tail();
	await_probe();
	await_probe();
	next = pair_post(8);
	assert_null(fep_poll(&pair.initiator));
	pair_exchange(tail);
	assert_true(packet_starts(fep_take(&pair.initiator), next));
}

static void on_a_lossy_path_a_short_tail_is_its_own_probe(void **state)
{
	(void)state;
	send_tail();
	pair_run(MILLISECOND);
	assert_int_equal(pair.initiator.counters->losses_inferred, 1);
	pair_transmit(&tail_send, &tail, 1);
	assert_true(packet_starts(await_packet(), tail_send));
	assert_null(fep_poll(&pair.initiator));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIR_TEST(a_probe_waits_for_the_round_trip_the_jitter_and_a_delayed_ack),
		PAIR_TEST(its_answer_has_a_lost_tail_resent),
		PAIR_TEST(its_answer_replaces_a_lost_ack),
		PAIR_TEST(nothing_is_probed_once_all_is_acknowledged),
		PAIR_TEST(probes_back_off_to_a_limit_and_the_data_goes_too_after_ten),
		PAIR_TEST(a_silent_peer_gets_no_new_data_until_it_answers),
		PAIR_TEST(on_a_lossy_path_a_short_tail_is_its_own_probe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
