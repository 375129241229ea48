/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Asks the kernel about interfaces. */
#include <net/if_arp.h>
#include <netlink/route/link.h>
#include <stdio.h>
#include <stdlib.h>

#include "link/netlink/netlink.h"

uint32_t payload_mtu_within(uint32_t mtu)
{
	for (uint32_t payload = UET_MAX_PAYLOAD_MTU; payload >= UET_MIN_PAYLOAD_MTU; payload /= 2)
		if (payload + UET_HEADER_ALLOWANCE <= mtu)
			return payload;
	return 0;
}

uint32_t link_header_allowance(const struct suet_open_attr *options)
{
	return options->key_file ? UET_PROTECTED_ALLOWANCE : UET_HEADER_ALLOWANCE;
}

uint32_t link_payload_mtu(const struct suet_open_attr *options, uint32_t mtu)
{
	return payload_mtu_within(mtu - (link_header_allowance(options) - UET_HEADER_ALLOWANCE));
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
	interface->dummy = !strcmp(rtnl_link_get_type(link) ?: "", "dummy");
	interface->enabled = rtnl_link_get_flags(link) & IFF_UP;
	interface->up = interface->enabled && rtnl_link_get_carrier(link);
	interface->mtu = rtnl_link_get_mtu(link);
	interface->payload_mtu = payload_mtu_within(interface->mtu);
}

static int interface_read_addresses(struct nl_sock *socket, struct link_interface *interface)
{
	struct nl_cache *addresses;
	int error = address_cache_read(socket, &addresses);

	if (error)
		return error;
	interface_find_ingress(socket, addresses, interface);
	error = interface_take_addresses(addresses, interface);
	nl_cache_free(addresses);
	return error;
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

int interface_list_addresses(struct nl_sock *socket, struct link_interface *interface,
			     struct address_list *list, void (*warn)(const char *line))
{
	struct nl_cache *addresses;
	int error = address_cache_read(socket, &addresses);

	if (error)
		return error;
	error = address_list_collect(addresses, interface->index, list);
	if (!error && warn)
		interface_warn_of_ingress(socket, addresses, interface, warn);
	nl_cache_free(addresses);
	return error;
}

int interface_adopt(struct nl_sock *socket, const struct link_interface *opened,
		    struct link_interface *interface, struct address_list *list, char *why)
{
	int error = interface_find(socket, opened->name, interface, why);

	if (error)
		return error;
	error = interface_list_addresses(socket, interface, list, NULL);
	if (error)
		return explain_step(why, error, "read the interface's addresses");
	if (interface->index == opened->index && list->count) {
		memcpy(interface->addresses, opened->addresses, sizeof(opened->addresses));
		interface->address_count = opened->address_count;
	}
	interface_merge_addresses(interface, list);
	return 0;
}

uint64_t interface_tx_drops(struct nl_sock *socket, const char *name, unsigned int ifindex)
{
	struct rtnl_link *link;
	uint64_t drops;

	if (rtnl_link_get_kernel(socket, (int)ifindex, name, &link))
		return 0;
	drops = rtnl_link_get_stat(link, RTNL_LINK_TX_DROPPED);
	rtnl_link_put(link);
	return drops;
}

int interface_list(struct link_interface **list, size_t *count)
{
	struct nl_cache *links = NULL, *addresses = NULL;
	struct nl_sock *socket;
	int error = netlink_open(&socket)
			    ?: netlink_error(rtnl_link_alloc_cache(socket, AF_UNSPEC, &links));

	error = error ?: address_cache_read(socket, &addresses);
	*count = 0;
	*list = error ? NULL : calloc(nl_cache_nitems(links) + 1, sizeof(**list));
	for (struct nl_object *object = *list ? nl_cache_get_first(links) : NULL; object;
	     object = nl_cache_get_next(object)) {
		interface_describe((struct rtnl_link *)object, &(*list)[*count]);
		error = error ?: interface_take_addresses(addresses, &(*list)[(*count)++]);
	}
	if (error) {
		free(*list);
		*list = NULL;
		*count = 0;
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
	uint32_t needed = wanted + link_header_allowance(options);

	if (needed > interface->mtu)
		return explain(
			why, -EMSGSIZE,
			"a payload MTU of %u needs an MTU of %u, and %s has %u, which holds %u; run `ip link set %s mtu %u`",
			wanted, needed, interface->name, interface->mtu,
			link_payload_mtu(options, interface->mtu), interface->name, needed);
	if (!interface->address_count)
		return explain(
			why, -EADDRNOTAVAIL,
			"%s has no IP address; give it one with `ip address add`, and bring it up",
			interface->name);
	return 0;
}
