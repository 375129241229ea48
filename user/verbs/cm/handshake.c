/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "verbs/cm/handshake.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "verbs/error.h"

/* A ticket is a token with the kind of message in its low bits, which tokens leave clear. */
#define TICKET_KIND_MASK UINT64_C(7)

/* Eight tries of 4.096 us x 2^18, and no limit on waiting for a receive. */
#define QP_TIMEOUT 18
#define QP_RETRIES 7

static struct manager *manager_of(const struct cm_connection *connection)
{
	return container_of(connection->public.cm, struct manager, public);
}

static int prepare_qp(struct suet_qp *qp)
{
	struct suet_qp_attr attr = {
		.qp_state = SUET_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = SUET_ACCESS_REMOTE_WRITE | SUET_ACCESS_REMOTE_READ |
				   SUET_ACCESS_REMOTE_ATOMIC,
	};

	if (qp->state == SUET_QPS_INIT)
		return 0;
	return suet_modify_qp(qp, &attr,
			      SUET_QP_STATE | SUET_QP_PKEY_INDEX | SUET_QP_PORT |
				      SUET_QP_ACCESS_FLAGS);
}

static int connect_qp(const struct cm_connection *connection, struct suet_qp *qp)
{
	struct suet_qp_attr attr = {
		.qp_state = SUET_QPS_RTR,
		.ah_attr = cm_ah_attr(&connection->peer),
		.path_mtu = SUET_MTU_1024,
		.dest_qp_num = be32toh(connection->heard.qp_num),
		.max_rd_atomic = UINT8_MAX,
		.max_dest_rd_atomic = UINT8_MAX,
		.timeout = QP_TIMEOUT,
		.retry_cnt = QP_RETRIES,
		.rnr_retry = QP_RETRIES,
	};
	int error = suet_modify_qp(qp, &attr,
				   SUET_QP_STATE | SUET_QP_AV | SUET_QP_PATH_MTU |
					   SUET_QP_DEST_QPN | SUET_QP_RQ_PSN |
					   SUET_QP_MAX_DEST_RD_ATOMIC | SUET_QP_MIN_RNR_TIMER);

	if (error)
		return error;
	attr.qp_state = SUET_QPS_RTS;
	return suet_modify_qp(qp, &attr,
			      SUET_QP_STATE | SUET_QP_TIMEOUT | SUET_QP_RETRY_CNT |
				      SUET_QP_RNR_RETRY | SUET_QP_SQ_PSN |
				      SUET_QP_MAX_QP_RD_ATOMIC);
}

static void move_qp(struct suet_qp *qp, enum suet_qp_state state)
{
	if (qp)
		suet_modify_qp(qp, &(struct suet_qp_attr){.qp_state = state}, SUET_QP_STATE);
}

static void enter(struct cm_connection *connection, enum cm_state state)
{
	struct manager *manager = manager_of(connection);

	manager->unanswered += (state == CM_CALLED) - (connection->state == CM_CALLED);
	connection->state = state;
	list_remove(&connection->timed);
	if (state >= CM_LEAVING)
		move_qp(connection->public.qp, SUET_QPS_ERR);
	if (state >= CM_CONNECTED || manager->attr.timeout_ms == SUET_FOREVER)
		return;
	connection->deadline = clock_now() + manager->attr.timeout_ms * MILLISECOND;
	list_append(&manager->timed, &connection->timed);
}

static void announce(struct cm_connection *connection, enum cm_state state,
		     enum suet_cm_event_type event)
{
	enter(connection, state);
	connection->events |= 1U << event;
	if (!list_linked(&connection->eventful))
		list_append(&manager_of(connection)->eventful, &connection->eventful);
}

static int say(struct cm_connection *connection, enum cm_kind kind, const void *private_data,
	       size_t length)
{
	struct cm_message message = {
		.kind = kind,
		.length = length,
		.qp_num = htobe32(connection->public.qp ? connection->public.qp->qp_num : 0),
		.from_token = htobe64(connection->token.key),
		.to_token = connection->heard.from_token,
	};

	if (length)
		memcpy(message.private_data, private_data, length);
	return cm_post_send(&manager_of(connection)->post, &connection->peer, &message,
			    connection->token.key | kind);
}

static struct cm_connection *create(struct manager *manager, const struct cm_address *peer)
{
	struct cm_connection *connection;
	uint64_t token;

	/* Only the peer can know the token, so nobody else can end the connection. */
	if (getrandom(&token, sizeof(token), 0) != sizeof(token))
		return null_with_errno(fail_system("a random token"));
	connection = calloc(1, sizeof(*connection));
	if (!connection)
		return null_with_errno(fail_no_memory());
	connection->public = (struct suet_cm_id){.cm = &manager->public, .peer = peer->gid};
	connection->peer = *peer;
	connection->state = CM_ENDED;
	list_init(&connection->eventful);
	list_init(&connection->timed);
	table_insert(&manager->by_token, &connection->token, token & ~TICKET_KIND_MASK);
	return connection;
}

static struct cm_connection *find(struct manager *manager, uint64_t token)
{
	struct table_node *node = table_find(&manager->by_token, token);

	return node ? container_of(node, struct cm_connection, token) : NULL;
}

void cm_drop(struct cm_connection *connection)
{
	struct manager *manager = manager_of(connection);

	/* A caller knows no token to cancel with. It rejects the reply instead, if one comes. */
	if (connection->state == CM_CALLED || connection->state == CM_ACCEPTED)
		say(connection, CM_REJECT, NULL, 0);
	else if (connection->state == CM_CONNECTED)
		say(connection, CM_DISCONNECT, NULL, 0);
	if (connection->state != CM_ENDED)
		enter(connection, CM_ENDED);
	manager->given_out -= connection->given_out;
	list_remove(&connection->eventful);
	table_remove(&manager->by_token, &connection->token);
	free(connection);
}

int cm_call(struct manager *manager, struct suet_qp *qp, const struct cm_address *peer,
	    const void *private_data, size_t length, struct cm_connection **result)
{
	struct cm_connection *connection = create(manager, peer);
	int error;

	if (!connection)
		return errno;
	connection->public.qp = qp;
	error = say(connection, CM_REQUEST, private_data, length) ?: prepare_qp(qp);
	if (error) {
		cm_drop(connection);
		return error;
	}
	enter(connection, CM_CALLING);
	*result = connection;
	return 0;
}

int cm_answer(struct cm_connection *connection, struct suet_qp *qp, const void *private_data,
	      size_t length)
{
	int error = prepare_qp(qp) ?: connect_qp(connection, qp);

	connection->public.qp = qp;
	error = error ?: say(connection, CM_REPLY, private_data, length);
	if (error) {
		move_qp(qp, SUET_QPS_RESET);
		connection->public.qp = NULL;
		return error;
	}
	enter(connection, CM_ACCEPTED);
	return 0;
}

int cm_refuse(struct cm_connection *connection, const void *private_data, size_t length)
{
	int error = say(connection, CM_REJECT, private_data, length);

	if (!error)
		enter(connection, CM_ENDED);
	return error;
}

void cm_leave(struct cm_connection *connection)
{
	enter(connection, CM_LEAVING);
	if (say(connection, CM_DISCONNECT, NULL, 0))
		announce(connection, CM_ENDED, SUET_CM_EVENT_DISCONNECTED);
}

static void turn_away(struct manager *manager, const struct cm_message *message,
		      const struct cm_address *from)
{
	struct cm_message rejection = {.kind = CM_REJECT,
				       .from_token = message->to_token,
				       .to_token = message->from_token};

	cm_post_send(&manager->post, from, &rejection, CM_REJECT);
}

static void hear(struct cm_connection *connection, const struct cm_message *message,
		 enum suet_cm_event_type event)
{
	connection->heard = *message;
	connection->heard_in = event;
}

static void handle_request(struct manager *manager, const struct cm_message *message,
			   const struct cm_address *from)
{
	struct cm_connection *connection =
		manager->unanswered < manager->attr.backlog ? create(manager, from) : NULL;

	if (!connection) {
		turn_away(manager, message, from);
		return;
	}
	hear(connection, message, SUET_CM_EVENT_REQUEST);
	announce(connection, CM_CALLED, SUET_CM_EVENT_REQUEST);
}

static void handle_reply(struct cm_connection *connection, const struct cm_message *message)
{
	hear(connection, message, SUET_CM_EVENT_ESTABLISHED);
	if (connect_qp(connection, connection->public.qp) || say(connection, CM_READY, NULL, 0)) {
		say(connection, CM_REJECT, NULL, 0);
		announce(connection, CM_ENDED, SUET_CM_EVENT_UNREACHABLE);
		return;
	}
	announce(connection, CM_CONNECTED, SUET_CM_EVENT_ESTABLISHED);
}

static void handle_rejection(struct cm_connection *connection, const struct cm_message *message)
{
	if (connection->state == CM_CALLING)
		hear(connection, message, SUET_CM_EVENT_REJECTED);
	if (connection->state < CM_CONNECTED)
		announce(connection, CM_ENDED, SUET_CM_EVENT_REJECTED);
	else if (connection->state == CM_CONNECTED) /* the server gave up as our answer travelled */
		announce(connection, CM_ENDED, SUET_CM_EVENT_DISCONNECTED);
}

static void handle_message(struct manager *manager, const struct cm_message *message,
			   const struct cm_address *from)
{
	struct cm_connection *connection = find(manager, be64toh(message->to_token));
	enum cm_state state = connection ? connection->state : CM_ENDED;

	switch (message->kind) {
	case CM_REQUEST:
		handle_request(manager, message, from);
		break;
	case CM_REPLY:
		if (state == CM_CALLING)
			handle_reply(connection, message);
		else
			turn_away(manager, message, from);
		break;
	case CM_READY:
	case CM_DISCONNECT:
		/* Messages are unordered, so a disconnect stands for a "ready" that it overtook. */
		if (state == CM_ACCEPTED)
			announce(connection, CM_CONNECTED, SUET_CM_EVENT_ESTABLISHED);
		if (message->kind == CM_DISCONNECT && connection &&
		    connection->state == CM_CONNECTED)
			announce(connection, CM_ENDED, SUET_CM_EVENT_DISCONNECTED);
		break;
	case CM_REJECT:
		if (connection)
			handle_rejection(connection, message);
		break;
	default:
		break;
	}
}

static void handle_outcome(struct manager *manager, const struct suet_wc *outcome)
{
	struct cm_connection *connection = find(manager, outcome->wr_id & ~TICKET_KIND_MASK);
	bool refused =
		outcome->status == SUET_WC_REM_OP_ERR || outcome->status == SUET_WC_REM_ACCESS_ERR;

	if (!connection)
		return;
	if ((outcome->wr_id & TICKET_KIND_MASK) == CM_DISCONNECT)
		announce(connection, CM_ENDED, SUET_CM_EVENT_DISCONNECTED);
	else if (outcome->status != SUET_WC_SUCCESS && connection->state < CM_CONNECTED)
		announce(connection, CM_ENDED,
			 refused ? SUET_CM_EVENT_REJECTED : SUET_CM_EVENT_UNREACHABLE);
}

static void expire(struct manager *manager)
{
	instant_t now = clock_now();

	list_for_each (connection, &manager->timed, struct cm_connection, timed) {
		if (connection->deadline > now)
			break;
		if (connection->state == CM_ACCEPTED)
			say(connection, CM_REJECT, NULL, 0);
		announce(connection, CM_ENDED, SUET_CM_EVENT_UNREACHABLE);
	}
}

void cm_advance(struct manager *manager)
{
	struct cm_message message;
	struct cm_address from;
	struct suet_wc outcome;

	cm_post_rearm(&manager->post);
	while (suet_poll_cq(manager->post.outcomes, 1, &outcome) == 1)
		handle_outcome(manager, &outcome);
	while (cm_post_receive(&manager->post, &message, &from))
		handle_message(manager, &message, &from);
	expire(manager);
}
