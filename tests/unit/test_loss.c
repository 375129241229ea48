/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A packet is lost when a later one has arrived, and reordering cannot explain that. */
#include "unit/pair.h"

#define ALLOWANCE (PAIR_RTT / 4)

static struct send *sends[3];
static struct recorded_packet *packets[3];

/* Sends three packets, of which only the second is acknowledged a round trip later. */
static void overtake_the_first(void)
{
	pair_transmit(sends, packets, 3);
	pair.now += PAIR_RTT;
	pair_exchange(packets[1]);
}

static struct recorded_packet *take_copy_of_the_first(void)
{
	struct recorded_packet *copy = fep_take(&pair.initiator);

	assert_true(packet_starts(copy, sends[0]));
	assert_int_equal(copy->uet.pds.psn, packets[0]->uet.pds.psn);
	assert_true(copy->uet.pds.flags & UET_PDS_RETX);
	assert_null(fep_poll(&pair.initiator));
	return copy;
}

static void only_an_overtaken_packet_is_resent_a_quarter_round_trip_later(void **state)
{
	struct recorded_packet *copy;

	(void)state;
	pair_connect(DELIVERY_RUD);
	overtake_the_first();
	pair.now += ALLOWANCE - MICROSECOND;
	assert_null(fep_poll(&pair.initiator));
	pair.now += MICROSECOND;
	copy = take_copy_of_the_first();
	assert_int_equal(pair.initiator.counters->losses_inferred, 1);
	pair_exchange(copy);
	fep_progress(&pair.initiator);
	assert_true(send_succeeded(sends[0]));
	assert_int_equal(pair.initiator.counters->spurious_retransmits, 0);
}

static void a_packet_within_the_allowance_is_not_resent(void **state)
{
	(void)state;
	pair_connect(DELIVERY_RUD);
	overtake_the_first();
	pair.now += ALLOWANCE / 2;
	pair_exchange(packets[0]);
	pair_exchange(packets[2]);
	pair_run(MILLISECOND);
	assert_true(send_succeeded(sends[0]));
	assert_int_equal(pair.initiator.counters->retransmits, 0);
}

static void a_spurious_retransmit_widens_the_allowance(void **state)
{
	const duration_t delay = 2 * ALLOWANCE;

	(void)state;
	pair_connect(DELIVERY_RUD);
	overtake_the_first();
	pair_exchange(packets[2]);
	pair.now += delay;
	take_copy_of_the_first();
	pair_exchange(packets[0]);
	assert_int_equal(pair.initiator.counters->spurious_retransmits, 1);

	overtake_the_first();
	pair.now += delay;
	assert_null(fep_poll(&pair.initiator));
	pair.now += delay / 4;
	take_copy_of_the_first();
}

static void a_lost_copy_is_found_by_what_was_sent_after_it(void **state)
{
	(void)state;
	pair_connect(DELIVERY_RUD);
	overtake_the_first();
	pair.now += ALLOWANCE;
	take_copy_of_the_first();
	pair_exchange(packets[2]);
	pair_transmit(&sends[1], &packets[1], 1);
	pair.now += PAIR_RTT;
	pair_exchange(packets[1]);
	assert_null(fep_poll(&pair.initiator));
	pair.now += ALLOWANCE;
	take_copy_of_the_first();
	assert_int_equal(pair.initiator.counters->timeouts, 0);
}

static void the_next_ack_makes_up_for_a_lost_one(void **state)
{
	(void)state;
	pair_connect(DELIVERY_RUD);
	pair_transmit(sends, packets, 2);
	pair.now += PAIR_RTT;
	pair_deliver(packets[0]);
	fep_take(&pair.target);
	pair_exchange(packets[1]);
	pair_run(MILLISECOND);
	assert_true(send_succeeded(sends[0]));
	assert_int_equal(pair.initiator.counters->retransmits, 0);
}

static void a_trimmed_packet_is_resent_at_once_and_only_once(void **state)
{
	struct recorded_packet *nack;

	(void)state;
	pair_connect(DELIVERY_RUD);
	pair_transmit(sends, packets, 1);
	packets[0]->datagram.trimming = TRIM_IN_FABRIC;
	nack = pair_exchange(packets[0]);
	assert_int_equal(nack->uet.pds.nack_code, UET_NACK_TRIMMED);
	take_copy_of_the_first();
	pair_deliver(nack);
	assert_null(fep_poll(&pair.initiator));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIR_TEST(only_an_overtaken_packet_is_resent_a_quarter_round_trip_later),
		PAIR_TEST(a_packet_within_the_allowance_is_not_resent),
		PAIR_TEST(a_spurious_retransmit_widens_the_allowance),
		PAIR_TEST(a_lost_copy_is_found_by_what_was_sent_after_it),
		PAIR_TEST(the_next_ack_makes_up_for_a_lost_one),
		PAIR_TEST(a_trimmed_packet_is_resent_at_once_and_only_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
