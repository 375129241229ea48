/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/inbound.h"

#include "transport/buffer.h"
#include "transport/outbound.h"

/* We find a deferred send by its id, so our token only tells the second attempt from the first. */
#define TARGET_TOKEN 1ULL

/* Unfinished messages. A connection always gets a few, whatever others hold. */
#define MAX_INBOUNDS (1U << 17)
#define MIN_INBOUNDS_EACH 4

static uint32_t restart_token(const struct task *task)
{
	return task->request.deferrable ? (uint32_t)task->ses->buffer_offset : 0;
}

static struct inbound *find(const struct connection *connection, uint16_t id)
{
	struct table_node *node =
		table_find(&connection->transport->inbound_table, connection_key(connection, id));

	return node ? container_of(node, struct inbound, by_id) : NULL;
}

static void forget(struct inbound *inbound)
{
	struct transport *transport = inbound->connection->transport;

	if (!inbound->kept)
		return;
	table_remove(&transport->inbound_table, &inbound->by_id);
	list_remove(&inbound->of_connection);
	pool_put(&transport->inbound_pool, inbound);
}

static void abandon(struct inbound *inbound)
{
	struct transport_host *host = inbound->connection->transport->host;
	struct receive_buffer *buffer = inbound->buffer;

	forget(inbound);
	if (buffer) {
		buffer->inbound = NULL;
		host->abandoned(host, buffer);
	}
}

/* Moves a message that outlasts its first packet off the stack. The pool must be ready. */
static void keep(struct inbound *draft)
{
	struct connection *connection = draft->connection;
	struct transport *transport = connection->transport;
	struct inbound *inbound;

	if (draft->kept)
		return;
	inbound = pool_get(&transport->inbound_pool);
	*inbound = *draft;
	inbound->kept = true;
	if (inbound->buffer)
		inbound->buffer->inbound = inbound;
	table_insert(&transport->inbound_table, &inbound->by_id,
		     connection_key(connection, inbound->id));
	if (inbound->blocks)
		list_prepend(&connection->rx.inbounds, &inbound->of_connection);
	else
		list_append(&connection->rx.inbounds, &inbound->of_connection);
}

/* Returns the message that the task continues. A different one under its id is stale, and goes. */
static struct inbound *find_continued(const struct task *task)
{
	struct inbound *inbound = find(task->connection, task->ses->message_id);
	const struct request *request = &task->request;

	if (!inbound ||
	    (inbound->request.length == request->length && inbound->request.qpn == request->qpn &&
	     inbound->request.job == request->job &&
	     inbound->request.operation == request->operation))
		return inbound;
	abandon(inbound);
	return NULL;
}

static bool has_room(const struct connection *connection)
{
	struct pool *pool = &connection->transport->inbound_pool;
	unsigned int own = 0;

	if (unlikely(pool->used >= MAX_INBOUNDS)) {
		list_for_each (inbound, &connection->rx.inbounds, struct inbound, of_connection)
			if (++own == MIN_INBOUNDS_EACH)
				return false;
	}
	return pool_ready(pool);
}

static bool begin(struct inbound *draft, struct task *task)
{
	if (unlikely(!has_room(task->connection))) {
		reply_busy(task->reply, UET_NACK_NO_SES_MSG_AVAIL);
		return false;
	}
	draft->connection = task->connection;
	draft->buffer = NULL;
	draft->request = task->request;
	draft->cursor = (struct chain_cursor){0};
	draft->received = 0;
	draft->id = task->ses->message_id;
	draft->state = INBOUND_FILLING;
	draft->refusal = 0;
	draft->blocks = false;
	draft->kept = false;
	return true;
}

static void defer(struct inbound *inbound, struct task *task, bool overtakable)
{
	struct reply *reply = task->reply;

	inbound->state = INBOUND_DEFERRED;
	inbound->initiator_token = task->ses->buffer_offset >> 32;
	inbound->blocks = task->request.delivery == DELIVERY_ROD && !overtakable;
	keep(inbound);
	reply_guarantee(reply, UET_RESPONSE);
	reply->response.list = UET_LIST_OVERFLOW;
	reply->response.modified_length = 0;
	reply->response.generation = overtakable ? DEFERRAL_OVERTAKABLE : 0;
	task->transport->counters.sends_deferred++;
}

/* Asks the host for a landing. Returns false if the packet has been dealt with. */
static bool match(struct inbound *inbound, struct task *task)
{
	struct transport_host *host = task->transport->host;
	struct match found = host->match(host, &task->request);

	switch (found.kind) {
	case MATCH_TAKEN:
		inbound->buffer = found.buffer;
		found.buffer->inbound = inbound->kept ? inbound : NULL;
		return true;
	case MATCH_DEFERRED:
		inbound->buffer = found.buffer;
		defer(inbound, task, found.overtakable);
		return false;
	case MATCH_REFUSED:
		inbound->refusal = found.return_code;
		return true;
	default:
		reply_busy(task->reply, UET_NACK_NO_SES_MSG_AVAIL);
		return false;
	}
}

static void count(struct inbound *inbound, struct task *task, uint32_t length)
{
	struct transport_host *host = task->transport->host;
	struct receive_buffer *buffer = inbound->buffer;

	if (unlikely(inbound->refusal))
		reply_refuse(task->reply, inbound->refusal);
	if (task->request.has_immediate) {
		inbound->request.has_immediate = true;
		inbound->request.immediate = task->request.immediate;
	}
	inbound->received += length;
	if (inbound->received < inbound->request.length) {
		keep(inbound);
		return;
	}
	/* The sender hears of a truncation only now, or it would give up before the end. */
	if (buffer && unlikely(buffer->return_code != UET_RC_OK))
		reply_refuse(task->reply, buffer->return_code);
	if (inbound->kept)
		task->request = inbound->request;
	forget(inbound);
	if (buffer) {
		buffer->inbound = NULL;
		host->received(host, buffer, &task->request);
	}
}

static void fail_fetch(struct inbound *inbound, struct task *task)
{
	keep(inbound);
	task->transport->counters.drop_fetch_failed++;
	reply_busy(task->reply, UET_NACK_NO_PKT_BUFFER);
}

static bool is_whole(const struct task *task, uint32_t length)
{
	return length == task->request.length && !task->payload.lent;
}

void inbound_write(struct task *task, uint32_t length, bool (*place)(struct task *, void *),
		   void *context)
{
	struct inbound draft, *inbound = NULL;

	if (!is_whole(task, length)) {
		inbound = find_continued(task);
	} else if (!task->request.has_immediate) {
		place(task, context);
		return;
	}
	if (!inbound) {
		inbound = &draft;
		if (!begin(inbound, task))
			return;
	}
	if (task->request.has_immediate && !inbound->buffer && !inbound->refusal &&
	    !match(inbound, task))
		return;
	if (inbound->refusal || place(task, context))
		count(inbound, task, length);
	else
		fail_fetch(inbound, task);
}

static bool fill(struct inbound *inbound, const struct task *task)
{
	const struct receive_buffer *buffer = inbound->buffer;
	uint32_t offset = task->ses->message_offset;

	if (!buffer || offset >= buffer->capacity)
		return true;
	return buffer_scatter(&(struct buffer){buffer->iov, NULL, &inbound->cursor}, offset,
			      &task->payload,
			      min_u32(task->payload.length, buffer->capacity - offset));
}

static void unblock(struct inbound *inbound)
{
	inbound->state = INBOUND_FILLING;
	inbound->blocks = false;
	list_move_to_end(&inbound->connection->rx.inbounds, &inbound->of_connection);
}

/* A whole message that lies in one piece mostly needs no landing. */
static bool deliver(const struct task *task)
{
	struct transport_host *host = task->transport->host;
	const void *data = payload_in_one_piece(&task->payload);

	return data && host->deliver && host->deliver(host, &task->request, data);
}

void inbound_send(struct task *task)
{
	uint32_t token = restart_token(task);
	struct inbound draft, *inbound = NULL;

	if (token || !is_whole(task, task->payload.length))
		inbound = find_continued(task);
	else if (likely(deliver(task)))
		return;
	if (unlikely(token) && (!inbound || inbound->state == INBOUND_DEFERRED)) {
		reply_refuse(task->reply, UET_RC_CANCELLED);
		return;
	}
	if (!inbound) {
		inbound = &draft;
		if (!begin(inbound, task) || !match(inbound, task))
			return;
	} else if (inbound->state != INBOUND_FILLING) {
		/* Without the token it is the rest of the first attempt, and will come again. */
		if (!token)
			return;
		unblock(inbound);
	}
	if (likely(fill(inbound, task)))
		count(inbound, task, task->payload.length);
	else
		fail_fetch(inbound, task);
}

bool inbound_is_matched(const struct connection *connection, const struct ses_request *ses)
{
	const struct inbound *inbound =
		ses->message_offset ? find(connection, ses->message_id) : NULL;

	/* A resumed send unblocks its QP, so that must happen in its turn. */
	return inbound && inbound->state == INBOUND_FILLING &&
	       inbound->request.operation <= OPERATION_TAGGED_SEND && ses->opcode >= UET_OP_SEND &&
	       ses->opcode <= UET_OP_DEFERRABLE_TSEND;
}

bool inbound_blocker_precedes(const struct task *task)
{
	if (restart_token(task))
		return false;
	list_for_each (inbound, &task->connection->rx.inbounds, struct inbound, of_connection) {
		if (!inbound->blocks)
			break;
		if (inbound->request.qpn == task->request.qpn)
			return inbound->id != task->ses->message_id || !task->ses->message_offset;
	}
	return false;
}

void inbound_abort(struct connection *connection, uint16_t id)
{
	struct inbound *inbound = find(connection, id);

	if (inbound)
		abandon(inbound);
	list_for_each (message, &connection->tx.open, struct message, state.open)
		if (message->operation == OPERATION_READ_REPLY && message->state.id == id)
			outbound_finish(message, OUTCOME_CANCELLED, 0);
}

void inbound_release(struct connection *connection)
{
	list_for_each (inbound, &connection->rx.inbounds, struct inbound, of_connection)
		abandon(inbound);
}

static void resume(struct inbound *inbound)
{
	struct message *message;

	if (inbound->state != INBOUND_DEFERRED)
		return;
	inbound->state = INBOUND_RESUMED;
	/* Out of memory, the sender waits in vain and its time-out frees the landing. */
	message = outbound_post_own(inbound->connection, OPERATION_RESUME, 0);
	if (!message)
		return;
	message->job = inbound->request.job;
	message->initiator = inbound->request.initiator;
	message->key = TARGET_TOKEN << 32 | inbound->initiator_token;
}

void transport_resume(struct receive_buffer *buffer)
{
	if (buffer->inbound)
		resume(buffer->inbound);
}

void transport_refuse(struct receive_buffer *buffer, uint8_t code)
{
	struct inbound *inbound = buffer->inbound;

	if (!inbound)
		return;
	buffer->inbound = NULL;
	inbound->buffer = NULL;
	inbound->refusal = code;
	resume(inbound);
}
