/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Sends and receives descriptor messages, and has the other helpers for Unix sockets. */
#include "link/fd_message.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "link/error.h"

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(FD_LIST_MAX * sizeof(int))];
};

int socket_peer(int fd, struct ucred *peer)
{
	socklen_t size = sizeof(*peer);

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &size) ? -errno : 0;
}

int fd_message_send(int fd, const void *message, size_t size, const struct fd_list *fds)
{
	struct iovec bytes = {.iov_base = (void *)message, .iov_len = size};
	struct msghdr header = {.msg_iov = &bytes, .msg_iovlen = 1};
	union rights rights = {.bytes = {0}};

	if (fds && fds->count) {
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		rights.header.cmsg_len = CMSG_LEN(fds->count * sizeof(int));
		memcpy(CMSG_DATA(&rights.header), fds->fds, fds->count * sizeof(int));
		header.msg_control = &rights;
		header.msg_controllen = CMSG_SPACE(fds->count * sizeof(int));
	}
	return sendmsg(fd, &header, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int fd_message_receive(int fd, void *message, size_t size, struct fd_list *fds, int flags)
{
	struct iovec bytes = {.iov_base = message, .iov_len = size};
	union rights rights;
	struct msghdr header = {
		.msg_iov = &bytes,
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = CMSG_LEN(sizeof(fds->fds)),
	};
	ssize_t length = recvmsg(fd, &header, flags | MSG_DONTWAIT | MSG_TRUNC | MSG_CMSG_CLOEXEC);

	fds->count = 0;
	if (length < 0)
		return -errno;
	if (CMSG_FIRSTHDR(&header) && rights.header.cmsg_type == SCM_RIGHTS) {
		fds->count = (rights.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(fds->fds, CMSG_DATA(&rights.header), fds->count * sizeof(int));
	}
	if (header.msg_flags & MSG_CTRUNC) {
		int error = fds->count == FD_LIST_MAX ? -EPROTO : -EMFILE;

		fd_list_close(fds);
		return error;
	}
	return (int)length;
}

void fd_list_close(struct fd_list *fds)
{
	while (fds->count)
		close(fds->fds[--fds->count]);
}

uint64_t socket_netns_cookie(int fd)
{
	uint64_t cookie = 0;
	socklen_t size = sizeof(cookie);

	return getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &size) ? 0 : cookie;
}

bool socket_has_hung_up(int fd, int wait_ms)
{
	struct pollfd socket = {.fd = fd, .events = POLLRDHUP};

	return socket.fd < 0 || poll(&socket, 1, wait_ms) > 0;
}

static int socket_option(int fd, int option)
{
	int value = -1;
	socklen_t size = sizeof(value);

	getsockopt(fd, SOL_SOCKET, option, &value, &size);
	return value;
}

bool socket_is_seqpacket(int fd)
{
	return socket_option(fd, SO_DOMAIN) == AF_UNIX &&
	       socket_option(fd, SO_TYPE) == SOCK_SEQPACKET;
}

bool socket_peer_is_trusted(int socket)
{
	struct ucred peer;

	return !socket_peer(socket, &peer) && (peer.uid == 0 || peer.uid == geteuid());
}

socklen_t abstract_address(struct sockaddr_un *address, const char *format, ...)
{
	va_list arguments;

	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	va_start(arguments, format);
	vsnprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, format, arguments);
	va_end(arguments);
	return offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1);
}

int nonblocking_socket(int domain, int type)
{
	int fd = socket(domain, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	return fd < 0 ? -errno : fd;
}

int seqpacket_socket(void)
{
	return nonblocking_socket(AF_UNIX, SOCK_SEQPACKET);
}

int socket_wait(int socket, short events, instant_t deadline)
{
	for (instant_t now = clock_now(); now < deadline; now = clock_now()) {
		int ready = poll(&(struct pollfd){socket, events, 0}, 1,
				 (int)((deadline - now) / MILLISECOND) + 1);

		if (ready > 0)
			return 0;
		if (ready < 0 && errno != EINTR)
			return last_error();
	}
	return -ETIMEDOUT;
}
