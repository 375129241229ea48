/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/xdp/channel.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(union channel_files))];
};

void channel_files_close(union channel_files *files)
{
	for (int i = 0; i < CHANNEL_MAX_FILES; i++)
		close_fd(&files->all[i]);
}

int channel_send(int socket, const void *message, size_t size, const union channel_files *files)
{
	struct iovec data = {(void *)message, size};
	struct msghdr header = {.msg_iov = &data, .msg_iovlen = 1};
	union rights rights = {.space = {0}};
	size_t count = 0;

	while (count < CHANNEL_MAX_FILES && files->all[count] >= 0)
		count++;
	if (count) {
		rights.header.cmsg_len = CMSG_LEN(count * sizeof(int));
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		memcpy(rights.space + CMSG_LEN(0), files->all, count * sizeof(int));
		header.msg_control = &rights;
		header.msg_controllen = CMSG_SPACE(count * sizeof(int));
	}
	return sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? last_error() : 0;
}

int channel_receive(int socket, void *message, size_t size, union channel_files *files)
{
	struct iovec data = {message, size};
	union rights rights;
	struct msghdr header = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = CMSG_LEN(sizeof(*files)),
	};
	ssize_t length = recvmsg(socket, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC | MSG_TRUNC);

	*files = NO_CHANNEL_FILES;
	if (length < 0)
		return last_error();
	if (CMSG_FIRSTHDR(&header) && rights.header.cmsg_level == SOL_SOCKET &&
	    rights.header.cmsg_type == SCM_RIGHTS)
		memcpy(files->all, rights.space + CMSG_LEN(0),
		       rights.header.cmsg_len - CMSG_LEN(0));
	if (length == (ssize_t)size && !(header.msg_flags & MSG_CTRUNC))
		return 0;
	channel_files_close(files);
	if (header.msg_flags & MSG_CTRUNC)
		return -EMFILE;
	return length ? -EBADMSG : -EPIPE;
}

int channel_wait(int socket, short events, instant_t deadline)
{
	for (instant_t now = monotonic_now(); now < deadline; now = monotonic_now()) {
		int ready = poll(&(struct pollfd){socket, events, 0}, 1,
				 (int)((deadline - now) / MILLISECOND) + 1);

		if (ready > 0)
			return 0;
		if (ready < 0 && errno != EINTR)
			return last_error();
	}
	return -ETIMEDOUT;
}

static int socket_option(int fd, int option)
{
	int value = -1;
	socklen_t size = sizeof(value);

	getsockopt(fd, SOL_SOCKET, option, &value, &size);
	return value;
}

bool is_packet_socket(int fd)
{
	return socket_option(fd, SO_DOMAIN) == AF_UNIX &&
	       socket_option(fd, SO_TYPE) == SOCK_SEQPACKET;
}

int channel_peer(int socket, struct ucred *peer)
{
	socklen_t size = sizeof(*peer);

	return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &size) ? last_error() : 0;
}

bool channel_peer_is_trusted(int socket)
{
	struct ucred peer;

	return !channel_peer(socket, &peer) && (peer.uid == 0 || peer.uid == geteuid());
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
