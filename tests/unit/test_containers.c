/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The table, the pool and the timers, each against a plain array. */
#include "base/pool.h"
#include "base/table.h"
#include "support/test.h"
#include "transport/delivery/timers.h"

#define COUNT 1000
#define STEPS 20000

static void a_table_finds_every_node_of_a_key_as_it_grows(void **state)
{
	static struct table_node nodes[COUNT];
	static bool present[COUNT];
	struct table table;
	uint64_t random = 1;

	(void)state;
	assert_int_equal(table_init(&table, 7), 0);
	for (int step = 0; step < STEPS; step++) {
		size_t i = random_next(&random) % COUNT;
		uint64_t key = i / 2;
		int found = 0;

		if (present[i])
			table_remove(&table, &nodes[i]);
		else
			table_insert(&table, &nodes[i], key);
		present[i] = !present[i];
		for (struct table_node *node = table_find(&table, key); node;
		     node = table_find_next(node))
			found++;
		assert_int_equal(found, present[2 * key] + present[2 * key + 1]);
	}
	table_destroy(&table);
}

static void a_pool_stops_at_its_limit_and_reuses_what_comes_back(void **state)
{
	static size_t *objects[COUNT];
	struct pool pool;
	size_t bytes;

	(void)state;
	pool_init(&pool, 100, COUNT);
	for (size_t i = 0; i < COUNT; i++) {
		objects[i] = pool_get(&pool);
		assert_non_null(objects[i]);
		*objects[i] = i;
	}
	assert_null(pool_get(&pool));
	bytes = pool.bytes;
	for (size_t i = 0; i < COUNT; i++) {
		assert_int_equal(*objects[i], i);
		pool_put(&pool, objects[i]);
	}
	for (size_t i = 0; i < COUNT; i++)
		assert_non_null(pool_get(&pool));
	assert_int_equal(pool.bytes, bytes);
	pool_destroy(&pool);
}

static void what_a_pool_has_reserved_takes_no_more_memory(void **state)
{
	struct pool pool;
	size_t bytes;

	(void)state;
	pool_init(&pool, 1000, COUNT);
	assert_non_null(pool_get(&pool));
	assert_false(pool_reserve(&pool, COUNT));
	assert_true(pool_reserve(&pool, COUNT - 1));
	bytes = pool.bytes;
	for (int i = 1; i < COUNT; i++)
		assert_non_null(pool_get(&pool));
	assert_int_equal(pool.bytes, bytes);
	pool_destroy(&pool);
}

static void the_earliest_timer_falls_due_first(void **state)
{
	struct timer all[COUNT / 10];
	struct timers timers = {0};
	uint64_t random = 2;
	instant_t now = 0;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		assert_true(timers_add(&timers, &all[i]));
	for (int step = 0; step < STEPS; step++) {
		struct timer *timer = &all[random_next(&random) % ARRAY_SIZE(all)];
		instant_t earliest = NEVER;

		if (step % 3) {
			timers_set(&timers, timer, now + random_next(&random) % SECOND);
		} else {
			timers_remove(&timers, timer);
			assert_true(timers_add(&timers, timer));
		}
		for (size_t i = 0; i < ARRAY_SIZE(all); i++)
			earliest = min_u64(earliest, all[i].due);
		assert_true(timers_next(&timers) <= earliest);
		now += random_next(&random) % (20 * MILLISECOND);
		timer = timers_due(&timers, now);
		assert_int_equal(timer ? timer->due : NEVER, earliest <= now ? earliest : NEVER);
		if (timer)
			timers_set(&timers, timer, NEVER);
	}
	timers_destroy(&timers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_table_finds_every_node_of_a_key_as_it_grows),
		cmocka_unit_test(a_pool_stops_at_its_limit_and_reuses_what_comes_back),
		cmocka_unit_test(what_a_pool_has_reserved_takes_no_more_memory),
		cmocka_unit_test(the_earliest_timer_falls_due_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
