/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Calls from many threads at once. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "verbs/traffic.h"

#define THREADS 4
#define ROUNDS 200
#define TOTAL ((uint64_t)THREADS * ROUNDS)

static atomic_uint completions, receptions;
static atomic_bool seen[TOTAL], finished;

static void in_threads(void *(*body)(void *))
{
	pthread_t threads[THREADS];
	size_t ranks[THREADS];

	completions = receptions = 0;
	for (size_t i = 0; i < THREADS; i++) {
		ranks[i] = i;
		assert_ok(pthread_create(&threads[i], NULL, body, &ranks[i]));
	}
	for (size_t i = 0; i < THREADS; i++)
		assert_ok(pthread_join(threads[i], NULL));
}

/* A sanitizer cannot follow an acknowledgement through the kernel, but it can follow a lock. */
static void expect_placed(const void *bytes, size_t length)
{
	assert_true(counter(&far, "rx_packets") > 0);
	expect_bytes(&far, 0, bytes, length);
}

static void reap(void)
{
	struct suet_wc wc;

	if (suet_poll_cq(near.send_cq, 1, &wc) == 1) {
		assert_int_equal(wc.status, SUET_WC_SUCCESS);
		assert_false(atomic_exchange(&seen[wc.wr_id], true));
		completions++;
	}
	if (suet_poll_cq(far.recv_cq, 1, &wc) == 1) {
		assert_int_equal(wc.status, SUET_WC_SUCCESS);
		receptions++;
	}
}

static void *post_and_poll(void *rank)
{
	for (uint64_t id = *(size_t *)rank; id < TOTAL; id += THREADS) {
		eventually((reap(), !try_post_sges(id, NULL, 0)));
		eventually((reap(), !try_post(REQUEST(SEND, .id = id))));
	}
	eventually((reap(), completions == TOTAL && receptions == TOTAL));
	return NULL;
}

static void threads_share_queues_and_each_completion_is_seen_once(void)
{
	for (size_t i = 0; i < TOTAL; i++)
		seen[i] = false;
	in_threads(post_and_poll);
	expect_empty(near.send_cq);
}

static void *add_locally(void *added)
{
	while (!finished) {
		for (int i = 0; i < 100; i++, ++*(uint64_t *)added)
			__atomic_fetch_add((uint64_t *)(void *)far.buffer, 1, __ATOMIC_RELAXED);
		sched_yield();
	}
	return NULL;
}

static void atomics_are_atomic_against_the_targets_processor(void)
{
	uint64_t added = TOTAL;
	pthread_t thread;

	memset(far.buffer, 0, 8);
	finished = false;
	assert_ok(pthread_create(&thread, NULL, add_locally, &added));
	for (size_t batch = 0; batch < THREADS; batch++) {
		for (size_t i = 0; i < ROUNDS; i++)
			post(ATOMIC, .atomic = SUET_ATOMIC_SUM, .type = SUET_TYPE_UINT64,
			     .operand = 1);
		for (size_t i = 0; i < ROUNDS; i++)
			expect_done();
	}
	finished = true;
	assert_ok(pthread_join(thread, NULL));
	expect_placed(&added, 8);
}

static void make_and_destroy_objects(void)
{
	struct suet_qp_init_attr_ex attr = qp_attr(&far, SUET_QPT_RU);
	struct suet_mr *region = suet_reg_mr(far.pd, far.buffer, KIB, ALL_ACCESS);
	struct suet_qp *qp = suet_create_qp_ex(far.context, &attr);
	struct suet_report *report = suet_report_context(far.context, SUET_REPORT_WITH_REGIONS);

	assert_true(region && qp && report);
	suet_free_report(report);
	assert_ok(suet_attach_mr(qp, region));
	assert_ok(suet_destroy_qp(qp));
	assert_ok(suet_dereg_mr(region));
}

static void *churn_or_write(void *rank)
{
	for (int round = 0; round < 20; round++) {
		if (*(size_t *)rank)
			make_and_destroy_objects();
		else
			perform(WRITE, .length = 64 * KIB);
	}
	return NULL;
}

static void objects_come_and_go_during_traffic(void)
{
	in_threads(churn_or_write);
	expect_placed(near.buffer, 64 * KIB);
}

static void *sleep_or_send(void *rank)
{
	struct suet_wc wc;

	for (int round = 0; !*(size_t *)rank && round < ROUNDS; round++) {
		post_receive(0, 0, 0);
		post(SEND, .unsignalled = true);
		eventually(receptions > (unsigned int)round);
	}
	while (*(size_t *)rank && receptions < ROUNDS) {
		int error = suet_wait_cq(far.recv_cq, PATIENCE_MS);

		assert_true(!error || error == EINTR);
		receptions += suet_poll_cq(far.recv_cq, 1, &wc);
	}
	/* Each thread that leaves wakes the next. */
	assert_ok(suet_interrupt_cq(far.recv_cq));
	return NULL;
}

static void sleeping_threads_miss_no_wake_up(void)
{
	in_threads(sleep_or_send);
	assert_int_equal(receptions, ROUNDS);
}

static const struct verbs_case cases[] = {
	CASE(threads_share_queues_and_each_completion_is_seen_once, RU | RC),
	CASE(atomics_are_atomic_against_the_targets_processor, RU),
	CASE(objects_come_and_go_during_traffic, RU),
	CASE(sleeping_threads_miss_no_wake_up, RU),
	{0},
};

int main(void)
{
	return RUN(&over_veth, cases) | RUN(&over_local, cases);
}
