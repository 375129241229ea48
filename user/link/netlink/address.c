/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The addresses at which an interface is reached, and its table of those that are in use. */
#include <stdio.h>
#include <stdlib.h>

#include "link/netlink/netlink.h"

#define LOOPBACK_IFINDEX 1
/* The rest of the table is for those of any further addresses that peers use. */
#define LISTED_ADDRESSES 96

enum address_rank {
	RANK_IPV4,
	RANK_IPV6,
	RANK_HOST_IPV4,
	RANK_HOST_IPV6,
	RANK_LINK_LOCAL,
	RANK_NONE,
};

bool entry_address(struct rtnl_addr *entry, struct in6_addr *address)
{
	struct nl_addr *local = rtnl_addr_get_local(entry);

	return local &&
	       netlink_address(nl_addr_get_binary_addr(local), nl_addr_get_len(local), address);
}

/* A routed host keeps its own addresses on the loopback interface, or singly on a dummy one. */
static bool entry_belongs_to_host(struct nl_sock *socket, struct rtnl_addr *entry,
				  struct link_interface *holder)
{
	unsigned int ifindex = rtnl_addr_get_ifindex(entry);

	if (rtnl_addr_get_scope(entry) >= RT_SCOPE_LINK)
		return false;
	if (ifindex == LOOPBACK_IFINDEX)
		return true;
	if (rtnl_addr_get_prefixlen(entry) != (rtnl_addr_get_family(entry) == AF_INET ? 32 : 128))
		return false;
	if (holder->index != ifindex) {
		*holder = (struct link_interface){.index = ifindex};
		interface_refresh(socket, holder);
	}
	return holder->dummy && holder->enabled;
}

int address_cache_read(struct nl_sock *socket, struct nl_cache **cache)
{
	struct link_interface holder = {0};
	int error = netlink_error(rtnl_addr_alloc_cache(socket, cache));

	if (error)
		return error;
	for_each_address (entry, *cache)
		if (entry_belongs_to_host(socket, entry, &holder))
			nl_object_mark(OBJ_CAST(entry));
	return 0;
}

static enum address_rank entry_rank(struct rtnl_addr *entry, unsigned int ifindex,
				    struct in6_addr *address)
{
	if (!entry_address(entry, address))
		return RANK_NONE;
	if (rtnl_addr_get_ifindex(entry) == (int)ifindex && IN6_IS_ADDR_LINKLOCAL(address))
		return RANK_LINK_LOCAL;
	if (rtnl_addr_get_ifindex(entry) == (int)ifindex)
		return IN6_IS_ADDR_V4MAPPED(address) ? RANK_IPV4 : RANK_IPV6;
	if (entry_is_host_address(entry))
		return IN6_IS_ADDR_V4MAPPED(address) ? RANK_HOST_IPV4 : RANK_HOST_IPV6;
	return RANK_NONE;
}

int address_list_collect(struct nl_cache *cache, unsigned int ifindex, struct address_list *list)
{
	struct in6_addr *items = calloc(nl_cache_nitems(cache) + 1, sizeof(*items));
	size_t count = 0, own = 0;

	if (!items)
		return -ENOMEM;
	for (enum address_rank rank = 0; rank < RANK_NONE; rank++) {
		for_each_address (entry, cache) {
			if (entry_rank(entry, ifindex, &items[count]) != rank)
				continue;
			count++;
			own += rtnl_addr_get_ifindex(entry) == (int)ifindex;
		}
	}
	free(list->items);
	/* An interface with no address of its own, such as a bridge's port, carries no IP. */
	*list = (struct address_list){items, own ? count : 0};
	return 0;
}

bool address_list_has(const struct address_list *list, const struct in6_addr *address)
{
	for (size_t i = 0; i < list->count; i++)
		if (IN6_ARE_ADDR_EQUAL(&list->items[i], address))
			return true;
	return false;
}

/* An index is kept for as long as it can be, since the program may hold it. */
static int interface_add_address(struct link_interface *interface, const struct in6_addr *address,
				 unsigned int limit)
{
	unsigned int index = interface->address_count;

	if (index >= limit) {
		for (index = 0; index < interface->address_count && !interface->gone[index];)
			index++;
		if (index == interface->address_count)
			return -1;
	}
	interface->addresses[index] = *address;
	interface->gone[index] = false;
	interface->address_count += index == interface->address_count;
	return (int)index;
}

OUT_OF_LINE int interface_admit_address(struct link_interface *interface,
					const struct address_list *list,
					const struct in6_addr *address)
{
	return address_list_has(list, address)
		       ? interface_add_address(interface, address, LINK_MAX_ADDRESSES)
		       : -1;
}

void interface_merge_addresses(struct link_interface *interface, const struct address_list *list)
{
	for (unsigned int i = 0; i < interface->address_count; i++)
		interface->gone[i] = !address_list_has(list, &interface->addresses[i]);
	for (size_t i = 0; i < list->count; i++)
		if (interface_find_address(interface, &list->items[i]) < 0 &&
		    interface_add_address(interface, &list->items[i], LISTED_ADDRESSES) < 0)
			return;
}

bool interface_has_setting(const char *family, const char *interface, const char *setting)
{
	char path[96];
	FILE *file;
	int value;

	snprintf(path, sizeof(path), "/proc/sys/net/%s/conf/%s/%s", family, interface, setting);
	file = fopen(path, "re");
	if (!file)
		return false;
	value = fgetc(file);
	fclose(file);
	return value != '0';
}

int interface_take_addresses(struct nl_cache *cache, struct link_interface *interface)
{
	struct address_list list = {0};
	int error = address_list_collect(cache, interface->index, &list);

	interface_merge_addresses(interface, &list);
	free(list.items);
	return error;
}
