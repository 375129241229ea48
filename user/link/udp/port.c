/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Binds UDP sockets, and connects one that keeps sending to the same peer. */
#include <netinet/udp.h>

#include "link/netlink/netlink.h"
#include "link/udp/udp.h"

/* A connected socket saves each packet a route look-up, but hears ICMP about that peer alone. */
#define REPEATS_BEFORE_CONNECTING 64

int udp_family(const struct link_interface *interface)
{
	/* An interface that has IPv6 on may get such an address at any time. */
	return access("/proc/sys/net/ipv6", F_OK) ||
			       interface_has_setting("ipv6", interface->name, "disable_ipv6")
		       ? AF_INET
		       : AF_INET6;
}

socklen_t socket_address_make(const struct udp_sender *sender, const struct in6_addr *address,
			      uint16_t port, union socket_address *result)
{
	if (sender->family == AF_INET) {
		result->ipv4 = (struct sockaddr_in){.sin_family = AF_INET,
						    .sin_port = htons(port),
						    .sin_addr.s_addr = address->s6_addr32[3]};
		return sizeof(result->ipv4);
	}
	result->ipv6 = (struct sockaddr_in6){.sin6_family = AF_INET6,
					     .sin6_port = htons(port),
					     .sin6_addr = *address,
					     .sin6_scope_id = sender->link->interface->index};
	return sizeof(result->ipv6);
}

struct in6_addr socket_address_ip(const struct udp_sender *sender,
				  const union socket_address *address)
{
	return sender->family == AF_INET ? frame_map_ipv4(&address->ipv4.sin_addr)
					 : address->ipv6.sin6_addr;
}

/*
 * So that each interface has ports of its own, unless its packets may come in by another. Before
 * Linux 5.7 this takes privilege, and they share them.
 */
static void udp_bind_to_interface(const struct udp_sender *sender, int fd)
{
	const struct link_interface *interface = sender->link->interface;

	if (!udp_hears_every_interface(interface))
		set_option(fd, SOL_SOCKET, SO_BINDTOIFINDEX, (int)interface->index);
}

/* Path MTUs are the transport's to find, so a packet is never fragmented or held back for one. */
static int udp_forbid_fragments(int fd, int family)
{
	return set_option(fd, SOL_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE) ||
	       (family == AF_INET6 &&
		(set_option(fd, SOL_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_PROBE) ||
		 set_option(fd, SOL_IPV6, IPV6_DONTFRAG, true)));
}

int udp_bind(const struct udp_sender *sender, int fd, uint16_t number, uint32_t buffer_size)
{
	union socket_address any;
	socklen_t size = socket_address_make(sender, &in6addr_any, number, &any);

	udp_bind_to_interface(sender, fd);
	if ((sender->family == AF_INET6 && set_option(fd, SOL_IPV6, IPV6_V6ONLY, false)) ||
	    bind(fd, &any.any, size) || udp_forbid_fragments(fd, sender->family))
		return close_with_errno(fd);
	/* The kernel grants what it will. */
	set_option(fd, SOL_SOCKET, SO_SNDBUF, (int)buffer_size);
	return fd;
}

void udp_port_init(struct udp_port *port)
{
	*port = (struct udp_port){.fd = -1};
	list_init(&port->ready);
}

static bool udp_set_traffic_class(const struct udp_sender *sender, int fd, int traffic_class)
{
	return !set_option(fd, SOL_IP, IP_TOS, traffic_class) &&
	       (sender->family == AF_INET || !set_option(fd, SOL_IPV6, IPV6_TCLASS, traffic_class));
}

static OUT_OF_LINE void udp_port_disconnect(const struct udp_sender *sender, struct udp_port *port)
{
	port->connected = connect(port->fd, &(struct sockaddr){AF_UNSPEC}, sizeof(struct sockaddr));
	udp_bind_to_interface(sender, port->fd);
}

static OUT_OF_LINE void udp_port_connect(const struct udp_sender *sender, struct udp_port *port)
{
	const struct udp_target *target = &port->target;
	union socket_address address;
	socklen_t size = socket_address_make(sender, &target->destination, target->port, &address);
	struct in6_addr chosen;

	port->connected = !connect(port->fd, &address.any, size) &&
			  !getsockname(port->fd, &address.any, &size) &&
			  udp_set_traffic_class(sender, port->fd, target->traffic_class);
	chosen = socket_address_ip(sender, &address);
	if (!port->connected || !IN6_ARE_ADDR_EQUAL(&chosen, &target->source))
		udp_port_disconnect(sender, port);
}

bool udp_port_direct(const struct udp_sender *sender, struct udp_port *port,
		     const struct udp_target *target)
{
	if (unlikely(memcmp(target, &port->target, offsetof(struct udp_target, traffic_class)))) {
		if (port->connected)
			udp_port_disconnect(sender, port);
		port->target = *target;
		port->repeats = 0;
		return false;
	}
	if (unlikely(++port->repeats == REPEATS_BEFORE_CONNECTING) && !port->polled) {
		port->target = *target;
		udp_port_connect(sender, port);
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

void udp_port_set_ready(struct udp_sender *sender, struct udp_port *port, bool has_errors)
{
	port->has_errors |= has_errors;
	if (!list_linked(&port->ready))
		list_append(&sender->ready, &port->ready);
}
