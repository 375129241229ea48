/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "support/net.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int home = -1;

static int open_namespace(void)
{
	int namespace = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);

	assert_true(namespace >= 0);
	return namespace;
}

void net_enter(const struct net_host *host)
{
	assert_int_equal(setns(host->namespace, CLONE_NEWNET), 0);
}

void net_leave(void)
{
	if (home >= 0)
		assert_int_equal(setns(home, CLONE_NEWNET), 0);
}

void net_run(const struct net_host *host, const char *format, ...)
{
	char command[1024] = "PATH=$PATH:/usr/sbin:/sbin; ";
	size_t used = strlen(command);
	int previous = open_namespace(), status;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(command + used, sizeof(command) - used, format, arguments);
	va_end(arguments);

	net_enter(host);
	status = system(command);
	assert_int_equal(setns(previous, CLONE_NEWNET), 0);
	close(previous);
	if (status)
		fail_msg("wait status %#x from: %s", status, command + used);
}

static void make_host(struct net_host *host)
{
	assert_int_equal(unshare(CLONE_NEWNET), 0);
	host->namespace = open_namespace();
	net_leave();
	net_run(host, "echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad && ip link set lo up");
}

static void make_hosts(struct net *net, struct net_shape *shape)
{
	*net = (struct net){0};
	skip_without_root();
	if (home < 0)
		home = open_namespace();
	shape->mtu = shape->mtu ?: 1500;
	shape->queues = shape->queues ?: 1;
	shape->hosts = shape->hosts ?: 2;
	assert_in_range(shape->hosts, 1, NET_MAX_HOSTS);
	while (net->count < shape->hosts)
		make_host(&net->hosts[net->count++]);
}

static void lay_cable(const struct net_host *host, const struct net_host *far, const char *far_name,
		      const struct net_shape *shape)
{
	char sizes[64];

	snprintf(sizes, sizeof(sizes), "mtu %u numtxqueues %u numrxqueues %u", shape->mtu,
		 shape->queues, shape->queues);
	net_run(host,
		"ip link add " NET_DEVICE " %s type veth peer name %s %s netns /proc/%d/fd/%d",
		sizes, far_name, sizes, getpid(), far->namespace);
}

/* The kernel can take a second to notice a carrier. */
static void await_carrier(const struct net_host *host, const char *device)
{
	net_run(host,
		"i=0; until ip link show %s | grep -q 'state UP'; do "
		"[ $((i += 1)) -lt 3000 ] || exit; sleep 0.02; done",
		device);
}

static void bring_up(struct net *net)
{
	for (unsigned int i = 0; i < net->count; i++) {
		struct net_host *host = &net->hosts[i];

		inet_pton(AF_INET6, "::ffff:192.0.2.0", &host->ipv4);
		inet_pton(AF_INET6, "2001:db8::", &host->ipv6);
		host->ipv4.s6_addr[15] = host->ipv6.s6_addr[15] = i + 1;
		net_run(host,
			"d=" NET_DEVICE " n=%u; ip address add 192.0.2.$n/24 dev $d && "
			"ip address add 2001:db8::$n/64 dev $d nodad && "
			"ip link set $d address 02:00:00:00:00:0$n up",
			i + 1);
		net_enter(host);
		host->ifindex = if_nametoindex(NET_DEVICE);
		net_leave();
	}
	for (unsigned int i = 0; i < net->count; i++)
		await_carrier(&net->hosts[i], NET_DEVICE);
}

void net_pair(struct net *net, struct net_shape shape)
{
	shape.hosts = 2;
	make_hosts(net, &shape);
	lay_cable(&net->hosts[0], &net->hosts[1], NET_DEVICE, &shape);
	bring_up(net);
}

void net_path(struct net *net, struct net_shape shape)
{
	char ports[NET_MAX_HOSTS][IF_NAMESIZE];

	make_hosts(net, &shape);
	make_host(&net->middle);
	net_run(&net->middle, "echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6");
	for (unsigned int i = 0; i < net->count; i++) {
		snprintf(ports[i], sizeof(ports[i]), FORWARDER_PORT_NAME, i);
		lay_cable(&net->hosts[i], &net->middle, ports[i], &shape);
		/* What XDP sends back vanishes unless the port polls for it, as GRO makes it do. */
		net_run(&net->middle, "p=%s; ip link set $p up && ethtool -K $p gro on", ports[i]);
		/* The forwarder takes single frames with their checksums, as from a wire. */
		net_run(&net->hosts[i], "ethtool -K " NET_DEVICE " tx off >/dev/null");
	}
	bring_up(net);
	for (unsigned int i = 0; i < net->count; i++)
		await_carrier(&net->middle, ports[i]);

	net_enter(&net->middle);
	forwarder_start(&net->forwarder, net->count);
	net_leave();
}

void net_close(struct net *net)
{
	if (!net->count)
		return;
	net_leave();
	forwarder_stop(&net->forwarder);
	if (net->middle.namespace)
		close(net->middle.namespace);
	for (unsigned int i = 0; i < net->count; i++)
		close(net->hosts[i].namespace);
	*net = (struct net){0};
}
