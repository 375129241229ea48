/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Links, addresses, routes and neighbours, as the kernel has them. */
#ifndef LINK_NETLINK_NETLINK_H
#define LINK_NETLINK_NETLINK_H

#include <netlink/msg.h>
#include <netlink/netlink.h>

#include "link/error.h"

/* The socket belongs to the caller's network namespace for good. Free it with nl_socket_free(). */
int netlink_open(struct nl_sock **socket);
/* Opens one that does not block, is told of changes to interfaces, and is watched by @epoll_fd. */
int netlink_listen(struct nl_sock **socket, int epoll_fd);
/* Sends and frees @request, which may be NULL for want of memory. @reply may be NULL. */
int netlink_ask(struct nl_sock *socket, struct nl_msg *request, nl_recvmsg_msg_cb_t reply,
		void *argument);
/* Turns a libnl error, or 0, into a negative errno, or 0. */
int netlink_error(int error);
/* Reads an IPv4 or IPv6 address. */
bool netlink_address(const void *bytes, size_t length, struct in6_addr *address);

struct address_text {
	char text[INET6_ADDRSTRLEN];
};

struct address_text address_text(const struct in6_addr *address);

int interface_list(struct link_interface **list, size_t *count);
int interface_find(struct nl_sock *socket, const char *name, struct link_interface *interface,
		   char *why);
/* Reads all but the addresses, by the index or, if that is 0, the name. -ENODEV if it has gone. */
int interface_refresh(struct nl_sock *socket, struct link_interface *interface);
int interface_read_addresses(struct nl_sock *socket, struct link_interface *interface);
unsigned int interface_count_queues(struct nl_sock *socket, const struct link_interface *interface);
/* What every network link asks of its interface. */
int link_check_mtu_and_address(const struct link_interface *interface,
			       const struct suet_open_attr *options, char *why);
/* The largest payload MTU that an IP MTU holds, or 0. */
uint32_t payload_mtu_within(uint32_t mtu);

struct ip_route {
	struct in6_addr source, next_hop;
	unsigned int ifindex;
	bool local; /* the address is this host's own */
};

/* Readies @fib for a question about the way from a GID to @remote, if that could lead there. */
int ip_route_init(const struct link_interface *interface, uint8_t gid_index,
		  const struct in6_addr *remote, struct ip_route *fib);
/* Explains a failure of that, or -ENETUNREACH. Returns @error. */
int explain_route(char *why, int error, const struct link_interface *interface, uint8_t gid_index,
		  const struct in6_addr *remote);
/* With @fib->ifindex set, asks for a route from there and @fib->source. Fills in the rest. */
int route_find(struct nl_sock *socket, const struct in6_addr *remote, struct ip_route *fib);
/* Given an interface, IPv4 takes any address to be on its link. This says if a route agrees. */
bool route_is_in_table(struct nl_sock *socket, const struct in6_addr *remote,
		       const struct ip_route *fib);

struct neighbour {
	struct in6_addr address;
	unsigned int ifindex;
	uint8_t mac[6];
	bool known; /* mac is valid */
	bool fixed; /* by the operator, and never asked for */
};

/* Reads an RTM_NEWNEIGH or RTM_DELNEIGH message. */
bool neighbour_parse(struct nlmsghdr *message, struct neighbour *neighbour);
/* These take the address and ifindex of @neighbour. The last two need CAP_NET_ADMIN. */
void neighbour_find(struct nl_sock *socket, struct neighbour *neighbour);
int neighbour_solicit(struct nl_sock *socket, const struct neighbour *neighbour);
int neighbour_forget(struct nl_sock *socket, const struct neighbour *neighbour);

#endif
