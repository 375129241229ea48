/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Asks the kernel about routes and neighbours. */
#include <arpa/inet.h>
#include <linux/neighbour.h>
#include <netlink/attr.h>

#include "link/netlink/netlink.h"
#include "wire/frame.h"

bool netlink_address(const void *bytes, size_t length, struct in6_addr *address)
{
	if (length == sizeof(struct in_addr))
		*address = frame_map_ipv4(bytes);
	else if (length == sizeof(*address))
		memcpy(address, bytes, length);
	else
		return false;
	return true;
}

static bool netlink_get_address(const struct nlattr *attribute, struct in6_addr *address)
{
	return attribute && netlink_address(nla_data(attribute), nla_len(attribute), address);
}

static int netlink_put_address(struct nl_msg *message, int type, const struct in6_addr *address)
{
	if (IN6_IS_ADDR_V4MAPPED(address))
		return nla_put(message, type, sizeof(struct in_addr), &address->s6_addr32[3]);
	return nla_put(message, type, sizeof(*address), address);
}

static int address_family(const struct in6_addr *address)
{
	return IN6_IS_ADDR_V4MAPPED(address) ? AF_INET : AF_INET6;
}

/* libnl's caches dump whole tables. A question about one address has to be put together here. */
static struct nl_msg *netlink_request(int type, int flags, void *header, size_t header_size,
				      int attribute, const struct in6_addr *address)
{
	struct nl_msg *request = nlmsg_alloc_simple(type, flags);

	if (request && (nlmsg_append(request, header, header_size, NLMSG_ALIGNTO) ||
			netlink_put_address(request, attribute, address))) {
		nlmsg_free(request);
		return NULL;
	}
	return request;
}

static struct nl_msg *route_request(const struct in6_addr *remote, const struct ip_route *fib,
				    unsigned int flags)
{
	uint8_t bits = address_family(remote) == AF_INET ? 32 : 128;
	struct rtmsg header = {
		.rtm_family = address_family(remote),
		.rtm_dst_len = bits,
		.rtm_src_len = fib->ifindex ? bits : 0,
		.rtm_flags = flags,
	};
	struct nl_msg *request =
		netlink_request(RTM_GETROUTE, 0, &header, sizeof(header), RTA_DST, remote);

	if (request && fib->ifindex &&
	    (nla_put_u32(request, RTA_OIF, fib->ifindex) ||
	     netlink_put_address(request, RTA_SRC, &fib->source))) {
		nlmsg_free(request);
		return NULL;
	}
	return request;
}

static int route_on_reply(struct nl_msg *reply, void *argument)
{
	const struct rtmsg *header = nlmsg_data(nlmsg_hdr(reply));
	struct nlattr *attributes[RTA_MAX + 1];
	struct ip_route *fib = argument;

	if (nlmsg_parse(nlmsg_hdr(reply), sizeof(*header), attributes, RTA_MAX, NULL))
		return NL_SKIP;
	fib->local = header->rtm_type == RTN_LOCAL;
	if (!fib->ifindex && attributes[RTA_OIF]) {
		fib->ifindex = nla_get_u32(attributes[RTA_OIF]);
		netlink_get_address(attributes[RTA_PREFSRC], &fib->source);
	}
	netlink_get_address(attributes[RTA_GATEWAY], &fib->next_hop);
	if (attributes[RTA_VIA])
		netlink_address(((struct rtvia *)nla_data(attributes[RTA_VIA]))->rtvia_addr,
				nla_len(attributes[RTA_VIA]) - sizeof(struct rtvia),
				&fib->next_hop);
	return NL_OK;
}

int ip_route_init(const struct link_interface *interface, uint8_t gid_index,
		  const struct in6_addr *remote, struct ip_route *fib)
{
	if (GID_ADDRESS(gid_index) >= interface->address_count)
		return -EINVAL;
	*fib = (struct ip_route){
		.source = interface->addresses[GID_ADDRESS(gid_index)],
		.ifindex = interface->index,
	};
	if (IN6_IS_ADDR_V4MAPPED(&fib->source) != IN6_IS_ADDR_V4MAPPED(remote))
		return -EAFNOSUPPORT;
	return 0;
}

int explain_route(char *why, int error, const struct link_interface *interface, uint8_t gid_index,
		  const struct in6_addr *remote)
{
	const char *name = interface->name;

	if (error == -ENETUNREACH)
		return explain(
			why, error,
			"no route leads from %s to %s; check the address, and that %s is up and has a route",
			name, address_text(remote).text, name);
	return explain(why, error,
		       "GID %u of %s cannot reach %s; choose a GID of the same IP family",
		       gid_index, name, address_text(remote).text);
}

int route_find(struct nl_sock *socket, const struct in6_addr *remote, struct ip_route *fib)
{
	fib->next_hop = *remote;
	return netlink_ask(socket, route_request(remote, fib, 0), route_on_reply, fib);
}

bool route_is_in_table(struct nl_sock *socket, const struct in6_addr *remote,
		       const struct ip_route *fib)
{
	return !netlink_ask(socket, route_request(remote, fib, RTM_F_FIB_MATCH), NULL, NULL);
}

int link_route_to(const struct in6_addr *remote, unsigned int *ifindex, struct in6_addr *source)
{
	struct ip_route fib = {};
	struct nl_sock *socket;
	int error = netlink_open(&socket) ?: route_find(socket, remote, &fib);

	nl_socket_free(socket);
	*ifindex = fib.ifindex;
	*source = fib.source;
	return error;
}

struct address_text address_text(const struct in6_addr *address)
{
	struct address_text result;

	inet_ntop(address_family(address),
		  address_family(address) == AF_INET ? &address->s6_addr32[3] : address->s6_addr32,
		  result.text, sizeof(result.text));
	return result;
}

bool neighbour_parse(struct nlmsghdr *message, struct neighbour *neighbour)
{
	const int usable =
		NUD_PERMANENT | NUD_NOARP | NUD_REACHABLE | NUD_STALE | NUD_DELAY | NUD_PROBE;
	const struct ndmsg *header = nlmsg_data(message);
	struct nlattr *attributes[NDA_MAX + 1];

	if (nlmsg_parse(message, sizeof(*header), attributes, NDA_MAX, NULL) ||
	    !netlink_get_address(attributes[NDA_DST], &neighbour->address))
		return false;
	neighbour->ifindex = header->ndm_ifindex;
	neighbour->fixed = (header->ndm_state & (NUD_PERMANENT | NUD_NOARP)) ||
			   (header->ndm_flags & NTF_EXT_LEARNED);
	neighbour->known = message->nlmsg_type == RTM_NEWNEIGH && (header->ndm_state & usable) &&
			   attributes[NDA_LLADDR] && nla_len(attributes[NDA_LLADDR]) == ETH_ALEN;
	if (neighbour->known)
		memcpy(neighbour->mac, nla_data(attributes[NDA_LLADDR]), ETH_ALEN);
	return true;
}

static struct nl_msg *neighbour_request(int type, int flags, uint8_t neighbour_flags,
					const struct neighbour *neighbour)
{
	struct ndmsg header = {
		.ndm_family = address_family(&neighbour->address),
		.ndm_ifindex = (int)neighbour->ifindex,
		.ndm_flags = neighbour_flags,
	};

	return netlink_request(type, flags, &header, sizeof(header), NDA_DST, &neighbour->address);
}

static int neighbour_on_reply(struct nl_msg *reply, void *neighbour)
{
	return neighbour_parse(nlmsg_hdr(reply), neighbour) ? NL_OK : NL_SKIP;
}

void neighbour_find(struct nl_sock *socket, struct neighbour *neighbour)
{
	neighbour->known = neighbour->fixed = false;
	netlink_ask(socket, neighbour_request(RTM_GETNEIGH, 0, 0, neighbour), neighbour_on_reply,
		    neighbour);
}

int neighbour_solicit(struct nl_sock *socket, const struct neighbour *neighbour)
{
	return netlink_ask(socket,
			   neighbour_request(RTM_NEWNEIGH, NLM_F_CREATE, NTF_USE, neighbour), NULL,
			   NULL);
}

int neighbour_forget(struct nl_sock *socket, const struct neighbour *neighbour)
{
	return netlink_ask(socket, neighbour_request(RTM_DELNEIGH, 0, 0, neighbour), NULL, NULL);
}
