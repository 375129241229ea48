/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Several threads on one endpoint. */
#include "nodes.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	THREADS = 3,
	EACH = 300
};

static void *send_and_wait(void *unused)
{
	for (uint64_t i = 0; i < EACH; i++) {
		assert_ok(fi_tsenddata(a->ep, NULL, 0, NULL, i, B, 0, NULL));
		next_entry(a->tx);
	}
	return NULL;
}

static void *receive_and_wait(void *sum)
{
	for (int i = 0; i < EACH; i++) {
		assert_ok(fi_trecv(b->ep, NULL, 0, NULL, A, 0, 0, NULL));
		*(uint64_t *)sum += next_entry(b->rx).data;
	}
	return NULL;
}

static void *wait_for_count(void *threshold)
{
	assert_ok(fi_cntr_wait(b->received, *(uint64_t *)threshold, PATIENCE_MS));
	return NULL;
}

static void sleepers_share_queues_and_counters(void **state)
{
	uint64_t sums[THREADS] = {0}, thresholds[THREADS], total = 0;
	pthread_t threads[THREADS][3];

	for (int i = 0; i < THREADS; i++) {
		thresholds[i] = (uint64_t)(i + 1) * EACH;
		assert_ok(pthread_create(&threads[i][0], NULL, wait_for_count, &thresholds[i]));
		assert_ok(pthread_create(&threads[i][1], NULL, receive_and_wait, &sums[i]));
		assert_ok(pthread_create(&threads[i][2], NULL, send_and_wait, NULL));
	}
	for (int i = 0; i < THREADS; i++) {
		for (int j = 0; j < 3; j++)
			assert_ok(pthread_join(threads[i][j], NULL));
		total += sums[i];
	}
	assert_int_equal(total, THREADS * EACH * (EACH - 1) / 2);
}

static void *interrupt(void *unused)
{
	test_sleep(20 * MILLISECOND);
	assert_ok(fi_cq_signal(a->rx));
	test_sleep(20 * MILLISECOND);
	assert_ok(fi_cntr_add(a->sent, 1));
	return NULL;
}

static void another_thread_ends_an_endless_wait(void **state)
{
	struct fi_cq_tagged_entry entry;
	pthread_t thread;

	assert_ok(pthread_create(&thread, NULL, interrupt, NULL));
	assert_int_equal(fi_cq_sread(a->rx, &entry, 1, NULL, -1), -FI_EAGAIN);
	assert_ok(fi_cntr_wait(a->sent, 1, -1));
	assert_ok(pthread_join(thread, NULL));
}

static atomic_int sleepers[THREADS], returned;

static void *read_once(void *id)
{
	struct fi_cq_tagged_entry entry;

	*(atomic_int *)id = gettid();
	assert_int_equal(fi_cq_sread(a->rx, &entry, 1, NULL, -1), -FI_EAGAIN);
	returned++;
	return NULL;
}

static bool is_in_ppoll(int thread_id)
{
	char path[64], call[16] = "";
	FILE *file;

	snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", thread_id);
	file = fopen(path, "re");
	if (!file)
		return false;
	assert_non_null(fgets(call, sizeof(call), file));
	fclose(file);
	return strtol(call, NULL, 10) == SYS_ppoll;
}

static void start_sleepers(pthread_t *threads)
{
	returned = 0;
	for (int i = 0; i < THREADS; i++) {
		assert_ok(pthread_create(&threads[i], NULL, read_once, &sleepers[i]));
		eventually(is_in_ppoll(sleepers[i]));
	}
}

static void join_sleepers(const pthread_t *threads)
{
	eventually(returned == THREADS);
	for (int i = 0; i < THREADS; i++)
		assert_ok(pthread_join(threads[i], NULL));
}

static void signalling_a_queue_ends_every_wait_on_it(void **state)
{
	pthread_t threads[THREADS];

	start_sleepers(threads);
	assert_ok(fi_cq_signal(a->rx));
	join_sleepers(threads);
}

static void do_nothing(int number)
{
}

static void a_handled_signal_ends_a_wait(void **state)
{
	pthread_t threads[THREADS];

	signal(SIGUSR1, do_nothing);
	start_sleepers(threads);
	/* A signal that comes between two sleeps ends neither. */
	for (int i = 0; i < THREADS; i++)
		eventually(returned > i || (pthread_kill(threads[i], SIGUSR1), false));
	join_sleepers(threads);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SHAPED_TEST(sleepers_share_queues_and_counters, .counters = true),
		SHAPED_TEST(another_thread_ends_an_endless_wait, .counters = true),
		NODE_TEST(signalling_a_queue_ends_every_wait_on_it),
		NODE_TEST(a_handled_signal_ends_a_wait),
	};

	return cmocka_run_group_tests(tests, open_domains, close_domains);
}
