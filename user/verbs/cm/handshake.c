/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The state machine that connects RC QPs: request, reply, ready, reject and disconnect. */
#include "verbs/cm/handshake.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "verbs/error.h"

/* A send's wr_id is a token with the kind of message in its low bits, which tokens leave clear. */
#define WR_ID_KIND_MASK UINT64_C(7)

/* Eight tries of 4.096 us x 2^18, and no limit on waiting for a receive. */
#define QP_TIMEOUT 18
#define QP_RETRIES 7

static struct cm_manager *cm_manager_of(const struct cm_connection *connection)
{
	return container_of(connection->public.cm, struct cm_manager, public);
}

static int cm_prepare_qp(struct suet_qp *qp)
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

static int cm_connect_qp(const struct cm_connection *connection, struct suet_qp *qp)
{
	struct suet_qp_attr attr = {
		.qp_state = SUET_QPS_RTR,
		.ah_attr = cm_ah_attr(&connection->peer),
		.path_mtu = SUET_MTU_1024,
		.dest_qp_num = be32toh(connection->received.qp_num),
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

static void cm_move_qp(struct suet_qp *qp, enum suet_qp_state state)
{
	if (qp)
		suet_modify_qp(qp, &(struct suet_qp_attr){.qp_state = state}, SUET_QP_STATE);
}

static void cm_set_state(struct cm_connection *connection, enum cm_state state)
{
	struct cm_manager *manager = cm_manager_of(connection);

	manager->unanswered +=
		(state == CM_REQUEST_RECEIVED) - (connection->state == CM_REQUEST_RECEIVED);
	connection->state = state;
	list_remove(&connection->timed);
	if (state >= CM_DISCONNECT_SENT)
		cm_move_qp(connection->public.qp, SUET_QPS_ERR);
	if (state >= CM_CONNECTED || manager->attr.timeout_ms == SUET_FOREVER)
		return;
	connection->deadline = clock_now() + manager->attr.timeout_ms * MILLISECOND;
	list_append(&manager->timed, &connection->timed);
}

static void cm_raise_event(struct cm_connection *connection, enum cm_state state,
			   enum suet_cm_event_type event)
{
	cm_set_state(connection, state);
	connection->events |= 1U << event;
	if (!list_linked(&connection->with_events))
		list_append(&cm_manager_of(connection)->with_events, &connection->with_events);
}

static int cm_send(struct cm_connection *connection, enum cm_kind kind, const void *private_data,
		   size_t length)
{
	struct cm_message message = {
		.kind = kind,
		.length = length,
		.qp_num = htobe32(connection->public.qp ? connection->public.qp->qp_num : 0),
		.from_token = htobe64(connection->token.key),
		.to_token = connection->received.from_token,
	};

	if (length)
		memcpy(message.private_data, private_data, length);
	return cm_endpoint_send(&cm_manager_of(connection)->endpoint, &connection->peer, &message,
				connection->token.key | kind);
}

static struct cm_connection *cm_create_connection(struct cm_manager *manager,
						  const struct cm_address *peer)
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
	list_init(&connection->with_events);
	list_init(&connection->timed);
	table_insert(&manager->by_token, &connection->token, token & ~WR_ID_KIND_MASK);
	return connection;
}

void cm_destroy_connection(struct cm_connection *connection)
{
	struct cm_manager *manager = cm_manager_of(connection);

	/* The active side has no token to cancel with, so it rejects any reply instead. */
	if (connection->state == CM_REQUEST_RECEIVED || connection->state == CM_REPLY_SENT)
		cm_send(connection, CM_REJECT, NULL, 0);
	else if (connection->state == CM_CONNECTED)
		cm_send(connection, CM_DISCONNECT, NULL, 0);
	if (connection->state != CM_ENDED)
		cm_set_state(connection, CM_ENDED);
	manager->given_out -= connection->given_out;
	list_remove(&connection->with_events);
	table_remove(&manager->by_token, &connection->token);
	free(connection);
}

int cm_connect(struct cm_manager *manager, struct suet_qp *qp, const struct cm_address *peer,
	       const void *private_data, size_t length, struct cm_connection **result)
{
	struct cm_connection *connection = cm_create_connection(manager, peer);
	int error;

	if (!connection)
		return errno;
	connection->public.qp = qp;
	error = cm_send(connection, CM_REQUEST, private_data, length) ?: cm_prepare_qp(qp);
	if (error) {
		cm_destroy_connection(connection);
		return error;
	}
	cm_set_state(connection, CM_REQUEST_SENT);
	*result = connection;
	return 0;
}

int cm_accept(struct cm_connection *connection, struct suet_qp *qp, const void *private_data,
	      size_t length)
{
	int error = cm_prepare_qp(qp) ?: cm_connect_qp(connection, qp);

	connection->public.qp = qp;
	error = error ?: cm_send(connection, CM_REPLY, private_data, length);
	if (error) {
		cm_move_qp(qp, SUET_QPS_RESET);
		connection->public.qp = NULL;
		return error;
	}
	cm_set_state(connection, CM_REPLY_SENT);
	return 0;
}

int cm_reject(struct cm_connection *connection, const void *private_data, size_t length)
{
	int error = cm_send(connection, CM_REJECT, private_data, length);

	if (!error)
		cm_set_state(connection, CM_ENDED);
	return error;
}

void cm_disconnect(struct cm_connection *connection)
{
	cm_set_state(connection, CM_DISCONNECT_SENT);
	if (cm_send(connection, CM_DISCONNECT, NULL, 0))
		cm_raise_event(connection, CM_ENDED, SUET_CM_EVENT_DISCONNECTED);
}

static void cm_reject_message(struct cm_manager *manager, const struct cm_message *message,
			      const struct cm_address *from)
{
	struct cm_message rejection = {.kind = CM_REJECT,
				       .from_token = message->to_token,
				       .to_token = message->from_token};

	cm_endpoint_send(&manager->endpoint, from, &rejection, CM_REJECT);
}

static void cm_save_message(struct cm_connection *connection, const struct cm_message *message,
			    enum suet_cm_event_type event)
{
	connection->received = *message;
	connection->received_in = event;
}

static void cm_handle_request(struct cm_manager *manager, const struct cm_message *message,
			      const struct cm_address *from)
{
	struct cm_connection *connection = manager->unanswered < manager->attr.backlog
						   ? cm_create_connection(manager, from)
						   : NULL;

	if (!connection) {
		cm_reject_message(manager, message, from);
		return;
	}
	cm_save_message(connection, message, SUET_CM_EVENT_REQUEST);
	cm_raise_event(connection, CM_REQUEST_RECEIVED, SUET_CM_EVENT_REQUEST);
}

static void cm_handle_reply(struct cm_connection *connection, const struct cm_message *message)
{
	cm_save_message(connection, message, SUET_CM_EVENT_ESTABLISHED);
	if (cm_connect_qp(connection, connection->public.qp) ||
	    cm_send(connection, CM_READY, NULL, 0)) {
		cm_send(connection, CM_REJECT, NULL, 0);
		cm_raise_event(connection, CM_ENDED, SUET_CM_EVENT_UNREACHABLE);
		return;
	}
	cm_raise_event(connection, CM_CONNECTED, SUET_CM_EVENT_ESTABLISHED);
}

static void cm_handle_rejection(struct cm_connection *connection, const struct cm_message *message)
{
	if (connection->state == CM_REQUEST_SENT)
		cm_save_message(connection, message, SUET_CM_EVENT_REJECTED);
	if (connection->state < CM_CONNECTED)
		cm_raise_event(connection, CM_ENDED, SUET_CM_EVENT_REJECTED);
	else if (connection->state == CM_CONNECTED) /* the server gave up as our answer travelled */
		cm_raise_event(connection, CM_ENDED, SUET_CM_EVENT_DISCONNECTED);
}

static void cm_handle_message(struct cm_manager *manager, const struct cm_message *message,
			      const struct cm_address *from)
{
	struct cm_connection *connection = table_find_entry(
		&manager->by_token, be64toh(message->to_token), struct cm_connection, token);
	enum cm_state state = connection ? connection->state : CM_ENDED;

	switch (message->kind) {
	case CM_REQUEST:
		cm_handle_request(manager, message, from);
		break;
	case CM_REPLY:
		if (state == CM_REQUEST_SENT)
			cm_handle_reply(connection, message);
		else
			cm_reject_message(manager, message, from);
		break;
	case CM_READY:
	case CM_DISCONNECT:
		/* Messages are unordered, so a disconnect stands for a "ready" that it overtook. */
		if (state == CM_REPLY_SENT)
			cm_raise_event(connection, CM_CONNECTED, SUET_CM_EVENT_ESTABLISHED);
		if (message->kind == CM_DISCONNECT && connection &&
		    connection->state == CM_CONNECTED)
			cm_raise_event(connection, CM_ENDED, SUET_CM_EVENT_DISCONNECTED);
		break;
	case CM_REJECT:
		if (connection)
			cm_handle_rejection(connection, message);
		break;
	default:
		break;
	}
}

static void cm_handle_send_completion(struct cm_manager *manager, const struct suet_wc *wc)
{
	struct cm_connection *connection = table_find_entry(
		&manager->by_token, wc->wr_id & ~WR_ID_KIND_MASK, struct cm_connection, token);
	bool refused = wc->status == SUET_WC_REM_OP_ERR || wc->status == SUET_WC_REM_ACCESS_ERR;

	if (!connection)
		return;
	if ((wc->wr_id & WR_ID_KIND_MASK) == CM_DISCONNECT)
		cm_raise_event(connection, CM_ENDED, SUET_CM_EVENT_DISCONNECTED);
	else if (wc->status != SUET_WC_SUCCESS && connection->state < CM_CONNECTED)
		cm_raise_event(connection, CM_ENDED,
			       refused ? SUET_CM_EVENT_REJECTED : SUET_CM_EVENT_UNREACHABLE);
}

static void cm_expire(struct cm_manager *manager)
{
	instant_t now = clock_now();

	list_for_each (connection, &manager->timed, struct cm_connection, timed) {
		if (connection->deadline > now)
			break;
		if (connection->state == CM_REPLY_SENT)
			cm_send(connection, CM_REJECT, NULL, 0);
		cm_raise_event(connection, CM_ENDED, SUET_CM_EVENT_UNREACHABLE);
	}
}

void cm_progress(struct cm_manager *manager)
{
	struct cm_message message;
	struct cm_address from;
	struct suet_wc wc;

	cm_endpoint_rearm(&manager->endpoint);
	while (suet_poll_cq(manager->endpoint.send_cq, 1, &wc) == 1)
		cm_handle_send_completion(manager, &wc);
	while (cm_endpoint_receive(&manager->endpoint, &message, &from))
		cm_handle_message(manager, &message, &from);
	cm_expire(manager);
}
