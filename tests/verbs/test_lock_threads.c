/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The data path's lock, under contention. */
#include <linux/filter.h>
#include <linux/membarrier.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/lock.h"
#include "verbs/world.h"

#define THREADS 4
#define ROUNDS 20000
#define ROUNDS_PER_NAP 500
#define RACE_TIME SECOND
/* A waiter that sleeps for this long was never woken. */
#define LOST_AFTER (10 * SECOND)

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
	assert_int_equal(lock.held, 0);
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

static void *count_sleeps(void *sleeps)
{
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	lock_take(&lock);
	getrusage(RUSAGE_THREAD, &after);
	lock_release(&lock);
	*(long *)sleeps = after.ru_nvcsw - before.ru_nvcsw;
	return NULL;
}

/* If waiters woke by themselves, the next test could not notice a lost wake-up. */
static void waiters_sleep_until_each_is_woken(void **state)
{
	pthread_t threads[THREADS];
	long sleeps[THREADS];

	(void)state;
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0) < 0)
		skip();
	lock_take(&lock);
	for (int i = 0; i < THREADS; i++)
		assert_ok(pthread_create(&threads[i], NULL, count_sleeps, &sleeps[i]));
	test_sleep(200 * MILLISECOND);
	lock_release(&lock);
	for (int i = 0; i < THREADS; i++) {
		assert_ok(pthread_join(threads[i], NULL));
		assert_in_range(sleeps[i], 0, 20);
	}
}

static _Alignas(CACHE_LINE) atomic_uint started, finished;
static _Alignas(CACHE_LINE) atomic_uint shared_line;
static atomic_bool racing, lost;

static void *take_in_each_round(void *unused)
{
	while (racing) {
		instant_t deadline = clock_now() + LOST_AFTER;

		/* Reading takes the line from the holder, whose next stores then wait for it. */
		if (started + shared_line == finished)
			continue;
		if (lock_take_by(&lock, deadline))
			lock_release(&lock);
		lost = lost || clock_now() >= deadline;
		finished++;
	}
	return unused;
}

/* Each round has one release, at about the moment when the waiter comes, and no other to help. */
static void a_release_never_misses_a_waiter(void **state)
{
	instant_t end = clock_now() + RACE_TIME;
	uint64_t random = 1;
	pthread_t thread;

	(void)state;
	racing = true;
	assert_ok(pthread_create(&thread, NULL, take_in_each_round, NULL));
	while (!lost && clock_now() < end) {
		lock_take(&lock);
		started++;
		for (volatile unsigned int spins = random_next(&random) % 1024; spins; spins--)
			;
		atomic_store_explicit(&shared_line, 0, memory_order_relaxed);
		lock_release(&lock);
		while (finished != started)
			;
	}
	racing = false;
	assert_ok(pthread_join(thread, NULL));
	assert_false(lost);
}

static atomic_bool taken;

static void *take_without_membarrier(void *unused)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = {ARRAY_SIZE(filter), filter};

	/* Both bind this thread alone. */
	assert_ok(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	assert_ok(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
	lock_take(&lock);
	taken = true;
	lock_release(&lock);
	return unused;
}

static void a_waiter_without_membarrier_needs_no_wake_up(void **state)
{
	pthread_t thread;

	(void)state;
	lock_take(&lock);
	assert_ok(pthread_create(&thread, NULL, take_without_membarrier, NULL));
	eventually(lock.contended);
	test_sleep(5 * MILLISECOND);
	assert_false(taken);
	/* As a release does that has just missed the waiter. */
	lock.held = 0;
	eventually(taken);
	assert_ok(pthread_join(thread, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_thread_at_a_time_holds_it),
		cmocka_unit_test(a_waiter_gives_up_at_its_deadline),
		cmocka_unit_test(waiters_sleep_until_each_is_woken),
		cmocka_unit_test(a_release_never_misses_a_waiter),
		cmocka_unit_test(a_waiter_without_membarrier_needs_no_wake_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
