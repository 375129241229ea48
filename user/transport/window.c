/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/window.h"

#include "transport/control.h"
#include "transport/held.h"
#include "transport/inbound.h"
#include "transport/response.h"
#include "transport/scratch.h"

/* Responses being kept. A connection always gets a few, whatever others hold. */
#define MAX_RESPONSE_BYTES (8U << 20)
#define MIN_RESPONSES_EACH 4

/* A guaranteed response, kept until its initiator clears it. */
struct stored {
	struct list in_order;
	struct pool *pool;
	uint32_t psn;
	uint16_t data_length;
	bool has_data;
	struct ses_response response;
	uint8_t data[];
};

static uint64_t *arrival_word(const struct receiver *rx, uint32_t psn)
{
	return &rx->arrived[psn % PSN_WINDOW / 64];
}

static uint64_t arrival_bit(uint32_t psn)
{
	return 1ULL << psn % 64;
}

static bool has_arrived(const struct receiver *rx, uint32_t psn)
{
	int32_t ahead = psn_diff(psn, rx->next_psn);

	return ahead < 0 ||
	       (rx->arrived && ahead < PSN_WINDOW && (*arrival_word(rx, psn) & arrival_bit(psn)));
}

uint32_t window_cack(const struct connection *connection)
{
	const struct receiver *rx = &connection->rx;
	const struct stored *first = list_first(&rx->responses, struct stored, in_order);

	return (first && psn_diff(first->psn, rx->next_psn) < 0 ? first->psn : rx->next_psn) - 1;
}

uint64_t window_sack(const struct connection *connection, uint32_t base)
{
	const struct receiver *rx = &connection->rx;
	int32_t count = psn_diff(rx->end_psn, base);
	uint64_t bits = 0;

	for (int32_t i = 0; i < count && i < SACK_BITS; i++)
		bits |= (uint64_t)has_arrived(rx, base + i) << i;
	return bits;
}

static void free_stored(struct connection *connection, struct stored *stored)
{
	list_remove(&stored->in_order);
	connection->rx.response_count--;
	connection->transport->response_bytes -= stored->pool->object_size;
	pool_put(stored->pool, stored);
}

/* A sender can have the responses only of what has been executed. */
static bool can_be_cleared(const struct receiver *rx, uint32_t psn)
{
	return rx->next_psn - 1 - psn <= 4 * PSN_WINDOW;
}

/* The peer has every response up to @psn. */
static void clear(struct connection *connection, uint32_t psn)
{
	struct receiver *rx = &connection->rx;
	uint32_t old_cack;

	if (likely(list_empty(&rx->responses)) || !can_be_cleared(rx, psn))
		return;
	old_cack = window_cack(connection);
	list_for_each (stored, &rx->responses, struct stored, in_order) {
		if (psn_diff(stored->psn, psn) > 0)
			break;
		free_stored(connection, stored);
	}
	/* Packets behind the cleared responses were waiting for this to complete. */
	if (window_cack(connection) != old_cack && psn_diff(window_cack(connection), psn) > 0)
		ack_owe(connection,
			&(struct trigger){rx->trigger.arrival, window_cack(connection),
					  .entropy = rx->trigger.entropy},
			0, true);
}

void window_clear(struct connection *connection, uint32_t psn)
{
	if (can_be_cleared(&connection->rx, psn))
		clear(connection, psn);
	else
		connection->transport->counters.drop_out_of_window++;
}

/* Returns the pool that can keep any response to @packet, which must be sure before it runs. */
static struct pool *room_for_response(struct connection *connection,
				      const struct uet_packet *packet)
{
	struct transport *transport = connection->transport;
	bool packed = pds_has_request(&packet->pds) && packet->request.opcode == UET_OP_PACKED;
	struct pool *pool = scratch_pool(
		transport, sizeof(struct stored) + (packed ? REPLY_MAX_DATA : ACK_DATA_MAX));

	if (unlikely(connection->rx.response_count >= MIN_RESPONSES_EACH) &&
	    transport->response_bytes >= MAX_RESPONSE_BYTES)
		return NULL;
	return pool_ready(pool) ? pool : NULL;
}

static uint32_t psn_of_stored(struct list *node)
{
	return container_of(node, struct stored, in_order)->psn;
}

static void store(struct connection *connection, struct stored *stored, uint32_t psn,
		  const struct reply *reply)
{
	stored->psn = psn;
	stored->data_length = reply->data_length;
	stored->has_data = reply->has_data;
	stored->response = reply->response;
	insert_by_psn(&connection->rx.responses, &stored->in_order, psn_of_stored);
	connection->rx.response_count++;
	connection->transport->response_bytes += stored->pool->object_size;
	connection->transport->counters.requests_refused += reply->response.return_code > UET_RC_OK;
}

static struct trigger trigger_of(const struct transport *transport, const struct uet_packet *packet,
				 const struct datagram *datagram)
{
	struct trigger trigger = {
		.arrival = transport->now,
		.psn = packet->pds.psn,
		.entropy = datagram->marks.entropy,
		.flags = echoed_flags(&packet->pds, datagram),
	};

	if (likely(pds_has_request(&packet->pds))) {
		trigger.job = packet->request.job;
		trigger.length = packet->request.request_length;
		trigger.message_id = packet->request.message_id;
	} else if (pds_has_response(&packet->pds)) {
		trigger.job = packet->response.job;
		trigger.length = packet->response.modified_length;
		trigger.message_id = packet->response.message_id;
	}
	return trigger;
}

static void run_control(struct connection *connection, uint8_t type)
{
	if (type == UET_CONTROL_CLOSE_CMD && !connection->initiator) {
		/* It clears everything, or its ACK could not cover it. */
		clear(connection, connection->rx.next_psn - 1);
		connection->ended = true;
	} else if (type == UET_CONTROL_CLOSE_REQ && connection->initiator) {
		connection->close_wanted = true;
		connection_arm(connection, 0);
	}
}

static void dispatch(struct connection *connection, const struct uet_packet *packet, uint8_t denied,
		     struct reply *reply)
{
	struct task task;

	reply->kind = REPLY_DEFAULT;
	if (likely(pds_has_request(&packet->pds))) {
		task.transport = connection->transport;
		task.connection = connection;
		task.payload = packet->payload;
		task.reply = reply;
		task_init(&task, &packet->request, &connection->peer->route, connection->delivery);
		execute(&task, denied);
	} else if (packet->pds.type == UET_PDS_CONTROL) {
		run_control(connection, packet->pds.next);
	} else if (connection->initiator && !response_take_data(connection, packet)) {
		connection->transport->counters.drop_fetch_failed++;
		reply_busy(reply, UET_NACK_NO_PKT_BUFFER);
	}
}

static bool open_bitmap(struct connection *connection)
{
	struct receiver *rx = &connection->rx;

	if (!rx->arrived && (rx->arrived = pool_get(&connection->transport->bitmap_pool)))
		memset(rx->arrived, 0, PSN_WINDOW / 8);
	return rx->arrived;
}

static void close_bitmap(struct connection *connection)
{
	if (connection->rx.arrived)
		pool_put(&connection->transport->bitmap_pool, connection->rx.arrived);
	connection->rx.arrived = NULL;
}

static void mark_arrived(struct receiver *rx, uint32_t psn)
{
	*arrival_word(rx, psn) |= arrival_bit(psn);
	if (psn_diff(psn, rx->end_psn) >= 0)
		rx->end_psn = psn + 1;
}

/* Moves next_psn over what has been executed, up to a gap or a packet that is still held. */
static void mark_executed(struct connection *connection, uint32_t psn)
{
	struct receiver *rx = &connection->rx;
	const struct held *held = list_first(&rx->held, struct held, in_order);

	if (likely(!rx->arrived)) {
		rx->next_psn = psn + 1;
		rx->end_psn = psn + 1;
		rx->progress = connection->transport->now;
		return;
	}
	mark_arrived(rx, psn);
	while ((*arrival_word(rx, rx->next_psn) & arrival_bit(rx->next_psn)) &&
	       !(held && held->packet.pds.psn == rx->next_psn)) {
		*arrival_word(rx, rx->next_psn) &= ~arrival_bit(rx->next_psn);
		rx->next_psn++;
		rx->progress = connection->transport->now;
	}
	if (rx->next_psn == rx->end_psn)
		close_bitmap(connection);
}

/*
 * Executes a packet, and acknowledges it or owes its ACK. Returns 0, or a NACK code if it has not
 * been consumed. @held, if given, is where the packet has waited, and is freed on success.
 */
static uint8_t run(struct connection *connection, const struct uet_packet *packet, uint8_t denied,
		   struct trigger trigger, struct held *held)
{
	struct pool *pool = room_for_response(connection, packet);
	uint32_t length = packet->payload.length;
	bool urgent = (packet->pds.flags & (UET_PDS_ACK_NOW | UET_PDS_SYN)) ||
		      trigger.psn != connection->rx.end_psn;
	struct stored *stored;
	struct reply reply;

	if (unlikely(!pool))
		return UET_NACK_NO_GTD_DEL_AVAIL;
	stored = pool_get(pool);
	stored->pool = pool;
	reply.data = stored->data;
	dispatch(connection, packet, denied, &reply);
	if (likely(reply.kind != REPLY_GUARANTEED))
		pool_put(pool, stored);
	if (unlikely(reply.kind == REPLY_BUSY))
		return reply.nack_code;

	trigger.executed = packet->pds.type != UET_PDS_CONTROL;
	if (held)
		held_free(connection, held);
	if (unlikely(reply.kind == REPLY_GUARANTEED))
		store(connection, stored, trigger.psn, &reply);
	mark_executed(connection, trigger.psn);
	if (unlikely(reply.kind == REPLY_GUARANTEED))
		ack_respond(connection, &trigger, &reply);
	else
		ack_owe(connection, &trigger, length, urgent);
	return 0;
}

/* Executes the held packets whose turn has come. Returns false if the host is busy. */
static bool drain(struct connection *connection)
{
	struct receiver *rx = &connection->rx;
	struct trigger filler = rx->trigger;

	list_for_each (held, &rx->held, struct held, in_order) {
		if (held->packet.pds.psn != rx->next_psn || connection->ended)
			break;
		if (run(connection, &held->packet, held->denied, held->trigger, held))
			return false;
		/* The sender learns more from the packet that filled the gap than from this one. */
		if (rx->unacked_packets)
			rx->trigger = filler;
	}
	return true;
}

static bool must_wait(const struct connection *connection, const struct uet_packet *packet)
{
	const struct ses_request *request = &packet->request;

	if (packet->pds.type == UET_PDS_CONTROL)
		return packet->pds.next == UET_CONTROL_CLOSE_CMD;
	if (connection->initiator || !pds_has_request(&packet->pds))
		return false;
	/* An abort must follow every packet of its message, or a late one would revive it. */
	if (request->opcode == UET_OP_MSG_ERROR)
		return true;
	return connection->delivery == DELIVERY_ROD && request->opcode != UET_OP_NO_OP &&
	       !inbound_is_matched(connection, request);
}

static void acknowledge_again(struct connection *connection, const struct uet_packet *packet,
			      const struct datagram *datagram)
{
	struct trigger trigger = trigger_of(connection->transport, packet, datagram);

	if (!drain(connection))
		nack_send(connection->transport, datagram, &packet->pds, connection->id,
			  UET_NACK_RCVD_SES_PROCG);
	list_for_each (stored, &connection->rx.responses, struct stored, in_order) {
		if (stored->psn != trigger.psn)
			continue;
		ack_respond(connection, &trigger,
			    &(struct reply){REPLY_GUARANTEED, 0, stored->has_data,
					    stored->data_length, stored->response, stored->data});
		return;
	}
	trigger.executed = !held_find(&connection->rx.held, trigger.psn);
	ack_owe(connection, &trigger, 0, true);
}

static void take_new(struct connection *connection, const struct uet_packet *packet,
		     const struct datagram *datagram)
{
	struct transport *transport = connection->transport;
	struct trigger trigger = trigger_of(transport, packet, datagram);
	struct receiver *rx = &connection->rx;
	uint8_t nack_code;

	if (unlikely(trigger.psn != rx->next_psn)) {
		transport->counters.rx_out_of_order++;
		if (!open_bitmap(connection)) {
			transport->counters.drop_no_resources++;
			return;
		}
		if (must_wait(connection, packet)) {
			if (!held_keep(connection, packet, datagram->denied, &trigger)) {
				transport->counters.drop_no_resources++;
				return;
			}
			mark_arrived(rx, trigger.psn);
			ack_owe(connection, &trigger, 0, true);
			return;
		}
	}
	nack_code = run(connection, packet, datagram->denied, trigger, NULL);
	if (unlikely(nack_code)) {
		transport->counters.drop_no_resources += nack_code != UET_NACK_NO_PKT_BUFFER;
		nack_send(transport, datagram, &packet->pds, connection->id, nack_code);
	} else if (unlikely(!list_empty(&rx->held))) {
		drain(connection);
	}
}

static void take_fragment(struct connection *connection, const struct uet_packet *packet,
			  const struct datagram *datagram)
{
	struct held *whole = held_assemble(connection, packet);

	if (!whole)
		return;
	take_new(connection, &whole->packet, datagram);
	held_free(connection, whole);
}

void window_receive(struct connection *connection, const struct uet_packet *packet,
		    const struct datagram *datagram)
{
	struct transport_counters *counters = &connection->transport->counters;
	const struct pds_header *pds = &packet->pds;
	struct receiver *rx = &connection->rx;
	int32_t ahead = psn_diff(pds->psn, rx->next_psn);

	/* The distance from the cumulative PSN must fit the 16 bits that an ACK has for it. */
	if (unlikely(ahead >= PSN_WINDOW || ahead < -4 * PSN_WINDOW ||
		     psn_diff(pds->psn, window_cack(connection)) > 2 * PSN_WINDOW)) {
		counters->drop_out_of_window++;
		return;
	}
	if (likely(pds->type != UET_PDS_CONTROL) && pds->psn_offset < 0)
		clear(connection, pds->psn + pds->psn_offset);
	connection->heard = connection->transport->now;
	if (unlikely(has_arrived(rx, pds->psn))) {
		counters->drop_duplicate++;
		if (pds->flags & UET_PDS_RETX)
			acknowledge_again(connection, packet, datagram);
		return;
	}
	rx->nominal_bytes += datagram->length + CONGESTION_OVERHEAD;
	if (unlikely(pds->flags & UET_PDS_FRAGMENT) &&
	    (connection->features || connection->greeted) && !datagram->denied)
		take_fragment(connection, packet, datagram);
	else
		take_new(connection, packet, datagram);
	if (unlikely(!list_empty(&rx->partial)))
		held_prune(connection);
}

void window_query(struct connection *connection, const struct uet_packet *query,
		  const struct datagram *datagram)
{
	if (has_arrived(&connection->rx, query->pds.psn))
		acknowledge_again(connection, query, datagram);
	else
		nack_send(connection->transport, datagram, &query->pds, connection->id,
			  UET_NACK_PKT_NOT_RCVD);
}

void window_release(struct connection *connection)
{
	struct receiver *rx = &connection->rx;

	close_bitmap(connection);
	list_splice(&rx->held, &rx->partial);
	list_for_each (held, &rx->held, struct held, in_order)
		held_free(connection, held);
	list_for_each (stored, &rx->responses, struct stored, in_order)
		free_stored(connection, stored);
}
