/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The progress thread: on standby while the application polls, and running the engine otherwise. */
#include <errno.h>
#include <sched.h>
#include <sys/eventfd.h>

#include "base/thread.h"
#include "engine/engine.h"

#define STANDBY_PERIOD MILLISECOND
/* An application that polls this often within one period needs no help. */
#define ENOUGH_POLLS 8
/* The next packet of a stream is cheaper to wait for than to be woken by. */
#define SPIN (50 * MICROSECOND)

/* The descriptors that the thread waits on: these, then each link's control_fd and data_fd. */
enum {
	FD_WAKE,
	FD_OWNER,
	FD_LINKS,
};

struct progress_loop {
	struct engine *engine;
	struct pollfd fds[FD_LINKS + 2 * LINK_COUNT];
	unsigned int control_count; /* how many come before the data_fds */
	instant_t service_due;
	instant_t counted_since; /* the application's polls */
	instant_t last_wait;	 /* on the descriptors */
	instant_t spin_until;
};

static void thread_wait(struct progress_loop *loop, unsigned int count, instant_t until)
{
	struct timespec span;

	for (unsigned int i = FD_LINKS; i < loop->control_count; i++)
		loop->fds[i] = (struct pollfd){
			.fd = atomic_load(&loop->engine->thread.control_fds[i - FD_LINKS]),
			.events = POLLIN};
	if (ppoll(loop->fds, count, time_until(min_u64(until, loop->service_due), &span), NULL) < 0)
		for (unsigned int i = 0; i < count; i++)
			loop->fds[i].revents = 0;
	loop->last_wait = clock_now();
}

/* Handles all that the last wait found, except packets. */
static void thread_handle_events(struct progress_loop *loop)
{
	struct engine *engine = loop->engine;
	bool service = loop->service_due <= loop->last_wait;
	eventfd_t wakes;

	if (loop->fds[FD_WAKE].revents)
		eventfd_read(engine->thread.wake_fd, &wakes);
	if (loop->fds[FD_OWNER].revents)
		engine->ops->readable(engine);
	for (unsigned int i = FD_LINKS; i < loop->control_count; i++)
		service |= loop->fds[i].revents != 0;
	if (service) {
		engine_lock(engine);
		loop->service_due = engine_service(engine);
		engine_unlock(engine);
	}
}

static bool thread_is_unneeded(struct progress_loop *loop, instant_t now)
{
	atomic_uint *polls = &loop->engine->thread.polls;
	bool enough = atomic_load(polls) >= ENOUGH_POLLS;

	if (enough || now - loop->counted_since > STANDBY_PERIOD) {
		atomic_store(polls, 0);
		loop->counted_since = now;
	}
	return enough;
}

/* Runs the engine once, and sleeps if it is idle. Releases the lock. */
static void thread_progress(struct progress_loop *loop)
{
	struct engine *engine = loop->engine;
	struct engine_thread *thread = &engine->thread;
	bool awaited = thread->awaited;
	instant_t now, until;

	engine_tick(engine);
	now = engine->now;
	if (engine_run(engine))
		loop->spin_until = clock_now() + SPIN;
	/* The application that has just been woken may need this core. */
	if (awaited && !thread->awaited)
		loop->spin_until = 0;
	until = engine->deadline;
	if (until <= now || now < loop->spin_until) {
		engine_unlock(engine);
		sched_yield();
		if (now < loop->last_wait + STANDBY_PERIOD)
			return;
		thread_wait(loop, loop->control_count, 0);
	} else {
		if (!engine_arm(engine, loop->fds + loop->control_count))
			until = 0;
		thread->asleep_until = until;
		engine_unlock(engine);
		thread_wait(loop, 2 * loop->control_count - FD_LINKS, until);
		engine_lock(engine);
		thread->asleep_until = 0;
		engine_disarm(engine);
		engine_unlock(engine);
	}
	thread_handle_events(loop);
}

static void *thread_main(void *argument)
{
	struct engine *engine = argument;
	struct engine_thread *thread = &engine->thread;
	struct progress_loop loop = {
		.engine = engine,
		.fds[FD_WAKE] = {.fd = thread->wake_fd, .events = POLLIN},
		.fds[FD_OWNER] = {.fd = thread->owner_fd, .events = POLLIN},
	};

	loop.control_count = FD_LINKS + engine_lock(engine)->link_count;
	engine_unlock(engine);
	while (atomic_load(&thread->running)) {
		instant_t now = clock_now();

		/* Set before the polls are counted, so that no hand-over is missed. */
		atomic_store(&thread->standby, true);
		if (thread_is_unneeded(&loop, now)) {
			thread_wait(&loop, loop.control_count, now + STANDBY_PERIOD);
			thread_handle_events(&loop);
		} else {
			atomic_store(&thread->standby, false);
			engine_lock(engine);
			thread_progress(&loop);
		}
	}
	return NULL;
}

int engine_start_thread(struct engine *engine, int owner_fd)
{
	struct engine_thread *thread = &engine->thread;
	int error;

	thread->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (thread->wake_fd < 0)
		return -errno;
	thread->owner_fd = owner_fd;
	thread->running = true;
	error = start_thread(&thread->id, thread_main, engine);
	if (error)
		thread->running = false;
	else
		pthread_setname_np(thread->id, "suet");
	return error;
}

void engine_stop_thread(struct engine *engine)
{
	if (!atomic_exchange(&engine->thread.running, false))
		return;
	eventfd_write(engine->thread.wake_fd, 1);
	pthread_join(engine->thread.id, NULL);
}
