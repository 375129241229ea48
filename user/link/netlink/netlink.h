/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Links, addresses, routes and neighbours, as the kernel has them. */
#ifndef LINK_NETLINK_NETLINK_H
#define LINK_NETLINK_NETLINK_H

#include <netlink/msg.h>
#include <netlink/netlink.h>
#include <netlink/route/addr.h>

#include "link/error.h"

/* The socket belongs to the caller's network namespace for good. Free it with nl_socket_free(). */
int netlink_connect(struct nl_sock **socket, int protocol);

static inline int netlink_open(struct nl_sock **socket)
{
	return netlink_connect(socket, NETLINK_ROUTE);
}

/* Discards the news that waits. Returns whether there was any. */
bool netlink_drain(struct nl_sock *socket);
/* Opens one that does not block, is told of interfaces and addresses, and is in @epoll_fd. */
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

/* address.c */

#define for_each_address(entry, cache)                                              \
	for (struct rtnl_addr * (entry) = (void *)nl_cache_get_first(cache); entry; \
	     (entry) = (void *)nl_cache_get_next((struct nl_object *)(entry)))

/* Reads the addresses of every interface. Free them with nl_cache_free(). */
int address_cache_read(struct nl_sock *socket, struct nl_cache **cache);
bool entry_address(struct rtnl_addr *entry, struct in6_addr *address);

/* Whether it is the whole host's, and so is reached through any interface. */
static inline bool entry_is_host_address(struct rtnl_addr *entry)
{
	return nl_object_is_marked(OBJ_CAST(entry));
}

/* Every address at which an interface is now reached, in the order of its table. */
struct address_list {
	struct in6_addr *items; /* to free() */
	size_t count;
};

/* Replaces @list, or leaves it on failure. */
int address_list_collect(struct nl_cache *cache, unsigned int ifindex, struct address_list *list);
bool address_list_has(const struct address_list *list, const struct in6_addr *address);
/* Appends new addresses to the table, but leaves room for the next call. */
void interface_merge_addresses(struct link_interface *interface, const struct address_list *list);
/* Returns a new index for @address, or -1 if it is not in @list, or the table is full. */
int interface_admit_address(struct link_interface *interface, const struct address_list *list,
			    const struct in6_addr *address);
int interface_take_addresses(struct nl_cache *cache, struct link_interface *interface);
/* Whether net.@family.conf.@interface.@setting is there, and not 0. */
bool interface_has_setting(const char *family, const char *interface, const char *setting);

/* The index of the address that a packet has come to, or -1. */
static inline int link_index_address(struct link *link, struct link_interface *interface,
				     const struct address_list *list,
				     const struct in6_addr *address)
{
	int index = interface_find_address(interface, address);

	if (likely(index >= 0))
		return index;
	link->has_new_addresses = true;
	return interface_admit_address(interface, list, address);
}

/* driver.c */

#define DRIVER_FEATURES_UNKNOWN (-1)

unsigned int interface_count_queues(struct nl_sock *socket, const struct link_interface *interface);
/*
 * The id of the attached XDP program, 0 for none, or a negative errno. libbpf would ask in the
 * calling thread's network namespace, which need not be that of @socket.
 */
int64_t interface_xdp_program(struct nl_sock *socket, unsigned int ifindex);
/* The enum suet_driver_flags of driver @name, which has the kernel's XDP @features. */
uint32_t driver_flags(const char *name, int64_t features);
/* Opens a socket in @epoll_fd that has news when any driver's queues or features change. */
int driver_listen(struct nl_sock **socket, int epoll_fd);
/* Notes the offloads of every interface. The second turns on again any that are off, and frees. */
struct saved_offloads *offloads_save(struct nl_sock *socket);
void offloads_restore(struct nl_sock *socket, struct saved_offloads *saved);

/* ingress.c */

/* Fills in has_host_address, same_subnet and other_uplink. */
void interface_find_ingress(struct nl_sock *socket, struct nl_cache *addresses,
			    struct link_interface *interface);
/* Warns, once, if either of the last two has appeared since. */
void interface_warn_of_ingress(struct nl_sock *socket, struct nl_cache *addresses,
			       struct link_interface *interface, void (*warn)(const char *line));

/* interface.c */

int interface_list(struct link_interface **list, size_t *count);
int interface_find(struct nl_sock *socket, const char *name, struct link_interface *interface,
		   char *why);
/* Reads all but the addresses, by the index or, if that is 0, the name. -ENODEV if it has gone. */
int interface_refresh(struct nl_sock *socket, struct link_interface *interface);
/* Replaces @list, or leaves it on failure. @warn, which may be NULL, hears of a new ingress. */
int interface_list_addresses(struct nl_sock *socket, struct link_interface *interface,
			     struct address_list *list, void (*warn)(const char *line));
/* The frames that interface @name, or else @ifindex, has not been able to send. */
uint64_t interface_tx_drops(struct nl_sock *socket, const char *name, unsigned int ifindex);
/* Reads @opened again for a link of its own. Its addresses keep their indexes. */
int interface_adopt(struct nl_sock *socket, const struct link_interface *opened,
		    struct link_interface *interface, struct address_list *list, char *why);
/* What every network link asks of its interface. */
int link_check_mtu_and_address(const struct link_interface *interface,
			       const struct suet_open_attr *options, char *why);
/* The largest payload MTU that an IP MTU holds, or 0. */
uint32_t payload_mtu_within(uint32_t mtu);
/* The same for a link with @options, and what an IP MTU must hold beyond its payload. */
uint32_t link_payload_mtu(const struct suet_open_attr *options, uint32_t mtu);
uint32_t link_header_allowance(const struct suet_open_attr *options);

/* route.c */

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
