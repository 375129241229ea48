/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/parcel.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(PARCEL_MAX_FDS * sizeof(int))];
};

int socket_peer(int fd, struct ucred *peer)
{
	socklen_t size = sizeof(*peer);

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &size) ? -errno : 0;
}

int parcel_send(int fd, const void *message, size_t size, const struct parcel *parcel)
{
	struct iovec bytes = {.iov_base = (void *)message, .iov_len = size};
	struct msghdr header = {.msg_iov = &bytes, .msg_iovlen = 1};
	union rights rights = {.bytes = {0}};

	if (parcel && parcel->count) {
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		rights.header.cmsg_len = CMSG_LEN(parcel->count * sizeof(int));
		memcpy(CMSG_DATA(&rights.header), parcel->fds, parcel->count * sizeof(int));
		header.msg_control = &rights;
		header.msg_controllen = CMSG_SPACE(parcel->count * sizeof(int));
	}
	return sendmsg(fd, &header, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int parcel_receive(int fd, void *message, size_t size, struct parcel *parcel, int flags)
{
	struct iovec bytes = {.iov_base = message, .iov_len = size};
	union rights rights;
	struct msghdr header = {
		.msg_iov = &bytes,
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = CMSG_LEN(sizeof(parcel->fds)),
	};
	ssize_t length = recvmsg(fd, &header, flags | MSG_DONTWAIT | MSG_TRUNC | MSG_CMSG_CLOEXEC);

	parcel->count = 0;
	if (length < 0)
		return -errno;
	if (CMSG_FIRSTHDR(&header) && rights.header.cmsg_type == SCM_RIGHTS) {
		parcel->count = (rights.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(parcel->fds, CMSG_DATA(&rights.header), parcel->count * sizeof(int));
	}
	if (header.msg_flags & MSG_CTRUNC) {
		int error = parcel->count == PARCEL_MAX_FDS ? -EPROTO : -EMFILE;

		parcel_close(parcel);
		return error;
	}
	return (int)length;
}

void parcel_close(struct parcel *parcel)
{
	while (parcel->count)
		close(parcel->fds[--parcel->count]);
}

uint64_t socket_namespace(int fd)
{
	uint64_t cookie = 0;
	socklen_t size = sizeof(cookie);

	return getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &size) ? 0 : cookie;
}
