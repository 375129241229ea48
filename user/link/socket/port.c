/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Opens the link's UDP sockets. One of IPv6 serves IPv4 too. */
#include <linux/sock_diag.h>
#include <netinet/udp.h>

#include "link/socket/socket_link.h"

/* A connected socket saves each packet a route look-up, but hears ICMP about that peer alone. */
#define REPEATS_BEFORE_CONNECTING 64

struct socket_option {
	int level, name, value;
};

/* Path MTUs are the transport's to find, so a packet is never fragmented or held back for one. */
static const struct socket_option ipv4_options[] = {
	{SOL_IP, IP_RECVTOS, true},
	{SOL_IP, IP_RECVERR, true},
	{SOL_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE},
};

static const struct socket_option ipv6_options[] = {
	{SOL_IPV6, IPV6_RECVPKTINFO, true},
	{SOL_IPV6, IPV6_RECVTCLASS, true},
	{SOL_IPV6, IPV6_RECVERR, true},
	{SOL_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_PROBE},
	{SOL_IPV6, IPV6_DONTFRAG, true},
	/* XDP endpoints send no UDP checksum. */
	{SOL_UDP, UDP_NO_CHECK6_RX, true},
};

static int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

static bool set_options(int fd, const struct socket_option *options, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (set_option(fd, options[i].level, options[i].name, options[i].value))
			return false;
	return true;
}

socklen_t socket_address_make(const struct socket_link *link, const struct in6_addr *address,
			      uint16_t port, union socket_address *result)
{
	if (link->family == AF_INET) {
		result->ipv4 = (struct sockaddr_in){.sin_family = AF_INET,
						    .sin_port = htons(port),
						    .sin_addr.s_addr = address->s6_addr32[3]};
		return sizeof(result->ipv4);
	}
	result->ipv6 = (struct sockaddr_in6){.sin6_family = AF_INET6,
					     .sin6_port = htons(port),
					     .sin6_addr = *address,
					     .sin6_scope_id = link->interface.index};
	return sizeof(result->ipv6);
}

struct in6_addr socket_address_ip(const struct socket_link *link,
				  const union socket_address *address)
{
	return link->family == AF_INET ? frame_map_ipv4(&address->ipv4.sin_addr)
				       : address->ipv6.sin6_addr;
}

/* Packets for any other address of the loopback interface come in by other interfaces. */
static bool interface_is_routed_to(const struct link_interface *interface)
{
	for (unsigned int i = 0; interface->loopback && i < interface->address_count; i++) {
		const struct in6_addr *address = &interface->addresses[i];

		if (IN6_IS_ADDR_V4MAPPED(address) ? address->s6_addr[12] != IN_LOOPBACKNET
						  : !IN6_IS_ADDR_LOOPBACK(address))
			return true;
	}
	return false;
}

/*
 * So that each interface has ports of its own. Before Linux 5.7 this takes privilege, and they
 * share them.
 */
static void udp_bind_to_interface(const struct socket_link *link, int fd)
{
	if (!interface_is_routed_to(&link->interface))
		set_option(fd, SOL_SOCKET, SO_BINDTOIFINDEX, (int)link->interface.index);
}

/* Returns a socket that has port @number. */
static int udp_bind(const struct socket_link *link, uint16_t number)
{
	union socket_address any;
	socklen_t size = socket_address_make(link, &in6addr_any, number, &any);
	int fd = socket_namespace_socket(&link->names, link->family, SOCK_DGRAM);

	if (fd < 0)
		return fd;
	udp_bind_to_interface(link, fd);
	if ((link->family == AF_INET6 && set_option(fd, SOL_IPV6, IPV6_V6ONLY, false)) ||
	    bind(fd, &any.any, size))
		return close_with_errno(fd);
	return fd;
}

static int udp_configure(const struct socket_link *link, int fd, bool polled)
{
	if (!set_options(fd, ipv4_options, ARRAY_SIZE(ipv4_options)) ||
	    (link->family == AF_INET ? set_option(fd, SOL_IP, IP_PKTINFO, true)
				     : !set_options(fd, ipv6_options, ARRAY_SIZE(ipv6_options))))
		return last_error();
	/* The kernel grants what it will of these. Without GRO it takes trains apart for us. */
	set_option(fd, SOL_SOCKET, SO_SNDBUF, (int)link->buffer_size);
	if (polled) {
		set_option(fd, SOL_SOCKET, SO_RCVBUF, (int)link->buffer_size);
		set_option(fd, SOL_UDP, UDP_GRO, true);
	}
	return 0;
}

void udp_port_init(struct udp_port *port)
{
	*port = (struct udp_port){.fd = -1};
	list_init(&port->ready);
}

int udp_port_open(struct socket_link *link, struct udp_port *port, uint16_t number, bool polled)
{
	int fd = udp_bind(link, number), error;

	if (fd < 0)
		return fd;
	error = udp_configure(link, fd, polled);
	if (!error && (!polled || link->watched))
		error = epoll_watch(polled ? link->link.data_fd : link->link.control_fd,
				    EPOLL_CTL_ADD, fd, EPOLLIN, port);
	if (error) {
		close(fd);
		return error;
	}
	port->fd = fd;
	port->number = number;
	port->polled = polled;
	return 0;
}

void udp_port_close(struct socket_link *link, struct udp_port *port)
{
	/* A child that has yet to run another program would keep the socket in the set. */
	if (port->fd >= 0 && !port->polled && link->link.control_fd >= 0)
		epoll_watch(link->link.control_fd, EPOLL_CTL_DEL, port->fd, 0, NULL);
	list_remove(&port->ready);
	close_fd(&port->fd);
}

bool udp_ports_watch(struct socket_link *link, bool watched)
{
	struct udp_port *polled[] = {&link->standard, link->block};
	int operation = watched ? EPOLL_CTL_ADD : EPOLL_CTL_DEL;
	bool done = true;

	for (size_t i = 0; i < ARRAY_SIZE(polled); i++) {
		int error = polled[i]->fd < 0 ? 0
					      : epoll_watch(link->link.data_fd, operation,
							    polled[i]->fd, EPOLLIN, polled[i]);

		done &= !error || error == -EEXIST;
	}
	link->watched = watched && done;
	return done;
}

static bool udp_set_traffic_class(const struct socket_link *link, int fd, int traffic_class)
{
	return !set_option(fd, SOL_IP, IP_TOS, traffic_class) &&
	       (link->family == AF_INET || !set_option(fd, SOL_IPV6, IPV6_TCLASS, traffic_class));
}

static OUT_OF_LINE void udp_port_disconnect(const struct socket_link *link, struct udp_port *port)
{
	port->connected = connect(port->fd, &(struct sockaddr){AF_UNSPEC}, sizeof(struct sockaddr));
	udp_bind_to_interface(link, port->fd);
}

static OUT_OF_LINE void udp_port_connect(const struct socket_link *link, struct udp_port *port)
{
	const struct udp_target *target = &port->target;
	union socket_address address;
	socklen_t size = socket_address_make(link, &target->destination, target->port, &address);
	struct in6_addr chosen;

	port->connected = !connect(port->fd, &address.any, size) &&
			  !getsockname(port->fd, &address.any, &size) &&
			  udp_set_traffic_class(link, port->fd, target->traffic_class);
	chosen = socket_address_ip(link, &address);
	if (!port->connected || !IN6_ARE_ADDR_EQUAL(&chosen, &target->source))
		udp_port_disconnect(link, port);
}

bool udp_port_direct(const struct socket_link *link, struct udp_port *port,
		     const struct udp_target *target)
{
	if (unlikely(memcmp(target, &port->target, offsetof(struct udp_target, traffic_class)))) {
		if (port->connected)
			udp_port_disconnect(link, port);
		port->target = *target;
		port->repeats = 0;
		return false;
	}
	if (unlikely(++port->repeats == REPEATS_BEFORE_CONNECTING) && !port->polled) {
		port->target = *target;
		udp_port_connect(link, port);
	}
	return port->connected && port->target.traffic_class == target->traffic_class;
}

bool udp_port_segment(struct udp_port *port, uint16_t size)
{
	if (unlikely(port->segment_size != size) &&
	    !set_option(port->fd, SOL_UDP, UDP_SEGMENT, size))
		port->segment_size = size;
	return port->segment_size == size;
}

bool udp_port_is_bound(const struct socket_link *link, uint16_t number)
{
	int fd = udp_bind(link, number);

	if (fd >= 0)
		close(fd);
	return fd < 0;
}

void udp_port_set_ready(struct socket_link *link, struct udp_port *port, bool has_errors)
{
	port->has_errors |= has_errors;
	if (!list_linked(&port->ready))
		list_append(&link->ready, &port->ready);
}

static uint32_t udp_port_memory(const struct udp_port *port, unsigned int which)
{
	uint32_t values[SK_MEMINFO_VARS] = {0};
	socklen_t size = sizeof(values);

	getsockopt(port->fd, SOL_SOCKET, SO_MEMINFO, values, &size);
	return values[which];
}

uint32_t udp_port_buffer(const struct udp_port *port)
{
	return udp_port_memory(port, SK_MEMINFO_RCVBUF);
}

uint32_t udp_port_drops(const struct udp_port *port)
{
	return udp_port_memory(port, SK_MEMINFO_DROPS);
}
