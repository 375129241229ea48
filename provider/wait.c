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

	if (waiter->rung)
		eventfd_read(waiter->bell, &rings);
	waiter->rung = false;
	waiter->armed = waiter->kind == FI_WAIT_FD;
}

void waiter_ring(struct waiter *waiter)
{
	eventfd_write(waiter->bell, 1);
	waiter->rung = true;
	waiter->armed = false;
}

bool waiter_sleep(const struct waiter *waiter, instant_t deadline)
{
	struct pollfd readable = {.fd = waiter->fd, .events = POLLIN};
	instant_t now = clock_now();
	struct timespec left;

	if (now >= deadline)
		return false;
	if (waiter->kind != FI_WAIT_FD) {
		sched_yield();
		return true;
	}
	left.tv_sec = (time_t)((deadline - now) / SECOND);
	left.tv_nsec = (long)((deadline - now) % SECOND);
	ppoll(&readable, 1, deadline == NEVER ? NULL : &left, NULL);
	return true;
}
