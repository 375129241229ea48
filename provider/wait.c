/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "wait.h"

#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

int either_descriptor(int first, int second)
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
	*waiter = (struct waiter){.kind = kind, .fd = -1, .bell = -1};
	if (kind == FI_WAIT_NONE || kind == FI_WAIT_YIELD)
		return 0;
	if (kind != FI_WAIT_UNSPEC && kind != FI_WAIT_FD) {
		warn(FI_LOG_CORE, "this wait object is not supported: use FI_WAIT_FD");
		return -FI_ENOSYS;
	}
	waiter->kind = FI_WAIT_FD;
	waiter->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (waiter->bell < 0)
		return -errno;
	waiter->fd = either_descriptor(waiter->bell, shared);
	if (waiter->fd >= 0)
		return 0;
	close(waiter->bell);
	return waiter->fd;
}

void waiter_destroy(struct waiter *waiter)
{
	if (waiter->kind != FI_WAIT_FD)
		return;
	close(waiter->fd);
	close(waiter->bell);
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
	eventfd_t rings;

	if (waiter->rung && !waiter->unwoken) {
		eventfd_read(waiter->bell, &rings);
		waiter->rung = false;
	}
	waiter->armed = waiter->kind == FI_WAIT_FD;
}

void waiter_ring(struct waiter *waiter)
{
	eventfd_write(waiter->bell, 1);
	waiter->rung = true;
	waiter->armed = false;
	waiter->rings++;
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
	unsigned int rings = waiter->rings;
	instant_t now = clock_now();
	bool can_block;
	int result = 0;

	if (now >= deadline)
		return -FI_ETIMEDOUT;
	waiter_arm(waiter);
	can_block = waiter->armed && !waiter->rung;
	waiter->sleepers++;
	pthread_mutex_unlock(lock);
	if (can_block)
		result = await_readable(waiter->fd, now, deadline);
	else
		sched_yield();
	pthread_mutex_lock(lock);
	waiter->sleepers--;
	waiter->unwoken -= waiter->rings != rings;
	return result;
}
