/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The descriptors that a same-host link watches with epoll, and their handlers. */
#ifndef LINK_SHM_EVENT_H
#define LINK_SHM_EVENT_H

#include <stdint.h>
#include <sys/epoll.h>

struct shm_link;
struct shm_handler;
typedef void shm_ready_fn(struct shm_link *link, struct shm_handler *handler);

/* Embedded in whatever has a watched descriptor. */
struct shm_handler {
	shm_ready_fn *ready;
};

/* @operation and @events are epoll's. */
int shm_event_watch(int epoll_fd, int operation, int fd, uint32_t events,
		    struct shm_handler *handler);
/* Runs the handlers of the descriptors that are ready. Reap the ended channels afterwards. */
void shm_event_dispatch(struct shm_link *link, int epoll_fd);
/* Wakes whoever sleeps on data_fd. */
void shm_event_wake(struct shm_link *link);

#endif
