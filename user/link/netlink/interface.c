/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Asks the kernel about interfaces and their addresses. */
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if_arp.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "link/netlink/netlink.h"

uint32_t payload_mtu_within(uint32_t mtu)
{
	for (uint32_t payload = UET_MAX_PAYLOAD_MTU; payload >= UET_MIN_PAYLOAD_MTU; payload /= 2)
		if (payload + UET_HEADER_ALLOWANCE <= mtu)
			return payload;
	return 0;
}

static void interface_describe(struct rtnl_link *link, struct link_interface *interface)
{
	struct nl_addr *mac = rtnl_link_get_addr(link);

	snprintf(interface->name, sizeof(interface->name), "%s", rtnl_link_get_name(link));
	interface->index = rtnl_link_get_ifindex(link);
	interface->ethernet = rtnl_link_get_arptype(link) == ARPHRD_ETHER && mac &&
			      nl_addr_get_len(mac) == sizeof(interface->mac);
	if (interface->ethernet)
		memcpy(interface->mac, nl_addr_get_binary_addr(mac), sizeof(interface->mac));
	interface->loopback = rtnl_link_get_flags(link) & IFF_LOOPBACK;
	interface->up = (rtnl_link_get_flags(link) & IFF_UP) && rtnl_link_get_carrier(link);
	interface->mtu = rtnl_link_get_mtu(link);
	interface->payload_mtu = payload_mtu_within(interface->mtu);
}

enum address_rank {
	RANK_IPV4,
	RANK_IPV6,
	RANK_LINK_LOCAL,
	RANK_COUNT,
};

static enum address_rank address_rank_of(const struct in6_addr *address)
{
	if (IN6_IS_ADDR_V4MAPPED(address))
		return RANK_IPV4;
	return IN6_IS_ADDR_LINKLOCAL(address) ? RANK_LINK_LOCAL : RANK_IPV6;
}

static void interface_collect_addresses(struct nl_cache *addresses,
					struct link_interface *interface)
{
	interface->address_count = 0;
	for (enum address_rank rank = 0; rank < RANK_COUNT; rank++) {
		for (struct nl_object *object = nl_cache_get_first(addresses);
		     object && interface->address_count < LINK_MAX_ADDRESSES;
		     object = nl_cache_get_next(object)) {
			struct rtnl_addr *entry = (struct rtnl_addr *)object;
			struct nl_addr *local = rtnl_addr_get_local(entry);
			struct in6_addr address;

			if (rtnl_addr_get_ifindex(entry) == (int)interface->index && local &&
			    netlink_address(nl_addr_get_binary_addr(local), nl_addr_get_len(local),
					    &address) &&
			    address_rank_of(&address) == rank)
				interface->addresses[interface->address_count++] = address;
		}
	}
}

int interface_read_addresses(struct nl_sock *socket, struct link_interface *interface)
{
	struct nl_cache *addresses;
	int error = netlink_error(rtnl_addr_alloc_cache(socket, &addresses));

	if (error)
		return error;
	interface_collect_addresses(addresses, interface);
	nl_cache_free(addresses);
	return 0;
}

int interface_refresh(struct nl_sock *socket, struct link_interface *interface)
{
	const char *name = interface->index ? NULL : interface->name;
	struct rtnl_link *link;
	int error = netlink_error(rtnl_link_get_kernel(socket, (int)interface->index, name, &link));

	if (error)
		return error;
	interface_describe(link, interface);
	rtnl_link_put(link);
	return 0;
}

int interface_find(struct nl_sock *socket, const char *name, struct link_interface *interface,
		   char *why)
{
	struct link_interface found = {0};
	int error = -ENODEV;

	if (*name && strlen(name) < IF_NAMESIZE) {
		memcpy(found.name, name, strlen(name));
		error = interface_refresh(socket, &found);
	}
	if (error == -ENODEV)
		return explain(
			why, error,
			"there is no interface \"%.64s\" in this network namespace; `suet info` lists those that there are",
			name);
	if (error)
		return explain_step(why, error, "read the interface");
	*interface = found;
	error = interface_read_addresses(socket, interface);
	return error ? explain_step(why, error, "read the interface's addresses") : 0;
}

unsigned int interface_count_queues(struct nl_sock *socket, const struct link_interface *interface)
{
	struct ethtool_channels channels = {.cmd = ETHTOOL_GCHANNELS};
	struct ifreq request = {.ifr_data = (void *)&channels};
	struct rtnl_link *link;
	unsigned int count = 0;

	memcpy(request.ifr_name, interface->name, sizeof(request.ifr_name));
	if (!ioctl(nl_socket_get_fd(socket), SIOCETHTOOL, &request)) {
		count = channels.rx_count + channels.combined_count;
	} else if (!rtnl_link_get_kernel(socket, (int)interface->index, NULL, &link)) {
		count = rtnl_link_get_num_rx_queues(link);
		rtnl_link_put(link);
	}
	return max_u32(count, 1);
}

int interface_list(struct link_interface **list, size_t *count)
{
	struct nl_cache *links = NULL, *addresses = NULL;
	struct nl_sock *socket;
	int error = netlink_open(&socket)
			    ?: netlink_error(rtnl_link_alloc_cache(socket, AF_UNSPEC, &links)
						     ?: rtnl_addr_alloc_cache(socket, &addresses));

	*count = 0;
	*list = error ? NULL : calloc(nl_cache_nitems(links) + 1, sizeof(**list));
	for (struct nl_object *object = *list ? nl_cache_get_first(links) : NULL; object;
	     object = nl_cache_get_next(object)) {
		interface_describe((struct rtnl_link *)object, &(*list)[*count]);
		interface_collect_addresses(addresses, &(*list)[(*count)++]);
	}
	nl_cache_free(addresses);
	nl_cache_free(links);
	nl_socket_free(socket);
	return error ?: *list ? 0 : -ENOMEM;
}

int link_check_mtu_and_address(const struct link_interface *interface,
			       const struct suet_open_attr *options, char *why)
{
	uint32_t wanted = options->payload_mtu ?: UET_MIN_PAYLOAD_MTU;

	if (wanted > interface->payload_mtu)
		return explain(
			why, -EMSGSIZE,
			"a payload MTU of %u needs an MTU of %u, and %s has %u, which holds %u; run `ip link set %s mtu %u`",
			wanted, wanted + UET_HEADER_ALLOWANCE, interface->name, interface->mtu,
			interface->payload_mtu, interface->name, wanted + UET_HEADER_ALLOWANCE);
	if (!interface->address_count)
		return explain(
			why, -EADDRNOTAVAIL,
			"%s has no IP address; give it one with `ip address add`, and bring it up",
			interface->name);
	return 0;
}
