/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A long packet that alone keeps being lost is too long for the path. */
#include "unit/pair.h"

#define HEADERS 96

static uint32_t hop_payload;
static unsigned int losses_left;

static bool is_too_long(const struct recorded_packet *packet)
{
	if (packet->datagram.length <= hop_payload + HEADERS || !losses_left)
		return false;
	losses_left--;
	return true;
}

static bool is_any(const struct recorded_packet *packet)
{
	(void)packet;
	return true;
}

/* Sends one full packet through a hop that drops the first @losses with more than @payload. */
static struct send *send_through(uint32_t payload, unsigned int losses)
{
	struct send *send = pair_post(PAIR_MTU);

	hop_payload = payload;
	losses_left = losses;
	pair.loses = is_too_long;
	for (int i = 0; i < 20000 && !send->finished; i++)
		pair_run(MILLISECOND);
	assert_true(send->finished);
	return send;
}

static uint32_t payload_mtu(void)
{
	return fep_peer(&pair.initiator).payload_mtu;
}

static void the_mtu_halves_until_packets_pass(void **state)
{
	(void)state;
	pair_connect(DELIVERY_RUD);
	assert_true(send_succeeded(send_through(PAIR_MTU / 4, UINT32_MAX)));
	assert_int_equal(payload_mtu(), PAIR_MTU / 4);
	assert_int_equal(pair.initiator.counters->mtu_reductions, 2);
}

static void only_packets_that_already_have_a_psn_are_fragmented(void **state)
{
	(void)state;
	pair_connect(DELIVERY_RUD);
	assert_true(send_succeeded(send_through(PAIR_MTU / 2, UINT32_MAX)));
	assert_int_equal(pair.initiator.counters->tx_fragments, 2);
	assert_true(send_succeeded(send_through(PAIR_MTU / 2, 1)));
	assert_int_equal(losses_left, 1);
	assert_int_equal(pair.initiator.counters->tx_fragments, 2);
}

static void it_takes_four_losses_of_one_packet(void **state)
{
	(void)state;
	pair_connect(DELIVERY_RUD);
	assert_true(send_succeeded(send_through(PAIR_MTU / 2, 3)));
	assert_int_equal(payload_mtu(), PAIR_MTU);
	assert_true(send_succeeded(send_through(PAIR_MTU / 2, 4)));
	assert_int_equal(payload_mtu(), PAIR_MTU / 2);
}

static void it_takes_ten_where_as_long_a_packet_has_passed(void **state)
{
	(void)state;
	pair_connect(DELIVERY_RUD);
	assert_true(send_succeeded(send_through(PAIR_MTU, 0)));
	assert_true(send_succeeded(send_through(PAIR_MTU / 2, 9)));
	assert_int_equal(payload_mtu(), PAIR_MTU);
	assert_true(send_succeeded(send_through(PAIR_MTU / 2, 10)));
	assert_int_equal(payload_mtu(), PAIR_MTU / 2);
}

static void the_full_mtu_is_tried_again_later(void **state)
{
	(void)state;
	pair.config.idle = 10 * SECOND;
	pair_connect(DELIVERY_RUD);
	send_through(PAIR_MTU / 2, UINT32_MAX);
	pair_run(SECOND / 2);
	send_through(PAIR_MTU, 0);
	assert_int_equal(payload_mtu(), PAIR_MTU / 2);
	pair_run(SECOND);
	assert_true(send_succeeded(send_through(PAIR_MTU, 0)));
	assert_int_equal(payload_mtu(), PAIR_MTU);
}

static void a_hop_below_the_least_mtu_is_named_as_the_cause(void **state)
{
	(void)state;
	pair_connect(DELIVERY_RUD);
	assert_int_equal(send_through(UET_MIN_PAYLOAD_MTU / 2, UINT32_MAX)->message.outcome,
			 OUTCOME_MTU_MISMATCH);
}

static void a_peer_without_the_extension_gets_no_fragments(void **state)
{
	(void)state;
	pair.config.extensions = false;
	pair_connect(DELIVERY_RUD);
	assert_int_equal(send_through(PAIR_MTU / 2, UINT32_MAX)->message.outcome,
			 OUTCOME_MTU_MISMATCH);
	assert_int_equal(pair.initiator.counters->tx_fragments, 0);
}

static void a_dead_peer_is_not_taken_for_a_small_hop(void **state)
{
	struct send *send;

	(void)state;
	pair_connect(DELIVERY_RUD);
	pair.loses = is_any;
	send = pair_post(PAIR_MTU);
	pair_run(send->message.timeout + SECOND);
	assert_int_equal(send->message.outcome, OUTCOME_UNREACHABLE);
	assert_int_equal(pair.initiator.counters->mtu_reductions, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIR_TEST(the_mtu_halves_until_packets_pass),
		PAIR_TEST(only_packets_that_already_have_a_psn_are_fragmented),
		PAIR_TEST(it_takes_four_losses_of_one_packet),
		PAIR_TEST(it_takes_ten_where_as_long_a_packet_has_passed),
		PAIR_TEST(the_full_mtu_is_tried_again_later),
		PAIR_TEST(a_hop_below_the_least_mtu_is_named_as_the_cause),
		PAIR_TEST(a_peer_without_the_extension_gets_no_fragments),
		PAIR_TEST(a_dead_peer_is_not_taken_for_a_small_hop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
