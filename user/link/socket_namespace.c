/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Listens on, and connects to, a device's abstract Unix sockets in its network namespace. */
#include "link/socket_namespace.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "link/error.h"

#define INTERFACE_PREFIX "suet/interface-"
#define OWN_NAMESPACE "/proc/thread-self/ns/net"

int socket_namespace_open(struct socket_namespace *names, unsigned int ifindex)
{
	int fd = seqpacket_socket();

	names->namespace_fd = -1;
	if (fd < 0)
		return fd;
	names->cookie = socket_netns_cookie(fd);
	close(fd);
	names->namespace_fd = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
	if (names->namespace_fd < 0 && errno != ENOENT && errno != EACCES)
		return -errno;
	(void)snprintf(names->prefix, sizeof(names->prefix), "%s%u/",
		       ifindex ? INTERFACE_PREFIX : ALL_USERS_PREFIX,
		       ifindex ? ifindex : geteuid());
	return 0;
}

/* The calling thread may have moved to another network namespace since @names was opened. */
int socket_namespace_socket(const struct socket_namespace *names, int domain, int type)
{
	int fd = nonblocking_socket(domain, type), here;

	if (fd < 0 || socket_netns_cookie(fd) == names->cookie)
		return fd;
	close(fd);
	here = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
	if (here < 0)
		return -errno;
	/* Entering our own first shows that there is a way back. */
	if (setns(here, CLONE_NEWNET) || setns(names->namespace_fd, CLONE_NEWNET))
		return close_with_errno(here);
	fd = nonblocking_socket(domain, type);
	if (setns(here, CLONE_NEWNET) && fd >= 0)
		fd = close_with_errno(fd);
	close(here);
	return fd;
}

int socket_namespace_listen(const struct socket_namespace *names, const char *name)
{
	struct sockaddr_un address;
	socklen_t size = abstract_address(&address, "%s%s", names->prefix, name);
	int fd = socket_namespace_socket(names, AF_UNIX, SOCK_SEQPACKET);

	if (fd >= 0 && (bind(fd, (struct sockaddr *)&address, size) || listen(fd, SOMAXCONN)))
		return close_with_errno(fd);
	return fd;
}

int socket_namespace_connect(const struct socket_namespace *names, const char *name)
{
	struct sockaddr_un address;
	socklen_t size = abstract_address(&address, "%s%s", names->prefix, name);
	int fd = socket_namespace_socket(names, AF_UNIX, SOCK_SEQPACKET);

	if (fd >= 0 && connect(fd, (struct sockaddr *)&address, size))
		return close_with_errno(fd);
	return fd;
}

bool socket_namespace_owns(const struct socket_namespace *names, int fd)
{
	struct sockaddr_un stem, address = {0};
	socklen_t stem_size = abstract_address(&stem, "%s", names->prefix), size = sizeof(address);

	return socket_netns_cookie(fd) == names->cookie &&
	       !getsockname(fd, (struct sockaddr *)&address, &size) &&
	       !memcmp(&address, &stem, stem_size);
}

unsigned int socket_namespace_interface(int fd)
{
	struct sockaddr_un stem, address = {0};
	socklen_t stem_size = abstract_address(&stem, INTERFACE_PREFIX), size = sizeof(address) - 1;

	if (getsockname(fd, (struct sockaddr *)&address, &size) ||
	    memcmp(&address, &stem, stem_size) != 0)
		return 0;
	return strtoul((const char *)&address + stem_size, NULL, 10);
}
