/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/transmit.h"

#include "transport/buffer.h"
#include "transport/chain.h"
#include "transport/emit.h"
#include "transport/flight.h"
#include "transport/outbound.h"
#include "transport/pack.h"
#include "transport/peer.h"
#include "transport/probe.h"
#include "transport/response.h"

/* One call sends this much at most, so that the link flushes while the data is still in cache. */
#define CALL_BYTES (128 * 1024)
#define MIN_PACKET_COST 1024
/* Packets that a connection sends before the next has its turn. */
#define TURN_PACKETS 16

/* Reads and held sends keep their 16-bit ids, and some must be left for new messages. */
#define MAX_INDEXED 60000

enum stop {
	STOP_NOTHING,
	STOP_TURN_OVER,
	STOP_WINDOW,
	STOP_PATH,
};

static bool should_lend(const struct message *message, const struct connection *connection)
{
	uint32_t from = connection->peer->path->cma_threshold;

	return from && message_payload(message) >= from && connection_is_reliable(connection) &&
	       (!message->chain || (message_is_own(message) && !message->chain->table));
}

static void begin_message(struct connection *connection, struct message *message)
{
	struct message_state *state = &message->state;

	state->first_psn = connection->tx.next_psn;
	state->lent = should_lend(message, connection);
	if (message_is_own(message) || state->restart_token)
		return;
	outbound_assign_id(message);
	if (message->operation == OPERATION_READ && connection->delivery != DELIVERY_RUDI)
		outbound_index(message);
}

static struct packet *cut_read(struct connection *connection, struct message *message)
{
	uint32_t length = message->length - message->state.cut;
	struct packet *packet;

	if (!(connection->features & UET_FEATURE_LONG_READ_V1) && !connection_is_local(connection))
		length = min_u32(length, peer_payload_mtu(connection->peer));
	packet = flight_number(connection, message, length, 0);
	/* RUDI's replies have no window of their own, so the request counts for them. */
	if (connection->delivery == DELIVERY_RUDI)
		packet->body = length;
	flight_set_state(packet, PACKET_WAITING);
	packet->fetches = message->length <= ACK_DATA_MAX;
	return packet;
}

static struct packet *cut_data(struct connection *connection, struct message *message)
{
	uint32_t length = message->length - message->state.cut;

	if (unlikely(message->state.lent)) {
		length = min_u32(length, connection->peer->path->cma_mtu);
		if (!message_is_own(message)) {
			struct buffer buffer = message_buffer(message);
			struct iovec runs[PATH_MAX_CMA_PIECES];

			buffer_slice(&buffer, message->state.cut, &length, runs, ARRAY_SIZE(runs));
		}
	} else if (unlikely(message->chain) && message->chain->table) {
		length = min_u32(length, peer_room(connection->peer));
	} else {
		length = min_u32(length, peer_payload_mtu(connection->peer));
	}
	return flight_add(connection, message, length, length);
}

static struct packet *cut_message(struct connection *connection, struct message *message)
{
	struct message_state *state = &message->state;
	struct packet *packet;

	if (unlikely(message->operation == OPERATION_ATOMIC)) {
		packet = flight_add(connection, message, 0, emit_atomic_size(&message->atomic));
		packet->fetches = true;
	} else if (unlikely(message_is_chained(message))) {
		packet = chain_cut(connection, message);
	} else if (message->operation == OPERATION_READ) {
		packet = cut_read(connection, message);
	} else {
		packet = cut_data(connection, message);
		packet->fetches = message->operation == OPERATION_HELLO && message->key;
	}
	outbound_note_cut(message, packet->length);
	if (state->cut == message->length || message->operation == OPERATION_ATOMIC)
		outbound_note_all_cut(message);
	return packet;
}

/* Makes the next packet of the queue's first message, or returns NULL if that left the queue. */
static struct packet *cut(struct connection *connection, struct message *message)
{
	if (!message->state.packets) {
		struct packet *packet;

		if (unlikely(!list_empty(&connection->tx.gates)) && hold_at_gate(message))
			return NULL;
		if (unlikely(connection->tx.indexed >= MAX_INDEXED) && !message_is_own(message) &&
		    !message->state.restart_token) {
			outbound_finish(message, OUTCOME_NO_RESOURCES, 0);
			return NULL;
		}
		if (message->state.queue.next != &connection->tx.queue) {
			packet = pack_cut(connection, message);
			if (packet)
				return packet;
		}
		if (unlikely(message->delivery == DELIVERY_UUD) &&
		    message->length > peer_payload_mtu(connection->peer)) {
			outbound_finish(message, OUTCOME_MTU_MISMATCH, 0);
			return NULL;
		}
		begin_message(connection, message);
	}
	return cut_message(connection, message);
}

/* Returns the queued message to make a packet of, if one may be made now. */
static struct message *next_message(const struct connection *connection)
{
	const struct sender *tx = &connection->tx;
	struct message *message = list_first(&tx->queue, struct message, state.queue);
	uint32_t room = tx->range - min_u32(tx->next_psn - tx->base_psn, tx->range);

	if (!message)
		return NULL;
	/* The last PSN is kept for a hello, which may be all that can get through. */
	if (unlikely(message->operation == OPERATION_HELLO))
		return room ? message : NULL;
	return room > 1 && !tx->silent && list_empty(&tx->waiting) ? message : NULL;
}

bool transmit_needs_ack(struct connection *connection, const struct packet *packet)
{
	const struct congestion *congestion = &connection->peer->congestion;
	struct sender *tx = &connection->tx;
	uint32_t size = packet_nominal_size(packet);

	if (unlikely(packet->transmissions) || tx->next_psn - tx->base_psn + 1 >= tx->range)
		return true;
	/* A message that has to queue behind others does not get an earlier ACK by asking. */
	if (tx->ack_wanted && list_empty(&tx->queue))
		return true;
	return !connection_is_local(connection) &&
	       (tx->unasked_bytes + size >= congestion->window / 4 ||
		congestion->in_flight + 2 * size > congestion->window);
}

/* @waiting is the packet in hand, if it has been made already. */
static bool window_allows(struct connection *connection, const struct packet *waiting)
{
	instant_t now = connection->transport->now, when;

	if (connection_is_local(connection) || connection->delivery == DELIVERY_UUD)
		return true;
	when = congestion_next_send(&connection->peer->congestion, now);
	/* However far losses have shrunk the window, the oldest packet must get its tries in time.
	 */
	if (unlikely(waiting) && waiting->transmissions && waiting->psn == connection->tx.base_psn)
		when = min_u64(when, waiting->sent + MAX_PROBE_TIMEOUT);
	if (likely(when <= now))
		return true;
	connection_arm(connection, when);
	return false;
}

static bool send_packet(struct connection *connection, struct packet *packet)
{
	bool ack_now = transmit_needs_ack(connection, packet);

	/* Without a PSN to fill, a packet that has lost its message need not go. */
	if ((packet->message || connection_is_reliable(connection)) &&
	    !emit_packet(packet, ack_now))
		return false;
	if (ack_now)
		connection->tx.ack_wanted = false;
	if (unlikely(connection->delivery == DELIVERY_UUD || packet->state == PACKET_WAITING)) {
		response_apply(packet, NULL);
		flight_advance(connection);
	}
	return true;
}

/* What has queued behind a window has left the cache. */
static void prefetch_next(const struct connection *connection)
{
	const struct list *queue = &connection->tx.queue;

	if (queue->next->next == queue)
		return;
	pool_prefetch(&connection->transport->packet_pool, sizeof(struct packet));
	prefetch_object(container_of(queue->next->next, struct message, state.queue),
			sizeof(struct message));
}

static enum stop take_turn(struct connection *connection, int *budget)
{
	struct transport *transport = connection->transport;
	struct sender *tx = &connection->tx;

	for (int left = TURN_PACKETS; left; left--) {
		struct message *message = next_message(connection);
		struct packet *packet = list_first(&tx->waiting, struct packet, in_state);

		if (!message && !packet)
			return STOP_NOTHING;
		if (unlikely(packet && transport->now < tx->resend_at)) {
			connection_arm(connection, tx->resend_at);
			return STOP_NOTHING;
		}
		if (*budget <= 0)
			break;
		if (!is_hello(message ?: packet->message) && !window_allows(connection, packet))
			return STOP_WINDOW;
		if (message) {
			if (!pool_ready(&transport->packet_pool))
				return STOP_PATH;
			packet = cut(connection, message);
			if (!packet)
				continue;
			prefetch_next(connection);
		}
		*budget -= (int)max_u32(min_u32(packet->body, DATAGRAM_MAX_SIZE), MIN_PACKET_COST);
		if (!send_packet(connection, packet))
			return STOP_PATH;
	}
	return STOP_TURN_OVER;
}

OUT_OF_LINE void transmit_ready(struct transport *transport)
{
	int budget = CALL_BYTES;
	struct list postponed;

	list_init(&postponed);
	list_splice(&transport->ready, &transport->backed_up);
	while (budget > 0 && !list_empty(&transport->ready)) {
		struct connection *connection =
			container_of(transport->ready.next, struct connection, runnable);
		struct list *const next_list[] = {
			[STOP_TURN_OVER] = &transport->ready,
			[STOP_WINDOW] = &connection->peer->blocked,
			[STOP_PATH] = &transport->backed_up,
		};
		/* The host may want to cancel what stands behind a failed message. */
		bool postpone = hold_is_pending(connection) && transport->failure_unseen;
		enum stop stop;

		if (unlikely(hold_is_pending(connection)) && !postpone)
			hold_restart(connection);
		stop = take_turn(connection, &budget);
		list_remove(&connection->runnable);
		if (stop != STOP_NOTHING)
			list_append(next_list[stop], &connection->runnable);
		else if (postpone)
			list_append(&postponed, &connection->runnable);
		probe_arm(connection);
	}
	list_splice(&transport->ready, &postponed);
}
