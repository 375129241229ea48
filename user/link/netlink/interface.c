/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Which interfaces can carry UET, and with which addresses. */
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

static bool is_function_name(const char *name)
{
	int length = 0;

	return sscanf(name, FUNCTION_NAME_PREFIX "%*[0-9].%*[0-9a-f]%n", &length) >= 0 && length &&
	       !name[length];
}

static bool interface_is_usable(struct rtnl_link *link)
{
	struct nl_addr *mac = rtnl_link_get_addr(link);

	return rtnl_link_get_arptype(link) == ARPHRD_ETHER && mac && nl_addr_get_len(mac) == 6 &&
	       !is_function_name(rtnl_link_get_name(link));
}

static void interface_describe(struct rtnl_link *link, struct xdp_interface *interface)
{
	snprintf(interface->name, sizeof(interface->name), "%s", rtnl_link_get_name(link));
	memcpy(interface->mac, nl_addr_get_binary_addr(rtnl_link_get_addr(link)),
	       sizeof(interface->mac));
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

static void interface_collect_addresses(struct nl_cache *addresses, struct xdp_interface *interface)
{
	interface->address_count = 0;
	for (enum address_rank rank = 0; rank < RANK_COUNT; rank++) {
		for (struct nl_object *object = nl_cache_get_first(addresses);
		     object && interface->address_count < XDP_MAX_ADDRESSES;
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

int interface_read_addresses(struct nl_sock *socket, struct xdp_interface *interface)
{
	struct nl_cache *addresses;
	int error = netlink_error(rtnl_addr_alloc_cache(socket, &addresses));

	if (error)
		return error;
	interface_collect_addresses(addresses, interface);
	nl_cache_free(addresses);
	return 0;
}

int interface_refresh(struct nl_sock *socket, struct xdp_interface *interface)
{
	struct rtnl_link *link;
	int error = netlink_error(rtnl_link_get_kernel(socket, (int)interface->index, NULL, &link));

	if (error)
		return error;
	if (interface_is_usable(link))
		interface_describe(link, interface);
	rtnl_link_put(link);
	return 0;
}

int interface_find(struct nl_sock *socket, const char *name, struct xdp_interface *interface,
		   char *why)
{
	struct rtnl_link *link;
	int error = -ENODEV;

	if (*name && strlen(name) < IF_NAMESIZE)
		error = netlink_error(rtnl_link_get_kernel(socket, 0, name, &link));
	if (error == -ENODEV)
		return explain(
			why, error,
			"there is no interface \"%.64s\" in this network namespace; `suet info` lists those that there are",
			name);
	if (error)
		return explain_step(why, error, "read the interface");
	if (interface_is_usable(link)) {
		*interface = (struct xdp_interface){.index = rtnl_link_get_ifindex(link)};
		interface_describe(link, interface);
		error = interface_read_addresses(socket, interface);
		if (error)
			explain_step(why, error, "read the interface's addresses");
	} else {
		error = explain(
			why, -ENODEV,
			"%s is not an Ethernet interface; `suet info` lists those that can be used",
			name);
	}
	rtnl_link_put(link);
	return error;
}

unsigned int interface_count_queues(struct nl_sock *socket, const struct xdp_interface *interface)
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

int xdp_find_interface(const char *name, struct xdp_interface *interface, char *why)
{
	struct nl_sock *socket;
	int error = netlink_open(&socket);

	if (error)
		return explain_step(why, error, "open a netlink socket");
	error = interface_find(socket, name, interface, why);
	nl_socket_free(socket);
	return error;
}

static int interface_list_from(struct nl_cache *links, struct nl_cache *addresses,
			       struct xdp_interface **list, size_t *count)
{
	*count = 0;
	*list = calloc(nl_cache_nitems(links) + 1, sizeof(**list));
	if (!*list)
		return -ENOMEM;
	for (struct nl_object *object = nl_cache_get_first(links); object;
	     object = nl_cache_get_next(object)) {
		struct rtnl_link *link = (struct rtnl_link *)object;
		struct xdp_interface *interface = &(*list)[*count];

		if (!interface_is_usable(link))
			continue;
		interface->index = rtnl_link_get_ifindex(link);
		interface_describe(link, interface);
		interface_collect_addresses(addresses, interface);
		++*count;
	}
	return 0;
}

int xdp_list_interfaces(struct xdp_interface **list, size_t *count)
{
	struct nl_cache *links = NULL, *addresses = NULL;
	struct nl_sock *socket;
	int error = netlink_open(&socket);

	if (!error)
		error = netlink_error(rtnl_link_alloc_cache(socket, AF_UNSPEC, &links));
	if (!error)
		error = netlink_error(rtnl_addr_alloc_cache(socket, &addresses));
	if (!error)
		error = interface_list_from(links, addresses, list, count);
	nl_cache_free(addresses);
	nl_cache_free(links);
	nl_socket_free(socket);
	return error;
}
