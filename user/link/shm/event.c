/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Watches descriptors, and runs their handlers. */
#include <sys/eventfd.h>

#include "link/shm/shm_link.h"

#define EVENTS_AT_ONCE 64

int shm_event_watch(int epoll_fd, int operation, int fd, uint32_t events,
		    struct shm_handler *handler)
{
	struct epoll_event event = {.events = events, .data.ptr = handler};

	return epoll_ctl(epoll_fd, operation, fd, &event) ? -errno : 0;
}

/* A handler may end channels, but only reaping frees them, so no event is left dangling. */
void shm_event_dispatch(struct shm_link *link, int epoll_fd)
{
	struct epoll_event events[EVENTS_AT_ONCE];
	int count = epoll_wait(epoll_fd, events, ARRAY_SIZE(events), 0);

	for (int i = 0; i < count; i++) {
		struct shm_handler *handler = events[i].data.ptr;
		eventfd_t wakes;

		if (handler)
			handler->ready(link, handler);
		else
			eventfd_read(link->wake_fd, &wakes);
	}
}

void shm_event_wake(struct shm_link *link)
{
	if (link->asleep)
		eventfd_write(link->wake_fd, 1);
}
