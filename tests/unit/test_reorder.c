/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The reorder buffer, and the reassembly of fragments. */
#include <endian.h>
#include <string.h>

#include "unit/pair.h"

#define UNIT UET_FRAGMENT_UNIT
#define TOTAL (2 * UNIT + 100)

static struct send *sends[4];
static struct recorded_packet *packets[4];

static void deliver_backwards(enum delivery_mode mode)
{
	pair_connect(mode);
	pair_transmit(sends, packets, 4);
	for (int i = 3; i > 0; i--)
		pair_deliver(packets[i]);
}

static void expect_received_in_order(void)
{
	pair_run(10 * MILLISECOND);
	for (int i = 0; i < 4; i++) {
		assert_true(send_succeeded(sends[i]));
		assert_int_equal(sends[i]->position, i + 1);
	}
}

static void rud_executes_packets_as_they_come(void **state)
{
	(void)state;
	deliver_backwards(DELIVERY_RUD);
	pair_deliver(packets[3]);
	pair_deliver(packets[0]);
	for (int i = 0; i < 4; i++)
		assert_int_equal(sends[i]->position, 4 - i);
	assert_int_equal(pair.target.counters->rx_out_of_order, 3);
	assert_int_equal(pair.target.counters->drop_duplicate, 1);
}

static void rod_buffers_one_copy_of_each_until_the_gap_is_filled(void **state)
{
	(void)state;
	deliver_backwards(DELIVERY_ROD);
	pair_deliver(packets[2]);
	assert_int_equal(pair.received, 0);
	for (int i = 1; i < 4; i++)
		memset(packets[i]->bytes, 0, packets[i]->datagram.length);
	pair_deliver(packets[0]);
	assert_int_equal(pair.received, 4);
	expect_received_in_order();
}

static void a_buffered_packet_is_neither_finished_nor_resent(void **state)
{
	(void)state;
	deliver_backwards(DELIVERY_ROD);
	pair_deliver(fep_take(&pair.target));
	fep_progress(&pair.initiator);
	for (int i = 0; i < 4; i++)
		assert_false(sends[i]->finished);
	expect_received_in_order();
	assert_int_equal(pair.initiator.counters->retransmits, 1);
}

static void a_full_buffer_drops_early_packets_and_has_room_again_once_drained(void **state)
{
	(void)state;
	pair.config.max_reorder_bytes = 1;
	deliver_backwards(DELIVERY_ROD);
	assert_int_equal(pair.target.counters->drop_no_resources, 2);
	expect_received_in_order();

	pair_transmit(sends, packets, 2);
	pair_deliver(packets[1]);
	pair_deliver(packets[0]);
	assert_int_equal(sends[1]->receptions, 1);
}

static void a_buffered_packet_outlasts_a_busy_host(void **state)
{
	(void)state;
	deliver_backwards(DELIVERY_ROD);
	sends[2]->match.kind = MATCH_BUSY;
	pair_deliver(packets[0]);
	assert_int_equal(pair.received, 2);
	sends[2]->match.kind = MATCH_TAKEN;
	expect_received_in_order();
}

static void take_long_packet(int index)
{
	sends[index] = pair_post(TOTAL);
	packets[index] = fep_take(&pair.initiator);
}

/* Delivers @length bytes at @offset of the payload of a long packet, as a fragment of @total. */
static void deliver_fragment(int index, uint32_t offset, uint32_t length, uint32_t total)
{
	const struct recorded_packet *whole = packets[index];
	struct uet_fragment header = {htobe16(offset), htobe16(total)};
	struct datagram datagram = whole->datagram;
	uint32_t headers = datagram.length - TOTAL;
	uint8_t bytes[PAIR_MTU];

	memcpy(bytes, whole->bytes, headers);
	bytes[1] |= UET_PDS_FRAGMENT;
	memcpy(bytes + headers, &header, sizeof(header));
	memcpy(bytes + headers + sizeof(header), whole->bytes + headers + offset, length);
	datagram.length = headers + sizeof(header) + length;
	datagram.pieces[0] = (struct iovec){bytes, datagram.length};
	transport_receive(pair.target.transport, &datagram, pair.now);
}

static void fragments_join_in_any_order_and_only_the_whole_is_acknowledged(void **state)
{
	(void)state;
	pair_connect(DELIVERY_RUD);
	take_long_packet(0);
	deliver_fragment(0, 2 * UNIT, TOTAL - 2 * UNIT, TOTAL);
	deliver_fragment(0, 0, UNIT, TOTAL);
	deliver_fragment(0, 0, UNIT, TOTAL);
	assert_int_equal(sends[0]->matches, 0);
	assert_null(fep_poll(&pair.target));
	deliver_fragment(0, UNIT, UNIT, TOTAL);
	pair_run(PAIR_RTT);
	assert_true(send_succeeded(sends[0]));
}

static void fragments_of_two_packets_stay_apart(void **state)
{
	(void)state;
	pair_connect(DELIVERY_ROD);
	take_long_packet(0);
	take_long_packet(1);
	deliver_fragment(0, 0, UNIT, TOTAL);
	deliver_fragment(1, UNIT, TOTAL - UNIT, TOTAL);
	deliver_fragment(1, 0, UNIT, TOTAL);
	assert_int_equal(pair.received, 0);
	deliver_fragment(0, UNIT, TOTAL - UNIT, TOTAL);
	pair_run(PAIR_RTT);
	assert_true(send_succeeded(sends[0]));
	assert_true(send_succeeded(sends[1]));
}

static void a_fragment_of_another_total_starts_the_packet_again(void **state)
{
	(void)state;
	pair_connect(DELIVERY_RUD);
	take_long_packet(0);
	deliver_fragment(0, 0, UNIT, TOTAL + 1);
	deliver_fragment(0, UNIT, TOTAL - UNIT, TOTAL);
	assert_int_equal(sends[0]->matches, 0);
	deliver_fragment(0, 0, UNIT, TOTAL);
	assert_int_equal(sends[0]->receptions, 1);
}

static void a_whole_copy_frees_the_fragments(void **state)
{
	(void)state;
	pair.config.max_reorder_bytes = 1;
	pair_connect(DELIVERY_ROD);
	take_long_packet(0);
	deliver_fragment(0, 0, UNIT, TOTAL);
	pair_deliver(packets[0]);
	pair_transmit(&sends[1], &packets[1], 2);
	pair_deliver(packets[2]);
	pair_deliver(packets[1]);
	assert_int_equal(pair.received, 3);
}

static void malformed_fragments_are_counted_and_dropped(void **state)
{
	(void)state;
	pair_connect(DELIVERY_RUD);
	take_long_packet(0);
	deliver_fragment(0, 1, TOTAL - 1, TOTAL);
	deliver_fragment(0, 0, UNIT - 1, TOTAL);
	deliver_fragment(0, 0, TOTAL, TOTAL - 1);
	deliver_fragment(0, 0, UNIT, DATAGRAM_MAX_SIZE + 1);
	assert_int_equal(pair.target.counters->drop_malformed, 4);
	assert_int_equal(sends[0]->matches, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIR_TEST(rud_executes_packets_as_they_come),
		PAIR_TEST(rod_buffers_one_copy_of_each_until_the_gap_is_filled),
		PAIR_TEST(a_buffered_packet_is_neither_finished_nor_resent),
		PAIR_TEST(a_full_buffer_drops_early_packets_and_has_room_again_once_drained),
		PAIR_TEST(a_buffered_packet_outlasts_a_busy_host),
		PAIR_TEST(fragments_join_in_any_order_and_only_the_whole_is_acknowledged),
		PAIR_TEST(fragments_of_two_packets_stay_apart),
		PAIR_TEST(a_fragment_of_another_total_starts_the_packet_again),
		PAIR_TEST(a_whole_copy_frees_the_fragments),
		PAIR_TEST(malformed_fragments_are_counted_and_dropped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
