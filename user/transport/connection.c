/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/connection.h"

#include <errno.h>

#include "transport/inbound.h"
#include "transport/outbound.h"
#include "transport/peer.h"
#include "transport/window.h"

#define IDS_PER_PEER (1U << UET_PDCID_SLOT_SHIFT)
/* The rest are kept for connections that we open. */
#define ACCEPTED_PER_PEER (IDS_PER_PEER / 2)
/* Until the peer advertises its window: the smallest that there is. */
#define FIRST_RANGE UET_MPR_UNIT

static uint64_t initiator_name(uint64_t hash, uint32_t job, uint32_t qpn, enum delivery delivery)
{
	return hash ^
	       ((uint64_t)delivery << 60 | (uint64_t)job << 32 | (qpn & UET_QPN_PROCESS_MASK));
}

static uint32_t start_psn_of(const struct pds_header *syn)
{
	return syn->psn - (syn->dpdcid & UET_SYN_OFFSET_MASK);
}

/* The start PSN is part of the name, so a restarted peer never joins its old connection. */
static uint64_t target_name(uint64_t hash, const struct pds_header *pds)
{
	return hash ^ (1ULL << 63 | (uint64_t)pds->spdcid << 32 | start_psn_of(pds));
}

static struct connection *find(const struct table *table, size_t node_offset,
			       const struct route *route, uint64_t key)
{
	for (struct table_node *node = table_find(table, key); node; node = table_find_next(node)) {
		struct connection *connection = (void *)((char *)node - node_offset);

		if (route_equal(&connection->peer->route, route))
			return connection;
	}
	return NULL;
}

static OUT_OF_LINE struct connection *by_id(const struct transport *transport,
					    const struct route *route, uint16_t id)
{
	return find(&transport->by_id, offsetof(struct connection, by_id), route,
		    route_hash(transport, route) ^ id);
}

struct connection *connection_by_id(struct transport *transport, const struct route *route,
				    uint16_t id)
{
	struct connection **recent = &transport->recent[id % RECENT_CONNECTIONS];

	if (unlikely(!*recent || (*recent)->id != id ||
		     !route_equal(&(*recent)->peer->route, route)))
		*recent = by_id(transport, route, id);
	return *recent;
}

/* Among thousands of peers, each one is cold. */
static struct connection *by_name(const struct transport *transport, const struct route *route,
				  uint64_t name)
{
	struct table_node *first = *table_bucket(&transport->by_name, name);

	if (first) {
		const struct connection *likeliest =
			container_of(first, struct connection, by_name);

		prefetch_object(likeliest, sizeof(*likeliest));
		prefetch_object(likeliest->peer, sizeof(*likeliest->peer));
	}
	return find(&transport->by_name, offsetof(struct connection, by_name), route, name);
}

struct connection *connection_by_syn(const struct transport *transport, const struct route *route,
				     const struct pds_header *pds)
{
	return by_name(transport, route, target_name(route_hash(transport, route), pds));
}

bool connection_was_closed(const struct transport *transport, const struct route *route,
			   const struct pds_header *pds)
{
	struct table_node *node = table_find(&transport->tombstone_table,
					     target_name(route_hash(transport, route), pds));

	for (; node; node = table_find_next(node))
		if (container_of(node, struct tombstone, by_name)->expiry > transport->now)
			return true;
	return false;
}

/* When there are too many, the oldest goes early: a flood must not use up memory. */
static void bury(struct transport *transport, uint64_t name)
{
	struct tombstone *tombstone;

	list_for_each (oldest, &transport->tombstones, struct tombstone, by_age) {
		if (oldest->expiry > transport->now && pool_ready(&transport->tombstone_pool))
			break;
		list_remove(&oldest->by_age);
		table_remove(&transport->tombstone_table, &oldest->by_name);
		pool_put(&transport->tombstone_pool, oldest);
	}
	tombstone = pool_get(&transport->tombstone_pool);
	if (!tombstone)
		return;
	tombstone->expiry = instant_after(transport->now, transport->config.time_wait);
	list_append(&transport->tombstones, &tombstone->by_age);
	table_insert(&transport->tombstone_table, &tombstone->by_name, name);
}

/* Ids go round, so that one rests for as long as it can. Returns 0 if the peer has them all. */
static uint16_t pick_id(struct transport *transport, const struct peer *peer)
{
	for (uint32_t tries = 0; tries < IDS_PER_PEER; tries++) {
		uint16_t id = transport->config.slot << UET_PDCID_SLOT_SHIFT |
			      transport->next_id++ % IDS_PER_PEER;

		if (id && !by_id(transport, &peer->route, id))
			return id;
	}
	return 0;
}

static void init_lists(struct connection *connection)
{
	struct list *lists[] = {
		&connection->runnable,	   &connection->ack_due,     &connection->half_open,
		&connection->tx.open,	   &connection->tx.queue,    &connection->tx.paused,
		&connection->tx.gates,	   &connection->tx.packets,  &connection->tx.waiting,
		&connection->tx.flight,	   &connection->rx.held,     &connection->rx.partial,
		&connection->rx.responses, &connection->rx.inbounds,
	};

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		list_init(lists[i]);
}

static struct connection *create(struct transport *transport, const struct route *route,
				 uint64_t name, uint32_t start_psn, int *error)
{
	struct peer *peer = peer_get(transport, route, error);
	struct connection *connection;
	instant_t now = transport->now;
	uint16_t id;

	if (!peer)
		return NULL;
	id = pick_id(transport, peer);
	connection = id ? pool_get(&transport->connection_pool) : NULL;
	if (!connection)
		goto put_peer;
	/* Serial 0 is left to RUDI's packet ids. */
	transport->next_serial = max_u32(transport->next_serial + 1, 1);
	*connection = (struct connection){
		.transport = transport,
		.peer = peer,
		.serial = transport->next_serial,
		.start_psn = start_psn,
		.heard = now,
		.used = now,
		.id = id,
		.named = true,
		.tx = {.base_psn = start_psn,
		       .next_psn = start_psn,
		       .told_psn = start_psn,
		       .range = FIRST_RANGE,
		       .progress = now,
		       .review_at = NEVER,
		       .clear_at = NEVER},
		.rx = {.next_psn = start_psn, .end_psn = start_psn, .progress = now},
	};
	if (!timers_add(&transport->timers, &connection->timer))
		goto put_connection;
	init_lists(connection);
	list_append(&peer->connections, &connection->of_peer);
	peer->connection_count++;
	table_insert(&transport->by_id, &connection->by_id, peer->by_route.key ^ id);
	table_insert(&transport->by_name, &connection->by_name, name);
	connection_arm(connection, instant_after(now, transport->config.idle));
	transport->counters.connections_opened++;
	return connection;

put_connection:
	pool_put(&transport->connection_pool, connection);
put_peer:
	peer_put(transport, peer);
	*error = ENOBUFS;
	return NULL;
}

/* A dead path is no use to new messages, though its peer may be back on another. */
static void drop_dead_peer(struct peer *peer)
{
	for (unsigned int left = peer->connection_count; left; left--)
		connection_fail(container_of(peer->connections.next, struct connection, of_peer),
				OUTCOME_PATH_FAILED, 0);
}

static struct connection *open_initiator(struct transport *transport, const struct message *message,
					 int *error)
{
	const struct transport_config *config = &transport->config;
	uint32_t psn = config->fix_start_psn ? config->start_psn : random_next(&transport->random);
	uint64_t name = initiator_name(route_hash(transport, &message->route), message->job,
				       message->qpn, message->delivery);
	struct peer *peer = peer_find(transport, &message->route);
	struct connection *connection;

	if (peer && peer->path->error)
		drop_dead_peer(peer);
	connection = create(transport, &message->route, name, psn, error);
	if (!connection)
		return NULL;
	connection->initiator = true;
	connection->job = message->job;
	connection->process = message->qpn & UET_QPN_PROCESS_MASK;
	connection->delivery = message->delivery;
	if (!connection_is_reliable(connection))
		connection->tx.range = PSN_WINDOW;
	return connection;
}

static OUT_OF_LINE struct connection *look_up(const struct transport *transport,
					      const struct route *route, uint32_t job, uint32_t qpn,
					      enum delivery delivery)
{
	return by_name(transport, route,
		       initiator_name(route_hash(transport, route), job, qpn, delivery));
}

struct connection *connection_existing(struct transport *transport, const struct route *route,
				       uint32_t job, uint32_t qpn, enum delivery delivery)
{
	struct connection *connection = transport->last_used;

	if (unlikely(!connection || connection->process != (qpn & UET_QPN_PROCESS_MASK) ||
		     connection->job != job || connection->delivery != delivery ||
		     !route_equal(&connection->peer->route, route)))
		connection = transport->last_used = look_up(transport, route, job, qpn, delivery);
	return likely(connection && !connection->peer->path->error) ? connection : NULL;
}

struct connection *connection_for(struct transport *transport, const struct message *message,
				  int *error)
{
	return connection_existing(transport, &message->route, message->job, message->qpn,
				   message->delivery)
		       ?: open_initiator(transport, message, error);
}

/* Returns the accepted connection of @peer that has been silent longest, if it has too many. */
static struct connection *surplus_of(const struct peer *peer)
{
	struct connection *quietest = NULL;
	unsigned int accepted = 0;

	if (!peer || peer->connection_count < ACCEPTED_PER_PEER)
		return NULL;
	list_for_each (connection, &peer->connections, struct connection, of_peer) {
		if (connection->initiator)
			continue;
		accepted++;
		if (!quietest || connection->heard < quietest->heard)
			quietest = connection;
	}
	return accepted >= ACCEPTED_PER_PEER ? quietest : NULL;
}

/* Evicts only what is half open, or has been silent for longer than an initiator would idle. */
static bool make_room(struct transport *transport, const struct route *route)
{
	struct connection *victim = surplus_of(peer_find(transport, route));

	if (victim && !list_linked(&victim->half_open) &&
	    transport->now - victim->heard < transport->config.idle)
		return false;
	if (!victim && (transport->half_open_count >= transport->config.max_half_open ||
			!pool_ready(&transport->connection_pool)))
		victim = list_first(&transport->half_open, struct connection, half_open);
	if (victim)
		connection_fail(victim, OUTCOME_NO_RESOURCES, 0);
	return true;
}

struct connection *connection_accept(struct transport *transport, const struct route *route,
				     const struct pds_header *pds, enum delivery delivery)
{
	struct connection *connection;
	int error;

	if (transport->shutting_down || !make_room(transport, route))
		return NULL;
	connection = create(transport, route, target_name(route_hash(transport, route), pds),
			    start_psn_of(pds), &error);
	if (!connection)
		return NULL;
	connection->peer_id = pds->spdcid;
	connection->delivery = delivery;
	list_append(&transport->half_open, &connection->half_open);
	transport->half_open_count++;
	return connection;
}

void connection_confirm(struct connection *connection)
{
	if (!list_linked(&connection->half_open))
		return;
	list_remove(&connection->half_open);
	connection->transport->half_open_count--;
}

static void unname(struct connection *connection)
{
	struct transport *transport = connection->transport;

	if (!connection->named)
		return;
	connection->named = false;
	table_remove(&transport->by_name, &connection->by_name);
	if (transport->last_used == connection)
		transport->last_used = NULL;
}

void connection_close(struct connection *connection)
{
	if (!connection->named)
		return;
	unname(connection);
	/* With no id from the peer there is nothing to address a close to. */
	if (!connection->peer_id || !outbound_post_own(connection, OPERATION_CLOSE, 0)) {
		connection->ended = true;
		connection_arm(connection, 0);
	}
}

void connection_free(struct connection *connection)
{
	struct transport *transport = connection->transport;
	struct peer *peer = connection->peer;

	if (!connection->initiator)
		bury(transport, connection->by_name.key);
	unname(connection);
	outbound_release(connection);
	window_release(connection);
	inbound_release(connection);
	connection_confirm(connection);
	transport->recent[connection->id % RECENT_CONNECTIONS] = NULL;
	table_remove(&transport->by_id, &connection->by_id);
	timers_remove(&transport->timers, &connection->timer);
	list_remove(&connection->runnable);
	list_remove(&connection->ack_due);
	list_remove(&connection->of_peer);
	pool_put(&transport->connection_pool, connection);
	transport->counters.connections_closed++;
	peer->connection_count--;
	peer_unblock(transport, peer);
	peer_put(transport, peer);
}

void connection_fail(struct connection *connection, enum outcome outcome, uint8_t return_code)
{
	connection->ended = true;
	connection->transport->counters.connections_failed++;
	list_for_each (message, &connection->tx.open, struct message, state.open)
		outbound_finish(message, outcome, return_code);
	connection_free(connection);
}

void connection_reset(struct connection *connection, uint32_t unseen_psn)
{
	struct transport *transport = connection->transport;
	struct list again;

	list_init(&again);
	connection->ended = true;
	list_for_each (message, &connection->tx.open, struct message, state.open) {
		const struct message_state *state = &message->state;

		if (message_is_own(message) || state->hold || state->restart_token ||
		    (state->packets && psn_diff(state->first_psn, unseen_psn) < 0))
			continue;
		outbound_withdraw(message);
		list_append(&again, &message->state.open);
	}
	connection_fail(connection, OUTCOME_PEER_RESET, 0);
	list_for_each (message, &again, struct message, state.open)
		outbound_start(transport, message, message->state.since);
}
