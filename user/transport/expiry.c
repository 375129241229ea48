/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/expiry.h"

#include "transport/connection.h"
#include "transport/control.h"
#include "transport/fallback.h"
#include "transport/loss.h"
#include "transport/outbound.h"
#include "transport/peer.h"
#include "transport/probe.h"
#include "transport/transmit.h"

/* A timer this late means that this process was stopped, which is not the peer's fault. */
#define OWN_ABSENCE (100 * MILLISECOND)
/* Bounds on how long state is kept for a silent peer, whatever the time-out. */
#define MIN_SILENCE (10 * SECOND)
#define MAX_SILENCE (60 * SECOND)
#define MAX_KEEPALIVE SECOND
#define REVIEW_STEP MILLISECOND
#define MAX_FAREWELLS 5

static void excuse_absence(struct connection *connection)
{
	instant_t now = connection->transport->now, due = connection->timer.due;

	if (!due || now - due < OWN_ABSENCE)
		return;
	connection->tx.progress = min_u64(connection->tx.progress + (now - due), now);
	connection->rx.progress = min_u64(connection->rx.progress + (now - due), now);
	connection->heard = min_u64(connection->heard + (now - due), now);
}

static bool peer_is_busy(const struct connection *connection)
{
	return connection->tx.busy_nacks && connection->transport->now - connection->heard < SECOND;
}

static bool lacks_receives(const struct connection *connection)
{
	return peer_is_busy(connection) && connection->tx.busy_code == UET_NACK_NO_SES_MSG_AVAIL;
}

static enum outcome cause_of_stall(const struct connection *connection,
				   const struct message *message)
{
	bool alive = connection->transport->now - connection->heard <= 2 * MAX_KEEPALIVE &&
		     !connection->tx.silent && connection->heard > message->state.since;

	if (peer_is_busy(connection))
		return lacks_receives(connection) ? OUTCOME_NO_RECEIVE : OUTCOME_NO_RESOURCES;
	/* The target has the request and answers, yet its long packets of data do not come. */
	if (alive && message->operation == OPERATION_READ && message->length > UET_MIN_PAYLOAD_MTU)
		return OUTCOME_MTU_MISMATCH;
	return loss_suspects_mtu(connection) ? OUTCOME_MTU_MISMATCH : OUTCOME_UNREACHABLE;
}

/* When @message runs out of time if nothing more happens. */
static instant_t stall_expiry(const struct connection *connection, const struct message *message)
{
	const struct message_state *state = &message->state;
	instant_t progress = connection->transport->now;

	if (message->operation == OPERATION_READ && state->all_cut && !state->unanswered)
		progress = connection->rx.progress;
	else if (!list_empty(&connection->tx.packets))
		progress = connection->tx.progress;
	return instant_after(max_u64(progress, state->since), message->timeout);
}

/* Ends @message if its time is up. Returns when to look at it again. */
static instant_t review_message(struct connection *connection, struct message *message)
{
	instant_t now = connection->transport->now, expiry = stall_expiry(connection, message);

	/* A peer that answers, but has no room for more sends, is holding this one. */
	if (expiry <= now && message_is_send(message) && lacks_receives(connection) &&
	    instant_after(max_u64(connection->tx.progress, message->state.since),
			  message->hold_timeout) > now)
		return now + OWN_ABSENCE;
	if (expiry <= now) {
		outbound_finish(message, cause_of_stall(connection, message), 0);
		return NEVER;
	}
	return message->state.hold ? min_u64(expiry, hold_review(message)) : expiry;
}

static void review_messages(struct connection *connection)
{
	struct sender *tx = &connection->tx;
	instant_t now = connection->transport->now, next = NEVER;

	if (tx->review_at <= now) {
		list_for_each (message, &tx->open, struct message, state.open)
			if (!message_is_own(message))
				next = min_u64(next, review_message(connection, message));
		tx->review_at = max_u64(next, now + REVIEW_STEP);
	}
	connection_arm(connection, tx->review_at);
}

static void send_clear(struct connection *connection)
{
	struct sender *tx = &connection->tx;

	if (tx->clear_at > connection->transport->now) {
		connection_arm(connection, tx->clear_at);
		return;
	}
	tx->clear_at = NEVER;
	if (tx->told_psn == tx->base_psn)
		return;
	tx->told_psn = tx->base_psn;
	control_send(connection, UET_CONTROL_CLEAR_CMD, 0, tx->base_psn - 1);
}

/* Returns whether @when has come, and if not, sets the timer for it. */
static bool reached(struct connection *connection, instant_t when)
{
	if (when <= connection->transport->now)
		return true;
	connection_arm(connection, when);
	return false;
}

/* Messages that wait on the target have no packet out that would notice its death. */
static void keep_alive(struct connection *connection)
{
	const struct transport *transport = connection->transport;
	duration_t interval = min_u64(transport->config.timeout / 4 + MILLISECOND, MAX_KEEPALIVE);

	if (transport->now - connection->heard >= interval && connection_is_reliable(connection) &&
	    list_empty(&connection->tx.packets) && list_empty(&connection->tx.queue))
		outbound_post_own(connection, OPERATION_HELLO, 0);
	connection_arm(connection, transport->now + interval);
}

static void watch_initiator(struct connection *connection)
{
	const struct transport *transport = connection->transport;

	if (connection->tx.host_messages)
		keep_alive(connection);
	else if (connection->close_wanted ||
		 reached(connection, instant_after(connection->used, transport->config.idle)))
		connection_close(connection);
	if (transport->shutting_down && connection->tx.backoff > MAX_FAREWELLS &&
	    !connection->tx.host_messages)
		connection->ended = true;
}

/* The last ACK may be lost, so a target that is leaving repeats it until the initiator closes. */
static void say_farewell(struct connection *connection)
{
	struct transport *transport = connection->transport;

	if (!reached(connection, connection->farewell_at))
		return;
	ack_flush(connection);
	connection->ended = ++connection->farewells > MAX_FAREWELLS;
	connection->farewell_at = transport->now + peer_probe_timeout(transport, connection->peer,
								      connection->farewells - 1);
	connection_arm(connection, connection->farewell_at);
}

/* Whether the peer has been silent for too long, though no host's message is left to say so. */
static bool is_deserted(struct connection *connection)
{
	const struct transport_config *config = &connection->transport->config;
	duration_t silence = min_u64(max_u64(config->timeout, MIN_SILENCE), MAX_SILENCE);

	if (!connection->tx.host_messages && !list_empty(&connection->tx.packets) &&
	    reached(connection, connection->tx.progress + silence))
		return true;
	return !connection->initiator &&
	       reached(connection, instant_after(connection->heard + silence, config->idle));
}

void expiry_run(struct connection *connection)
{
	struct transport *transport = connection->transport;

	excuse_absence(connection);
	timers_set(&transport->timers, &connection->timer, NEVER);
	if (connection->peer->path->error) {
		connection_fail(connection, OUTCOME_PATH_FAILED, 0);
		return;
	}
	peer_review_mtu(transport, connection->peer);
	ack_expire(connection);
	send_clear(connection);
	loss_detect(connection);
	fallback_review(connection);
	probe_expire(connection);
	review_messages(connection);
	if (connection->initiator)
		watch_initiator(connection);
	else if (transport->shutting_down)
		say_farewell(connection);

	if (connection->ended) {
		connection_free(connection);
	} else if (is_deserted(connection)) {
		connection_fail(connection, OUTCOME_UNREACHABLE, 0);
	} else {
		/* It may be waiting for the window, and the controller may have set this time. */
		list_remove(&connection->runnable);
		transmit_wake_if_needed(connection);
		/* Anything that asked for this very moment has had it. */
		if (connection->timer.due <= transport->now)
			timers_set(&transport->timers, &connection->timer, transport->now + 1);
		connection_arm(connection, transport->now + MAX_SILENCE);
	}
}
