/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The engine by itself, over links that carry nothing and have only the required operations. */
#include <errno.h>
#include <signal.h>

#include "verbs/device/links.h"

/* cmocka has a macro of this name too. */
#undef fail
#include "support/test.h"

struct owner {
	struct engine engine;
	struct link link;
	struct engine_task task;
	unsigned int runs, changes;
};

static unsigned int idle_receive(struct link *link, struct datagram *datagrams, unsigned int max)
{
	(void)link, (void)datagrams, (void)max;
	return 0;
}

static bool idle_flush(struct link *link)
{
	(void)link;
	return false;
}

static instant_t idle_service(struct link *link, instant_t now)
{
	(void)link, (void)now;
	return NEVER;
}

static void idle_close(struct link *link)
{
	(void)link;
}

static const struct link_ops idle_ops = {
	.receive = idle_receive,
	.flush = idle_flush,
	.service = idle_service,
	.close = idle_close,
};

static void owner_finished(struct engine *engine)
{
	assert_null(transport_finished(engine->transport));
}

static void owner_link_changed(struct engine *engine, enum link_state state)
{
	struct owner *owner = engine->owner;

	assert_int_equal(state, owner->link.state);
	owner->changes++;
}

static void owner_run(struct engine *engine, struct engine_task *task)
{
	struct owner *owner = engine->owner;

	assert_ptr_equal(task, &owner->task);
	owner->runs++;
}

static void owner_start(struct owner *owner)
{
	static const struct engine_ops ops = {.finished = owner_finished,
					      .link_changed = owner_link_changed};
	struct transport_config config;

	*owner = (struct owner){.link.ops = &idle_ops, .task.run = owner_run};
	list_init(&owner->task.link);
	engine_init(&owner->engine, &ops, owner);
	engine_set_links(&owner->engine, &owner->link, NULL);
	transport_default_config(&config);
	assert_true(engine_start_transport(&owner->engine, &config));
}

static void a_delayed_task_runs_once_when_it_is_due(void **state)
{
	struct owner owner;
	struct engine *engine = &owner.engine;

	(void)state;
	owner_start(&owner);
	engine_schedule_at(engine, &owner.task, SECOND);
	engine_send(engine);
	assert_in_range(engine->deadline, 0, SECOND);
	engine->now = SECOND - 1;
	engine_run(engine);
	assert_int_equal(owner.runs, 0);
	for (engine->now = SECOND; engine->now < 4 * SECOND; engine->now += SECOND)
		engine_run(engine);
	assert_int_equal(owner.runs, 1);
	engine_destroy(engine);
}

static void each_engine_reports_its_own_link_once(void **state)
{
	struct owner owners[2];

	(void)state;
	owner_start(&owners[0]);
	owner_start(&owners[1]);
	owners[1].link.state = LINK_DOWN;
	for (unsigned int i = 0; i < 4; i++)
		engine_service(&owners[i % 2].engine);
	for (unsigned int i = 0; i < 2; i++) {
		assert_int_equal(owners[i].changes, i);
		engine_destroy(&owners[i].engine);
	}
}

static void a_network_link_may_leave_all_checks_to_the_engine(void **state)
{
	struct link local = {.ops = &idle_ops}, network = local;
	static struct context context;

	(void)state;
	engine_set_links(&context.engine, &local, &network);
	assert_int_equal(links_set_qp(&context, &(struct guard_qp_name){0}, &(struct guard_qp){0}),
			 0);
	assert_int_equal(links_set_region(&context, &(struct guard_region_name){0},
					  &(struct guard_region){0}),
			 0);
}

static struct owner signalled;
static volatile sig_atomic_t handled_unlocked;

static void note_lock(int number)
{
	(void)number;
	handled_unlocked = !atomic_load(&signalled.engine.lock.held);
}

static bool raise_once(const void *what)
{
	(void)what;
	if (!signalled.runs++)
		assert_int_equal(raise(SIGUSR1), 0);
	return false;
}

static void a_signal_ends_a_wait_that_is_still_polling(void **state)
{
	struct engine *engine = &signalled.engine;

	(void)state;
	owner_start(&signalled);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_lock}, NULL);
	engine_lock(engine)->answer_due = NEVER;
	assert_int_equal(engine_wait(engine, -1, NEVER, raise_once, NULL), EINTR);
	engine_unlock(engine);
	assert_true(handled_unlocked);
	engine_destroy(engine);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_delayed_task_runs_once_when_it_is_due),
		cmocka_unit_test(each_engine_reports_its_own_link_once),
		cmocka_unit_test(a_signal_ends_a_wait_that_is_still_polling),
		cmocka_unit_test(a_network_link_may_leave_all_checks_to_the_engine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
