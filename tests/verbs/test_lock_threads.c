/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The data path's lock, under contention. */
#include <pthread.h>

#include "engine/lock.h"
#include "verbs/world.h"

#define THREADS 4
#define ROUNDS 20000
#define ROUNDS_PER_NAP 500

static struct lock lock;
static volatile unsigned int count;

static void *count_up(void *unused)
{
	for (int round = 0; round < ROUNDS; round++) {
		unsigned int seen;

		lock_take(&lock);
		seen = count;
		/* So that others find it held, even on one processor. */
		if (round % ROUNDS_PER_NAP == 0)
			test_sleep(MICROSECOND);
		count = seen + 1;
		lock_release(&lock);
	}
	return unused;
}

static void one_thread_at_a_time_holds_it(void **state)
{
	pthread_t threads[THREADS];

	(void)state;
	for (int i = 0; i < THREADS; i++)
		assert_ok(pthread_create(&threads[i], NULL, count_up, NULL));
	for (int i = 0; i < THREADS; i++)
		assert_ok(pthread_join(threads[i], NULL));
	assert_int_equal(count, THREADS * ROUNDS);
	assert_int_equal(lock.state, LOCK_FREE);
}

static void a_waiter_gives_up_at_its_deadline(void **state)
{
	instant_t deadline = clock_now() + 3 * MILLISECOND;

	(void)state;
	lock_take(&lock);
	assert_false(lock_take_by(&lock, deadline));
	assert_true(clock_now() >= deadline);
	lock_release(&lock);
	assert_true(lock_take_by(&lock, 0));
	lock_release(&lock);
}

static atomic_bool taken;

static void *take_once(void *unused)
{
	lock_take(&lock);
	taken = true;
	lock_release(&lock);
	return unused;
}

static void a_waiter_that_nobody_wakes_gets_it_all_the_same(void **state)
{
	pthread_t thread;

	(void)state;
	lock_take(&lock);
	assert_ok(pthread_create(&thread, NULL, take_once, NULL));
	eventually(lock.state == LOCK_AWAITED);
	test_sleep(5 * MILLISECOND);
	assert_false(taken);
	/* As a release does that has just missed the waiter. */
	lock.state = LOCK_FREE;
	eventually(taken);
	assert_ok(pthread_join(thread, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_thread_at_a_time_holds_it),
		cmocka_unit_test(a_waiter_gives_up_at_its_deadline),
		cmocka_unit_test(a_waiter_that_nobody_wakes_gets_it_all_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
