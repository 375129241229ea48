/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Chooses the way to attach, opens the links for it, and says why. */
#include "verbs/device/attach.h"

#include "verbs/device/links.h"

static const struct {
	const char *name, *text;
} reasons[] = {
	[SUET_REASON_NONE] = {"none", "it moves no data over a network"},
	[SUET_REASON_ASKED] = {"asked", "that way was asked for"},
	[SUET_REASON_PRIVILEGED] = {"privileged", "the process may attach XDP"},
	[SUET_REASON_PREPARED_JOB] = {"prepared-job", "a job was prepared for the process"},
	[SUET_REASON_UNPRIVILEGED] =
		{"unprivileged", "the process may not attach XDP, and no job was prepared for it"},
	[SUET_REASON_FOREIGN_XDP] = {"foreign-xdp", "the interface has another XDP program"},
	[SUET_REASON_NOT_ETHERNET] = {"not-ethernet", "XDP needs an Ethernet interface"},
	[SUET_REASON_XDP_FAILED] = {"xdp-failed", "the kernel would not set XDP up"},
	[SUET_REASON_NO_SLOT] = {"no-slot", "XDP has no slot left for it"},
	[SUET_REASON_SHARED_SUBNET] =
		{"shared-subnet", "its packets may come in by another interface on its subnet"},
	[SUET_REASON_OTHER_UPLINK] =
		{"other-uplink",
		 "packets for the host's own address may come in by another interface"},
};

const char *suet_attach_reason_name(enum suet_attach_reason reason)
{
	return (size_t)reason < ARRAY_SIZE(reasons) ? reasons[reason].name : "unknown";
}

const char *suet_attach_reason_str(enum suet_attach_reason reason)
{
	return (size_t)reason < ARRAY_SIZE(reasons) ? reasons[reason].text : "unknown";
}

/* A mode of XDP that is named asks for XDP too. */
static bool attach_may_fall_back(const struct suet_open_attr *settings)
{
	return settings->attach == SUET_ATTACH_AUTO && settings->xdp_mode == SUET_XDP_AUTO &&
	       !(settings->flags & SUET_OPEN_ZERO_COPY);
}

/* XDP would attach, and then miss packets. */
static bool reason_is_other_ingress(enum suet_attach_reason reason)
{
	return reason == SUET_REASON_SHARED_SUBNET || reason == SUET_REASON_OTHER_UPLINK;
}

static void attach_set(struct context *context, bool sockets, enum suet_attach_reason reason)
{
	context->port.sockets = sockets;
	context->port.reason = reason;
}

void attach_forecast(struct context *context, bool (*has_prepared_job)(const char *device))
{
	const struct suet_open_attr *settings = &context->settings;
	const struct link_interface *interface = &context->port.interface;
	enum suet_attach_reason obstacle;

	if (!interface->index || settings->attach == SUET_ATTACH_NONE)
		return;
	if (settings->attach != SUET_ATTACH_AUTO) {
		attach_set(context, settings->attach == SUET_ATTACH_SOCKET, SUET_REASON_ASKED);
		return;
	}
	obstacle = link_obstacle(interface, 0);
	if ((obstacle == SUET_REASON_UNPRIVILEGED || reason_is_other_ingress(obstacle)) &&
	    has_prepared_job(interface->name))
		attach_set(context, false, SUET_REASON_PREPARED_JOB);
	else if (obstacle && attach_may_fall_back(settings))
		attach_set(context, true, obstacle);
	else
		attach_set(context, false, obstacle ? SUET_REASON_ASKED : SUET_REASON_PRIVILEGED);
}

static void attach_warn(const char *line)
{
	log_line(SUET_LOG_WARNING, "%s", line);
}

static void attach_warn_of_fallbacks(const struct link *link, const struct suet_open_attr *asked)
{
	struct suet_context_attr got = {0};

	link_call_or_skip(link, query, &got);
	if (asked->xdp_mode == SUET_XDP_AUTO && got.settings.xdp_mode == SUET_XDP_GENERIC)
		log_line(
			SUET_LOG_WARNING,
			"%s: using generic XDP, which turns GRO off for all its traffic; sockets are the better way to attach here",
			link->interface->name);
	if (*link->interface->same_subnet)
		log_line(
			SUET_LOG_WARNING,
			"%s: XDP misses what peers send to %s, which answers ARP for it; run `sysctl net.ipv4.conf.all.arp_ignore=1`",
			link->interface->name, link->interface->same_subnet);
	if (*link->interface->other_uplink)
		log_line(
			SUET_LOG_WARNING,
			"%s: XDP misses what comes in by %s for the host's own address; attach by sockets, or use an address of %s",
			link->interface->name, link->interface->other_uplink,
			link->interface->name);
	if (asked->flags & ~got.settings.flags & SUET_OPEN_ZERO_COPY)
		log_line(SUET_LOG_WARNING, "%s: no zero-copy, so frames are copied",
			 link->interface->name);
}

static int attach_open(struct context *context, enum suet_attach way, struct link **link, char *why)
{
	struct suet_open_attr settings = context->settings;

	settings.attach = way;
	return link_open(&(struct link_config){&context->port.interface, &settings,
					       .tss = context->protection.tss, .warn = attach_warn},
			 link, why);
}

/* @why, which says what stood in the way of XDP, is replaced if this fails too. */
static int attach_open_sockets(struct context *context, enum suet_attach_reason reason,
			       struct link **link, char *why)
{
	int error = attach_open(context, SUET_ATTACH_SOCKET, link, why);

	if (error)
		return error;
	attach_set(context, true, reason);
	log_line(reason == SUET_REASON_UNPRIVILEGED || reason == SUET_REASON_NOT_ETHERNET
			 ? SUET_LOG_INFO
			 : SUET_LOG_WARNING,
		 "%s: using UDP sockets: %s", context->port.interface.name, why);
	return 0;
}

static int attach_open_network(struct context *context, struct link **link, char *why)
{
	enum suet_attach_reason obstacle = context->port.reason;
	int error = 0;

	if (!reason_is_other_ingress(obstacle)) {
		error = attach_open(context, context->settings.attach, link, why);
		obstacle = error && attach_may_fall_back(&context->settings)
				   ? link_obstacle(&context->port.interface, error)
				   : SUET_REASON_NONE;
	}
	/* No remedy is needed for these. */
	if (obstacle == SUET_REASON_NO_SLOT || reason_is_other_ingress(obstacle))
		strcpy(why, suet_attach_reason_str(obstacle));
	if (obstacle)
		return attach_open_sockets(context, obstacle, link, why);
	if (!error && (*link)->attachment && context->settings.attach == SUET_ATTACH_AUTO)
		attach_set(context, false, SUET_REASON_PRIVILEGED);
	if (!error && !context->port.sockets && !(*link)->missing_privilege)
		attach_warn_of_fallbacks(*link, &context->settings);
	return error;
}

static void attach_join_links(struct context *context, struct link *local, struct link *network)
{
	if (network) {
		network->local = local;
		local->network = network;
	}
	engine_set_links(&context->engine, local, network);
	if (network)
		links_take_addresses(&context->engine);
	context->port.state = links_main(context)->state;
}

int attach_links(struct context *context)
{
	struct link_config config = {&context->port.interface, &context->settings,
				     .same_host = true, .tss = context->protection.tss,
				     .warn = attach_warn};
	struct link *network = NULL, *local;
	char why[LINK_WHY_SIZE];
	int error = config.interface->index ? attach_open_network(context, &network, why) : 0;

	if (error)
		return fail(-error, "%s", why);
	if (network)
		links_set_interface(context, network->interface);
	config.privileged = network && !network->missing_privilege;
	error = link_open(&config, &local, why);
	if (error) {
		if (network)
			network->ops->close(network);
		return fail(-error, "%s", why);
	}
	attach_join_links(context, local, network);
	return 0;
}

bool attach_is_undecided(const struct context *context)
{
	return context->engine.link_count && !links_main(context)->attachment &&
	       attach_may_fall_back(&context->settings) && !context->jobs.count;
}

int attach_fall_back(struct context *context, enum suet_attach_reason reason)
{
	struct link *unused = links_main(context), *sockets;
	char why[LINK_WHY_SIZE];
	int error;

	strcpy(why, suet_attach_reason_str(reason));
	error = attach_open_sockets(context, reason, &sockets, why);
	if (error)
		return fail(-error, "%s", why);
	if (sockets->interface->index != context->port.interface.index) {
		sockets->ops->close(sockets);
		return fail(
			ESTALE,
			"%s is not the interface that was opened, or this thread is in another network namespace; open it again",
			context->port.interface.name);
	}
	attach_join_links(context, unused->local, sockets);
	error = context_start_transport(context);
	if (error)
		attach_join_links(context, unused->local, unused);
	(error ? sockets : unused)->ops->close(error ? sockets : unused);
	return error;
}

void attach_note_job(struct context *context)
{
	if (context->settings.attach == SUET_ATTACH_AUTO)
		attach_set(context, false, SUET_REASON_PREPARED_JOB);
}

int suet_query_attach(struct suet_context *public_context, struct suet_attach_info *info,
		      size_t info_size)
{
	struct context *context = to_context(public_context);
	struct suet_attach_info got = {0};
	struct suet_context_attr attr;

	suet_query_context(public_context, &attr, sizeof(attr));
	context_lock(public_context);
	got.reason = context->port.reason;
	got.attach = attr.settings.attach;
	if (context->port.sockets)
		got.attach = SUET_ATTACH_SOCKET;
	else if (got.attach == SUET_ATTACH_NONE && got.reason == SUET_REASON_PREPARED_JOB)
		got.attach = SUET_ATTACH_FUNCTION;
	else if (got.attach == SUET_ATTACH_NONE && got.reason)
		got.attach = context->settings.attach;
	if (context->engine.link_count && links_main(context)->attachment)
		got.udp_port = links_main(context)->own_port;
	context_unlock(context);
	copy_out(info, info_size, &got, sizeof(got));
	return 0;
}

int suet_query_driver(struct suet_context *public_context, struct suet_driver_info *info,
		      size_t info_size)
{
	AUTO_UNLOCK struct context *context = context_lock(public_context);
	struct suet_driver_info got;
	int error;

	if (!context->port.interface.index)
		return fail(ENODEV, "the local device has no driver");
	error = -link_describe_driver(&context->port.interface, &got);
	if (error)
		return fail(error, "cannot ask the driver: %s", strerror(error));
	copy_out(info, info_size, &got, sizeof(got));
	return 0;
}
