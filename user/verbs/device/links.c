/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Describes a context's links, and tells them of its PIDonFEP values, QPs and regions. */
#include "verbs/device/links.h"

#define STRICT_PAYLOAD_MTU 4096

void links_set_interface(struct context *context, const struct link_interface *interface)
{
	device_init(&context->device, interface);
	context->port.interface = *interface;
	context->port.state = interface->up ? LINK_UP : LINK_DOWN;
}

/* Some calls read the table without the lock, so an entry is in place before it counts. */
void links_take_addresses(struct engine *engine)
{
	const struct link_interface *from = engine_main_link(engine)->interface;
	struct link_interface *to = &context_of(engine)->port.interface;

	for (unsigned int i = 0; i < from->address_count; i++) {
		if (!IN6_ARE_ADDR_EQUAL(&to->addresses[i], &from->addresses[i]))
			to->addresses[i] = from->addresses[i];
		if (to->gone[i] != from->gone[i])
			to->gone[i] = from->gone[i];
	}
	if (to->address_count == from->address_count)
		return;
	__atomic_store_n(&to->address_count, from->address_count, __ATOMIC_RELEASE);
	if (to->address_count == LINK_MAX_ADDRESSES)
		log_line(SUET_LOG_WARNING,
			 "%s: %d of its addresses are in use, and packets for any more are dropped",
			 to->name, LINK_MAX_ADDRESSES);
}

int links_describe(struct context *context, const char *name)
{
	struct link_interface interface;
	int error = device_find(name, &interface);

	if (error)
		return error;
	links_set_interface(context, &interface);
	if (!context->caps->beyond_ru && !context->settings.payload_mtu &&
	    interface.payload_mtu > STRICT_PAYLOAD_MTU)
		context->settings.payload_mtu = STRICT_PAYLOAD_MTU;
	return 0;
}

uint32_t links_payload_mtu(const struct context *context)
{
	const struct link *network = context->engine.links[LINK_NETWORK];

	if (network && network->payload_mtu)
		return network->payload_mtu;
	return context->settings.payload_mtu ?: context->port.interface.payload_mtu;
}

uint32_t links_max_regions(const struct context *context)
{
	uint32_t keys = context->device.public.ifindex && !context->port.sockets
				? LINK_REGION_KEYS
				: LINK_MAX_REGION_KEYS;

	if (context->engine.link_count)
		keys = links_main(context)->max_region_keys;
	return min_u32(context->caps->max_mr, keys / 2);
}

bool links_are_privileged(const struct context *context)
{
	if (context->engine.link_count)
		return !links_main(context)->missing_privilege;
	return !context->device.public.ifindex || context->port.sockets || link_is_privileged();
}

int links_require_privilege(const struct context *context)
{
	const char *missing =
		context->engine.link_count ? links_main(context)->missing_privilege : NULL;

	return missing ? fail(EPERM, "%s", missing) : 0;
}

OUT_OF_LINE void links_log_failure(struct context *context, const struct message *message)
{
	const char *line = engine_link_of(&context->engine, &message->route)->last_error;
	/* A same-host peer fails its path, and one on a network falls silent. */
	bool local = message->route.via & ROUTE_LOCAL;
	int error = local ? message->path_error : ETIMEDOUT;

	if (message->outcome != (local ? OUTCOME_PATH_FAILED : OUTCOME_UNREACHABLE) ||
	    error == context->logged_error || error == ECONNRESET)
		return;
	context->logged_error = error;
	if (line && *line)
		log_line(SUET_LOG_WARNING, "%s", line);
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
	int error = link_call_or_skip(links_main(context), set_qp, name, qp);

	if (error == -ENOSPC && qp)
		return fail(ENOSPC, "XDP's table of QPs is full; destroy some");
	return error && qp ? fail(-error, "cannot tell XDP of the QP: %s", strerror(-error)) : 0;
}

int links_set_region(struct context *context, const struct guard_region_name *name,
		     const struct guard_region *region)
{
	int error = link_call_or_skip(links_main(context), set_region, name, region);

	if (error == -ENOSPC && region)
		return fail(ENOSPC, "XDP's table of keys is full; deregister some regions");
	return error && region ? fail(-error, "cannot tell XDP of the region: %s", strerror(-error))
			       : 0;
}
