/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * How processes of one host find each other: by abstract Unix sockets, which belong to a network
 * namespace and vanish with their owner. Nothing here blocks, and every descriptor is
 * close-on-exec. Failures are negative errnos.
 */
#ifndef LINK_SOCKET_NAMESPACE_H
#define LINK_SOCKET_NAMESPACE_H

#include "base/fd.h"
#include "link/fd_message.h"

/* What the prefixes of all users' `local` devices start with. A uid and a slash follow. */
#define ALL_USERS_PREFIX "suet/user-"

/* The network namespace, and the prefix of the names in it, that belong to one device. */
struct socket_namespace {
	int namespace_fd; /* -1 without /proc */
	uint64_t cookie;
	char prefix[32];
};

/* @ifindex 0 stands for the user's `local` device. The caller closes namespace_fd. */
int socket_namespace_open(struct socket_namespace *names, unsigned int ifindex);
/* Returns a socket of any kind in that network namespace. */
int socket_namespace_socket(const struct socket_namespace *names, int domain, int type);
/* Both return a socket: -EADDRINUSE if @name is taken; -ECONNREFUSED if it is not; -EAGAIN. */
int socket_namespace_listen(const struct socket_namespace *names, const char *name);
int socket_namespace_connect(const struct socket_namespace *names, const char *name);
/* Whether @fd is a socket that socket_namespace_listen() gave, here or in another process. */
bool socket_namespace_owns(const struct socket_namespace *names, int fd);
/* The index of the interface that such a socket belongs to, or 0. */
unsigned int socket_namespace_interface(int fd);

#endif
