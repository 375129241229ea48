/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Paths of the socket link, and the state of its interface. The kernel finds the next hops. */
#include <stdlib.h>

#include "link/socket/socket_link.h"

static void *socket_path_reserve(struct path *path, size_t length)
{
	return udp_reserve(&container_of(path, struct socket_path, path)->udp, length);
}

static void socket_path_submit(struct path *path, struct marks marks, size_t length)
{
	udp_submit(&container_of(path, struct socket_path, path)->udp, marks, length);
}

static void socket_path_close(struct path *path)
{
	struct socket_path *self = container_of(path, struct socket_path, path);

	udp_path_close(&self->udp);
	list_remove(&self->of_link);
	free(self);
}

static const struct path_ops path_ops = {
	.reserve = socket_path_reserve,
	.submit = socket_path_submit,
	.close = socket_path_close,
};

void socket_path_init(struct socket_link *link, struct socket_path *path, const struct route *route)
{
	uint16_t headroom = frame_ip_udp_size(&route->remote) + frame_tss_size(&link->format);
	uint16_t tailroom = frame_trailer_size(&link->format);

	*path = (struct socket_path){
		.path = {.ops = &path_ops,
			 .frame_size = min_u32(link->mtu, headroom + DATAGRAM_MAX_SIZE + tailroom),
			 .headroom = headroom,
			 .tailroom = tailroom,
			 .payload_mtu = link->link.payload_mtu,
			 .lacks_standard_port =
				 link->standard.fd < 0 || socket_avoids_standard_port(link),
			 .greeting = link->greets ? GREET_FIRST : GREET_NEVER},
		.udp.path = &path->path,
		.udp.sender = &link->tx,
		.udp.ends = {.source =
				     link->interface.addresses[GID_ADDRESS(route_gid_index(route))],
			     .destination = route->remote,
			     .destination_port = route_port(route) ?: link->format.udp_port},
	};
}

/* Returns 0, or why GID @gid_index cannot send to @remote. Fills in @fib for a look-up. */
static int socket_check_source(const struct socket_link *link, uint8_t gid_index,
			       const struct in6_addr *remote, struct ip_route *fib)
{
	if (GID_IS_NATIVE(gid_index))
		return -EPROTONOSUPPORT;
	return ip_route_init(&link->interface, gid_index, remote, fib);
}

/* An interface that is down has no routes, but gets them back when it comes up. */
static bool socket_lacks_route(struct socket_link *link, const struct in6_addr *remote,
			       struct ip_route *fib)
{
	struct link_interface now = {.index = link->interface.index};
	bool lacks;

	if (!udp_egress_index(&link->interface, remote))
		fib->ifindex = 0;
	pthread_mutex_lock(&link->mutex);
	lacks = !route_is_in_table(link->queries, remote, fib) &&
		!interface_refresh(link->queries, &now) && now.up;
	pthread_mutex_unlock(&link->mutex);
	return lacks;
}

struct path *socket_open_path(struct link *link, const struct route *route, int *error)
{
	struct socket_link *self = to_socket_link(link);
	struct socket_path *path;
	struct ip_route fib;

	*error = link->state == LINK_GONE
			 ? ENODEV
			 : -socket_check_source(self, route_gid_index(route), &route->remote, &fib);
	/* Every way to a peer starts with its standard port, so that is checked for them all. */
	if (!*error && !route_port(route)) {
		claims_take_standard(self);
		if (link->state == LINK_UP && socket_lacks_route(self, &route->remote, &fib))
			*error = ENETUNREACH;
	}
	if (*error)
		return NULL;
	path = malloc(sizeof(*path));
	if (!path) {
		*error = ENOMEM;
		return NULL;
	}
	socket_path_init(self, path, route);
	list_append(&self->paths, &path->of_link);
	return &path->path;
}

int socket_resolve(struct link *link, uint8_t gid_index, const struct in6_addr *remote,
		   duration_t timeout, char *why)
{
	struct socket_link *self = to_socket_link(link);
	struct ip_route fib;
	int error = socket_check_source(self, gid_index, remote, &fib);

	(void)timeout;
	if (!error && (!self->interface.up || socket_lacks_route(self, remote, &fib)))
		error = -ENETUNREACH;
	return error ? explain_route(why, error, &self->interface, gid_index, remote) : 0;
}

void socket_follow_interface(struct socket_link *link)
{
	struct link_interface now = {.index = link->interface.index};
	bool misses_others = !udp_hears_every_interface(&link->interface);
	int error;

	/* Whatever the news is, and even if some has been lost, the interface is read afresh. */
	netlink_drain(link->events);
	pthread_mutex_lock(&link->mutex);
	error = interface_refresh(link->queries, &now)
			?: interface_list_addresses(link->queries, &link->interface,
						    &link->addresses,
						    misses_others ? link->warn : NULL);
	pthread_mutex_unlock(&link->mutex);
	if (error == -ENODEV || link->link.state == LINK_GONE) {
		link->link.state = LINK_GONE;
		list_for_each (path, &link->paths, struct socket_path, of_link)
			path->path.error = ENODEV;
		link->link.has_failed_paths = true;
	} else if (!error) {
		link->link.state = now.up ? LINK_UP : LINK_DOWN;
		interface_merge_addresses(&link->interface, &link->addresses);
		link->link.has_new_addresses = true;
	}
}
