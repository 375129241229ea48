/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A send at its target: matched once, placed, and given back to the host once. */
#include "unit/pair.h"

#define PACKETS 3
#define LENGTH (2 * PAIR_MTU + 100)

static struct recorded_packet *packets[PACKETS];

static struct send *post_long(void)
{
	pair_connect(DELIVERY_RUD);
	return pair_post(LENGTH);
}

static void take_packets(void)
{
	for (int i = 0; i < PACKETS; i++)
		packets[i] = fep_take(&pair.initiator);
}

static void expect_refused(const struct send *send, uint8_t code)
{
	pair_run(10 * MILLISECOND);
	assert_int_equal(send->message.outcome, OUTCOME_REFUSED);
	assert_int_equal(send->message.return_code, code);
}

static void whichever_packet_comes_first_matches_and_the_last_completes(void **state)
{
	struct send *send = post_long();

	(void)state;
	send->message.has_immediate = true;
	send->message.immediate = 0x1122334455667788;
	take_packets();
	pair_deliver(packets[2]);
	assert_int_equal(send->matches, 1);
	pair_deliver(packets[0]);
	pair_deliver(packets[0]);
	assert_int_equal(send->receptions, 0);
	pair_deliver(packets[1]);
	pair_run(PAIR_RTT);
	assert_true(send_succeeded(send));
	assert_int_equal(send->matches, 1);
	assert_true(send->request.has_immediate);
	assert_int_equal(send->request.immediate, 0x1122334455667788);
}

static void the_host_sees_the_whole_header_of_a_tagged_send(void **state)
{
	struct send *send = post_long();

	(void)state;
	send->message.operation = OPERATION_TAGGED_SEND;
	send->message.initiator = 42;
	pair_deliver(fep_take(&pair.initiator));
	assert_int_equal(send->request.operation, OPERATION_TAGGED_SEND);
	assert_int_equal(send->request.job, send->message.job);
	assert_int_equal(send->request.qpn, PAIR_QPN);
	assert_int_equal(send->request.initiator, 42);
	assert_int_equal(send->request.length, LENGTH);
	assert_true(send->request.deferrable);
}

static void interleaved_messages_fill_their_own_buffers(void **state)
{
	struct send *first = post_long(), *second;

	(void)state;
	take_packets();
	second = pair_post(LENGTH);
	for (int i = 0; i < PACKETS; i++) {
		pair_deliver(fep_take(&pair.initiator));
		pair_deliver(packets[i]);
	}
	pair_run(PAIR_RTT);
	assert_true(send_succeeded(first));
	assert_true(send_succeeded(second));
}

static void a_short_buffer_is_filled_and_not_overrun(void **state)
{
	struct send *send = post_long();
	const uint8_t *bytes = send->destination.iov_base;
	const uint32_t capacity = PAIR_MTU + 10;

	(void)state;
	send->buffer.capacity = capacity;
	send->buffer.return_code = UET_RC_TOO_LONG;
	expect_refused(send, UET_RC_TOO_LONG);
	assert_int_equal(send->receptions, 1);
	assert_int_equal(pattern_match(bytes, capacity, send->message.key), capacity);
	for (uint32_t i = capacity; i < LENGTH; i++)
		assert_int_equal(bytes[i], 0);
}

static void one_refusal_answers_every_packet(void **state)
{
	struct send *send = post_long();

	(void)state;
	send->match = (struct match){.kind = MATCH_REFUSED, .return_code = UET_RC_BAD_INDEX};
	expect_refused(send, UET_RC_BAD_INDEX);
	assert_int_equal(pair.target.counters->requests_refused, PACKETS);
	assert_int_equal(send->matches, 1);
}

static void a_busy_host_consumes_nothing(void **state)
{
	struct send *send = post_long();

	(void)state;
	send->match.kind = MATCH_BUSY;
	take_packets();
	assert_int_equal(pair_exchange(packets[0])->uet.pds.nack_code, UET_NACK_NO_SES_MSG_AVAIL);
	send->match.kind = MATCH_TAKEN;
	pair_run(10 * MILLISECOND);
	assert_true(send_succeeded(send));
	assert_int_equal(send->matches, 2);
}

static void a_deferred_send_touches_no_memory_until_it_is_resumed(void **state)
{
	struct send *send = post_long();

	(void)state;
	send->match.kind = MATCH_DEFERRED;
	send->buffer.iov = NULL;
	pair_run(MILLISECOND);
	assert_int_equal(send->receptions, 0);
	send->buffer.iov = &send->destination;
	transport_resume(&send->buffer);
	pair_run(MILLISECOND);
	assert_true(send_succeeded(send));
	assert_int_equal(send->matches, 1);
}

static void a_buffer_taken_back_is_not_named_again(void **state)
{
	struct send *send = post_long();

	(void)state;
	take_packets();
	pair_deliver(packets[0]);
	transport_refuse(&send->buffer, UET_RC_DROPPED);
	send->buffer.iov = NULL;
	expect_refused(send, UET_RC_DROPPED);
	assert_int_equal(send->receptions + send->abandonments, 0);
}

static void a_cancelled_send_gives_its_buffer_back(void **state)
{
	struct send *send = post_long();

	(void)state;
	take_packets();
	pair_deliver(packets[0]);
	transport_cancel(&send->message);
	pair_run(10 * MILLISECOND);
	assert_int_equal(send->abandonments, 1);
	assert_int_equal(send->receptions, 0);
}

static void the_end_of_the_transport_gives_its_buffers_back(void **state)
{
	struct send *send = post_long();

	(void)state;
	pair_deliver(fep_take(&pair.initiator));
	transport_destroy(pair.target.transport);
	pair.target.transport = NULL;
	assert_int_equal(send->abandonments, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIR_TEST(whichever_packet_comes_first_matches_and_the_last_completes),
		PAIR_TEST(the_host_sees_the_whole_header_of_a_tagged_send),
		PAIR_TEST(interleaved_messages_fill_their_own_buffers),
		PAIR_TEST(a_short_buffer_is_filled_and_not_overrun),
		PAIR_TEST(one_refusal_answers_every_packet),
		PAIR_TEST(a_busy_host_consumes_nothing),
		PAIR_TEST(a_deferred_send_touches_no_memory_until_it_is_resumed),
		PAIR_TEST(a_buffer_taken_back_is_not_named_again),
		PAIR_TEST(a_cancelled_send_gives_its_buffer_back),
		PAIR_TEST(the_end_of_the_transport_gives_its_buffers_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
