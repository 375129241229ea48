/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/shm/meeting.h"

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

int venue_open(struct venue *venue, unsigned int ifindex)
{
	int fd = new_socket();

	venue->namespace_fd = -1;
	if (fd < 0)
		return fd;
	venue->cookie = socket_namespace(fd);
	close(fd);
	venue->namespace_fd = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
	if (venue->namespace_fd < 0 && errno != ENOENT && errno != EACCES)
		return -errno;
	(void)snprintf(venue->prefix, sizeof(venue->prefix), "suet/%s-%u/",
		       ifindex ? "interface" : "user", ifindex ? ifindex : geteuid());
	return 0;
}

void venue_take_in_all_users(struct venue *venue)
{
	strcpy(venue->prefix, "suet/user-");
}

void venue_close(struct venue *venue)
{
	close_fd(&venue->namespace_fd);
}

/* The calling thread may have moved to another namespace since the venue was opened. */
static int venue_socket(const struct venue *venue)
{
	int fd = new_socket(), here;

	if (fd < 0 || socket_namespace(fd) == venue->cookie)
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
	       snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "%s%s", venue->prefix,
			name);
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

	return socket_namespace(fd) == venue->cookie &&
	       !getsockname(fd, (struct sockaddr *)&address, &size) &&
	       !memcmp(&address, &stem, stem_size);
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
