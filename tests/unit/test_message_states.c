/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A message at its sender: its states, deferral, RNR retries, and ordering barriers on ROD. */
#include "unit/pair.h"

#define OTHER_QPN (PAIR_QPN + (1U << 12))

#define assert_state(send, expected) assert_int_equal((send)->message.ses.state, expected)

static struct send *post_not_ready(void)
{
	struct send *send = pair_post(8);

	send->match.kind = MATCH_REFUSED;
	send->match.return_code = UET_RC_NO_MATCH;
	return send;
}

static void resume(struct send *send)
{
	transport_resume(&send->buffer);
	pair_run(MILLISECOND);
}

static void a_message_is_queued_sending_sent_and_finished(void **state)
{
	struct send *send;

	(void)state;
	pair.config.max_window = 4 * PAIR_MTU;
	pair_connect(DELIVERY_RUD);
	send = pair_post(16 * PAIR_MTU);
	assert_state(send, MESSAGE_QUEUED);
	fep_progress(&pair.initiator);
	assert_state(send, MESSAGE_SENDING);
	for (int i = 0; i < 100 && !send->receptions; i++)
		pair_run(PAIR_LATENCY);
	assert_state(send, MESSAGE_SENT);
	pair_run(PAIR_RTT);
	assert_state(send, MESSAGE_FINISHED);
	assert_true(send_succeeded(send));
}

static void a_cancelled_message_ends_once_and_is_never_sent(void **state)
{
	struct send *send;

	(void)state;
	pair_connect(DELIVERY_RUD);
	send = pair_post(8);
	transport_cancel(&send->message);
	transport_cancel(&send->message);
	assert_null(fep_poll(&pair.initiator));
	assert_true(send->finished);
	assert_int_equal(send->message.outcome, OUTCOME_CANCELLED);
}

static void a_deferred_send_waits_for_the_target_and_delays_nothing_on_rud(void **state)
{
	struct send *send, *next;

	(void)state;
	pair_connect(DELIVERY_RUD);
	send = pair_post_unexpected(8);
	pair_run(MILLISECOND);
	next = pair_post(8);
	pair_run(SECOND);
	assert_true(send_succeeded(next));
	assert_state(send, MESSAGE_DEFERRED);
	transport_resume(&send->buffer);
	pair_deliver(fep_take(&pair.target));
	assert_state(send, MESSAGE_RESUMED);
	pair_run(MILLISECOND);
	assert_true(send_succeeded(send));
}

static void the_resume_may_overtake_the_deferral(void **state)
{
	struct recorded_packet *deferral;
	struct send *send;

	(void)state;
	pair_connect(DELIVERY_RUD);
	send = pair_post_unexpected(8);
	pair_deliver(fep_take(&pair.initiator));
	deferral = fep_take(&pair.target);
	transport_resume(&send->buffer);
	pair_exchange(fep_take(&pair.target));
	/* It cannot restart while its first attempt has no answer. */
	assert_state(send, MESSAGE_RESUMED);
	pair_deliver(deferral);
	pair_run(MILLISECOND);
	assert_true(send_succeeded(send));
}

static void a_deferred_send_times_out_at_both_ends(void **state)
{
	struct send *send;

	(void)state;
	pair_connect(DELIVERY_RUD);
	send = pair_post_unexpected(8);
	send->message.rnr_timeout = 50 * MILLISECOND;
	pair_run(49 * MILLISECOND);
	assert_false(send->finished);
	pair_run(3 * MILLISECOND);
	assert_int_equal(send->message.outcome, OUTCOME_NO_RECEIVE);
	assert_int_equal(send->abandonments, 1);
}

static void rnr_retries_back_off(void **state)
{
	struct send *send;

	(void)state;
	pair_connect(DELIVERY_RUD);
	send = post_not_ready();
	pair_run(MILLISECOND / 2);
	for (unsigned int tries = 1; tries < 11; tries++) {
		assert_state(send, MESSAGE_RNR_WAIT);
		assert_int_equal(send->matches, tries);
		pair_run(MILLISECOND << min_u32(tries - 1, 7));
	}
	send->match.kind = MATCH_TAKEN;
	pair_run(128 * MILLISECOND);
	assert_true(send_succeeded(send));
}

static void a_barrier_blocks_its_own_qp_and_lifts_in_order(void **state)
{
	struct send *first, *in_flight, *later, *other;

	(void)state;
	pair_connect(DELIVERY_ROD);
	first = pair_post_unexpected(8);
	in_flight = pair_post(8);
	pair_run(MILLISECOND);
	later = pair_post(8);
	assert_null(fep_poll(&pair.initiator));
	other = pair_post_to(OTHER_QPN, 8);
	pair_run(MILLISECOND);
	assert_true(send_succeeded(other));
	assert_state(in_flight, MESSAGE_BLOCKED);
	assert_state(later, MESSAGE_BLOCKED);

	resume(first);
	assert_int_equal(first->position, 2);
	assert_int_equal(in_flight->position, 3);
	assert_int_equal(later->position, 4);
	assert_true(send_succeeded(later));
}

static void a_second_deferral_raises_the_barrier_again(void **state)
{
	struct send *first, *second, *third;

	(void)state;
	pair_connect(DELIVERY_ROD);
	first = pair_post_unexpected(8);
	second = pair_post_unexpected(8);
	third = pair_post(8);
	pair_run(MILLISECOND);
	resume(first);
	assert_true(send_succeeded(first));
	assert_state(second, MESSAGE_DEFERRED);
	assert_state(third, MESSAGE_BLOCKED);
	resume(second);
	assert_int_equal(third->position, 3);
}

static void an_overtakable_send_raises_no_barrier(void **state)
{
	struct send *first, *second;

	(void)state;
	pair_connect(DELIVERY_ROD);
	first = pair_post_unexpected(8);
	first->match.overtakable = true;
	pair_run(MILLISECOND);
	second = pair_post(8);
	pair_run(MILLISECOND);
	assert_true(send_succeeded(second));
	resume(first);
	assert_true(send_succeeded(first));
}

static void cancelling_the_deferred_send_lifts_its_barrier(void **state)
{
	struct send *first, *second;

	(void)state;
	pair_connect(DELIVERY_ROD);
	first = pair_post_unexpected(8);
	second = pair_post(8);
	pair_run(MILLISECOND);
	assert_state(second, MESSAGE_BLOCKED);
	transport_cancel(&first->message);
	pair_run(MILLISECOND);
	assert_int_equal(first->abandonments, 1);
	assert_true(send_succeeded(second));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIR_TEST(a_message_is_queued_sending_sent_and_finished),
		PAIR_TEST(a_cancelled_message_ends_once_and_is_never_sent),
		PAIR_TEST(a_deferred_send_waits_for_the_target_and_delays_nothing_on_rud),
		PAIR_TEST(the_resume_may_overtake_the_deferral),
		PAIR_TEST(a_deferred_send_times_out_at_both_ends),
		PAIR_TEST(rnr_retries_back_off),
		PAIR_TEST(a_barrier_blocks_its_own_qp_and_lifts_in_order),
		PAIR_TEST(a_second_deferral_raises_the_barrier_again),
		PAIR_TEST(an_overtakable_send_raises_no_barrier),
		PAIR_TEST(cancelling_the_deferred_send_lifts_its_barrier),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
