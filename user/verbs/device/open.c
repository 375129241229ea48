/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Opens and closes a device. */
#include "verbs/context.h"

#include <sys/random.h>
#include <unistd.h>

#include "engine/chaos.h"
#include "verbs/device/fork_exit.h"
#include "verbs/device/links.h"
#include "verbs/device/settings.h"
#include "verbs/diagnostics/report.h"
#include "verbs/engine.h"
#include "verbs/objects/qp.h"

#define CLOSE_DRAIN_TIMEOUT (250 * MILLISECOND)

int context_require_attached(const struct context *context)
{
	if (!context->transport)
		return fail(EOPNOTSUPP,
			    "the context is for queries only; open one without that flag");
	return 0;
}

int context_require_full(const struct context *context, const char *feature)
{
	if (!context->caps->beyond_ru)
		return fail(EOPNOTSUPP, "strict mode offers no %s, as the RU drivers do not",
			    feature);
	return 0;
}

uint32_t context_unused_key(struct context *context, const struct table *table)
{
	do
		context->last_key++;
	while (!context->last_key || table_find(table, context->last_key));
	return context->last_key;
}

int object_list_admit(struct context *context, const struct object_list *list, uint32_t limit,
		      const char *kind)
{
	int error = context_require_attached(context);

	if (!error && list->count >= limit)
		error = fail(ENOSPC, "a context has at most %u %s; destroy some", limit, kind);
	return error;
}

uint32_t object_list_add(struct object_list *list, struct list *member)
{
	list_prepend(&list->members, member);
	list->count++;
	return ++list->last_handle;
}

void object_list_remove(struct object_list *list, struct list *member)
{
	list_remove(member);
	list->count--;
}

int context_start_transport(struct context *context)
{
	struct transport_config config;
	struct transport *transport;

	settings_to_config(context, &config);
	if (getrandom(&config.seed, sizeof(config.seed), 0) != sizeof(config.seed) ||
	    getrandom(&config.secret, sizeof(config.secret), 0) != sizeof(config.secret))
		return fail_system("a random seed");
	transport = transport_create(&config, &context->host);
	if (!transport)
		return fail_no_memory();
	if (context->transport)
		transport_destroy(context->transport);
	context->transport = transport;
	context->slot = config.slot;
	return 0;
}

/* Does all that cannot fail, so that context_destroy() can undo any part of the rest. */
static void context_init(struct context *context)
{
	static const enum suet_event_type port_events[] = {
		[LINK_UP] = SUET_EVENT_PORT_ACTIVE,
		[LINK_DOWN] = SUET_EVENT_PORT_ERR,
		[LINK_GONE] = SUET_EVENT_DEVICE_FATAL,
	};
	struct list *lists[] = {
		&context->early_qps,	   &context->stalled_qps,      &context->failing_qps,
		&context->pid_claims,	   &context->member,	       &context->pds.members,
		&context->regions.members, &context->qps.members,      &context->srqs.members,
		&context->cqs.members,	   &context->channels.members, &context->ahs.members,
		&context->jobs.members,	   &context->keys.members,
	};

	context->public = (struct suet_context){&context->device.public, -1, 1};
	context->host = context_host;
	context->early_retry = NEVER;
	context->events.fd = context->handover.wake_fd = context->report_fd = -1;
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		list_init(lists[i]);
	for (size_t i = 0; i < ARRAY_SIZE(port_events); i++)
		event_init(&context->port_events[i],
			   (struct suet_async_event){{.port_num = 1}, port_events[i]}, NULL);
	pool_init(&context->works, sizeof(struct work), UINT32_MAX);
	pool_init(&context->fragments, sizeof(struct transfer), UINT32_MAX);
	pool_init(&context->long_inlines, MAX_INLINE_DATA, UINT32_MAX);
	arrivals_init_pools(context);
}

static int context_make_tables(struct context *context)
{
	struct table *tables[] = {&context->qps_by_name, &context->regions_by_lkey,
				  &context->regions_by_rkey, &context->job_keys};

	if (getrandom(&context->random, sizeof(context->random), 0) != sizeof(context->random))
		return fail_system("a random seed");
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (table_init(tables[i], random_next(&context->random)))
			return fail_no_memory();
	context->next_pid = (uint16_t)random_next(&context->random);
	/* Far from the small numbers that a program may pass by mistake. */
	context->last_key = 1U << 20;
	return 0;
}

static int context_start_chaos(struct context *context)
{
	if (!(context->settings.flags & SUET_OPEN_CHAOS))
		return 0;
	context->chaos = chaos_create(context->settings.chaos_seed);
	return context->chaos ? 0 : fail_no_memory();
}

static int context_start(struct context *context)
{
	int error = contexts_add(context) ?: event_queue_open(&context->events);

	context->public.async_fd = context->events.fd;
	if (error || context->settings.flags & SUET_OPEN_QUERY_ONLY)
		return error;
	error = context_make_tables(context) ?: context_start_chaos(context) ?: links_open(context);
	return error ?: context_start_transport(context) ?: report_listen(context) ?: thread_start(context);
}

void context_close_descriptors(struct context *context)
{
	list_for_each (channel, &context->channels.members, struct comp_channel, member)
		event_queue_close(&channel->queue);
	event_queue_close(&context->events);
	if (context->handover.wake_fd >= 0)
		close(context->handover.wake_fd);
	if (context->report_fd >= 0)
		close(context->report_fd);
}

/* Object lists run from the newest member, so a derived region goes before its parent. */
static void context_destroy_objects(struct context *context)
{
	context_tick(context);
	list_for_each (qp, &context->qps.members, struct qp, member)
		qp_destroy(context, qp);
	engine_linger(context, CLOSE_DRAIN_TIMEOUT);
	list_for_each (srq, &context->srqs.members, struct srq, member)
		srq_destroy(context, srq);
	list_for_each (region, &context->regions.members, struct region, member)
		region_destroy(context, region);
	list_for_each (ah, &context->ahs.members, struct ah, member)
		ah_destroy(context, ah);
	list_for_each (key, &context->keys.members, struct job_key, member)
		job_key_destroy(context, key);
	list_for_each (pd, &context->pds.members, struct pd, member)
		pd_destroy(context, pd);
	pid_claims_release(context, NULL, GUARD_ANY_JOB);
	list_for_each (job, &context->jobs.members, struct job, member)
		job_destroy(context, job);
	list_for_each (cq, &context->cqs.members, struct cq, member)
		cq_destroy(context, cq);
	list_for_each (channel, &context->channels.members, struct comp_channel, member)
		comp_channel_destroy(context, channel);
}

static void context_free(struct context *context)
{
	struct pool *pools[] = {&context->works, &context->fragments, &context->long_inlines,
				&context->rx_entries, &context->receives};

	for (size_t i = 0; i < ARRAY_SIZE(pools); i++)
		pool_destroy(pools[i]);
	for (size_t i = 0; i < UNEXPECTED_SIZES; i++)
		pool_destroy(&context->unexpected[i]);
	table_destroy(&context->qps_by_name);
	table_destroy(&context->regions_by_lkey);
	table_destroy(&context->regions_by_rkey);
	table_destroy(&context->job_keys);
	chaos_destroy(context->chaos);
	free(context);
}

/* Needs contexts_lock(), and that the thread is not running. */
static void context_destroy(struct context *context)
{
	context->closing = true;
	if (context->transport) {
		context_destroy_objects(context);
		transport_destroy(context->transport);
	}
	links_close(context);
	context_close_descriptors(context);
	list_remove(&context->member);
	context_free(context);
}

struct suet_context *suet_open_device_ex(const char *name, const struct suet_open_attr *attr,
					 size_t attr_size)
{
	struct context *context;
	int error;

	if (!name)
		return fail_null(EINVAL, "no device was named; give an interface, or \"local\"");
	context = calloc(1, sizeof(*context));
	if (!context)
		return null_with_errno(fail_no_memory());
	context_init(context);
	contexts_lock();
	error = settings_adopt(context, attr, attr_size) ?: links_describe(context, name) ?: context_start(context);
	if (error)
		context_destroy(context);
	contexts_unlock();
	return error ? null_with_errno(error) : &context->public;
}

struct suet_context *suet_open_device(struct suet_device *device)
{
	return suet_open_device_ex(device ? device->name : NULL, NULL, 0);
}

int suet_close_device(struct suet_context *public_context)
{
	struct context *context = to_context(public_context);

	if (context->inherited)
		return 0;
	thread_stop(context);
	contexts_lock();
	context_destroy(context);
	contexts_unlock();
	return 0;
}
