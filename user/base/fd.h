/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Descriptors, of which a negative one stands for none. */
#ifndef BASE_FD_H
#define BASE_FD_H

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <unistd.h>

/* Closes *@fd, and leaves none. */
static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Returns *@fd, and leaves none. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

/* Returns a close-on-exec copy, or a negative errno. */
static inline int copy_fd(int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	return copy < 0 ? -errno : copy;
}

/* epoll_ctl(), with @data as the event's pointer. Returns 0 or a negative errno. */
static inline int epoll_watch(int epoll_fd, int operation, int fd, uint32_t events, void *data)
{
	struct epoll_event event = {.events = events, .data.ptr = data};

	return epoll_ctl(epoll_fd, operation, fd, &event) ? -errno : 0;
}

#endif
