/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Opens and closes the XDP link. */
#include "link/xdp/xdp_link.h"

#include <stdlib.h>
#include <sys/epoll.h>

#include "link/xdp/attach/guard_tables.h"
#include "link/xdp/claims.h"
#include "link/xdp/datapath/receive.h"
#include "link/xdp/diagnostics/diagnostics.h"
#include "link/xdp/jobs/control_server.h"
#include "link/xdp/jobs/job.h"

#define MAX_DSCP 63

static struct route xdp_route(struct link *link, uint8_t gid_index, const struct in6_addr *remote,
			      uint32_t job, uint32_t qpn)
{
	(void)link, (void)job, (void)qpn;
	return (struct route){*remote, gid_index};
}

static void xdp_close_descriptors(struct xdp_link *link)
{
	router_close(&link->router);
	close_fd(&link->tap);
	close_fd(&link->link.data_fd);
	close_fd(&link->link.control_fd);
}

static void xdp_abandon(struct link *link)
{
	struct xdp_link *self = to_xdp(link);

	list_for_each (server, &self->servers, struct control_server, node)
		server_abandon(server);
	xdp_jobs_abandon(self);
	endpoint_abandon(self);
	xdp_close_descriptors(self);
}

static void xdp_close(struct link *link)
{
	struct xdp_link *self = to_xdp(link);

	list_for_each (server, &self->servers, struct control_server, node)
		server_stop(server);
	endpoint_detach(self);
	if (self->mode.privileged) {
		registry_lock_and_sweep(&self->registry);
		registry_close(&self->registry);
	}
	guard_free_pending(self);
	xdp_close_descriptors(self);
	table_destroy(&self->router.by_next_hop);
	free(self);
}

static const struct link_ops link_ops = {
	.receive = xdp_rx_receive,
	.release = xdp_rx_release,
	.flush = xdp_tx_flush,
	.route = xdp_route,
	.open_path = router_open_path,
	.service = router_service,
	.sleep = xdp_rx_sleep,
	.claim_process = xdp_claim_process,
	.release_process = xdp_release_process,
	.set_qp = guard_set_qp,
	.set_region = guard_set_region,
	.abandon = xdp_abandon,
	.close = xdp_close,
};

static struct xdp_link *xdp_link_allocate(const struct xdp_link_options *options)
{
	struct xdp_link *link = malloc(sizeof(*link));

	if (!link)
		return NULL;
	*link = (struct xdp_link){
		.link = {.ops = &link_ops, .data_fd = -1, .control_fd = -1},
		.stats = &link->private_stats,
		.format = {options->udp_port ?: UET_UDP_PORT, options->ip_protocol ?: UET_IP_PROTO,
			   !options->no_crc},
		.mode.attach = XDP_ATTACH_NONE,
		.router = {.mutex = PTHREAD_MUTEX_INITIALIZER, .probes = {-1, -1}, .timer = -1},
		.options = *options,
		.files = NO_TENANT_FILES,
		.pin = -1,
		.tap = -1,
	};
	for (int i = 0; i < ENDPOINT_MAX_ARENAS; i++)
		link->arenas[i] = -1;
	list_init(&link->router.paths);
	list_init(&link->pending_regions);
	list_init(&link->jobs);
	list_init(&link->servers);
	return link;
}

/* Taking one of these from the kernel would cut the host off. */
static bool protocol_is_hosts_own(uint8_t protocol)
{
	return protocol == IPPROTO_ICMP || protocol == IPPROTO_TCP || protocol == IPPROTO_UDP ||
	       protocol == IPPROTO_ICMPV6 || protocol == IPPROTO_FRAGMENT;
}

static int xdp_check_options(const struct xdp_link_options *options, char *why)
{
	if (options->attach > XDP_ATTACH_NONE || options->hook > XDP_HOOK_GENERIC)
		return explain(why, -EINVAL, "there is no such way to attach; use the default");
	if (options->payload_mtu &&
	    payload_mtu_within(options->payload_mtu + UET_HEADER_ALLOWANCE) != options->payload_mtu)
		return explain(why, -EINVAL,
			       "%u is no payload MTU; choose 1024, 2048, 4096 or 8192",
			       options->payload_mtu);
	if (protocol_is_hosts_own(options->ip_protocol))
		return explain(why, -EINVAL,
			       "IP protocol %u is the host's own; choose an unused one, such as %u",
			       options->ip_protocol, UET_IP_PROTO);
	if (options->dscp_trimmed > MAX_DSCP || options->dscp_trimmed_last_hop > MAX_DSCP)
		return explain(why, -EINVAL, "a DSCP is at most %u; choose a smaller one",
			       MAX_DSCP);
	if (options->zero_copy && options->attach == XDP_ATTACH_FUNCTION)
		return explain(why, -EINVAL, "a function cannot be zero-copy; attach directly");
	return 0;
}

static int xdp_check_interface(const struct xdp_interface *interface, uint32_t payload_mtu,
			       char *why)
{
	uint32_t wanted = payload_mtu ?: UET_MIN_PAYLOAD_MTU;

	if (wanted > interface->payload_mtu)
		return explain(
			why, -EMSGSIZE,
			"a payload MTU of %u needs an MTU of %u, and %s has %u, which holds %u; run `ip link set %s mtu %u`",
			wanted, wanted + UET_HEADER_ALLOWANCE, interface->name, interface->mtu,
			interface->payload_mtu, interface->name, wanted + UET_HEADER_ALLOWANCE);
	if (!interface->address_count)
		return explain(
			why, -EADDRNOTAVAIL,
			"%s has no IP address; give it one with `ip address add`, and bring it up",
			interface->name);
	return 0;
}

static int xdp_open_descriptors(struct xdp_link *link, char *why)
{
	if ((link->link.data_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
		return explain_step(why, last_error(), "create an epoll instance");
	if ((link->link.control_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
		return explain_step(why, last_error(), "create an epoll instance");
	link->tap = tap_socket();
	return link->tap < 0 ? explain_step(why, last_error(), "open a Unix socket") : 0;
}

static int xdp_link_set_up(struct xdp_link *link, const char *interface, char *why)
{
	int error = xdp_open_descriptors(link, why) ?: router_open(link, interface, why)
			    ?: xdp_check_interface(&link->interface, link->options.payload_mtu, why);

	if (error)
		return error;
	link->link.payload_mtu = link->options.payload_mtu ?: link->interface.payload_mtu;
	if (!require_privilege(link->missing_privilege))
		return endpoint_attach(link, why);
	if (link->options.attach == XDP_ATTACH_DIRECT)
		return explain(why, -EPERM, "%s", link->missing_privilege);
	return 0;
}

int xdp_link_open(const char *interface, const struct xdp_link_options *options,
		  struct link **opened, char *why)
{
	struct xdp_link *link;
	int error = xdp_check_options(options, why);

	if (error)
		return error;
	link = xdp_link_allocate(options);
	if (!link)
		return explain_step(why, -ENOMEM, "open a link");
	error = xdp_link_set_up(link, interface, why);
	if (error)
		xdp_close(&link->link);
	else
		*opened = &link->link;
	return error;
}

const struct xdp_interface *xdp_link_interface(const struct link *link)
{
	return &to_xdp(link)->interface;
}

const struct xdp_mode *xdp_link_mode(const struct link *link)
{
	return &to_xdp(link)->mode;
}

const char *xdp_link_missing_privilege(const struct link *link)
{
	return to_xdp(link)->mode.privileged ? NULL : to_xdp(link)->missing_privilege;
}
