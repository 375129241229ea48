/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* RCCC at the receiver: who is granted credit, how much, and when. */
#include <uet/pds.h>

#include "support/test.h"
#include "transport/congestion/congestion.h"

#define MAX_WINDOW (1U << 20)
#define CREDIT_UNIT 256
#define LINK_RATE (8 * SECOND) /* a byte each nanosecond */

static struct transport_config config;
static struct grantor grantor;
static struct grant grants[3];
static instant_t now;

static void begin(uint64_t link_rate)
{
	config = (struct transport_config){
		.link_rate = link_rate,
		.jitter = 50 * MICROSECOND,
		.max_window = MAX_WINDOW,
	};
	now = SECOND;
	grantor_init(&grantor, &config);
	for (size_t i = 0; i < ARRAY_SIZE(grants); i++)
		grant_init(&grants[i]);
}

/* Makes every grant that is due, and returns the bytes granted to sender @i so far. */
static uint32_t granted_to(int i)
{
	uint32_t total;

	while (grantor_next(&grantor, &total, now))
		continue;
	return grantor_feedback(&grantor, &grants[i]).credit * CREDIT_UNIT;
}

static void grants_go_round_robin_at_the_link_rate(void **state)
{
	uint32_t credit[3] = {0}, total;
	struct grant *next;

	(void)state;
	begin(LINK_RATE);
	assert_int_equal(grantor_deadline(&grantor), NEVER);
	for (int i = 0; i < 3; i++)
		grantor_demanded(&grantor, &grants[i], i ? 1000000 : 100);
	for (; now < SECOND + 10 * MILLISECOND; now = grantor_deadline(&grantor))
		while ((next = grantor_next(&grantor, &total, now)))
			credit[next - grants] = total;
	assert_int_equal(credit[0], 100);
	assert_in_range(credit[1] * CREDIT_UNIT, 4900000, 5050000);
	assert_in_range(credit[2] * CREDIT_UNIT, 4900000, 5050000);
}

static void a_late_poll_catches_up_but_idle_time_is_not_saved(void **state)
{
	(void)state;
	begin(LINK_RATE);
	grantor_demanded(&grantor, &grants[0], 1000000);
	assert_in_range(granted_to(0), config.jitter, 2 * config.jitter);
}

static void at_an_unknown_rate_arrivals_earn_more_than_they_took(void **state)
{
	uint32_t before;

	(void)state;
	begin(0);
	grantor_demanded(&grantor, &grants[0], 1000000);
	before = granted_to(0);
	assert_in_range(before, MAX_WINDOW, MAX_WINDOW + MAX_WINDOW / 8);
	grantor_arrived(&grantor, &grants[0], MAX_WINDOW / 2);
	assert_int_equal(granted_to(0) - before, MAX_WINDOW / 8 * 5);
}

static void a_sender_that_withdraws_or_leaves_is_granted_nothing(void **state)
{
	(void)state;
	begin(LINK_RATE);
	grantor_demanded(&grantor, &grants[0], 100);
	grantor_demanded(&grantor, &grants[1], 100);
	grantor_demanded(&grantor, &grants[0], 0);
	grant_release(&grants[1]);
	assert_int_equal(grantor_deadline(&grantor), NEVER);
}

static void a_hint_only_adds_to_a_known_demand_and_a_window_at_most(void **state)
{
	(void)state;
	begin(0);
	grantor_hinted(&grantor, &grants[0], 100);
	assert_int_equal(grantor_feedback(&grantor, &grants[0]).type, UET_CC_NSCC);
	grantor_demanded(&grantor, &grants[0], 100);
	assert_int_equal(grantor_feedback(&grantor, &grants[0]).type, UET_CC_CREDIT);
	grantor_hinted(&grantor, &grants[0], 50);
	assert_int_equal(granted_to(0), 100 * CREDIT_UNIT);
	grantor_hinted(&grantor, &grants[0], 1 << 22);
	for (int i = 0; i < 10; i++, now += SECOND)
		granted_to(0);
	assert_int_equal(granted_to(0), 100 * CREDIT_UNIT + MAX_WINDOW);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(grants_go_round_robin_at_the_link_rate),
		cmocka_unit_test(a_late_poll_catches_up_but_idle_time_is_not_saved),
		cmocka_unit_test(at_an_unknown_rate_arrivals_earn_more_than_they_took),
		cmocka_unit_test(a_sender_that_withdraws_or_leaves_is_granted_nothing),
		cmocka_unit_test(a_hint_only_adds_to_a_known_demand_and_a_window_at_most),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
