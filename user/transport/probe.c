/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/probe.h"

#include "transport/control.h"
#include "transport/emit.h"
#include "transport/flight.h"
#include "transport/loss.h"
#include "transport/outbound.h"
#include "transport/peer.h"

/* Unanswered probes after which the peer counts as silent, and after which data is resent too. */
#define SILENT_BACKOFF 2
#define RESEND_BACKOFF 10
#define LOSSY_JITTER_DIVISOR 4

/* Where packets do get lost, an early probe for nothing costs less than a late one. */
static duration_t patience(const struct connection *connection)
{
	const struct transport *transport = connection->transport;
	const struct peer *peer = connection->peer;
	const struct sender *tx = &connection->tx;
	duration_t usual = peer_probe_timeout(transport, peer, tx->backoff), margin;

	if (likely(!peer->lossy) || tx->backoff || !peer->rtt || !transport->config.jitter)
		return usual;
	margin = max_u64(4 * peer->rtt_variance, transport->config.jitter / LOSSY_JITTER_DIVISOR);
	return min_u64(usual,
		       peer->rtt + margin + (tx->unasked_bytes ? transport->config.ack_delay : 0));
}

static instant_t probe_time(const struct connection *connection)
{
	const struct packet *head = flight_head(connection);
	const struct sender *tx = &connection->tx;

	if (!head || (list_empty(&tx->flight) && head->state != PACKET_ARRIVED))
		return NEVER;
	return tx->quiet_since + patience(connection);
}

void probe_arm(struct connection *connection)
{
	connection_arm(connection, probe_time(connection));
}

/* The path may be too narrow for the oldest packet, and only an ACK can start to show that. */
static void send_something_short(struct connection *connection)
{
	list_for_each (packet, &connection->tx.flight, struct packet, in_state) {
		if (packet->longest_body <= SHORT_BODY && connection_is_reliable(connection)) {
			emit_packet(packet, true);
			return;
		}
	}
	outbound_greet(connection);
}

/* On a path known to lose packets, a short one is as cheap as a probe and a round trip sooner. */
static bool resend_short_tail(struct connection *connection)
{
	struct packet *newest = container_of(connection->tx.flight.prev, struct packet, in_state);

	return connection->tx.backoff == 1 && connection->peer->lossy &&
	       newest->transmissions == 1 && newest->longest_body <= SHORT_BODY &&
	       emit_packet(newest, true);
}

static void probe(struct connection *connection)
{
	struct transport *transport = connection->transport;
	struct sender *tx = &connection->tx;
	struct packet *head = flight_head(connection);
	struct packet *oldest = list_first(&tx->flight, struct packet, in_state);
	bool by_control = tx->can_probe && oldest && tx->backoff < RESEND_BACKOFF;

	transport->counters.timeouts++;
	if (oldest && !connection_is_local(connection))
		congestion_lost(&connection->peer->congestion, LOSS_TIMEOUT,
				packet_nominal_size(oldest), oldest->entropy, oldest->sent,
				transport->now);
	if (++tx->backoff >= SILENT_BACKOFF) {
		tx->backoff = min_u32(tx->backoff, UINT8_MAX - 1);
		tx->silent = true;
		if (head->longest_body > SHORT_BODY && !tx->can_probe)
			send_something_short(connection);
	}
	/* A copy of a packet that has arrived draws its response again, and carries the clear. */
	if (!by_control || head->state == PACKET_ARRIVED) {
		if (head->message || connection_is_reliable(connection))
			emit_packet(head, true);
		else
			flight_set_state(head, PACKET_ANSWERED);
	}
	if (tx->can_probe && oldest && !resend_short_tail(connection)) {
		tx->probe_turn = ++tx->turn;
		tx->probe_sent = transport->now;
		control_send(connection, UET_CONTROL_PROBE, tx->probe_turn, oldest->psn);
	}
	if (tx->silent)
		flight_discount(connection);
	tx->quiet_since = transport->now;
	flight_advance(connection);
}

void probe_expire(struct connection *connection)
{
	if (probe_time(connection) <= connection->transport->now)
		probe(connection);
	probe_arm(connection);
}
