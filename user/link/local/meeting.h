/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * How processes of one host find each other and share memory: abstract Unix sockets, which belong
 * to a network namespace and vanish with their owner, and sealed memfds. Nothing here blocks, and
 * every descriptor is close-on-exec. Failures are negative errnos.
 */
#ifndef LINK_LOCAL_MEETING_H
#define LINK_LOCAL_MEETING_H

#include <sys/socket.h>

#include "base/base.h"
#include "base/fd.h"

/* The network namespace, and the names in it, that a link keeps to. */
struct venue {
	int namespace_fd; /* -1 without /proc */
	uint64_t cookie;
	char prefix[32];
};

#define PARCEL_MAX_FDS 3

/* Descriptors that travel with a message. */
struct parcel {
	unsigned int count;
	int fds[PARCEL_MAX_FDS];
};

/* @ifindex 0 stands for the user's `local` device. */
int venue_open(struct venue *venue, unsigned int ifindex);
void venue_close(struct venue *venue);
/* Both return a socket: -EADDRINUSE if @name is taken; -ECONNREFUSED if it is not; -EAGAIN. */
int venue_listen(const struct venue *venue, const char *name);
int venue_call(const struct venue *venue, const char *name);
/* Whether @fd is a socket that venue_listen() gave, here or in another process. */
bool venue_owns(const struct venue *venue, int fd);

int meeting_peer(int fd, struct ucred *peer);
/* @parcel may be NULL. */
int meeting_send(int fd, const void *message, size_t size, const struct parcel *parcel);
/* Returns the message's whole length, which may exceed @size, or 0 once the peer has hung up. */
int meeting_receive(int fd, void *message, size_t size, struct parcel *parcel, int flags);
void parcel_close(struct parcel *parcel);

/* Returns the descriptor of @size zero bytes. */
int shared_create(const char *name, size_t size);
/* -EPROTO unless @fd has @size bytes that nobody can take away. A forked child gets no mapping. */
int shared_map(int fd, size_t size, void **memory);

#endif
