/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Sets an engine up with its pools, links and transport, and takes it down. */
#include "engine/engine.h"

#include <sys/eventfd.h>

#include "base/fd.h"
#include "engine/chaos.h"

static struct path *engine_open_path(struct transport_host *host, const struct route *route,
				     int *error)
{
	struct engine *engine = host_engine(host);
	struct link *link = engine_link_of(engine, route);
	struct path *path = link->ops->open_path(link, route, error);

	if (!path || !engine->chaos)
		return path;
	*error = ENOMEM;
	return chaos_wrap(engine->chaos, path);
}

void engine_init(struct engine *engine, const struct engine_ops *ops, void *owner)
{
	engine->ops = ops;
	engine->owner = owner;
	engine->host = ops->host;
	engine->host.open_path = engine_open_path;
	engine->delayed_due = NEVER;
	engine->thread.wake_fd = engine->thread.waiter_fd = -1;
	list_init_all(&engine->tasks, &engine->delayed_tasks);
	pool_init(&engine->works, ops->work_size, UINT32_MAX);
	pool_init(&engine->fragments, ops->fragment_size, UINT32_MAX);
	pool_init(&engine->long_inlines, ops->inline_size, UINT32_MAX);
	pool_init(&engine->rx_entries, ops->rx_entry_size, UINT32_MAX);
	pool_init(&engine->receives, ops->receive_size, UINT32_MAX);
	for (unsigned int i = 0; i < BOUNCE_SIZES; i++)
		pool_init(&engine->bounce[i], BOUNCE_MIN_SIZE << i, UINT32_MAX);
}

bool engine_enable_chaos(struct engine *engine, uint64_t seed)
{
	engine->chaos = chaos_create(seed);
	return engine->chaos;
}

void engine_set_links(struct engine *engine, struct link *local, struct link *network)
{
	engine->links[LINK_LOCAL] = local;
	engine->links[LINK_NETWORK] = network;
	engine->link_count = network ? LINK_COUNT : 1;
	engine->link_state = engine_main_link(engine)->state;
	for (unsigned int i = 0; i < engine->link_count; i++)
		atomic_store(&engine->thread.control_fds[i], engine->links[i]->control_fd);
	if (atomic_load(&engine->thread.running))
		eventfd_write(engine->thread.wake_fd, 1);
	engine_wake_waiter(engine);
}

bool engine_start_transport(struct engine *engine, const struct transport_config *config)
{
	struct transport *transport = transport_create(config, &engine->host);

	if (!transport)
		return false;
	if (engine->transport)
		transport_destroy(engine->transport);
	engine->transport = transport;
	engine->slot = config->slot;
	return true;
}

void engine_destroy(struct engine *engine)
{
	struct pool *pools[] = {&engine->works, &engine->fragments, &engine->long_inlines,
				&engine->rx_entries, &engine->receives};

	if (engine->transport)
		transport_destroy(engine->transport);
	for (unsigned int i = 0; i < engine->link_count; i++)
		engine->links[i]->ops->close(engine->links[i]);
	close_fd(&engine->thread.wake_fd);
	close_fd(&engine->thread.waiter_fd);
	chaos_destroy(engine->chaos);
	for (size_t i = 0; i < ARRAY_SIZE(pools); i++)
		pool_destroy(pools[i]);
	for (size_t i = 0; i < BOUNCE_SIZES; i++)
		pool_destroy(&engine->bounce[i]);
}

void engine_abandon(struct engine *engine)
{
	for (unsigned int i = 0; i < engine->link_count; i++)
		engine->links[i]->ops->abandon(engine->links[i]);
	close_fd(&engine->thread.wake_fd);
	close_fd(&engine->thread.waiter_fd);
}
