/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Asks an interface's driver what it has and can do, and hears when that changes. */
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <netlink/route/link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/fd.h"
#include "link/netlink/netlink.h"

/* From linux/netdev.h, of Linux 6.3. */
#define NETDEV_CMD_DEV_GET 1
#define NETDEV_A_DEV_IFINDEX 1
#define NETDEV_A_DEV_XDP_FEATURES 3
#define NETDEV_XDP_ACT_BASIC 1
#define NETDEV_XDP_ACT_REDIRECT 2
#define NETDEV_XDP_ACT_NDO_XMIT 4
#define NETDEV_XDP_ACT_XSK_ZEROCOPY 8

#define FEATURE_BLOCKS 2

static bool ethtool_ask(struct nl_sock *socket, const char *interface, void *command)
{
	struct ifreq request = {.ifr_data = command};

	memcpy(request.ifr_name, interface, sizeof(request.ifr_name));
	return ioctl(nl_socket_get_fd(socket), SIOCETHTOOL, &request) >= 0;
}

unsigned int interface_count_queues(struct nl_sock *socket, const struct link_interface *interface)
{
	struct ethtool_channels channels = {.cmd = ETHTOOL_GCHANNELS};
	struct rtnl_link *link;
	unsigned int count = 0;

	if (ethtool_ask(socket, interface->name, &channels)) {
		count = channels.rx_count + channels.combined_count;
	} else if (!rtnl_link_get_kernel(socket, (int)interface->index, NULL, &link)) {
		count = rtnl_link_get_num_rx_queues(link);
		rtnl_link_put(link);
	}
	return max_u32(count, 1);
}

static int program_on_reply(struct nl_msg *reply, void *id)
{
	struct nlattr *xdp = nlmsg_find_attr(nlmsg_hdr(reply), sizeof(struct ifinfomsg), IFLA_XDP);
	struct nlattr *modes[IFLA_XDP_MAX + 1], *found = NULL;

	if (xdp && !nla_parse_nested(modes, IFLA_XDP_MAX, xdp, NULL))
		found = modes[IFLA_XDP_SKB_PROG_ID] ?: modes[IFLA_XDP_DRV_PROG_ID];
	if (found)
		*(uint32_t *)id = nla_get_u32(found);
	return NL_OK;
}

int64_t interface_xdp_program(struct nl_sock *socket, unsigned int ifindex)
{
	struct nl_msg *request = NULL;
	uint32_t id = 0;

	rtnl_link_build_get_request((int)ifindex, NULL, &request);
	return netlink_ask(socket, request, program_on_reply, &id) ?: (int64_t)id;
}

static int driver_on_reply(struct nl_msg *reply, void *features)
{
	struct nlattr *found =
		nlmsg_find_attr(nlmsg_hdr(reply), GENL_HDRLEN, NETDEV_A_DEV_XDP_FEATURES);

	if (found)
		*(int64_t *)features = (int64_t)nla_get_u64(found);
	return NL_OK;
}

/* Returns DRIVER_FEATURES_UNKNOWN if the kernel is too old to say. */
static int64_t driver_ask_features(struct nl_sock *socket, unsigned int ifindex)
{
	int family = genl_ctrl_resolve(socket, "netdev");
	struct nl_msg *request = family < 0 ? NULL : nlmsg_alloc();
	int64_t features = DRIVER_FEATURES_UNKNOWN;

	if (request &&
	    genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0, 0, NETDEV_CMD_DEV_GET, 1) &&
	    !nla_put_u32(request, NETDEV_A_DEV_IFINDEX, ifindex))
		netlink_ask(socket, request, driver_on_reply, &features);
	else
		nlmsg_free(request);
	return features;
}

static bool driver_is(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names) != 0)
		names++;
	return *names;
}

uint32_t driver_flags(const char *name, int64_t features)
{
	static const char *const stacked[] = {"bonding", "hv_netvsc", NULL};
	static const char *const without_redirect[] = {"ixgbevf", "nfp_netvf", "nfp", "nicvf",
						       NULL};
	uint32_t flags = driver_is(name, stacked) ? SUET_DRIVER_STACKED : 0;

	if (features == DRIVER_FEATURES_UNKNOWN)
		return flags | SUET_DRIVER_UNKNOWN |
		       (driver_is(name, without_redirect) ? SUET_DRIVER_NO_REDIRECT : 0);
	if (features & NETDEV_XDP_ACT_BASIC)
		flags |= features & NETDEV_XDP_ACT_REDIRECT ? SUET_DRIVER_NATIVE_XDP
							    : SUET_DRIVER_NO_REDIRECT;
	if (features & NETDEV_XDP_ACT_XSK_ZEROCOPY)
		flags |= SUET_DRIVER_ZERO_COPY;
	/* A veth can send XDP's frames only while its peer polls for them. */
	if (!strcmp(name, "veth") && !(features & NETDEV_XDP_ACT_NDO_XMIT))
		flags |= SUET_DRIVER_NO_XDP_TX;
	return flags;
}

int link_describe_driver(const struct link_interface *interface, struct suet_driver_info *info)
{
	struct ethtool_drvinfo driver = {.cmd = ETHTOOL_GDRVINFO, .driver = "unknown"};
	struct nl_sock *socket;
	int error = netlink_connect(&socket, NETLINK_GENERIC);

	if (error)
		return error;
	ethtool_ask(socket, interface->name, &driver);
	*info = (struct suet_driver_info){
		.flags =
			driver_flags(driver.driver, driver_ask_features(socket, interface->index))};
	snprintf(info->name, sizeof(info->name), "%.31s", driver.driver);
	memcpy(info->same_subnet, interface->same_subnet, sizeof(info->same_subnet));
	memcpy(info->other_uplink, interface->other_uplink, sizeof(info->other_uplink));
	nl_socket_free(socket);
	error = netlink_open(&socket);
	if (!error && interface_xdp_program(socket, interface->index) > 0)
		info->flags |= SUET_DRIVER_HAS_PROGRAM;
	nl_socket_free(socket);
	return error;
}

int driver_listen(struct nl_sock **socket, int epoll_fd)
{
	static const char *const groups[][2] = {{"ethtool", "monitor"}, {"netdev", "mgmt"}};
	int error = netlink_connect(socket, NETLINK_GENERIC), ids[ARRAY_SIZE(groups)];

	if (error)
		return error;
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		ids[i] = genl_ctrl_resolve_grp(*socket, groups[i][0], groups[i][1]);
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		if (ids[i] > 0)
			nl_socket_add_membership(*socket, ids[i]);
	return epoll_watch(epoll_fd, EPOLL_CTL_ADD, nl_socket_get_fd(*socket), EPOLLIN, NULL);
}

struct saved_offloads {
	char name[IF_NAMESIZE];
	uint32_t requested[FEATURE_BLOCKS];
};

static bool offloads_read(struct nl_sock *socket, struct saved_offloads *offloads)
{
	union {
		struct ethtool_gfeatures head;
		uint8_t room[sizeof(struct ethtool_gfeatures) +
			     FEATURE_BLOCKS * sizeof(struct ethtool_get_features_block)];
	} get = {.head = {.cmd = ETHTOOL_GFEATURES, .size = FEATURE_BLOCKS}};
	const struct ethtool_get_features_block *blocks = get.head.features;

	if (!ethtool_ask(socket, offloads->name, &get))
		return false;
	for (size_t i = 0; i < FEATURE_BLOCKS; i++)
		offloads->requested[i] = blocks[i].requested & blocks[i].available;
	return true;
}

struct saved_offloads *offloads_save(struct nl_sock *socket)
{
	struct saved_offloads *saved;
	struct link_interface *list;
	size_t count;

	if (interface_list(&list, &count))
		return NULL;
	saved = calloc(count + 1, sizeof(*saved));
	for (size_t i = 0; saved && i < count; i++) {
		memcpy(saved[i].name, list[i].name, sizeof(saved[i].name));
		offloads_read(socket, &saved[i]);
	}
	free(list);
	return saved;
}

void offloads_restore(struct nl_sock *socket, struct saved_offloads *saved)
{
	for (const struct saved_offloads *before = saved; before && *before->name; before++) {
		union {
			struct ethtool_sfeatures head;
			uint8_t room[sizeof(struct ethtool_sfeatures) +
				     FEATURE_BLOCKS * sizeof(struct ethtool_set_features_block)];
		} set = {.head = {.cmd = ETHTOOL_SFEATURES, .size = FEATURE_BLOCKS}};
		struct ethtool_set_features_block *blocks = set.head.features;
		struct saved_offloads now = *before;
		uint32_t any = 0;

		offloads_read(socket, &now);
		for (size_t i = 0; i < FEATURE_BLOCKS; i++) {
			blocks[i].valid = blocks[i].requested =
				before->requested[i] & ~now.requested[i];
			any |= blocks[i].valid;
		}
		if (any)
			ethtool_ask(socket, before->name, &set);
	}
	free(saved);
}
