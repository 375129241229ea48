/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * How processes of one host find each other and share memory: abstract Unix sockets, which belong
 * to a network namespace and vanish with their owner, and sealed memfds. Nothing here blocks, and
 * every descriptor is close-on-exec. Failures are negative errnos.
 */
#ifndef LINK_SHM_MEETING_H
#define LINK_SHM_MEETING_H

#include "base/base.h"
#include "base/fd.h"
#include "link/parcel.h"

/* The network namespace, and the names in it, that a link keeps to. */
struct venue {
	int namespace_fd; /* -1 without /proc */
	uint64_t cookie;
	char prefix[32];
};

/* @ifindex 0 stands for the user's `local` device. */
int venue_open(struct venue *venue, unsigned int ifindex);
/* Widens a `local` venue to those of all users. Names then start with a uid and a slash. */
void venue_take_in_all_users(struct venue *venue);
void venue_close(struct venue *venue);
/* Both return a socket: -EADDRINUSE if @name is taken; -ECONNREFUSED if it is not; -EAGAIN. */
int venue_listen(const struct venue *venue, const char *name);
int venue_call(const struct venue *venue, const char *name);
/* Whether @fd is a socket that venue_listen() gave, here or in another process. */
bool venue_owns(const struct venue *venue, int fd);

/* Returns the descriptor of @size zero bytes. */
int shared_create(const char *name, size_t size);
/* -EPROTO unless @fd has @size bytes that nobody can take away. A forked child gets no mapping. */
int shared_map(int fd, size_t size, void **memory);

#endif
