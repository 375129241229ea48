/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* fi_getinfo(): one entry for each usable device, since MPI spreads its ranks over all entries. */
#include "caps.h"
#include "device.h"

struct query {
	uint32_t version;
	const struct fi_info *hints;
	struct name source, peer;
	uint32_t outgoing; /* the interface to offer first, or 0 */
};

/* Returns NULL if the device can serve @query, from @source, and otherwise why not. */
static const char *why_unusable(struct suet_context *context, const struct query *query,
				struct suet_gid_entry *source)
{
	bool local = !context->device->ifindex;
	struct suet_context_attr attr;
	struct suet_port_attr port;
	uint32_t job;

	if (suet_query_port(context, 1, &port) || suet_query_context(context, &attr, sizeof(attr)))
		return suet_last_error();
	if (port.state != SUET_PORT_ACTIVE)
		return "the link is down";
	if (name_has_address(&query->peer) && local != name_is_loopback(&query->peer))
		return "it does not lead to that peer";
	if (select_source(context, &query->source, &query->peer, source))
		return "it has no suitable address";
	if (!local && !(attr.flags & SUET_CONTEXT_PRIVILEGED) &&
	    !select_job(context->device->name, &job))
		return suet_last_error();
	return NULL;
}

static bool copy_name(void **address, size_t *length, struct name name)
{
	*address = malloc(sizeof(name));
	*length = sizeof(name);
	return *address && memcpy(*address, &name, sizeof(name));
}

static int describe(struct suet_context *context, const struct query *query, struct fi_info *info)
{
	const char *device = context->device->name, *reason;
	struct suet_gid_entry source;
	int error;

	info->fabric_attr->name = strdup(FABRIC_NAME);
	info->domain_attr->name = strdup(device);
	if (!info->fabric_attr->name || !info->domain_attr->name)
		return -FI_ENOMEM;
	reason = why_unusable(context, query, &source);
	if (reason) {
		FI_LOG(&provider, settings.interfaces ? FI_LOG_WARN : FI_LOG_INFO, FI_LOG_CORE,
		       "%s is not offered: %s\n", device, reason);
		return -FI_ENODATA;
	}
	error = caps_fill(context, info);
	if (error)
		return error;
	reason = query->hints ? caps_unmet_hint(info, query->hints) : NULL;
	if (!reason && !fabric_find_open(info, query->hints))
		reason = "domain_attr->domain";
	if (reason) {
		inform(FI_LOG_CORE, "%s does not meet the hint %s", device, reason);
		return -FI_ENODATA;
	}
	caps_apply_hints(info, query->hints, query->version);
	if (!copy_name(&info->src_addr, &info->src_addrlen,
		       name_make(&source.gid, name_qpn(&query->source))) ||
	    (name_has_address(&query->peer) &&
	     !copy_name(&info->dest_addr, &info->dest_addrlen, query->peer)))
		return -FI_ENOMEM;
	return 0;
}

/* Adds an entry for @device to the list at @list, if the device suits. */
static void add_device_info(const char *device, const struct query *query, struct fi_info **list)
{
	struct suet_open_attr attr = {.flags = SUET_OPEN_QUERY_ONLY, .attach = settings.attach};
	struct suet_context *context = suet_open_device_ex(device, &attr, sizeof(attr));
	struct fi_info *info;

	if (!context) {
		library_failure(FI_LOG_CORE, errno);
		return;
	}
	while (*list && (!query->outgoing || context->device->ifindex != query->outgoing))
		list = &(*list)->next;
	info = fi_allocinfo();
	if (info && !describe(context, query, info)) {
		info->next = *list;
		*list = info;
	} else {
		fi_freeinfo(info);
	}
	suet_close_device(context);
}

static struct fi_info *search(const struct query *query)
{
	struct fi_info *list = NULL;

	if (settings.interfaces) {
		char *names = strdupa(settings.interfaces), *name, *rest;

		for (; (name = strtok_r(names, ", ", &rest)); names = NULL)
			add_device_info(name, query, &list);
	} else {
		struct suet_device **devices = suet_get_device_list(NULL);

		for (size_t i = 0; devices && devices[i]; i++)
			add_device_info(devices[i]->name, query, &list);
		if (devices)
			suet_free_device_list(devices);
	}
	return list;
}

static bool take_hint(struct name *name, const void *address, size_t length)
{
	if (address && length == sizeof(*name))
		memcpy(name, address, length);
	return !address || length == sizeof(*name);
}

static int read_addresses(struct query *query, const char *node, const char *service,
			  uint64_t flags)
{
	const struct fi_info *hints = query->hints;
	bool given = node || service, as_source = flags & FI_SOURCE;

	query->source = query->peer = name_make(&(union suet_gid){0}, ANY_QPN);
	if (hints && !(given && as_source) &&
	    !take_hint(&query->source, hints->src_addr, hints->src_addrlen))
		return -FI_ENODATA;
	if (hints && !(given && !as_source) &&
	    !take_hint(&query->peer, hints->dest_addr, hints->dest_addrlen))
		return -FI_ENODATA;
	if (!given)
		return 0;
	if (as_source)
		return name_resolve(node, service, flags, &query->source);
	return name_resolve(node ? node : "127.0.0.1", service, flags, &query->peer);
}

int get_info(uint32_t version, const char *node, const char *service, uint64_t flags,
	     const struct fi_info *hints, struct fi_info **result)
{
	struct query query = {.version = version, .hints = hints};

	*result = NULL;
	/* libfabric asks once for each provider that it could layer on another type. */
	if (HINT(ep_attr, type) && hints->ep_attr->type != FI_EP_RDM)
		return -FI_ENODATA;
	if (!settings.valid || read_addresses(&query, node, service, flags))
		return -FI_ENODATA;
	if (name_has_address(&query.peer) && !name_has_address(&query.source)) {
		struct query routed = query;

		name_route(&query.peer, &routed.source);
		suet_query_route((const union suet_gid *)query.peer.address, &routed.outgoing);
		*result = search(&routed);
	}
	if (!*result)
		*result = search(&query);
	return *result ? 0 : -FI_ENODATA;
}
