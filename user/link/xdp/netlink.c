/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/xdp/netlink.h"

#include <arpa/inet.h>
#include <linux/neighbour.h>
#include <netlink/attr.h>
#include <string.h>

#include "wire/frame.h"

int netlink_error(int error)
{
	switch (-error) {
	case NLE_SUCCESS:
		return 0;
	case NLE_NOMEM:
		return -ENOMEM;
	case NLE_NODEV:
	case NLE_OBJ_NOTFOUND:
		return -ENODEV;
	default:
		return -EIO;
	}
}

int netlink_open(struct nl_sock **socket)
{
	int error;

	*socket = nl_socket_alloc();
	if (!*socket)
		return -ENOMEM;
	errno = 0;
	if (!nl_connect(*socket, NETLINK_ROUTE))
		return 0;
	error = last_error();
	nl_socket_free(*socket);
	*socket = NULL;
	return error;
}

/* An outcome is positive until the kernel has given its last word. */
static int note_error(struct sockaddr_nl *sender, struct nlmsgerr *error, void *outcome)
{
	(void)sender;
	*(int *)outcome = error->error;
	return NL_STOP;
}

static int note_success(struct nl_msg *message, void *outcome)
{
	(void)message;
	*(int *)outcome = 0;
	return NL_STOP;
}

int netlink_ask(struct nl_sock *socket, struct nl_msg *request, nl_recvmsg_msg_cb_t reply,
		void *argument)
{
	struct nl_cb *callbacks = nl_cb_alloc(NL_CB_DEFAULT);
	int outcome = 1, error = -NLE_NOMEM;

	if (request && callbacks) {
		nl_cb_err(callbacks, NL_CB_CUSTOM, note_error, &outcome);
		nl_cb_set(callbacks, NL_CB_ACK, NL_CB_CUSTOM, note_success, &outcome);
		if (reply)
			nl_cb_set(callbacks, NL_CB_VALID, NL_CB_CUSTOM, reply, argument);
		error = nl_send_auto(socket, request);
		while (error >= 0 && outcome > 0)
			error = nl_recvmsgs(socket, callbacks);
	}
	nl_cb_put(callbacks);
	nlmsg_free(request);
	return outcome > 0 ? netlink_error(error) : outcome;
}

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

static bool get_address(const struct nlattr *attribute, struct in6_addr *address)
{
	return attribute && netlink_address(nla_data(attribute), nla_len(attribute), address);
}

static int put_address(struct nl_msg *message, int type, const struct in6_addr *address)
{
	if (IN6_IS_ADDR_V4MAPPED(address))
		return nla_put(message, type, sizeof(struct in_addr), &address->s6_addr32[3]);
	return nla_put(message, type, sizeof(*address), address);
}

static int family_of(const struct in6_addr *address)
{
	return IN6_IS_ADDR_V4MAPPED(address) ? AF_INET : AF_INET6;
}

/* libnl's caches dump whole tables. A question about one address has to be put together here. */
static struct nl_msg *request_about(int type, int flags, void *header, size_t header_size,
				    int attribute, const struct in6_addr *address)
{
	struct nl_msg *request = nlmsg_alloc_simple(type, flags);

	if (request && (nlmsg_append(request, header, header_size, NLMSG_ALIGNTO) ||
			put_address(request, attribute, address))) {
		nlmsg_free(request);
		return NULL;
	}
	return request;
}

static struct nl_msg *route_request(const struct in6_addr *remote, const struct way *way,
				    unsigned int flags)
{
	uint8_t bits = family_of(remote) == AF_INET ? 32 : 128;
	struct rtmsg header = {
		.rtm_family = family_of(remote),
		.rtm_dst_len = bits,
		.rtm_src_len = way->ifindex ? bits : 0,
		.rtm_flags = flags,
	};
	struct nl_msg *request =
		request_about(RTM_GETROUTE, 0, &header, sizeof(header), RTA_DST, remote);

	if (request && way->ifindex &&
	    (nla_put_u32(request, RTA_OIF, way->ifindex) ||
	     put_address(request, RTA_SRC, &way->source))) {
		nlmsg_free(request);
		return NULL;
	}
	return request;
}

static int read_route(struct nl_msg *reply, void *argument)
{
	const struct rtmsg *header = nlmsg_data(nlmsg_hdr(reply));
	struct nlattr *attributes[RTA_MAX + 1];
	struct way *way = argument;

	if (nlmsg_parse(nlmsg_hdr(reply), sizeof(*header), attributes, RTA_MAX, NULL))
		return NL_SKIP;
	way->local = header->rtm_type == RTN_LOCAL;
	if (!way->ifindex && attributes[RTA_OIF]) {
		way->ifindex = nla_get_u32(attributes[RTA_OIF]);
		get_address(attributes[RTA_PREFSRC], &way->source);
	}
	get_address(attributes[RTA_GATEWAY], &way->next_hop);
	if (attributes[RTA_VIA])
		netlink_address(((struct rtvia *)nla_data(attributes[RTA_VIA]))->rtvia_addr,
				nla_len(attributes[RTA_VIA]) - sizeof(struct rtvia),
				&way->next_hop);
	return NL_OK;
}

int route_find(struct nl_sock *socket, const struct in6_addr *remote, struct way *way)
{
	way->next_hop = *remote;
	return netlink_ask(socket, route_request(remote, way, 0), read_route, way);
}

bool route_is_in_table(struct nl_sock *socket, const struct in6_addr *remote, const struct way *way)
{
	return !netlink_ask(socket, route_request(remote, way, RTM_F_FIB_MATCH), NULL, NULL);
}

int xdp_route_to(const struct in6_addr *remote, unsigned int *ifindex, struct in6_addr *source,
		 char *why)
{
	struct nl_sock *socket;
	struct way way = {};
	int error = netlink_open(&socket);

	if (error)
		return explain_step(why, error, "open a netlink socket");
	error = route_find(socket, remote, &way);
	nl_socket_free(socket);
	if (error)
		return explain(why, error, "no route to %s; add one, or name the interface",
			       address_text(remote).text);
	*ifindex = way.ifindex;
	*source = way.source;
	return 0;
}

struct address_text address_text(const struct in6_addr *address)
{
	struct address_text result;

	inet_ntop(family_of(address),
		  family_of(address) == AF_INET ? &address->s6_addr32[3] : address->s6_addr32,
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
	    !get_address(attributes[NDA_DST], &neighbour->address))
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
		.ndm_family = family_of(&neighbour->address),
		.ndm_ifindex = (int)neighbour->ifindex,
		.ndm_flags = neighbour_flags,
	};

	return request_about(type, flags, &header, sizeof(header), NDA_DST, &neighbour->address);
}

static int read_neighbour(struct nl_msg *reply, void *neighbour)
{
	return neighbour_parse(nlmsg_hdr(reply), neighbour) ? NL_OK : NL_SKIP;
}

void neighbour_find(struct nl_sock *socket, struct neighbour *neighbour)
{
	neighbour->known = neighbour->fixed = false;
	netlink_ask(socket, neighbour_request(RTM_GETNEIGH, 0, 0, neighbour), read_neighbour,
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
