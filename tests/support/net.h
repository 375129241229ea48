/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Test networks of anonymous namespaces, which vanish with the process however it ends. Making one
 * skips the case without root. Host 0 has 192.0.2.1, 2001:db8::1 and 02:00:00:00:00:01 on
 * NET_DEVICE, host 1 has the next, and so on.
 */
#ifndef SUPPORT_NET_H
#define SUPPORT_NET_H

#include <netinet/in.h>

#include "support/forwarder.h"

#define NET_DEVICE "uet0"
#define NET_MAX_HOSTS FORWARDER_MAX_PORTS

struct net_host {
	int namespace;
	unsigned int ifindex;
	struct in6_addr ipv4; /* as ::ffff:a.b.c.d */
	struct in6_addr ipv6;
};

/* Zero gives the default. */
struct net_shape {
	unsigned int mtu;    /* 1500 */
	unsigned int queues; /* 1 */
	unsigned int hosts;  /* 2 */
};

struct net {
	unsigned int count;
	struct net_host hosts[NET_MAX_HOSTS];
	/* Of a path. In the middle, "port0" leads to host 0. */
	struct net_host middle;
	struct forwarder forwarder;
};

/* Two hosts on one veth pair. */
void net_pair(struct net *net, struct net_shape shape);
/* Hosts joined by a forwarder, which harms nothing until forwarder_impair(). */
void net_path(struct net *net, struct net_shape shape);
/* Does nothing to a net that is zeroed or closed. */
void net_close(struct net *net);

/* Moves the calling thread, and so the threads and processes that it starts, into @host. */
void net_enter(const struct net_host *host);
/* Moves the calling thread back to where the process started. */
void net_leave(void);
/* Runs a shell command in @host, and fails the case if it fails. */
void net_run(const struct net_host *host, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
