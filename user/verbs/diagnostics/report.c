/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What a context says of itself. */
#include "verbs/diagnostics/report.h"

#include <unistd.h>

#include "link/shm/local.h"
#include "link/xdp/xdp.h"
#include "verbs/device/links.h"
#include "verbs/objects/qp.h"

static struct suet_report_entry entry_of(enum suet_report_kind kind, uint32_t job)
{
	return (struct suet_report_entry){.kind = kind, .pid = getpid(), .job_id = job};
}

/* Takes @name out of @list and returns its value, or 0 if it is not there. */
static uint64_t take_counter(struct xdp_counters *list, const char *name)
{
	for (struct xdp_counter *entry = list->entries; entry < list->entries + list->count;
	     entry++) {
		uint64_t value = entry->value;

		if (strcmp(entry->name, name) != 0)
			continue;
		list->count--;
		memmove(entry, entry + 1, (list->entries + list->count - entry) * sizeof(*entry));
		return value;
	}
	return 0;
}

/* XDP and the engine drop packets for some of the same reasons, and each reason is given once. */
static void add_engine_counters(const struct transport *transport, struct xdp_counters *of_network,
				struct draft *draft)
{
	const struct transport_counters *counters = transport_counters(transport);

	/* A trimmed packet is one that both count. */
	take_counter(of_network, "drop_trimmed");
#define ADD_SUM(name) \
	draft_add_counter(draft, #name, counters->name + take_counter(of_network, #name));
	TRANSPORT_COUNTERS(ADD_SUM)
	draft_add_counter(draft, "engine_memory", transport_memory(transport));
}

static void add_network_counters(const struct link *network, const struct xdp_counters *counters,
				 struct draft *draft)
{
	const struct xdp_mode *mode = xdp_link_mode(network);

	for (unsigned int i = 0; i < counters->count; i++)
		draft_add_counter(draft, counters->entries[i].name, counters->entries[i].value);
	draft_add_counter(draft, "queues", mode->queues);
	draft_add_counter(draft, "frame_memory", mode->memory);
}

static void add_local_counters(const struct link *local, struct draft *draft)
{
	struct local_report report;

	local_link_report(local, &report);
	draft_add_counter(draft, "shm_packets", report.shm_packets);
	draft_add_counter(draft, "shm_bytes", report.shm_bytes);
	draft_add_counter(draft, "cma_packets", report.cma_packets);
	draft_add_counter(draft, "cma_bytes", report.cma_bytes);
	draft_add_counter(draft, "cma_pushed_bytes", report.cma_pushed_bytes);
	draft_add_counter(draft, "local_channels", report.channels);
	draft_add_counter(draft, "cma_channels", report.cma_channels);
	draft_add_counter(draft, "local_memory", report.memory);
	draft_add_counter(draft, "local_wakeups", report.wakeups);
	draft_add_counter(draft, "local_peers_refused", report.peers_refused);
	draft_add_counter(draft, "local_rings_corrupt", report.rings_corrupt);
	draft_add_counter(draft, "drop_local_no_owner", report.drop_no_owner);
	draft_add_counter(draft, "drop_local_peer_gone", report.drop_peer_gone);
}

static void add_context(struct context *context, struct draft *draft)
{
	struct link *network = context->links[LINK_NETWORK];
	struct xdp_counters of_network = {0};
	const char *attachment = "none";

	if (network)
		xdp_link_counters(network, &of_network);
	if (network && !links_are_waiting(context))
		attachment =
			xdp_link_mode(network)->attach == XDP_ATTACH_DIRECT ? "direct" : "function";
	draft_add_entry(draft, entry_of(SUET_REPORT_CONTEXT, SUET_ANY_JOB), attachment);
	add_engine_counters(context->transport, &of_network, draft);
	draft_add_counter(draft, "payload_mtu", links_payload_mtu(context));
	draft_add_counter(draft, "qps", context->qps.count);
	draft_add_counter(draft, "regions", context->regions.count);
	draft_add_counter(draft, "messages_waiting", context->waiting);
	draft_add_counter(draft, "unexpected_bytes", context->kept_bytes);
	if (network)
		add_network_counters(network, &of_network, draft);
	add_local_counters(context->links[LINK_LOCAL], draft);
}

static void add_qp_counters(const struct qp_counters *counters, struct draft *draft)
{
#define ADD_COUNTER(name) draft_add_counter(draft, #name, counters->name);
	QP_COUNTERS(ADD_COUNTER)
}

/* The first of a job's handles stands for them all. */
static void add_job(struct context *context, const struct job *job, struct draft *draft)
{
	struct qp_counters sum = {0};
	bool passed = false;

	list_for_each (other, &context->jobs.members, struct job, member) {
		passed |= other == job;
		if (other->id != job->id)
			continue;
		if (!passed)
			return;
		qp_counters_add(&sum, &other->retired);
	}
	list_for_each (qp, &context->qps.members, struct qp, member)
		if (qp->job_key && qp->job_key->job->id == job->id)
			qp_counters_add(&sum, &qp->counters);
	draft_add_entry(draft, entry_of(SUET_REPORT_JOB, job->id), "");
	add_qp_counters(&sum, draft);
}

static void add_qp(const struct qp *qp, struct draft *draft)
{
	static const char *const types[] = {
		[SUET_QPT_RC] = "rc", [SUET_QPT_UD] = "ud", [SUET_QPT_RU] = "ru"};
	struct suet_report_entry entry =
		entry_of(SUET_REPORT_QP, qp->job_key ? qp->job_key->job->id : SUET_ANY_JOB);

	entry.qp_num = qp->public.qp_base.qp_num;
	memcpy(&entry.peer, &qp->peer.address, sizeof(entry.peer));
	draft_add_entry(draft, entry, types[qp->type]);
	add_qp_counters(&qp->counters, draft);
	draft_add_counter(draft, "requests_under_way", qp->send.active_count);
	draft_add_counter(draft, "receives_posted", qp->receive->held);
}

static void add_region(const struct region *region, struct draft *draft)
{
	struct suet_report_entry entry = entry_of(SUET_REPORT_REGION, region->guard.job);
	char rights[sizeof("rwa")] = "", *end = rights;

	if (region->guard.rights & GUARD_READ)
		*end++ = 'r';
	if (region->guard.rights & GUARD_WRITE)
		*end++ = 'w';
	if (region->guard.rights & GUARD_ATOMIC)
		*end = 'a';
	entry.qp_num = region->qp ? region->qp->public.qp_base.qp_num : 0;
	draft_add_entry(draft, entry, rights);
	draft_add_counter(draft, "length", region->guard.length);
	draft_add_counter(draft, "offloaded", region->offloaded != NULL);
}

static void add_route(const struct context *context, const struct route *route, struct draft *draft)
{
	static const char *const backends[] = {
		[LOCAL_AUTO] = "shm+cma", [LOCAL_SHM] = "shm", [LOCAL_CMA] = "cma"};
	struct suet_report_entry entry = entry_of(SUET_REPORT_PEER, SUET_ANY_JOB);
	struct local_peer local;

	memcpy(&entry.peer, &route->remote, sizeof(entry.peer));
	if (!(route->via & ROUTE_LOCAL)) {
		draft_add_entry(draft, entry, XDP_GID_IS_NATIVE(route->via) ? "ip" : "udp");
		return;
	}
	local = local_link_peer(context->links[LINK_LOCAL], route);
	draft_add_entry(draft, entry, backends[local.backend]);
	draft_add_counter(draft, local.inbound ? "from_pid" : "to_pid", local.pid);
}

static void add_peers(const struct context *context, struct draft *draft)
{
	size_t count = transport_report_peers(context->transport, NULL, 0);
	struct peer_report *peers = calloc(count + 1, sizeof(*peers));

	if (!peers) {
		draft->failed = true;
		return;
	}
	transport_report_peers(context->transport, peers, count);
	for (const struct peer_report *peer = peers; peer < peers + count; peer++) {
		add_route(context, &peer->route, draft);
		draft_add_counter(draft, "rtt_ns", peer->rtt);
		draft_add_counter(draft, "min_rtt_ns", peer->min_rtt);
		draft_add_counter(draft, "window", peer->window);
		draft_add_counter(draft, "in_flight", peer->in_flight);
		draft_add_counter(draft, "payload_mtu", peer->payload_mtu);
		draft_add_counter(draft, "connections", peer->connections);
		draft_add_counter(draft, "packets", peer->packets);
		draft_add_counter(draft, "retransmits", peer->retransmits);
	}
	free(peers);
}

void report_describe(struct context *context, uint32_t flags, struct draft *draft)
{
	lock_take(&context->lock);
	add_context(context, draft);
	list_for_each (job, &context->jobs.members, struct job, member)
		add_job(context, job, draft);
	list_for_each (qp, &context->qps.members, struct qp, member)
		add_qp(qp, draft);
	if (flags & SUET_REPORT_WITH_REGIONS)
		list_for_each (region, &context->regions.members, struct region, member)
			add_region(region, draft);
	add_peers(context, draft);
	context_unlock(context);
}

struct suet_report *suet_report_context(struct suet_context *context, uint32_t flags)
{
	struct draft draft = {0};

	if (report_check_flags(flags) || context_require_attached(to_context(context)))
		return NULL;
	report_describe(to_context(context), flags, &draft);
	return draft_publish(&draft, 0);
}

int suet_query_counter(struct suet_context *public_context, const char *name, uint64_t *value)
{
	struct context *context = to_context(public_context);
	const struct suet_counter *counter = NULL;
	int error = context_require_attached(context);
	struct suet_report *report;
	struct draft draft = {0};

	if (error)
		return error;
	context_lock(public_context);
	add_context(context, &draft);
	context_unlock(context);
	report = draft_publish(&draft, 0);
	if (!report)
		return ENOMEM;
	for (uint32_t i = 0; i < report->entries[0]->counter_count && !counter; i++)
		if (!strcmp(report->entries[0]->counters[i].name, name))
			counter = &report->entries[0]->counters[i];
	if (counter)
		*value = counter->value;
	suet_free_report(report);
	return counter ? 0 : fail(ENOENT, "there is no counter called %.40s", name);
}
