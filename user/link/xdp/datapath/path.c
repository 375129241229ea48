/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Paths and their next hops. Our frames go past the kernel, so it neither asks for a neighbour nor
 * notices a dead one unless it is prompted. A tick, which runs while there are paths, does that.
 */
#include "link/xdp/datapath/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <uet/ports.h>

#include "link/xdp/diagnostics/diagnostics.h"

#define TICK (250 * MILLISECOND)
#define MAX_WAIT_FOR_NEIGHBOUR (2 * SECOND)
#define DISCARD_PORT 9

/* Without privilege, the only way to make the kernel ask is to give it something to send. */
static void router_solicit(struct xdp_router *router, const struct neighbour *hop)
{
	const struct sockaddr_in ipv4 = {
		.sin_family = AF_INET,
		.sin_port = htons(DISCARD_PORT),
		.sin_addr.s_addr = hop->address.s6_addr32[3],
	};
	const struct sockaddr_in6 ipv6 = {
		.sin6_family = AF_INET6,
		.sin6_port = htons(DISCARD_PORT),
		.sin6_addr = hop->address,
		.sin6_scope_id = hop->ifindex,
	};

	if (hop->fixed || !neighbour_solicit(router->queries, hop))
		return;
	if (IN6_IS_ADDR_V4MAPPED(&hop->address))
		sendto(router->probes[0], NULL, 0, MSG_DONTWAIT, (const void *)&ipv4, sizeof(ipv4));
	else
		sendto(router->probes[1], NULL, 0, MSG_DONTWAIT, (const void *)&ipv6, sizeof(ipv6));
}

/* Fills in @hop, and @fib from its source on. With @revalidate, probes a known neighbour too. */
static int router_look_up(struct xdp_router *router, const struct in6_addr *remote,
			  struct ip_route *fib, struct neighbour *hop, bool revalidate)
{
	int error;

	pthread_mutex_lock(&router->mutex);
	error = route_find(router->queries, remote, fib);
	*hop = (struct neighbour){.address = fib->next_hop, .ifindex = fib->ifindex};
	if (!error) {
		neighbour_find(router->queries, hop);
		if (revalidate && hop->known && !hop->fixed)
			neighbour_forget(router->queries, hop);
		if (revalidate || !hop->known)
			router_solicit(router, hop);
		/* On a veth the answer is often there already. */
		if (!hop->known)
			neighbour_find(router->queries, hop);
	}
	pthread_mutex_unlock(&router->mutex);
	return error;
}

/* A path keeps the last MAC that it had: a lost neighbour entry is no sign of a new one. */
static void xdp_path_learn_mac(struct xdp_path *path, const struct neighbour *hop)
{
	if (!hop->known)
		return;
	memcpy(path->headers.bytes, hop->mac, ETH_ALEN);
	path->resolved = true;
}

static void xdp_path_resolve(struct xdp_path *path, bool revalidate)
{
	struct xdp_router *router = &path->link->router;
	struct neighbour hop;

	if (path->routed)
		table_remove(&router->by_next_hop, &path->by_next_hop);
	path->routed = !router_look_up(router, &path->remote, &path->fib, &hop, revalidate);
	if (path->routed)
		table_insert(&router->by_next_hop, &path->by_next_hop,
			     address_hash(&hop.address, 0));
	xdp_path_learn_mac(path, &hop);
}

static void router_set_ticking(struct xdp_router *router, bool ticking)
{
	struct timespec period = {.tv_nsec = ticking ? TICK : 0};

	if (ticking != router->ticking)
		timerfd_settime(router->timer, 0, &(struct itimerspec){period, period}, NULL);
	router->ticking = ticking;
}

static void xdp_path_close(struct path *path)
{
	struct xdp_path *self = container_of(path, struct xdp_path, path);

	xdp_tx_review_waiting(self->link, self, 0);
	if (self->udp.sender)
		udp_path_close(&self->udp);
	if (self->routed)
		table_remove(&self->link->router.by_next_hop, &self->by_next_hop);
	list_remove(&self->node);
	free(self);
}

static const struct path_ops path_ops = {
	.reserve = xdp_tx_reserve,
	.submit = xdp_tx_submit,
	.close = xdp_path_close,
};

static const struct path_ops train_path_ops = {
	.reserve = xdp_trains_reserve,
	.submit = xdp_trains_submit,
	.close = xdp_path_close,
};

static bool router_has_route(struct xdp_router *router, const struct in6_addr *remote,
			     struct ip_route *fib)
{
	bool found;

	pthread_mutex_lock(&router->mutex);
	found = !route_find(router->queries, remote, fib) &&
		route_is_in_table(router->queries, remote, fib);
	pthread_mutex_unlock(&router->mutex);
	return found;
}

/* An interface that is down has no routes, but gets them back when it comes up. */
static bool xdp_path_is_unroutable(struct xdp_path *path)
{
	struct xdp_router *router = &path->link->router;
	struct link_interface now = {.index = path->fib.ifindex};
	struct ip_route fib = path->fib;
	bool up;

	if (path->resolved)
		return false;
	pthread_mutex_lock(&router->mutex);
	up = !interface_refresh(router->queries, &now) && now.up;
	pthread_mutex_unlock(&router->mutex);
	return up && path->link->link.state == LINK_UP &&
	       !router_has_route(router, &path->remote, &fib);
}

static void xdp_path_choose_ports(struct xdp_path *path, const struct frame_ends *ends)
{
	const struct xdp_link *link = path->link;
	bool greets = !ends->native && !(link->options.flags & SUET_OPEN_NO_EXTENSIONS);

	if (link->format.tss) {
		path->entropy_mask = UET_SLOT_SOURCE_PORTS - 1;
		path->entropy_bits = uet_slot_first_source(link->link.slot);
		path->path.greeting = greets ? GREET_FIRST : GREET_NEVER;
		path->path.lacks_standard_port = greets;
	} else {
		path->entropy_mask = UINT16_MAX;
		path->entropy_bits = ends->port ? UET_FIRST_ENTROPY_PORT : 0;
		path->path.greeting = greets ? GREET_IN_DOUBT : GREET_NEVER;
	}
}

struct path *router_open_path(struct link *link, const struct route *route, int *error)
{
	struct xdp_link *self = to_xdp(link);
	struct frame_ends ends = {.destination = route->remote,
				  .port = route_port(route),
				  .native = GID_IS_NATIVE(route_gid_index(route))};
	struct xdp_path *path;
	struct ip_route fib;

	if (!xdp_is_attached(self))
		*error = EPERM;
	else if (link->state == LINK_GONE)
		*error = ENODEV;
	else
		*error = -ip_route_init(&self->interface, route_gid_index(route), &route->remote,
					&fib);
	if (*error)
		return NULL;
	path = malloc(sizeof(*path));
	if (!path) {
		*error = ENOMEM;
		return NULL;
	}
	*path = (struct xdp_path){.link = self, .remote = route->remote, .fib = fib};
	ends.source = fib.source;
	memcpy(ends.source_mac, self->interface.mac, ETH_ALEN);
	frame_template_init(&path->headers, &self->format, &ends);
	path->path = (struct path){
		.ops = self->trains && !ends.native ? &train_path_ops : &path_ops,
		.payload_mtu = link->payload_mtu,
		.frame_size =
			min_u32(ETH_HLEN + self->mtu, path->headers.headroom + DATAGRAM_MAX_SIZE +
							      path->headers.tailroom),
		.headroom = path->headers.headroom,
		.tailroom = path->headers.tailroom,
	};
	xdp_path_choose_ports(path, &ends);
	if (self->trains)
		path->udp = (struct udp_path){
			.path = &path->path,
			.sender = &self->trains->sender,
			.ends = {ends.source, ends.destination, 0,
				 ends.port ?: self->format.udp_port},
		};
	list_append(&self->router.paths, &path->node);
	xdp_path_resolve(path, false);
	if (xdp_path_is_unroutable(path)) {
		xdp_path_close(&path->path);
		*error = ENETUNREACH;
		return NULL;
	}
	router_set_ticking(&self->router, true);
	return &path->path;
}

void router_forbid(struct xdp_link *link, const struct in6_addr *remote)
{
	list_for_each (path, &link->router.paths, struct xdp_path, node)
		if (IN6_ARE_ADDR_EQUAL(&path->remote, remote))
			path->path.error = EPERM;
	link->link.has_failed_paths = true;
}

/* A peer that stays silent while we send may be behind a changed MAC. We ask ever less often. */
static void xdp_path_review(struct xdp_path *path)
{
	bool heard = path->link->router.heard[heard_index(&path->remote)];

	if (heard)
		path->silent_ticks = 0;
	else if (path->used)
		path->silent_ticks++;
	if (path->used && (!path->resolved || !path->routed))
		xdp_path_resolve(path, false);
	else if (path->used && path->silent_ticks > 1 &&
		 !(path->silent_ticks & (path->silent_ticks - 1)))
		xdp_path_resolve(path, true);
	path->used = false;
}

static void router_tick(struct xdp_link *link)
{
	struct xdp_router *router = &link->router;

	list_for_each (path, &router->paths, struct xdp_path, node)
		xdp_path_review(path);
	memset(router->heard, 0, sizeof(router->heard));
	xdp_stats_update(link);
	router_set_ticking(router, !list_empty(&router->paths));
}

struct router_changes {
	struct xdp_link *link;
	bool device, addresses, routes;
};

static void router_on_neighbour(struct xdp_link *link, struct nlmsghdr *message)
{
	struct neighbour hop;

	if (!neighbour_parse(message, &hop) || hop.ifindex != link->interface.index)
		return;
	for (struct table_node *node =
		     table_find(&link->router.by_next_hop, address_hash(&hop.address, 0));
	     node; node = table_find_next(node)) {
		struct xdp_path *path = container_of(node, struct xdp_path, by_next_hop);

		if (IN6_ARE_ADDR_EQUAL(&path->fib.next_hop, &hop.address))
			xdp_path_learn_mac(path, &hop);
	}
}

static int router_on_event(struct nl_msg *event, void *argument)
{
	struct nlmsghdr *message = nlmsg_hdr(event);
	struct router_changes *seen = argument;
	unsigned int ifindex = seen->link->interface.index;

	switch (message->nlmsg_type) {
	case RTM_NEWLINK:
	case RTM_DELLINK:
		seen->device |=
			((struct ifinfomsg *)nlmsg_data(message))->ifi_index == (int)ifindex;
		break;
	case RTM_NEWADDR:
	case RTM_DELADDR:
		seen->addresses = true;
		break;
	case RTM_NEWROUTE:
	case RTM_DELROUTE:
		/* Functions come and go in the local table, which has no route of ours. */
		seen->routes |= ((struct rtmsg *)nlmsg_data(message))->rtm_table != RT_TABLE_LOCAL;
		break;
	case RTM_NEWNEIGH:
		router_on_neighbour(seen->link, message);
		break;
	default:
		break;
	}
	return NL_OK;
}

static void router_read_events(struct xdp_router *router, struct router_changes *seen)
{
	int result;

	nl_socket_modify_cb(router->events, NL_CB_VALID, NL_CB_CUSTOM, router_on_event, seen);
	do
		result = nl_recvmsgs_default(router->events);
	while (result >= 0 &&
	       recv(nl_socket_get_fd(router->events), NULL, 0, MSG_PEEK | MSG_DONTWAIT) >= 0);
	/* The socket has overflowed, so anything may have changed. */
	if (result != -NLE_AGAIN && (result < 0 || errno != EAGAIN))
		seen->device = seen->addresses = seen->routes = true;
}

/* No other program has the link's maps, so nothing more would arrive. */
static int router_check_program(struct xdp_link *link)
{
	int64_t id = interface_xdp_program(link->router.queries, link->interface.index);
	char line[LINK_WHY_SIZE];

	if (!link->mode.program_id || id < 0 || id == link->mode.program_id)
		return 0;
	snprintf(line, sizeof(line), "%s: its XDP program has been detached; restart this process",
		 link->interface.name);
	if (link->warn && link->link.state != LINK_GONE)
		link->warn(line);
	return -ENODEV;
}

static void router_follow_device(struct xdp_link *link)
{
	struct link_interface now = link->interface;
	int error;

	pthread_mutex_lock(&link->router.mutex);
	error = interface_refresh(link->router.queries, &now) ?: router_check_program(link)
			?: interface_list_addresses(link->router.queries, &link->interface, &link->addresses, link->warn);
	pthread_mutex_unlock(&link->router.mutex);
	if (error == -ENODEV || link->link.state == LINK_GONE) {
		link->link.state = LINK_GONE;
		link->interface.up = false;
		list_for_each (path, &link->router.paths, struct xdp_path, node)
			path->path.error = ENODEV;
		link->link.has_failed_paths = true;
		return;
	}
	if (error)
		return;
	link->link.state = now.up ? LINK_UP : LINK_DOWN;
	link->interface.up = now.up;
	link->interface.mtu = now.mtu;
	memcpy(link->interface.mac, now.mac, ETH_ALEN);
	list_for_each (path, &link->router.paths, struct xdp_path, node)
		memcpy(path->headers.bytes + ETH_ALEN, now.mac, ETH_ALEN);
	interface_merge_addresses(&link->interface, &link->addresses);
	link->link.has_new_addresses = true;
	if (link->mode.privileged)
		registry_describe(&link->registry, &now, &link->addresses);
}

instant_t router_service(struct link *link, instant_t now)
{
	struct xdp_link *self = to_xdp(link);
	struct router_changes seen = {.link = self};
	uint64_t ticks;

	router_read_events(&self->router, &seen);
	if (seen.device || seen.addresses)
		router_follow_device(self);
	if ((seen.device || seen.routes) && link->state == LINK_UP)
		list_for_each (path, &self->router.paths, struct xdp_path, node)
			xdp_path_resolve(path, false);
	if (read(self->router.timer, &ticks, sizeof(ticks)) > 0)
		router_tick(self);
	if (self->tx.waiting_count) {
		now = clock_now();
		xdp_tx_review_waiting(self, NULL, now - min_u64(now, MAX_WAIT_FOR_NEIGHBOUR));
	}
	xdp_tx_flush(link);
	return NEVER;
}

int router_resolve(struct link *link, uint8_t gid_index, const struct in6_addr *remote,
		   duration_t timeout, char *why)
{
	struct xdp_link *self = to_xdp(link);
	const char *name = self->interface.name;
	instant_t start = clock_now(), asked = 0;
	struct neighbour hop = {};
	struct ip_route fib;
	int error = ip_route_init(&self->interface, gid_index, remote, &fib);

	if (!error && !router_has_route(&self->router, remote, &fib))
		error = -ENETUNREACH;
	if (error)
		return explain_route(why, error, &self->interface, gid_index, remote);
	do {
		if (!asked || clock_now() - asked > TICK) {
			router_look_up(&self->router, remote, &fib, &hop, false);
			asked = clock_now();
		} else {
			pthread_mutex_lock(&self->router.mutex);
			neighbour_find(self->router.queries, &hop);
			pthread_mutex_unlock(&self->router.mutex);
		}
	} while (!hop.known && back_off(start, timeout));
	if (hop.known)
		return 0;
	return explain(why, -EHOSTUNREACH,
		       "%s does not answer %s on %s; check the address, and that the host is up",
		       address_text(&fib.next_hop).text,
		       IN6_IS_ADDR_V4MAPPED(&fib.next_hop) ? "ARP" : "neighbour discovery", name);
}

static int router_subscribe(struct xdp_router *router, int control)
{
	int error = netlink_listen(&router->events, control)
			    ?: netlink_error(nl_socket_add_memberships(
				       router->events, RTNLGRP_NEIGH, RTNLGRP_IPV4_ROUTE,
				       RTNLGRP_IPV6_ROUTE, 0));

	if (error)
		return error;
	router->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (router->timer < 0)
		return last_error();
	return epoll_watch(control, EPOLL_CTL_ADD, router->timer, EPOLLIN, NULL);
}

static int router_open_probes(struct xdp_router *router, unsigned int ifindex)
{
	const int families[] = {AF_INET, AF_INET6};

	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		router->probes[i] = socket(families[i], SOCK_DGRAM | SOCK_CLOEXEC, 0);
		if (router->probes[i] < 0 && errno == EAFNOSUPPORT)
			continue;
		if (router->probes[i] < 0 ||
		    setsockopt(router->probes[i], SOL_SOCKET, SO_BINDTOIFINDEX, &ifindex,
			       sizeof(ifindex)))
			return last_error();
	}
	return 0;
}

int router_open(struct xdp_link *link, const struct link_interface *interface, char *why)
{
	struct xdp_router *router = &link->router;
	/* Listen first, so that no change falls between reading the interface and listening. */
	int error = table_init(&router->by_next_hop, clock_now())
			    ?: router_subscribe(router, link->link.control_fd)
			    ?: netlink_open(&router->queries);

	if (error)
		return explain_step(why, error, "follow the kernel's routes");
	error = interface_adopt(router->queries, interface, &link->interface, &link->addresses,
				why);
	if (error)
		return error;
	link->link.state = link->interface.up ? LINK_UP : LINK_DOWN;
	link->namespace = socket_netns_cookie(nl_socket_get_fd(router->queries));
	error = router_open_probes(router, link->interface.index);
	return error ? explain_step(why, error, "open a UDP socket") : 0;
}

void router_close(struct xdp_router *router)
{
	nl_socket_free(router->queries);
	nl_socket_free(router->events);
	router->queries = router->events = NULL;
	close_fd(&router->probes[0]);
	close_fd(&router->probes[1]);
	close_fd(&router->timer);
}
