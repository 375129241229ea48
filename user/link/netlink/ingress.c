/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Finds another interface by which the packets for this one's addresses may come in. */
#include <netlink/route/neighbour.h>
#include <stdio.h>

#include "link/netlink/netlink.h"

#define IPV4_BITS 32

/* By default Linux answers ARP for any of its addresses on any interface. */
static bool answers_arp_for_others(const char *name)
{
	return !interface_has_setting("ipv4", "all", "arp_ignore") &&
	       !interface_has_setting("ipv4", "all", "arp_filter") &&
	       !interface_has_setting("ipv4", name, "arp_ignore") &&
	       !interface_has_setting("ipv4", name, "arp_filter");
}

/* Whether @address is another in the subnet of an IPv4 address of @ifindex, or in @bits of one. */
static bool is_on_subnet(struct nl_cache *addresses, unsigned int ifindex,
			 const struct in6_addr *address, int bits)
{
	struct in6_addr own;

	for_each_address (entry, addresses) {
		int length = bits ?: rtnl_addr_get_prefixlen(entry);

		if (rtnl_addr_get_ifindex(entry) == (int)ifindex && length &&
		    rtnl_addr_get_family(entry) == AF_INET && entry_address(entry, &own) &&
		    !IN6_ARE_ADDR_EQUAL(&own, address) &&
		    !(ntohl(own.s6_addr32[3] ^ address->s6_addr32[3]) >> (IPV4_BITS - length)))
			return true;
	}
	return false;
}

/* Two subnets on one segment show only once @other has heard ARP from a host of ours. */
static bool has_heard_subnet(struct nl_cache *neighbours, unsigned int other,
			     struct nl_cache *addresses, unsigned int ifindex)
{
	for (struct nl_object *object = neighbours ? nl_cache_get_first(neighbours) : NULL; object;
	     object = nl_cache_get_next(object)) {
		struct rtnl_neigh *neighbour = (struct rtnl_neigh *)object;
		struct nl_addr *ip = rtnl_neigh_get_dst(neighbour);
		struct in6_addr address;

		if (rtnl_neigh_get_ifindex(neighbour) == (int)other &&
		    rtnl_neigh_get_family(neighbour) == AF_INET && ip &&
		    rtnl_neigh_get_lladdr(neighbour) &&
		    netlink_address(nl_addr_get_binary_addr(ip), nl_addr_get_len(ip), &address) &&
		    is_on_subnet(addresses, ifindex, &address, 0))
			return true;
	}
	return false;
}

static bool entry_is_elsewhere(struct rtnl_addr *entry, const struct link_interface *interface)
{
	return rtnl_addr_get_ifindex(entry) != (int)interface->index &&
	       !entry_is_host_address(entry);
}

static bool entry_is_up(struct nl_sock *socket, struct rtnl_addr *entry,
			struct link_interface *other)
{
	*other = (struct link_interface){.index = rtnl_addr_get_ifindex(entry)};
	return !interface_refresh(socket, other) && other->up && !other->loopback && !other->dummy;
}

static void find_same_subnet(struct nl_sock *socket, struct nl_cache *addresses,
			     struct link_interface *interface)
{
	struct nl_cache *neighbours = NULL;
	struct link_interface other;
	struct in6_addr theirs;

	for_each_address (entry, addresses) {
		if (!entry_is_elsewhere(entry, interface) ||
		    rtnl_addr_get_family(entry) != AF_INET ||
		    rtnl_addr_get_scope(entry) == RT_SCOPE_HOST || !entry_address(entry, &theirs))
			continue;
		if (!neighbours)
			rtnl_neigh_alloc_cache(socket, &neighbours);
		if ((is_on_subnet(addresses, interface->index, &theirs,
				  rtnl_addr_get_prefixlen(entry)) ||
		     has_heard_subnet(neighbours, rtnl_addr_get_ifindex(entry), addresses,
				      interface->index)) &&
		    entry_is_up(socket, entry, &other) && other.ethernet &&
		    answers_arp_for_others(other.name))
			memcpy(interface->same_subnet, other.name, sizeof(other.name));
	}
	nl_cache_free(neighbours);
}

void interface_find_ingress(struct nl_sock *socket, struct nl_cache *addresses,
			    struct link_interface *interface)
{
	struct link_interface other;

	if (interface->ethernet)
		find_same_subnet(socket, addresses, interface);
	for_each_address (entry, addresses)
		interface->has_host_address |= entry_is_host_address(entry);
	for_each_address (entry, addresses)
		if (interface->has_host_address && !*interface->other_uplink &&
		    entry_is_elsewhere(entry, interface) && entry_is_up(socket, entry, &other))
			memcpy(interface->other_uplink, other.name, sizeof(other.name));
}

void interface_warn_of_ingress(struct nl_sock *socket, struct nl_cache *addresses,
			       struct link_interface *interface, void (*warn)(const char *line))
{
	struct link_interface now = {.index = interface->index, .ethernet = interface->ethernet};
	char line[LINK_WHY_SIZE];

	if (interface->warned_of_ingress || interface_other_ingress(interface))
		return;
	interface_find_ingress(socket, addresses, &now);
	interface->warned_of_ingress = interface_other_ingress(&now);
	if (!interface->warned_of_ingress)
		return;
	snprintf(
		line, sizeof(line),
		"%s: packets may now come in by %s too, and those are missed; restart this process",
		interface->name, interface_other_ingress(&now));
	warn(line);
}
