/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Opens the link's UDP sockets. One of IPv6 serves IPv4 too. */
#include <linux/sock_diag.h>
#include <netinet/udp.h>

#include "link/socket/socket_link.h"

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

/* Returns a socket that has port @number. */
static int udp_bind(const struct socket_link *link, uint16_t number)
{
	union socket_address any;
	socklen_t size = socket_address_make(link, &in6addr_any, number, &any);
	int fd = socket_namespace_socket(&link->names, link->family, SOCK_DGRAM);

	if (fd < 0)
		return fd;
	/*
	 * So that each interface has ports of its own. Before Linux 5.7 this takes privilege, and
	 * they share them. Packets for an address of the loopback interface come in by others.
	 */
	if (!link->interface.loopback)
		set_option(fd, SOL_SOCKET, SO_BINDTOIFINDEX, (int)link->interface.index);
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
	/* Errors are reported whatever the events. */
	error = udp_configure(link, fd, polled)
			?: epoll_watch(link->link.control_fd, EPOLL_CTL_ADD, fd,
				       polled ? 0 : EPOLLIN, port);
	if (!error && polled)
		error = epoll_watch(link->link.data_fd, EPOLL_CTL_ADD, fd, EPOLLIN, port);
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
	if (port->fd >= 0 && link->link.control_fd >= 0)
		epoll_watch(link->link.control_fd, EPOLL_CTL_DEL, port->fd, 0, NULL);
	list_remove(&port->ready);
	close_fd(&port->fd);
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
