/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The window penalty with which a receiver shares its ring among bulk senders. */
#include "support/test.h"
#include "transport/congestion/congestion.h"

#define MAX_WINDOW (1U << 20)
#define BULK (64 * 1024)

static struct transport_config config;
static struct grantor grantor;
static struct grant grants[256];

static void begin(uint32_t ring_bytes)
{
	config = (struct transport_config){
		.ring_bytes = ring_bytes,
		.max_window = MAX_WINDOW,
	};
	grantor_init(&grantor, &config);
	for (size_t i = 0; i < ARRAY_SIZE(grants); i++)
		grant_init(&grants[i]);
}

/* Has @bytes arrive from each of @senders, and returns what the first of them is then told. */
static struct congestion_feedback arrive(int senders, uint32_t bytes)
{
	for (int i = 0; i < senders; i++)
		grantor_arrived(&grantor, &grants[i], bytes);
	return grantor_feedback(&grantor, &grants[0]);
}

static void senders_that_overfill_the_ring_get_equal_shares(void **state)
{
	(void)state;
	begin(2 * MAX_WINDOW);
	assert_int_equal(arrive(2, BULK).penalty, 0);
	assert_int_equal(arrive(4, BULK).penalty, 64);
	assert_int_equal(arrive(8, BULK).penalty, 96);
}

static void the_penalty_never_takes_the_whole_window(void **state)
{
	(void)state;
	begin(4 * MAX_WINDOW);
	config.max_window = 1U << 30;
	assert_int_equal(arrive(256, BULK / 4).penalty, 127);
}

static void senders_of_little_are_not_counted(void **state)
{
	(void)state;
	begin(2 * MAX_WINDOW);
	assert_int_equal(arrive(256, 1024).penalty, 0);
}

static void an_unknown_ring_sets_no_penalty(void **state)
{
	(void)state;
	begin(0);
	assert_int_equal(arrive(8, BULK).penalty, 0);
}

static void it_lasts_while_they_send_and_is_lifted_once_when_they_stop(void **state)
{
	int restores = 0;

	(void)state;
	begin(2 * MAX_WINDOW);
	for (int i = 0; i < 100; i++)
		assert_int_equal(arrive(4, BULK).penalty, 64);
	for (int i = 0; i < 1000; i++)
		restores += arrive(1, BULK).restore;
	assert_int_equal(restores, 1);
	assert_int_equal(arrive(1, BULK).penalty, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(senders_that_overfill_the_ring_get_equal_shares),
		cmocka_unit_test(the_penalty_never_takes_the_whole_window),
		cmocka_unit_test(senders_of_little_are_not_counted),
		cmocka_unit_test(an_unknown_ring_sets_no_penalty),
		cmocka_unit_test(it_lasts_while_they_send_and_is_lifted_once_when_they_stop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
