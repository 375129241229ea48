/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Keeps open contexts sound across fork(), and sends their last ACKs at exit. */
#include "verbs/context.h"

#define EXIT_DRAIN_TIMEOUT (100 * MILLISECOND)

static struct lock lock;
static struct list contexts = {&contexts, &contexts};
/* In a child, the parent's. Their memory is left as it is, since freeing it would copy it. */
static struct list inherited = {&inherited, &inherited};
static bool handles_fork;

void contexts_lock(void)
{
	lock_take(&lock);
}

void contexts_unlock(void)
{
	lock_release(&lock);
}

static void fork_prepare(void)
{
	contexts_lock();
	list_for_each (context, &contexts, struct context, member)
		engine_lock(&context->engine);
	log_lock();
}

static void fork_parent(void)
{
	log_unlock();
	list_for_each (context, &contexts, struct context, member)
		context_unlock(context);
	contexts_unlock();
}

static void fork_child(void)
{
	log_unlock();
	list_for_each (context, &contexts, struct context, member) {
		engine_abandon(&context->engine);
		context_close_descriptors(context);
		context->inherited = true;
		list_move_to_end(&inherited, &context->member);
		context_unlock(context);
	}
	contexts_unlock();
}

int contexts_add(struct context *context)
{
	if (!handles_fork && pthread_atfork(fork_prepare, fork_parent, fork_child))
		return fail_no_memory();
	handles_fork = true;
	list_append(&contexts, &context->member);
	return 0;
}

/* A program that exits on its last message would otherwise leave the sender without its ACK. */
__attribute__((destructor)) static void exit_drain_engines(void)
{
	/* exit() may come from a signal handler that has interrupted the holder of a lock. */
	instant_t limit = clock_now() + SECOND;

	if (!lock_take_by(&lock, limit))
		return;
	list_for_each (context, &contexts, struct context, member) {
		if (context->engine.transport && lock_take_by(&context->engine.lock, limit)) {
			engine_drain(&context->engine, EXIT_DRAIN_TIMEOUT);
			context_unlock(context);
		}
	}
	contexts_unlock();
}

int suet_fork_init(void)
{
	return 0;
}

enum suet_fork_status suet_is_fork_initialized(void)
{
	return SUET_FORK_UNNEEDED;
}
