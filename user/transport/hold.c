/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/hold.h"

#include "transport/outbound.h"

#define MAX_RETRY_SHIFT 7

static struct gate *find_gate(const struct connection *connection, uint32_t qpn)
{
	list_for_each (gate, &connection->tx.gates, struct gate, of_connection)
		if (gate->qpn == qpn)
			return gate;
	return NULL;
}

static bool is_gated(const struct message *message)
{
	const struct message_state *state = &message->state;

	return state->hold && state->connection->delivery == DELIVERY_ROD &&
	       (state->hold != HOLD_DEFERRED || !state->overtakable);
}

static bool close_gate(struct connection *connection, uint32_t qpn)
{
	struct gate *gate = find_gate(connection, qpn);

	if (gate)
		return true;
	gate = pool_get(&connection->transport->gate_pool);
	if (!gate)
		return false;
	*gate = (struct gate){.qpn = qpn, .psn = connection->tx.next_psn, .may_open = true};
	list_append(&connection->tx.gates, &gate->of_connection);
	return true;
}

/* Something has changed for a message behind the gate of @qpn. */
static void knock(struct connection *connection, uint32_t qpn)
{
	struct gate *gate = find_gate(connection, qpn);

	if (gate)
		gate->may_open = true;
	connection_wake(connection);
}

static duration_t retry_delay(const struct message *message)
{
	return MILLISECOND << min_u32(message->state.refusals, MAX_RETRY_SHIFT);
}

static void set_hold(struct message *message, enum hold hold)
{
	struct message_state *state = &message->state;

	outbound_rewind(message);
	if (!state->was_held)
		state->since = state->connection->transport->now;
	state->was_held = true;
	state->hold = hold;
	state->resumable = hold == HOLD_BEHIND;
	state->first_psn = state->connection->tx.next_psn;
}

void hold_message(struct message *message, enum hold hold)
{
	struct message_state *state = &message->state;
	struct connection *connection = state->connection;
	struct transport *transport = connection->transport;

	outbound_unindex(message);
	if (hold == HOLD_DEFERRED) {
		outbound_index(message);
		transport->counters.sends_held++;
	} else if (hold == HOLD_RETRY && (state->packets > 1 || !state->all_cut || state->lent)) {
		outbound_abort(message);
	}
	state->restart_token = 0;
	set_hold(message, hold);
	if (is_gated(message) && !close_gate(connection, message->qpn)) {
		outbound_finish(message, OUTCOME_NO_RESOURCES, 0);
		return;
	}
	if (hold == HOLD_RETRY) {
		state->retry_at = transport->now + retry_delay(message);
		connection_review_by(connection, state->retry_at);
	}
	if (hold != HOLD_BEHIND)
		connection_review_by(connection,
				     instant_after(state->since, message->hold_timeout));
	connection_wake(connection);
}

void hold_followers(const struct message *message)
{
	struct connection *connection = message->state.connection;

	if (connection->delivery == DELIVERY_ROD && message_is_send(message))
		close_gate(connection, message->qpn);
}

bool hold_at_gate(struct message *message)
{
	if (message_is_own(message) || message->state.restart_token ||
	    !find_gate(message->state.connection, message->qpn))
		return false;
	set_hold(message, HOLD_BEHIND);
	return true;
}

static void make_resumable(struct message *message)
{
	struct connection *connection = message->state.connection;

	message->state.resumable = true;
	if (!is_gated(message))
		list_append(&connection->tx.paused, &message->state.queue);
	knock(connection, message->qpn);
}

/* The resume can overtake the response that says that the send was deferred. */
static struct message *find_deferred(struct connection *connection, uint16_t id)
{
	struct message *held = outbound_find(connection, id);

	if (held)
		return held;
	list_for_each (message, &connection->tx.open, struct message, state.open) {
		if (message_is_send(message) && message->state.packets && message->state.id == id) {
			hold_message(message, HOLD_DEFERRED);
			return outbound_find(connection, id);
		}
	}
	return NULL;
}

void hold_resume(struct connection *connection, uint16_t id, uint32_t token)
{
	struct message *message = find_deferred(connection, id);

	if (!message || message->state.hold != HOLD_DEFERRED || message->state.resumable)
		return;
	message->state.restart_token = token ?: 1;
	make_resumable(message);
}

instant_t hold_review(struct message *message)
{
	struct message_state *state = &message->state;
	instant_t now = state->connection->transport->now;
	instant_t expiry = instant_after(state->since, message->hold_timeout);

	if (state->resumable)
		return NEVER;
	if (now >= expiry) {
		outbound_finish(message, OUTCOME_NO_RECEIVE, UET_RC_NO_MATCH);
		return NEVER;
	}
	if (state->hold != HOLD_RETRY)
		return expiry;
	if (now < state->retry_at)
		return min_u64(expiry, state->retry_at);
	state->refusals += state->refusals < MAX_RETRY_SHIFT;
	make_resumable(message);
	return NEVER;
}

static void restart(struct message *message)
{
	list_remove(&message->state.queue);
	message->state.hold = HOLD_NONE;
	message->state.resumable = false;
	outbound_enqueue(message);
}

static void open_gate(struct connection *connection, struct gate *gate)
{
	bool first = true, resumed = false;

	gate->may_open = false;
	list_for_each (message, &connection->tx.open, struct message, state.open) {
		struct message_state *state = &message->state;

		if (message->qpn != gate->qpn || message_is_own(message))
			continue;
		/* What was posted later and is still queued must not get ahead. */
		if (!first && !state->hold && !state->packets && !state->restart_token)
			set_hold(message, HOLD_BEHIND);
		if (!is_gated(message))
			continue;
		/* A deferred send blocks its QP at the target until that very send is resumed. */
		if (!state->resumable && (first || state->hold == HOLD_DEFERRED))
			return;
		if (first) {
			resumed = state->restart_token;
			state->refusals += state->hold == HOLD_BEHIND;
		}
		first = false;
		/* The receiver is taking messages, so those behind have not waited in vain. */
		if (resumed) {
			state->was_held = false;
			state->refusals = 0;
		}
		restart(message);
	}
	list_remove(&gate->of_connection);
	pool_put(&connection->transport->gate_pool, gate);
}

/* Measured back from next_psn, so that a PSN from long ago is not taken for one ahead. */
static bool answered_before(const struct sender *tx, uint32_t psn)
{
	return tx->next_psn - psn >= tx->next_psn - tx->base_psn;
}

/*
 * A message restarts only when its first attempt can no longer be on its way, since the target
 * could take a late packet of that for a new message.
 */
void hold_restart(struct connection *connection)
{
	struct sender *tx = &connection->tx;

	list_for_each (message, &tx->paused, struct message, state.queue)
		if (answered_before(tx, message->state.first_psn))
			restart(message);
	list_for_each (gate, &tx->gates, struct gate, of_connection)
		if (gate->may_open && answered_before(tx, gate->psn))
			open_gate(connection, gate);
}

OUT_OF_LINE void hold_forget(struct message *message)
{
	if (is_gated(message))
		knock(message->state.connection, message->qpn);
}

void hold_release(struct connection *connection)
{
	list_for_each (gate, &connection->tx.gates, struct gate, of_connection)
		pool_put(&connection->transport->gate_pool, gate);
}
