/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Opens a context's links, and tells them of its PIDonFEP values, QPs and regions. */
#include "verbs/device/links.h"

#include <string.h>

#include "link/shm/local.h"
#include "link/xdp/xdp.h"

#define LOCAL_PAYLOAD_MTU 8192
#define STRICT_PAYLOAD_MTU 4096

_Static_assert(WHY_SIZE >= XDP_WHY_SIZE, "the network link's line fits");
_Static_assert(WHY_SIZE >= LOCAL_WHY_SIZE, "the same-host link's line fits");
_Static_assert(MAX_ADDRESSES == XDP_MAX_ADDRESSES && MAX_ADDRESSES <= LOCAL_MAX_ADDRESSES,
	       "the port holds a link's addresses");

static void links_describe_interface(struct context *context, const struct xdp_interface *interface)
{
	struct port *port = &context->port;

	device_init(&context->device, interface);
	memcpy(port->addresses, interface->addresses, sizeof(port->addresses));
	port->address_count = interface->address_count;
	port->max_payload_mtu = interface->payload_mtu;
	port->state = interface->up ? LINK_UP : LINK_DOWN;
}

static void links_describe_local(struct context *context)
{
	struct port *port = &context->port;

	device_init(&context->device, NULL);
	port->addresses[0].s6_addr16[5] = 0xffff;
	port->addresses[0].s6_addr32[3] = htonl(INADDR_LOOPBACK);
	port->addresses[1] = in6addr_loopback;
	port->address_count = 2;
	port->max_payload_mtu = LOCAL_PAYLOAD_MTU;
	port->state = LINK_UP;
}

int links_describe(struct context *context, const char *name)
{
	struct xdp_interface interface;
	char why[WHY_SIZE];
	int error;

	if (!strcmp(name, SUET_LOCAL_DEVICE)) {
		links_describe_local(context);
	} else {
		error = xdp_find_interface(name, &interface, why);
		if (error)
			return fail(-error, "%s", why);
		links_describe_interface(context, &interface);
	}
	if (!context->caps->beyond_ru && !context->settings.payload_mtu &&
	    context->port.max_payload_mtu > STRICT_PAYLOAD_MTU)
		context->settings.payload_mtu = STRICT_PAYLOAD_MTU;
	return 0;
}

static int links_open_network(struct context *context, struct link **link)
{
	static const enum xdp_attach attachments[] = {
		[SUET_ATTACH_AUTO] = XDP_ATTACH_AUTO,
		[SUET_ATTACH_DIRECT] = XDP_ATTACH_DIRECT,
		[SUET_ATTACH_FUNCTION] = XDP_ATTACH_FUNCTION,
		[SUET_ATTACH_NONE] = XDP_ATTACH_NONE,
	};
	static const enum xdp_hook hooks[] = {
		[SUET_XDP_AUTO] = XDP_HOOK_AUTO,
		[SUET_XDP_NATIVE] = XDP_HOOK_NATIVE,
		[SUET_XDP_GENERIC] = XDP_HOOK_GENERIC,
	};
	const struct suet_open_attr *settings = &context->settings;
	struct xdp_link_options options = {
		.attach = attachments[settings->attach],
		.hook = hooks[settings->xdp_mode],
		.zero_copy = settings->flags & SUET_OPEN_ZERO_COPY,
		.no_crc = settings->flags & SUET_OPEN_NO_CRC,
		.payload_mtu = settings->payload_mtu,
		.udp_port = settings->udp_port,
		.ip_protocol = settings->ip_protocol,
		.dscp_trimmed = settings->dscp[SUET_DSCP_TRIMMED],
		.dscp_trimmed_last_hop = settings->dscp[SUET_DSCP_TRIMMED_LAST_HOP],
	};
	char why[WHY_SIZE];
	int error = xdp_link_open(context->device.public.name, &options, link, why);
	const struct xdp_mode *mode;

	if (error)
		return fail(-error, "%s", why);
	links_describe_interface(context, xdp_link_interface(*link));
	mode = xdp_link_mode(*link);
	if (mode->attach != XDP_ATTACH_NONE && !mode->native && options.hook == XDP_HOOK_AUTO)
		log_line(SUET_LOG_WARNING, "%s: using generic XDP, which is slower than native",
			 context->device.public.name);
	if (mode->attach != XDP_ATTACH_NONE && options.zero_copy && !mode->zero_copy)
		log_line(SUET_LOG_WARNING, "%s: no zero-copy, so frames are copied",
			 context->device.public.name);
	return 0;
}

static int links_open_local(struct context *context, const struct link *network, struct link **link)
{
	static const enum local_backend backends[] = {
		[SUET_LOCAL_AUTO] = LOCAL_AUTO,
		[SUET_LOCAL_SHM] = LOCAL_SHM,
		[SUET_LOCAL_CMA] = LOCAL_CMA,
	};
	struct local_options options = {
		.backend = backends[context->settings.local],
		.ifindex = context->device.public.ifindex,
		.privileged = network && xdp_link_mode(network)->privileged,
		.addresses = context->port.addresses,
		.address_count = context->port.address_count,
	};
	char why[WHY_SIZE];

	return fail_if_negative(local_link_open(&options, link, why), why);
}

int links_open(struct context *context)
{
	struct link *network = NULL, *local;
	int error = context->device.public.ifindex ? links_open_network(context, &network) : 0;

	if (error)
		return error;
	error = links_open_local(context, network, &local);
	if (error) {
		if (network)
			network->ops->close(network);
		return error;
	}
	engine_set_links(&context->engine, local, network);
	context->port.state = links_main(context)->state;
	return 0;
}

uint32_t links_payload_mtu(const struct context *context)
{
	const struct link *network = context->engine.links[LINK_NETWORK];

	if (network && network->payload_mtu)
		return network->payload_mtu;
	return context->settings.payload_mtu ?: context->port.max_payload_mtu;
}

uint32_t links_max_regions(const struct context *context)
{
	const struct link *network = context->engine.links[LINK_NETWORK];

	if (!context->device.public.ifindex ||
	    (network && xdp_link_mode(network)->attach == XDP_ATTACH_DIRECT))
		return context->caps->max_mr;
	return min_u32(context->caps->max_mr, XDP_MAX_REGION_KEYS / 2);
}

bool links_are_privileged(const struct context *context)
{
	const struct link *network = context->engine.links[LINK_NETWORK];
	char why[WHY_SIZE];

	if (network)
		return xdp_link_mode(network)->privileged;
	return !context->device.public.ifindex || !require_privilege(why);
}

int links_require_privilege(const struct context *context)
{
	const struct link *network = context->engine.links[LINK_NETWORK];
	const char *missing = network ? xdp_link_missing_privilege(network) : NULL;

	return missing ? fail(EPERM, "%s", missing) : 0;
}

bool links_await_job(const struct context *context)
{
	const struct link *network = context->engine.links[LINK_NETWORK];

	return network && xdp_link_mode(network)->attach == XDP_ATTACH_NONE;
}

OUT_OF_LINE void links_log_local_error(struct context *context, int error)
{
	struct local_report report;

	if (error == context->logged_local_error || error == ECONNRESET)
		return;
	context->logged_local_error = error;
	local_link_report(context->engine.links[LINK_LOCAL], &report);
	if (*report.trouble)
		log_line(SUET_LOG_WARNING, "%s", report.trouble);
}

static int links_fail_claim(int error, uint32_t process)
{
	uint32_t number = process & UET_PID_MASK;

	if (error == EADDRINUSE)
		return fail(error,
			    "PIDonFEP %u is another process's; choose a QPN with other low 12 bits",
			    number);
	if (error == EACCES)
		return fail(error,
			    "PIDonFEP %u was not granted to this process; let the QPN be picked",
			    number);
	if (error == EDQUOT)
		return fail(
			error,
			"this process has all the %s PIDonFEP values that it may; use fewer PDs",
			process & UET_QPN_ABSOLUTE ? "absolute" : "relative");
	return fail(error, "cannot take PIDonFEP %u: %s", number, strerror(error));
}

/* The network's claim comes first, since it is the one that the kernel enforces. */
int links_claim_pid(struct context *context, uint32_t job, uint32_t process)
{
	struct link *network = context->engine.links[LINK_NETWORK],
		    *local = context->engine.links[LINK_LOCAL];
	int error = network ? network->ops->claim_process(network, job, process) : 0;

	if (error)
		return links_fail_claim(-error, process);
	error = local->ops->claim_process(local, job, process);
	if (!error)
		return 0;
	if (network)
		network->ops->release_process(network, job, process);
	return links_fail_claim(-error, process);
}

void links_release_pid(struct context *context, uint32_t job, uint32_t process)
{
	for (unsigned int i = 0; i < context->engine.link_count; i++)
		context->engine.links[i]->ops->release_process(context->engine.links[i], job,
							       process);
}

int links_set_qp(struct context *context, const struct guard_qp_name *name,
		 const struct guard_qp *qp)
{
	struct link *link = links_main(context);
	int error = link->ops->set_qp ? link->ops->set_qp(link, name, qp) : 0;

	if (error == -ENOSPC && qp)
		return fail(ENOSPC, "XDP's table of QPs is full; destroy some");
	return error && qp ? fail(-error, "cannot tell XDP of the QP: %s", strerror(-error)) : 0;
}

int links_set_region(struct context *context, const struct guard_region_name *name,
		     const struct guard_region *region)
{
	struct link *link = links_main(context);
	int error = link->ops->set_region ? link->ops->set_region(link, name, region) : 0;

	if (error == -ENOSPC && region)
		return fail(ENOSPC, "XDP's table of keys is full; deregister some regions");
	return error && region ? fail(-error, "cannot tell XDP of the region: %s", strerror(-error))
			       : 0;
}
