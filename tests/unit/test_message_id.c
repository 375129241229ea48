/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* No two open messages of a PDC share a 16-bit id, which is all that names a deferred send. */
#include "unit/pair.h"

#define IDS 65536
#define DEFERRED 59000

static struct send *delayed;

static bool is_of_delayed_send(const struct recorded_packet *packet)
{
	return packet_starts(packet, delayed);
}

/* Returns the first of them. */
static unsigned int defer_most_ids(void)
{
	unsigned int first;

	pair.config.pack = true;
	pair_connect(DELIVERY_RUD);
	first = pair.posted;
	for (int i = 0; i < DEFERRED; i++)
		pair_post_unexpected(8);
	pair_run(100 * MILLISECOND);
	assert_int_equal(pair.target.counters->sends_deferred, DEFERRED);
	return first;
}

static void an_unanswered_send_keeps_its_id_when_the_free_ids_wrap(void **state)
{
	uint64_t packed;
	struct send *rival;

	(void)state;
	defer_most_ids();
	packed = pair.initiator.counters->tx_packed_messages;
	delayed = pair_post_unexpected(8);
	fep_progress(&pair.initiator);
	pair.loses = is_of_delayed_send;

	/* Packed, these fit the PSN window and use up every free id. The rival's would repeat. */
	for (int i = 0; i < IDS - DEFERRED - 1; i++)
		pair_post(8);
	rival = pair_post_unexpected(8);
	pair_run(10 * MILLISECOND);
	assert_int_equal(pair.received, IDS - DEFERRED - 1);
	assert_true(pair.initiator.counters->tx_packed_messages >= packed + pair.received);
	assert_int_equal(delayed->matches, 0);

	pair.loses = NULL;
	pair_run(SECOND);
	assert_int_equal(delayed->matches, 1);
	assert_int_equal(rival->matches, 1);

	transport_resume(&rival->buffer);
	pair_run(MILLISECOND);
	assert_false(delayed->finished);
	assert_true(send_succeeded(rival));
	transport_resume(&delayed->buffer);
	pair_run(MILLISECOND);
	assert_true(send_succeeded(delayed));
}

static void deferred_sends_keep_their_ids_when_the_free_ids_wrap(void **state)
{
	unsigned int first = defer_most_ids();

	(void)state;
	for (int i = 0; i < IDS - DEFERRED; i++)
		pair_post(8);
	for (int i = 0; i < 100; i++)
		pair_post_unexpected(8);
	pair_run(10 * MILLISECOND);

	for (unsigned int i = first; i < first + 100; i++)
		transport_resume(&pair.sends[i]->buffer);
	pair_run(10 * MILLISECOND);
	for (unsigned int i = 0; i < 100; i++) {
		assert_true(send_succeeded(pair.sends[first + i]));
		assert_int_equal(pair.sends[pair.posted - 1 - i]->matches, 1);
		assert_false(pair.sends[pair.posted - 1 - i]->finished);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIR_TEST(an_unanswered_send_keeps_its_id_when_the_free_ids_wrap),
		PAIR_TEST(deferred_sends_keep_their_ids_when_the_free_ids_wrap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
