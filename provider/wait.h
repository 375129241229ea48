/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What a thread sleeps on while it waits for a queue or a counter. */
#ifndef PROVIDER_WAIT_H
#define PROVIDER_WAIT_H

#include <pthread.h>

#include "provider.h"

/* The lock of the object that embeds this guards it. */
struct waiter {
	enum fi_wait_obj kind;
	int fd; /* for poll(): readable when @event_fd or the shared descriptor is */
	int event_fd;
	bool armed, signalled;
	unsigned int wakeups;
	/* The eventfd stays readable until every thread that slept at the last signal has woken. */
	unsigned int sleepers, unwoken;
};

/* @shared is a further descriptor that ends a sleep, or -1. */
int waiter_init(struct waiter *waiter, enum fi_wait_obj kind, int shared);
void waiter_destroy(struct waiter *waiter);
/* Answers FI_GETWAIT and FI_GETWAITOBJ. */
int waiter_control(const struct waiter *waiter, int command, void *argument);

/* Forgets earlier wake-ups, and has the next one end a sleep. Call it having found nothing. */
void waiter_arm(struct waiter *waiter);
void waiter_signal(struct waiter *waiter);
/*
 * Arms, and drops @lock while it sleeps. Returns 0 when it is worth looking again, -FI_EINTR after
 * a signal handler, and -FI_ETIMEDOUT if @deadline had passed.
 */
int waiter_sleep(struct waiter *waiter, pthread_mutex_t *lock, instant_t deadline);

/* Makes no system call unless somebody may be asleep. */
static inline void waiter_wake(struct waiter *waiter)
{
	if (unlikely(waiter->armed))
		waiter_signal(waiter);
}

/* Returns an epoll descriptor that is readable while either is, or a negative error. */
int epoll_of_two(int first, int second);

#endif
