/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/peer.h"

#include <errno.h>

/* Before any sample, and on a path that loses nothing. */
#define FIRST_PROBE_JITTERS 20
#define LOCAL_PROBE_TIMEOUT (10 * MILLISECOND)
#define MAX_MTU_RETRY_SHIFT 6
/* Opening a path may take the link several system calls, so stray packets get only this many. */
#define REPLY_PATH_BURST 256
#define REPLY_PATH_INTERVAL (500 * MICROSECOND)

static uint32_t nominal_mtu(const struct peer *peer)
{
	return peer_payload_mtu(peer) + NOMINAL_HEADERS;
}

struct peer *peer_find(const struct transport *transport, const struct route *route)
{
	struct table_node *node = table_find(&transport->peer_table, route_hash(transport, route));

	while (node && !route_equal(&container_of(node, struct peer, by_route)->route, route))
		node = table_find_next(node);
	return node ? container_of(node, struct peer, by_route) : NULL;
}

struct peer *peer_get(struct transport *transport, const struct route *route, int *error)
{
	struct peer *peer = peer_find(transport, route);
	struct path *path;

	if (peer)
		return peer;
	*error = ENOMEM;
	if (!pool_ready(&transport->peer_pool))
		return NULL;
	path = transport->host->open_path(transport->host, route, error);
	if (!path)
		return NULL;

	peer = pool_get(&transport->peer_pool);
	*peer = (struct peer){.route = *route, .path = path};
	list_init(&peer->connections);
	list_init(&peer->blocked);
	congestion_init(&peer->congestion, &transport->config, nominal_mtu(peer), transport->now);
	grant_init(&peer->grant);
	list_append(&transport->peers, &peer->of_transport);
	table_insert(&transport->peer_table, &peer->by_route, route_hash(transport, route));
	return peer;
}

void peer_put(struct transport *transport, struct peer *peer)
{
	if (peer->connection_count)
		return;
	table_remove(&transport->peer_table, &peer->by_route);
	list_remove(&peer->of_transport);
	grant_release(&peer->grant);
	peer->path->ops->close(peer->path);
	pool_put(&transport->peer_pool, peer);
}

static bool take_ration(struct transport *transport)
{
	instant_t spent = max_u64(transport->reply_paths_spent, transport->now);

	if (spent - transport->now >= REPLY_PATH_BURST * REPLY_PATH_INTERVAL)
		return false;
	transport->reply_paths_spent = spent + REPLY_PATH_INTERVAL;
	return true;
}

static OUT_OF_LINE struct path *open_reply_path(struct transport *transport,
						struct reply_path *cached,
						const struct route *route, bool earned)
{
	bool failed_before = route_equal(&cached->route, route);
	struct path *path = NULL;
	int error;

	if ((earned && !failed_before) || take_ration(transport)) {
		if (cached->path)
			cached->path->ops->close(cached->path);
		path = transport->host->open_path(transport->host, route, &error);
		*cached = (struct reply_path){*route, path};
	}
	transport->counters.drop_unsent += !path;
	return path;
}

struct path *peer_reply_path(struct transport *transport, const struct route *route, bool earned)
{
	struct peer *peer = peer_find(transport, route);
	struct reply_path *cached;

	if (peer)
		return peer->path;
	cached = &transport->reply_paths[mix_u64(route_hash(transport, route)) % REPLY_PATHS];
	if (cached->path && !cached->path->error && route_equal(&cached->route, route))
		return cached->path;
	return open_reply_path(transport, cached, route, earned);
}

void peer_close_reply_paths(struct transport *transport)
{
	for (size_t i = 0; i < REPLY_PATHS; i++) {
		struct path *path = transport->reply_paths[i].path;

		if (path)
			path->ops->close(path);
		transport->reply_paths[i].path = NULL;
	}
}

void peer_measure(const struct transport *transport, struct peer *peer, duration_t rtt)
{
	/* A first sample may have measured a peer that was stopped, and then says nothing. */
	if (!peer->rtt || rtt < peer->min_rtt / 8) {
		peer->rtt = rtt;
		peer->rtt_variance = rtt / 2;
		peer->min_rtt = rtt;
		return;
	}
	peer->min_rtt = min_u64(peer->min_rtt, rtt);
	/* A probe is cheap, so one descheduled peer must not slow recovery for long afterwards. */
	rtt = min_u64(rtt, 4 * peer->rtt + transport->config.jitter);
	peer->rtt_variance =
		(3 * peer->rtt_variance + max_u64(rtt, peer->rtt) - min_u64(rtt, peer->rtt)) / 4;
	peer->rtt = (7 * peer->rtt + rtt + 7) / 8;
}

duration_t peer_probe_timeout(const struct transport *transport, const struct peer *peer,
			      unsigned int backoff)
{
	const struct transport_config *config = &transport->config;
	duration_t timeout;

	if (peer->path->lossless)
		timeout = LOCAL_PROBE_TIMEOUT;
	else if (peer->rtt)
		timeout = peer->rtt + max_u64(4 * peer->rtt_variance, config->jitter);
	else
		timeout = max_u64(4 * config->base_rtt, FIRST_PROBE_JITTERS * config->jitter);
	timeout = max_u64(timeout + config->ack_delay, MICROSECOND);
	return min_u64(timeout << min_u32(backoff, 20), MAX_PROBE_TIMEOUT);
}

void peer_lower_mtu(struct transport *transport, struct peer *peer, uint32_t body)
{
	uint32_t limit = UET_MAX_PAYLOAD_MTU;

	while (limit >= body && limit > UET_MIN_PAYLOAD_MTU)
		limit /= 2;
	peer->payload_limit = min_u32(limit, peer_payload_mtu(peer));
	peer->payload_proven = min_u32(peer->payload_proven, limit);
	peer->payload_retry = transport->now + (SECOND << peer->payload_retries);
	peer->congestion.mtu = nominal_mtu(peer);
	transport->counters.mtu_reductions++;
}

void peer_review_mtu(const struct transport *transport, struct peer *peer)
{
	if (!peer->payload_limit || transport->now < peer->payload_retry)
		return;
	peer->payload_limit = 0;
	peer->payload_retries = min_u32(peer->payload_retries + 1, MAX_MTU_RETRY_SHIFT);
	peer->congestion.mtu = nominal_mtu(peer);
}
