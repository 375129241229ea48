/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "wait.h"

#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

int epoll_of_two(int first, int second)
{
	struct epoll_event readable = {.events = EPOLLIN};
	int fd = epoll_create1(EPOLL_CLOEXEC), error;

	if (fd < 0)
		return -errno;
	if (!epoll_ctl(fd, EPOLL_CTL_ADD, first, &readable) &&
	    (second < 0 || !epoll_ctl(fd, EPOLL_CTL_ADD, second, &readable)))
		return fd;
	error = -errno;
	close(fd);
	return error;
}

int waiter_init(struct waiter *waiter, enum fi_wait_obj kind, int shared)
{
	*waiter = (struct waiter){.kind = kind, .fd = -1, .event_fd = -1};
	if (kind == FI_WAIT_NONE || kind == FI_WAIT_YIELD)
		return 0;
	if (kind != FI_WAIT_UNSPEC && kind != FI_WAIT_FD) {
		warn(FI_LOG_CORE, "this wait object is not supported: use FI_WAIT_FD");
		return -FI_ENOSYS;
	}
	waiter->kind = FI_WAIT_FD;
	waiter->event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (waiter->event_fd < 0)
		return -errno;
	waiter->fd = epoll_of_two(waiter->event_fd, shared);
	if (waiter->fd >= 0)
		return 0;
	close(waiter->event_fd);
	return waiter->fd;
}

void waiter_destroy(struct waiter *waiter)
{
	if (waiter->kind != FI_WAIT_FD)
		return;
	close(waiter->fd);
	close(waiter->event_fd);
}

int waiter_control(const struct waiter *waiter, int command, void *argument)
{
	switch (command) {
	case FI_GETWAIT:
		if (waiter->kind != FI_WAIT_FD)
			return -FI_ENODATA;
		*(int *)argument = waiter->fd;
		return 0;
	case FI_GETWAITOBJ:
		*(enum fi_wait_obj *)argument = waiter->kind;
		return 0;
	default:
		return -FI_ENOSYS;
	}
}

void waiter_arm(struct waiter *waiter)
{
	eventfd_t wakeups;

	if (waiter->signalled && !waiter->unwoken) {
		eventfd_read(waiter->event_fd, &wakeups);
		waiter->signalled = false;
	}
	waiter->armed = waiter->kind == FI_WAIT_FD;
}

void waiter_signal(struct waiter *waiter)
{
	eventfd_write(waiter->event_fd, 1);
	waiter->signalled = true;
	waiter->armed = false;
	waiter->wakeups++;
	waiter->unwoken = waiter->sleepers;
}

static int await_readable(int fd, instant_t now, instant_t deadline)
{
	struct timespec left = {(time_t)((deadline - now) / SECOND),
				(long)((deadline - now) % SECOND)};
	struct pollfd readable = {.fd = fd, .events = POLLIN};

	if (ppoll(&readable, 1, deadline == NEVER ? NULL : &left, NULL) < 0 && errno == EINTR)
		return -FI_EINTR;
	return 0;
}

int waiter_sleep(struct waiter *waiter, pthread_mutex_t *lock, instant_t deadline)
{
	unsigned int wakeups = waiter->wakeups;
	instant_t now = clock_now();
	bool can_block;
	int result = 0;

	if (now >= deadline)
		return -FI_ETIMEDOUT;
	waiter_arm(waiter);
	can_block = waiter->armed && !waiter->signalled;
	waiter->sleepers++;
	pthread_mutex_unlock(lock);
	if (can_block)
		result = await_readable(waiter->fd, now, deadline);
	else
		sched_yield();
	pthread_mutex_lock(lock);
	waiter->sleepers--;
	waiter->unwoken -= waiter->wakeups != wakeups;
	return result;
}
