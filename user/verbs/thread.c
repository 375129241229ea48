/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The context's thread dozes while the application polls, and runs the engine otherwise. */
#include <sched.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"
#include "verbs/diagnostics/report.h"
#include "verbs/engine.h"

#define DOZE MILLISECOND
/* An application that polls this often within one doze needs no help. */
#define ENOUGH_POLLS 8
/* The next packet of a stream is cheaper to wait for than to be woken by. */
#define SPIN (50 * MICROSECOND)

/* The descriptors that the thread waits on: these, then each link's control_fd and data_fd. */
enum {
	WATCH_WAKE,
	WATCH_REPORT,
	WATCH_LINKS,
};

struct watcher {
	struct context *context;
	struct pollfd fds[WATCH_LINKS + 2 * LINK_COUNT];
	unsigned int always; /* how many come before the data_fds */
	instant_t service_due;
	instant_t counted_since; /* the application's polls */
	instant_t watched;	 /* the descriptors, last */
	instant_t spin_until;
};

OUT_OF_LINE void thread_wake(struct context *context)
{
	context->handover.asleep_until = 0;
	eventfd_write(context->handover.wake_fd, 1);
}

void thread_take_over(struct context *context)
{
	struct handover *handover = &context->handover;

	handover->awaited = true;
	atomic_store(&handover->polls, 0);
	if (atomic_exchange(&handover->dozing, false))
		thread_wake(context);
}

static void watch(struct watcher *self, unsigned int count, instant_t until)
{
	struct timespec span;

	if (ppoll(self->fds, count, time_until(min_u64(until, self->service_due), &span), NULL) < 0)
		for (unsigned int i = 0; i < count; i++)
			self->fds[i].revents = 0;
	self->watched = clock_now();
}

/* Attends to all that the last watch found, but packets. */
static void attend(struct watcher *self)
{
	struct context *context = self->context;
	bool service = self->service_due <= self->watched;
	eventfd_t wakes;

	if (self->fds[WATCH_WAKE].revents)
		eventfd_read(context->handover.wake_fd, &wakes);
	if (self->fds[WATCH_REPORT].revents)
		report_serve(context);
	for (unsigned int i = WATCH_LINKS; i < self->always; i++)
		service |= self->fds[i].revents != 0;
	if (service) {
		lock_take(&context->lock);
		self->service_due = engine_service(context);
		context_unlock(context);
	}
}

static bool application_is_polling(struct watcher *self, instant_t now)
{
	atomic_uint *polls = &self->context->handover.polls;
	bool enough = atomic_load(polls) >= ENOUGH_POLLS;

	if (enough || now - self->counted_since > DOZE) {
		atomic_store(polls, 0);
		self->counted_since = now;
	}
	return enough;
}

/* Runs the engine once, and sleeps if it is idle. Releases the context's lock. */
static void stand_in(struct watcher *self)
{
	struct context *context = self->context;
	struct handover *handover = &context->handover;
	bool awaited = handover->awaited;
	instant_t now, until;

	context_tick(context);
	now = context->now;
	if (engine_run(context))
		self->spin_until = clock_now() + SPIN;
	/* The application that has just been woken may need this core. */
	if (awaited && !handover->awaited)
		self->spin_until = 0;
	until = context->deadline;
	if (until <= now || now < self->spin_until) {
		context_unlock(context);
		sched_yield();
		if (now < self->watched + DOZE)
			return;
		watch(self, self->always, 0);
	} else {
		if (!engine_rest(context, self->fds + self->always))
			until = 0;
		handover->asleep_until = until;
		context_unlock(context);
		watch(self, self->always + context->link_count, until);
		lock_take(&context->lock);
		handover->asleep_until = 0;
		engine_rise(context);
		context_unlock(context);
	}
	attend(self);
}

static void *run(void *argument)
{
	struct context *context = argument;
	struct handover *handover = &context->handover;
	struct watcher self = {
		.context = context,
		.fds[WATCH_WAKE] = {.fd = handover->wake_fd, .events = POLLIN},
		.fds[WATCH_REPORT] = {.fd = context->report_fd, .events = POLLIN},
		.always = WATCH_LINKS + context->link_count,
	};

	for (unsigned int i = 0; i < context->link_count; i++)
		self.fds[WATCH_LINKS + i] =
			(struct pollfd){.fd = context->links[i]->control_fd, .events = POLLIN};
	while (!atomic_load(&handover->stop)) {
		instant_t now = clock_now();

		/* Said before the polls are counted, so that a take-over in between is not missed.
		 */
		atomic_store(&handover->dozing, true);
		if (application_is_polling(&self, now)) {
			watch(&self, self.always, now + DOZE);
			attend(&self);
		} else {
			atomic_store(&handover->dozing, false);
			lock_take(&context->lock);
			stand_in(&self);
		}
	}
	return NULL;
}

int thread_start(struct context *context)
{
	struct handover *handover = &context->handover;
	int error;

	handover->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (handover->wake_fd < 0)
		return fail_system("an eventfd");
	error = -start_thread(&handover->thread, run, context);
	if (error)
		return fail(error, "cannot start a thread: %s; check `ulimit -u`", strerror(error));
	pthread_setname_np(handover->thread, "suet");
	handover->started = true;
	return 0;
}

void thread_stop(struct context *context)
{
	struct handover *handover = &context->handover;

	if (!handover->started)
		return;
	atomic_store(&handover->stop, true);
	eventfd_write(handover->wake_fd, 1);
	pthread_join(handover->thread, NULL);
	handover->started = false;
}
