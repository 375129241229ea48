/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The engine's entry points, but for transport_receive() and those that take a landing. */
#include <stdlib.h>

#include "transport/connection.h"
#include "transport/control.h"
#include "transport/expiry.h"
#include "transport/inbound.h"
#include "transport/outbound.h"
#include "transport/peer.h"
#include "transport/scratch.h"
#include "transport/transmit.h"

#define MAX_PACKETS (1U << 17)
#define MAX_TOMBSTONES (1U << 15)

void transport_default_config(struct transport_config *config)
{
	*config = (struct transport_config){
		.congestion = CONGESTION_NSCC,
		.jitter = 50 * MICROSECOND,
		.max_window = 1U << 20,
		.ring_bytes = 4U << 20,
		.entropies = 64,
		.extensions = true,
		.pack = true,
		.timeout = 10 * SECOND,
		.idle = 2 * SECOND,
		.time_wait = 60 * SECOND,
		/* Longer than a ping-pong's round trip, or every ping would draw an ACK. */
		.ack_delay = 40 * MICROSECOND,
		.max_connections = 32768,
		.max_half_open = 16384,
		.max_held_bytes = 4U << 20,
	};
}

static void init_pools(struct transport *transport)
{
	uint32_t connections = transport->config.max_connections;

	pool_init(&transport->peer_pool, sizeof(struct peer), UINT32_MAX);
	pool_init(&transport->connection_pool, sizeof(struct connection), connections);
	pool_init(&transport->tombstone_pool, sizeof(struct tombstone), MAX_TOMBSTONES);
	pool_init(&transport->packet_pool, sizeof(struct packet), MAX_PACKETS);
	pool_init(&transport->own_pool, sizeof(struct own_message), UINT32_MAX);
	pool_init(&transport->inbound_pool, sizeof(struct inbound), UINT32_MAX);
	pool_init(&transport->gate_pool, sizeof(struct gate), UINT32_MAX);
	pool_init(&transport->bitmap_pool, PSN_WINDOW / 8, UINT32_MAX);
	scratch_init(transport);
}

static uint64_t hash_seed(struct transport *transport)
{
	return random_next(&transport->random) ^ transport->config.secret.hashing;
}

struct transport *transport_create(const struct transport_config *config,
				   struct transport_host *host)
{
	struct transport *transport = calloc(1, sizeof(*transport));

	if (!transport)
		return NULL;
	transport->config = *config;
	transport->host = host;
	transport->random = config->seed;
	transport->hash_seed = hash_seed(transport);
	transport->rudi_state = config->secret.rudi_start ^ mix_u64(config->seed);
	transport->rudi_step = config->secret.rudi_step | 1;
	transport->next_id = random_next(&transport->random);
	list_init(&transport->ready);
	list_init(&transport->backed_up);
	list_init(&transport->acks_due);
	list_init(&transport->finished);
	list_init(&transport->peers);
	list_init(&transport->half_open);
	list_init(&transport->tombstones);
	grantor_init(&transport->grantor, &transport->config);
	init_pools(transport);
	for (size_t i = 0; i < ARRAY_SIZE(transport->tables); i++) {
		if (table_init(&transport->tables[i], hash_seed(transport))) {
			transport_destroy(transport);
			return NULL;
		}
	}
	return transport;
}

void transport_destroy(struct transport *transport)
{
	if (!transport)
		return;
	while (transport->timers.count)
		connection_free(
			container_of(transport->timers.slots[0].timer, struct connection, timer));
	peer_close_reply_paths(transport);
	timers_destroy(&transport->timers);
	for (size_t i = 0; i < ARRAY_SIZE(transport->tables); i++)
		table_destroy(&transport->tables[i]);
	for (size_t i = 0; i < ARRAY_SIZE(transport->pools); i++)
		pool_destroy(&transport->pools[i]);
	free(transport);
}

void transport_post(struct transport *transport, struct message *message, instant_t now)
{
	transport->now = now;
	outbound_start(transport, message, now);
}

bool transport_has_news(const struct transport *transport)
{
	return !list_empty(&transport->finished) || transport->failure_unseen;
}

struct message *transport_finished(struct transport *transport)
{
	struct message *message = list_first(&transport->finished, struct message, state.open);

	if (message)
		list_remove(&message->state.open);
	else
		transport->failure_unseen = false;
	return message;
}

void transport_cancel(struct message *message)
{
	if (message->state.connection)
		outbound_finish(message, OUTCOME_CANCELLED, 0);
}

bool transport_can_chain(struct transport *transport, const struct message *message, instant_t now)
{
	struct message address = {
		.route = message->route,
		.job = message->job,
		.qpn = message->qpn,
		.delivery = message->delivery == DELIVERY_ROD ? DELIVERY_ROD : DELIVERY_RUD,
	};
	struct connection *connection;
	int error;

	if (!transport->config.extensions)
		return false;
	transport->now = now;
	connection = connection_for(transport, &address, &error);
	if (!connection)
		return false;
	outbound_greet(connection);
	return connection->features & UET_FEATURE_CHAIN_V1;
}

OUT_OF_LINE void transport_review_paths(struct transport *transport)
{
	list_for_each (peer, &transport->peers, struct peer, of_transport) {
		if (!peer->path->error)
			continue;
		list_for_each (connection, &peer->connections, struct connection, of_peer)
			connection_arm(connection, 0);
	}
}

void transport_revoke(struct transport *transport)
{
	if (!transport->reply_count)
		return;
	list_for_each (peer, &transport->peers, struct peer, of_transport)
		if (peer->path->ops->revoke)
			peer->path->ops->revoke(peer->path);
}

/* Any connection on which the peer sends will do: credit is the peer's, not a connection's. */
static void send_credit(struct peer *peer, uint32_t credit)
{
	struct connection *latest = NULL;

	list_for_each (connection, &peer->connections, struct connection, of_peer)
		if (connection->peer_id && (!latest || connection->heard > latest->heard))
			latest = connection;
	if (latest)
		control_send(latest, UET_CONTROL_CREDIT, 0, credit << 8);
}

void transport_expire(struct transport *transport, instant_t now)
{
	transport->now = now;
	for (struct timer *timer; (timer = timers_due(&transport->timers, now));)
		expiry_run(container_of(timer, struct connection, timer));
	if (unlikely(grantor_deadline(&transport->grantor) <= now)) {
		struct grant *grant;
		uint32_t credit;

		while ((grant = grantor_next(&transport->grantor, &credit, now)))
			send_credit(container_of(grant, struct peer, grant), credit);
	}
}

void transport_transmit(struct transport *transport, instant_t now)
{
	transport->now = now;
	if (!list_empty(&transport->ready) || transport_backed_up(transport))
		transmit_ready(transport);
}

void transport_acknowledge(struct transport *transport, instant_t now)
{
	transport->now = now;
	list_for_each (connection, &transport->acks_due, struct connection, ack_due)
		ack_flush(connection);
}

instant_t transport_deadline(const struct transport *transport)
{
	if (!list_empty(&transport->ready) || !list_empty(&transport->acks_due))
		return 0;
	return min_u64(timers_next(&transport->timers), grantor_deadline(&transport->grantor));
}

bool transport_backed_up(const struct transport *transport)
{
	return !list_empty(&transport->backed_up);
}

void transport_shutdown(struct transport *transport, instant_t now)
{
	transport->now = now;
	transport->shutting_down = true;
	list_for_each (peer, &transport->peers, struct peer, of_transport) {
		list_for_each (connection, &peer->connections, struct connection, of_peer) {
			if (connection->rx.unacked_packets)
				ack_flush(connection);
			connection->close_wanted = true;
			connection_arm(connection, 0);
		}
	}
}

bool transport_is_quiet(const struct transport *transport)
{
	return !transport->timers.count;
}

size_t transport_report_peers(const struct transport *transport, struct peer_report *reports,
			      size_t max)
{
	size_t count = 0;

	list_for_each (peer, &transport->peers, struct peer, of_transport) {
		if (count == max)
			break;
		reports[count++] = (struct peer_report){
			.route = peer->route,
			.rtt = peer->rtt,
			.min_rtt = peer->min_rtt,
			.window = peer->congestion.window,
			.in_flight = peer->congestion.in_flight,
			.payload_mtu = peer_payload_mtu(peer),
			.connections = peer->connection_count,
			.packets = peer->packets,
			.retransmits = peer->retransmits,
		};
	}
	return transport->peer_pool.used;
}

const struct transport_counters *transport_counters(const struct transport *transport)
{
	return &transport->counters;
}

size_t transport_memory(const struct transport *transport)
{
	size_t bytes = sizeof(*transport) + transport->timers.capacity * sizeof(struct timer_slot);

	for (size_t i = 0; i < ARRAY_SIZE(transport->tables); i++)
		bytes += sizeof(struct table_node *) << transport->tables[i].bits;
	for (size_t i = 0; i < ARRAY_SIZE(transport->pools); i++)
		bytes += transport->pools[i].bytes;
	return bytes;
}
