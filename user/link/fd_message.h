/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Messages with descriptors, on Unix sockets. Failures are negative errnos. */
#ifndef LINK_FD_MESSAGE_H
#define LINK_FD_MESSAGE_H

#include <sys/socket.h>
#include <sys/un.h>

#include "base/base.h"

#define FD_LIST_MAX 8

/* Descriptors that travel with a message. */
struct fd_list {
	unsigned int count;
	int fds[FD_LIST_MAX];
};

/* Neither waits. @fds may be NULL. */
int fd_message_send(int fd, const void *message, size_t size, const struct fd_list *fds);
/* Returns the message's whole length, which may exceed @size, or 0 once the peer has hung up. */
int fd_message_receive(int fd, void *message, size_t size, struct fd_list *fds, int flags);
void fd_list_close(struct fd_list *fds);

/* Each returns a socket that does not block. */
int nonblocking_socket(int domain, int type);
int seqpacket_socket(void);
/* Waits for @events, or a hang-up, until @deadline. */
int socket_wait(int socket, short events, instant_t deadline);
/* The process that made the other end of @fd. */
int socket_peer(int fd, struct ucred *peer);
bool socket_is_seqpacket(int fd);
/* Whether the process that made the other end of @socket was root, or of our own user. */
bool socket_peer_is_trusted(int socket);
/* Waits up to @wait_ms for the peer to hang up. A negative @fd counts as hung up. */
bool socket_has_hung_up(int fd, int wait_ms);
/* Tells the network namespace of socket @fd from all others. */
uint64_t socket_netns_cookie(int fd);
/* Fills in an abstract address, and returns its length. */
socklen_t abstract_address(struct sockaddr_un *address, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
