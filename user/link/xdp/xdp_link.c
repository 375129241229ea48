/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The XDP link driver: opens, describes and closes its links. */
#include "link/xdp/xdp_link.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>

#include "link/xdp/diagnostics/diagnostics.h"
#include "link/xdp/jobs/control_server.h"
#include "link/xdp/jobs/job.h"

static struct route xdp_route(struct link *link, uint8_t gid_index, const struct in6_addr *remote,
			      uint32_t job, uint32_t qpn)
{
	(void)link, (void)job, (void)qpn;
	return (struct route){*remote, gid_index};
}

static bool xdp_flush(struct link *link)
{
	struct xdp_link *self = to_xdp(link);
	bool more = xdp_tx_flush(link);

	return (self->trains && xdp_trains_flush(self)) || more;
}

static instant_t xdp_service(struct link *link, instant_t now)
{
	struct xdp_link *self = to_xdp(link);

	if (self->driver_events && netlink_drain(self->driver_events))
		endpoint_follow_driver(self);
	return router_service(link, now);
}

static void xdp_query(const struct link *link, struct suet_context_attr *attr)
{
	const struct xdp_link *self = to_xdp(link);
	struct suet_open_attr *settings = &attr->settings;

	if (xdp_is_attached(self))
		settings->attach =
			link->slot == SLOT_DIRECT ? SUET_ATTACH_DIRECT : SUET_ATTACH_FUNCTION;
	settings->xdp_mode = self->mode.native ? SUET_XDP_NATIVE : SUET_XDP_GENERIC;
	settings->flags &= ~SUET_OPEN_NO_CRC;
	settings->flags |= (self->mode.zero_copy ? SUET_OPEN_ZERO_COPY : 0) |
			   (self->format.crc ? 0 : SUET_OPEN_NO_CRC);
	settings->udp_port = self->format.udp_port;
	settings->ip_protocol = self->format.ip_protocol;
	attr->flags |= (self->mode.multi_buffer ? SUET_CONTEXT_MULTI_BUFFER : 0) |
		       (self->mode.adopted ? SUET_CONTEXT_ADOPTED : 0);
	attr->queues = self->mode.queues;
}

static struct link_peer xdp_describe_peer(const struct link *link, const struct route *route)
{
	(void)link;
	return (struct link_peer){.carrier = GID_IS_NATIVE(route_gid_index(route)) ? "ip" : "udp"};
}

static void xdp_close_descriptors(struct xdp_link *link)
{
	router_close(&link->router);
	nl_socket_free(link->driver_events);
	link->driver_events = NULL;
	close_fd(&link->tap);
	close_fd(&link->egress_filter);
	name_ports_close(link);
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
	free(self->addresses.items);
	free(self);
}

static bool xdp_is_open_to(const struct link *link, uid_t uid, uint32_t job,
			   const struct in6_addr *address)
{
	const struct xdp_link *self = container_of(link, struct xdp_link, link);

	(void)uid, (void)address;
	return self->mode.privileged && registry_job_is_open(&self->registry, job);
}

static const struct link_ops link_ops = {
	.receive = xdp_rx_receive,
	.release = xdp_rx_release,
	.flush = xdp_flush,
	.route = xdp_route,
	.open_path = router_open_path,
	.service = xdp_service,
	.sleep = xdp_rx_sleep,
	.claim_process = xdp_claim_process,
	.release_process = xdp_release_process,
	.set_qp = guard_set_qp,
	.set_region = guard_set_region,
	.offload_allocate = xdp_offload_allocate,
	.offload_free = xdp_offload_free,
	.resolve = router_resolve,
	.job_allocate = xdp_job_allocate,
	.job_import = xdp_job_import,
	.job_join = xdp_job_join,
	.is_open_to = xdp_is_open_to,
	.query = xdp_query,
	.counters = xdp_counters_read,
	.describe_peer = xdp_describe_peer,
	.abandon = xdp_abandon,
	.close = xdp_close,
};

static struct xdp_link *xdp_link_allocate(const struct link_config *config)
{
	const struct suet_open_attr *options = config->settings;
	struct xdp_link *link = malloc(sizeof(*link));

	if (!link)
		return NULL;
	*link = (struct xdp_link){
		.link = {.ops = &link_ops,
			 .data_fd = -1,
			 .control_fd = -1,
			 .max_region_keys = LINK_REGION_KEYS,
			 .interface = &link->interface},
		.stats = &link->private_stats,
		.format = link_frame_format(config),
		.router = {.mutex = PTHREAD_MUTEX_INITIALIZER, .probes = {-1, -1}, .timer = -1},
		.options = *options,
		.files = NO_TENANT_FILES,
		.pin = -1,
		.arenas = {[0 ... ENDPOINT_MAX_ARENAS - 1] = -1},
		.tap = -1,
		.egress_filter = -1,
		.names.namespace_fd = -1,
		.warn = config->warn,
	};
	list_init_all(&link->router.paths, &link->pending_regions, &link->jobs, &link->servers,
		      &link->name_ports);
	return link;
}

/* Taking one of these from the kernel would cut the host off. */
static bool protocol_is_hosts_own(uint8_t protocol)
{
	return protocol == IPPROTO_ICMP || protocol == IPPROTO_TCP || protocol == IPPROTO_UDP ||
	       protocol == IPPROTO_ICMPV6 || protocol == IPPROTO_FRAGMENT;
}

static int xdp_check_options(const struct suet_open_attr *options, char *why)
{
	if (options->payload_mtu &&
	    payload_mtu_within(options->payload_mtu + UET_HEADER_ALLOWANCE) != options->payload_mtu)
		return explain(why, -EINVAL,
			       "%u is no payload MTU; choose 1024, 2048, 4096 or 8192",
			       options->payload_mtu);
	if (protocol_is_hosts_own(options->ip_protocol))
		return explain(why, -EINVAL,
			       "IP protocol %u is the host's own; choose an unused one, such as %u",
			       options->ip_protocol, UET_IP_PROTO);
	if (options->flags & SUET_OPEN_ZERO_COPY && options->attach == SUET_ATTACH_FUNCTION)
		return explain(why, -EINVAL, "a function cannot be zero-copy; attach directly");
	return 0;
}

static int xdp_link_set_up(struct xdp_link *link, const struct link_interface *interface, char *why)
{
	int error;

	link->link.data_fd = epoll_create1(EPOLL_CLOEXEC);
	link->link.control_fd = epoll_create1(EPOLL_CLOEXEC);
	link->tap = seqpacket_socket();
	if (link->link.data_fd < 0 || link->link.control_fd < 0 || link->tap < 0)
		return explain_step(why, last_error(), "open the link's descriptors");
	error = link->format.tss ? socket_namespace_open(&link->names, interface->index) : 0;
	if (error)
		return explain_step(why, error, "open the network namespace");
	error = router_open(link, interface, why)
			?: link_check_mtu_and_address(&link->interface, &link->options, why);
	if (error)
		return error;
	link->link.payload_mtu =
		link->options.payload_mtu ?: link_payload_mtu(&link->options, link->interface.mtu);
	if (!require_privilege(link->missing_privilege))
		return endpoint_attach(link, why);
	link->link.missing_privilege = link->missing_privilege;
	if (link->options.attach == SUET_ATTACH_DIRECT)
		return explain(why, -EPERM, "%s", link->missing_privilege);
	return 0;
}

static bool is_function_name(const char *name)
{
	int length = 0;

	return sscanf(name, FUNCTION_NAME_PREFIX "%*[0-9].%*[0-9a-f]%n", &length) >= 0 && length &&
	       !name[length];
}

static int xdp_check_interface(const struct link_interface *interface, char *why)
{
	if (interface->ethernet && !is_function_name(interface->name))
		return 0;
	return explain(why, -ENODEV,
		       "%s is not an Ethernet interface, which XDP needs; attach by sockets",
		       interface->name);
}

static int xdp_open(const struct link_config *config, struct link **opened, char *why)
{
	struct xdp_link *link;
	int error = xdp_check_options(config->settings, why)
			    ?: xdp_check_interface(config->interface, why);

	if (error)
		return error;
	link = xdp_link_allocate(config);
	if (!link)
		return explain_step(why, -ENOMEM, "open a link");
	error = xdp_link_set_up(link, config->interface, why);
	if (error)
		xdp_close(&link->link);
	else
		*opened = &link->link;
	return error;
}

static enum suet_attach_reason xdp_foresee(const struct link_interface *interface)
{
	struct program program;
	int error = program_find(&program, interface, NULL);

	if (!error)
		program_close(&program);
	if (error == -EBUSY)
		return SUET_REASON_FOREIGN_XDP;
	if (*interface->same_subnet)
		return SUET_REASON_SHARED_SUBNET;
	return *interface->other_uplink ? SUET_REASON_OTHER_UPLINK : SUET_REASON_NONE;
}

/* A wrong setting, or a shortage that sockets would meet too, is for the user to mend. */
static enum suet_attach_reason xdp_obstacle(const struct link_interface *interface, int error)
{
	if (!interface->ethernet)
		return SUET_REASON_NOT_ETHERNET;
	if (require_privilege(NULL))
		return error ? SUET_REASON_NONE : SUET_REASON_UNPRIVILEGED;
	switch (-error) {
	case 0:
	case EBUSY:
		return xdp_foresee(interface);
	case ENOSPC:
		return SUET_REASON_NO_SLOT;
	case EINVAL:
	case ENOMEM:
	case ENOBUFS:
	case EMFILE:
	case ENFILE:
	case EAGAIN:
	case EPROTO:
		return SUET_REASON_NONE;
	default:
		return SUET_REASON_XDP_FAILED;
	}
}

const struct link_driver xdp_driver = {
	.attach_modes = 1 << SUET_ATTACH_AUTO | 1 << SUET_ATTACH_DIRECT |
			1 << SUET_ATTACH_FUNCTION | 1 << SUET_ATTACH_NONE,
	.open = xdp_open,
	.check_interface = xdp_check_interface,
	.check_privilege = require_privilege,
	.obstacle = xdp_obstacle,
	.job_identify = xdp_job_identify,
	.job_find = xdp_job_find,
	.job_borrow = xdp_job_borrow,
	.inspect = xdp_inspect,
	.capture_open = xdp_capture_open,
};
