/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/outbound.h"

#include <errno.h>

#include "transport/connection.h"
#include "transport/flight.h"
#include "transport/hold.h"
#include "transport/scratch.h"

static uint32_t backlog_of(const struct message *message)
{
	uint32_t payload = message_payload(message);

	return NOMINAL_HEADERS + (payload ? payload - message->state.cut : 0);
}

void outbound_enqueue(struct message *message)
{
	struct connection *connection = message->state.connection;

	list_append(&connection->tx.queue, &message->state.queue);
	connection->peer->congestion.backlog += backlog_of(message);
	connection_wake(connection);
}

void outbound_dequeue(struct message *message)
{
	struct message_state *state = &message->state;

	if (!list_linked(&state->queue))
		return;
	/* A message on hold is on the paused list, which is no backlog. */
	if (!state->hold)
		state->connection->peer->congestion.backlog -= backlog_of(message);
	list_remove(&state->queue);
}

static void report(struct transport *transport, struct message *message, enum outcome outcome)
{
	message->outcome = outcome;
	message->state.connection = NULL;
	list_append(&transport->finished, &message->state.open);
	if (unlikely(outcome != OUTCOME_SUCCESS))
		transport->failure_unseen = true;
}

static bool suits_rudi(const struct message *message)
{
	return (message->operation == OPERATION_READ || message->operation == OPERATION_WRITE) &&
	       !message->has_immediate && !message->chain && !(message->route.via & ROUTE_LOCAL);
}

static struct connection *choose_connection(struct transport *transport, struct message *message)
{
	if (unlikely(message->delivery == DELIVERY_RUDI)) {
		struct connection *connection = NULL;

		if (suits_rudi(message))
			connection = connection_for(transport, message, &message->path_error);
		if (connection && !connection->falls_back)
			return connection;
		message->delivery = DELIVERY_RUD;
	}
	return connection_for(transport, message, &message->path_error);
}

void outbound_open(struct connection *connection, struct message *message, instant_t posted)
{
	message->state = (struct message_state){.connection = connection, .since = posted};
	message->path_error = 0;
	list_init(&message->state.queue);
	list_append(&connection->tx.open, &message->state.open);
	connection->tx.host_messages++;
	connection_review_by(connection, instant_after(posted, message->timeout));
}

void outbound_start(struct transport *transport, struct message *message, instant_t posted)
{
	struct connection *connection = choose_connection(transport, message);

	if (unlikely(!connection)) {
		bool exhausted = message->path_error == ENOBUFS || message->path_error == ENOMEM;

		message->return_code = UET_RC_NULL;
		report(transport, message, exhausted ? OUTCOME_NO_RESOURCES : OUTCOME_PATH_FAILED);
		return;
	}
	outbound_open(connection, message, posted);
	outbound_enqueue(message);
	/* The answer allows one request for the whole read, and replies in fragments if need be. */
	if (message->operation == OPERATION_READ && message->length > UET_MIN_PAYLOAD_MTU &&
	    transport->config.extensions)
		outbound_greet(connection);
}

struct message *outbound_post_own(struct connection *connection, enum operation operation,
				  uint32_t length)
{
	struct own_message *own = pool_get(&connection->transport->own_pool);

	if (!own)
		return NULL;
	*own = (struct own_message){
		.message = {.operation = operation,
			    .job = connection->job,
			    .qpn = connection->process,
			    .length = length,
			    .awaited = operation != OPERATION_READ_REPLY,
			    .state.connection = connection},
	};
	list_append(&connection->tx.open, &own->message.state.open);
	outbound_enqueue(&own->message);
	return &own->message;
}

void outbound_greet(struct connection *connection)
{
	struct message *hello;

	if (connection->greeted || !connection_is_reliable(connection))
		return;
	hello = outbound_post_own(connection, OPERATION_HELLO, 0);
	if (!hello)
		return;
	connection->greeted = true;
	if (connection->transport->config.extensions && connection->initiator)
		hello->key = UET_HELLO_MAGIC << 32 | OUR_FEATURES;
	list_remove(&hello->state.queue);
	list_prepend(&connection->tx.queue, &hello->state.queue);
}

OUT_OF_LINE void outbound_abort(struct message *message)
{
	struct message *abort = outbound_post_own(message->state.connection, OPERATION_ABORT, 0);

	if (!abort)
		return;
	abort->qpn = message->qpn;
	abort->initiator = message->initiator;
	abort->state.id = message->state.id;
	outbound_index(abort);
	/* It may unblock a QP, so it goes ahead of every message that has not begun. */
	list_for_each (queued, &abort->state.connection->tx.queue, struct message, state.queue) {
		if (queued->state.packets || queued->operation == OPERATION_HELLO)
			continue;
		if (queued != abort)
			list_move_to_end(&queued->state.queue, &abort->state.queue);
		break;
	}
}

struct message *outbound_find(const struct connection *connection, uint16_t id)
{
	struct table_node *node =
		table_find(&connection->transport->message_table, connection_key(connection, id));

	return node ? container_of(node, struct message, state.by_id) : NULL;
}

void outbound_assign_id(struct message *message)
{
	struct connection *connection = message->state.connection;

	do
		message->state.id = connection->tx.next_id++;
	while (connection->tx.indexed && outbound_find(connection, message->state.id));
}

void outbound_index(struct message *message)
{
	struct message_state *state = &message->state;

	if (state->indexed)
		return;
	state->indexed = true;
	state->connection->tx.indexed++;
	table_insert(&state->connection->transport->message_table, &state->by_id,
		     connection_key(state->connection, state->id));
}

void outbound_unindex(struct message *message)
{
	struct message_state *state = &message->state;

	if (!state->indexed)
		return;
	state->indexed = false;
	state->connection->tx.indexed--;
	table_remove(&state->connection->transport->message_table, &state->by_id);
}

void outbound_rewind(struct message *message)
{
	struct message_state *state = &message->state;

	outbound_dequeue(message);
	if (state->unanswered)
		flight_disown(state->connection, message);
	state->cut = 0;
	state->arrived = 0;
	state->packets = 0;
	state->all_cut = false;
}

void outbound_withdraw(struct message *message)
{
	struct message_state *state = &message->state;
	struct connection *connection = state->connection;
	struct path *path = connection->peer->path;

	if (unlikely(state->lent && state->unanswered))
		path->ops->revoke(path);
	outbound_rewind(message);
	outbound_unindex(message);
	list_remove(&state->open);
	if (unlikely(state->hold))
		hold_forget(message);
	if (!message_is_own(message))
		connection->tx.host_messages--;
}

static OUT_OF_LINE void free_own(struct connection *connection, struct own_message *own)
{
	struct transport *transport = connection->transport;

	if (own->message.operation == OPERATION_READ_REPLY) {
		connection->tx.replies--;
		transport->reply_count--;
	}
	if (own->pieces)
		pool_put(scratch_pool(transport, own->chain.count * sizeof(struct piece)),
			 own->pieces);
	pool_put(&transport->own_pool, own);
}

/* Whether the target may be left with a part of the message, or with work to do for it. */
static bool leaves_state(const struct message *message, enum outcome outcome)
{
	const struct message_state *state = &message->state;

	if (message_is_own(message) || message->operation == OPERATION_ATOMIC ||
	    !connection_is_reliable(state->connection) || state->connection->ended)
		return false;
	if (state->hold == HOLD_DEFERRED || state->restart_token)
		return true;
	if (outcome == OUTCOME_REFUSED && state->all_cut && state->packets == 1 && !state->lent)
		return false;
	return state->packets > 0;
}

void outbound_finish(struct message *message, enum outcome outcome, uint8_t return_code)
{
	struct connection *connection = message->state.connection;

	if (unlikely(outcome != OUTCOME_SUCCESS) && leaves_state(message, outcome)) {
		outbound_unindex(message);
		outbound_abort(message);
		hold_followers(message);
	}
	outbound_withdraw(message);
	if (unlikely(message_is_own(message))) {
		connection->ended |= message->operation == OPERATION_CLOSE;
		free_own(connection, own_message(message));
		return;
	}
	message->return_code = return_code;
	if (unlikely(outcome == OUTCOME_PATH_FAILED))
		message->path_error = connection->peer->path->error;
	connection->used = connection->transport->now;
	report(connection->transport, message, outcome);
	if (unlikely(connection->close_wanted))
		connection_arm(connection, 0);
}

void outbound_release(struct connection *connection)
{
	list_for_each (message, &connection->tx.open, struct message, state.open) {
		outbound_withdraw(message);
		if (message_is_own(message))
			free_own(connection, own_message(message));
	}
	hold_release(connection);
	flight_release(connection);
}
