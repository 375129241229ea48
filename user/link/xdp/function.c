/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/xdp/function.h"

#include <bpf/libbpf.h>
#include <linux/if_link.h>
#include <netlink/route/link.h>
#include <netlink/route/link/inet6.h>
#include <netlink/route/link/veth.h>
#include <sched.h>
#include <stdio.h>

#include "link/xdp/netlink.h"

/* With its tables, a function stays under 8 MiB. */
#define FUNCTION_RX_BYTES (4 << 20)
#define FUNCTION_TX_BYTES (1 << 20)
#define INNER_NAME "function"

struct site {
	struct registry *registry;
	const struct tenant *tenant;
	struct function_plan *plan;
	struct socket_files *files;
	char *why;
	int error;

	struct function_programs programs;
	struct nl_sock *outside, *inside;
	char outer_name[IF_NAMESIZE];
	unsigned int outer_ifindex;
};

static void shape(struct rtnl_link *end, const char *name, uint32_t mtu)
{
	rtnl_link_set_name(end, name);
	rtnl_link_set_mtu(end, mtu);
	rtnl_link_set_num_rx_queues(end, 1);
	rtnl_link_set_num_tx_queues(end, 1);
}

static int create_pair(struct site *site)
{
	struct rtnl_link *inner = rtnl_link_veth_alloc();
	struct nl_msg *request = NULL;
	struct rtnl_link *outer;

	if (!inner)
		return -ENOMEM;
	outer = rtnl_link_veth_get_peer(inner);
	shape(inner, INNER_NAME, site->plan->mtu);
	shape(outer, site->outer_name, site->plan->mtu);
	rtnl_link_set_ns_fd(outer, site->registry->namespace);
	rtnl_link_build_add_request(inner, NLM_F_CREATE | NLM_F_EXCL, &request);
	rtnl_link_put(outer);
	rtnl_link_put(inner);
	return netlink_ask(site->inside, request, NULL, NULL);
}

static int find_end(struct nl_sock *socket, const char *name, unsigned int *ifindex)
{
	struct rtnl_link *end;
	int error = netlink_error(rtnl_link_get_kernel(socket, 0, name, &end));

	if (!error) {
		*ifindex = rtnl_link_get_ifindex(end);
		rtnl_link_put(end);
	}
	return error;
}

enum end_change {
	END_NO_ADDRESS,
	END_UP,
};

static int change_end(struct nl_sock *socket, unsigned int ifindex, enum end_change which)
{
	struct rtnl_link *end = rtnl_link_alloc(), *change = rtnl_link_alloc();
	struct nl_msg *request = NULL;

	if (end && change) {
		rtnl_link_set_ifindex(end, (int)ifindex);
		if (which == END_UP)
			rtnl_link_set_flags(change, IFF_UP | IFF_NOARP);
		else
			rtnl_link_inet6_set_addr_gen_mode(change, IN6_ADDR_GEN_MODE_NONE);
		rtnl_link_build_change_request(end, change, 0, &request);
	}
	rtnl_link_put(change);
	rtnl_link_put(end);
	return netlink_ask(socket, request, NULL, NULL);
}

static int bring_up(struct nl_sock *socket, unsigned int ifindex)
{
	/* Without an address the kernel's own stack stays quiet. It fails if there is no IPv6. */
	change_end(socket, ifindex, END_NO_ADDRESS);
	return change_end(socket, ifindex, END_UP);
}

static int build_inside(struct site *site)
{
	unsigned int *ifindex = &site->plan->inner_ifindex;
	int error = netlink_open(&site->inside) ?: create_pair(site)
			    ?: find_end(site->inside, INNER_NAME, ifindex);

	if (error)
		return error;
	libbpf_hush();
	error = bpf_xdp_attach((int)*ifindex, site->programs.inlet, XDP_FLAGS_DRV_MODE, NULL);
	libbpf_unhush();
	return error ?: bpf_map_update_elem(site->programs.socket_map, &(uint32_t){0},
					    &site->files->socket, BPF_ANY)
			     ?: bring_up(site->inside, *ifindex);
}

static int attach_filter(struct site *site)
{
	LIBBPF_OPTS(bpf_tc_hook, hook, .ifindex = (int)site->outer_ifindex,
		    .attach_point = BPF_TC_INGRESS);
	LIBBPF_OPTS(bpf_tc_opts, filter, .prog_fd = site->programs.filter);
	int error;

	libbpf_hush();
	error = bpf_tc_hook_create(&hook) ?: bpf_tc_attach(&hook, &filter);
	libbpf_unhush();
	return error;
}

/* The outer end comes up only once it has its filter. */
static int build_outside(struct site *site)
{
	return find_end(site->outside, site->outer_name, &site->outer_ifindex) ?: attach_filter(site)
		       ?: bring_up(site->outside, site->outer_ifindex)
		       ?: bpf_map_update_elem(site->registry->program.maps[MAP_functions],
					      &site->tenant->slot, &site->outer_ifindex, BPF_ANY);
}

static int make_plan(struct site *site)
{
	struct xdp_interface interface = {.index = site->registry->ifindex};
	int error = netlink_open(&site->outside) ?: interface_refresh(site->outside, &interface);

	site->plan->mtu = interface.mtu;
	site->plan->geometry = geometry_for(interface.mtu, FUNCTION_RX_BYTES, FUNCTION_TX_BYTES);
	return error;
}

static int build(struct site *site)
{
	struct registry *registry = site->registry;
	int error = make_plan(site);

	if (error)
		return explain_step(site->why, error, "read the interface");
	error = function_programs_load(&site->programs, &registry->program, registry->ifindex,
				       site->tenant->slot, site->tenant->board);
	if (error)
		return explain_step(site->why, error, "load a function's programs");
	if (unshare(CLONE_NEWNET))
		return explain_step(site->why, last_error(), "create a function's namespace");
	error = socket_create(site->files, &site->plan->geometry, site->why);
	if (error)
		return error;
	error = build_inside(site);
	if (!error)
		error = setns(registry->namespace, CLONE_NEWNET) ? last_error()
								 : build_outside(site);
	return error ? explain_step(site->why, error, "set up a function's veth") : 0;
}

/* Runs on a thread of its own, which starts in the interface's namespace. */
static int run_build(void *argument)
{
	struct site *site = argument;

	site->error = build(site);
	return 0;
}

int function_create(struct registry *registry, const struct tenant *tenant,
		    struct function_plan *plan, struct socket_files *files, char *why)
{
	struct site site = {registry, tenant, plan, files, why, .programs = {-1, -1, -1}};
	int error = require_admin(why, "attach as a function, beside other processes");

	*files = (struct socket_files){-1, -1};
	if (error)
		return error;
	/* The slot's last veth may still be on its way out, so the name has the board in it. */
	snprintf(site.outer_name, sizeof(site.outer_name), FUNCTION_NAME_PREFIX "%u.%x",
		 tenant->slot % UET_SLOT_COUNT, tenant->board & 0xfffffff);
	error = run_in_namespace(registry->namespace, run_build, &site);
	error = error ? explain_step(why, error, "start a thread in the interface's namespace")
		      : site.error;
	function_programs_close(&site.programs);
	nl_socket_free(site.inside);
	nl_socket_free(site.outside);
	if (error)
		socket_files_close(files);
	return error;
}
