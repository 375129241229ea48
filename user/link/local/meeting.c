/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/local/meeting.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/vfs.h>
#include <unistd.h>

#define OWN_NAMESPACE "/proc/thread-self/ns/net"

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(PARCEL_MAX_FDS * sizeof(int))];
};

static int close_with_errno(int fd)
{
	int error = -errno;

	close(fd);
	return error;
}

static int new_socket(void)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	return fd < 0 ? -errno : fd;
}

static uint64_t namespace_cookie(int fd)
{
	uint64_t cookie = 0;
	socklen_t size = sizeof(cookie);

	return getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &size) ? 0 : cookie;
}

int venue_open(struct venue *venue, unsigned int ifindex)
{
	int fd = new_socket();

	venue->namespace_fd = -1;
	if (fd < 0)
		return fd;
	venue->cookie = namespace_cookie(fd);
	close(fd);
	venue->namespace_fd = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
	if (venue->namespace_fd < 0 && errno != ENOENT && errno != EACCES)
		return -errno;
	(void)snprintf(venue->prefix, sizeof(venue->prefix), "suet/%s-%u",
		       ifindex ? "interface" : "user", ifindex ? ifindex : geteuid());
	return 0;
}

void venue_close(struct venue *venue)
{
	close_fd(&venue->namespace_fd);
}

/* The calling thread may have moved to another namespace since the venue was opened. */
static int venue_socket(const struct venue *venue)
{
	int fd = new_socket(), here;

	if (fd < 0 || namespace_cookie(fd) == venue->cookie)
		return fd;
	close(fd);
	here = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
	if (here < 0)
		return -errno;
	/* Entering our own first shows that there is a way back. */
	if (setns(here, CLONE_NEWNET) || setns(venue->namespace_fd, CLONE_NEWNET))
		return close_with_errno(here);
	fd = new_socket();
	if (setns(here, CLONE_NEWNET) && fd >= 0)
		fd = close_with_errno(fd);
	close(here);
	return fd;
}

static socklen_t venue_address(const struct venue *venue, const char *name,
			       struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	return offsetof(struct sockaddr_un, sun_path) + 1 +
	       snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "%s/%s",
			venue->prefix, name);
}

int venue_listen(const struct venue *venue, const char *name)
{
	struct sockaddr_un address;
	socklen_t size = venue_address(venue, name, &address);
	int fd = venue_socket(venue);

	if (fd >= 0 && (bind(fd, (struct sockaddr *)&address, size) || listen(fd, SOMAXCONN)))
		return close_with_errno(fd);
	return fd;
}

int venue_call(const struct venue *venue, const char *name)
{
	struct sockaddr_un address;
	socklen_t size = venue_address(venue, name, &address);
	int fd = venue_socket(venue);

	if (fd >= 0 && connect(fd, (struct sockaddr *)&address, size))
		return close_with_errno(fd);
	return fd;
}

bool venue_owns(const struct venue *venue, int fd)
{
	struct sockaddr_un stem, address = {0};
	socklen_t stem_size = venue_address(venue, "", &stem), size = sizeof(address);

	return namespace_cookie(fd) == venue->cookie &&
	       !getsockname(fd, (struct sockaddr *)&address, &size) &&
	       !memcmp(&address, &stem, stem_size);
}

int meeting_peer(int fd, struct ucred *peer)
{
	socklen_t size = sizeof(*peer);

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &size) ? -errno : 0;
}

int meeting_send(int fd, const void *message, size_t size, const struct parcel *parcel)
{
	struct iovec bytes = {.iov_base = (void *)message, .iov_len = size};
	struct msghdr header = {.msg_iov = &bytes, .msg_iovlen = 1};
	union rights rights = {.bytes = {0}};

	if (parcel) {
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		rights.header.cmsg_len = CMSG_LEN(parcel->count * sizeof(int));
		memcpy(CMSG_DATA(&rights.header), parcel->fds, parcel->count * sizeof(int));
		header.msg_control = &rights;
		header.msg_controllen = CMSG_SPACE(parcel->count * sizeof(int));
	}
	return sendmsg(fd, &header, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int meeting_receive(int fd, void *message, size_t size, struct parcel *parcel, int flags)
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

int shared_create(const char *name, size_t size)
{
	int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0)
		return -errno;
	if (ftruncate(fd, (off_t)size) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return close_with_errno(fd);
	return fd;
}

int shared_map(int fd, size_t size, void **memory)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct statfs file_system;
	struct stat status;
	void *mapping;

	/* A file that shrinks, or a hole in huge pages, would bring SIGBUS. */
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstatfs(fd, &file_system) ||
	    file_system.f_type != TMPFS_MAGIC || fstat(fd, &status) ||
	    (size_t)status.st_size != size)
		return -EPROTO;
	mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (mapping == MAP_FAILED)
		return -errno;
	if (madvise(mapping, size, MADV_DONTFORK)) {
		munmap(mapping, size);
		return -ENOMEM;
	}
	*memory = mapping;
	return 0;
}
