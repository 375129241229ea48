/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/xdp/channel.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void channel_files_close(union channel_files *files)
{
	for (int i = 0; i < CHANNEL_MAX_FILES; i++)
		close_fd(&files->all[i]);
}

int channel_send(int socket, const void *message, size_t size, const union channel_files *files)
{
	struct fd_list fds = {};

	for (; fds.count < CHANNEL_MAX_FILES && files->all[fds.count] >= 0; fds.count++)
		fds.fds[fds.count] = files->all[fds.count];
	return fd_message_send(socket, message, size, &fds);
}

int channel_receive(int socket, void *message, size_t size, union channel_files *files)
{
	struct fd_list fds;
	int length = fd_message_receive(socket, message, size, &fds, 0);

	*files = NO_CHANNEL_FILES;
	if (length == (int)size) {
		memcpy(files->all, fds.fds, fds.count * sizeof(*fds.fds));
		return 0;
	}
	fd_list_close(&fds);
	if (length < 0)
		return length;
	return length ? -EBADMSG : -EPIPE;
}

int channel_wait(int socket, short events, instant_t deadline)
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

bool channel_peer_is_trusted(int socket)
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
