/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Messages with descriptors, on Unix sockets. Nothing waits, and failures are negative errnos. */
#ifndef LINK_PARCEL_H
#define LINK_PARCEL_H

#include <stdint.h>
#include <sys/socket.h>

#define PARCEL_MAX_FDS 8

/* Descriptors that travel with a message. */
struct parcel {
	unsigned int count;
	int fds[PARCEL_MAX_FDS];
};

/* @parcel may be NULL. */
int parcel_send(int fd, const void *message, size_t size, const struct parcel *parcel);
/* Returns the message's whole length, which may exceed @size, or 0 once the peer has hung up. */
int parcel_receive(int fd, void *message, size_t size, struct parcel *parcel, int flags);
void parcel_close(struct parcel *parcel);

/* The process that made the other end of @fd. */
int socket_peer(int fd, struct ucred *peer);
/* Tells the network namespace of socket @fd from all others. */
uint64_t socket_namespace(int fd);

#endif
