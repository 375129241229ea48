/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Several threads on one endpoint. */
#include "nodes.h"

#include <pthread.h>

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		SHAPED_TEST(sleepers_share_queues_and_counters, .counters = true),
		SHAPED_TEST(another_thread_ends_an_endless_wait, .counters = true),
	};

	return cmocka_run_group_tests(tests, open_domains, close_domains);
}
