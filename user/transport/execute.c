/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/execute.h"

#include "transport/atomic.h"
#include "transport/chain.h"
#include "transport/hold.h"
#include "transport/inbound.h"
#include "transport/outbound.h"
#include "transport/pack.h"

/* Reads being answered. A connection always gets a few, whatever others hold. */
#define MAX_REPLIES 16384
#define MAX_REPLIES_EACH (2 * PSN_WINDOW)
#define MIN_REPLIES_EACH 4

static uint8_t operation_of(uint8_t opcode)
{
	switch (opcode) {
	case UET_OP_WRITE:
	case UET_OP_CHAIN_WRITE:
		return OPERATION_WRITE;
	case UET_OP_READ:
	case UET_OP_CHAIN_READ:
		return OPERATION_READ;
	case UET_OP_ATOMIC:
	case UET_OP_FETCHING_ATOMIC:
		return OPERATION_ATOMIC;
	case UET_OP_TAGGED_SEND:
	case UET_OP_DEFERRABLE_TSEND:
		return OPERATION_TAGGED_SEND;
	default:
		return OPERATION_SEND;
	}
}

void task_init(struct task *task, const struct ses_request *ses, const struct route *route,
	       enum delivery delivery)
{
	struct reply *reply = task->reply;
	bool deferrable =
		ses->opcode == UET_OP_DEFERRABLE_SEND || ses->opcode == UET_OP_DEFERRABLE_TSEND;

	task->ses = ses;
	task->request = (struct request){
		.route = route,
		.job = ses->job,
		.qpn = ses->qpn,
		.initiator = ses->initiator,
		.length = ses->request_length,
		.operation = operation_of(ses->opcode),
		.delivery = delivery,
		.has_immediate = ses->flags & UET_SES_HEADER_DATA,
		.deferrable = deferrable && task->connection,
		.key = ses->key,
		.offset = deferrable ? 0 : ses->buffer_offset,
		.immediate = ses->header_data,
	};
	reply->kind = REPLY_DEFAULT;
	reply->has_data = false;
	reply->data_length = 0;
	reply->response = (struct ses_response){
		.opcode = UET_RESPONSE_DEFAULT,
		.return_code = UET_RC_OK,
		.message_id = ses->message_id,
		.job = ses->job,
		.modified_length = ses->request_length,
	};
}

bool task_access(struct task *task, uint64_t offset, uint64_t length, uint8_t **memory)
{
	struct transport_host *host = task->transport->host;
	void *address = NULL;
	uint8_t code = host->access(host, &task->request, offset, length, &address);

	if (unlikely(code != UET_RC_OK)) {
		reply_refuse(task->reply, code);
		return false;
	}
	*memory = address;
	return true;
}

void task_deny(struct task *task, uint8_t code)
{
	struct transport_host *host = task->transport->host;

	if (host->denied)
		host->denied(host, &task->request, code);
	reply_refuse(task->reply, code);
}

bool task_fits(struct task *task, uint32_t length)
{
	const struct ses_request *ses = task->ses;

	if (likely((uint64_t)ses->message_offset + length <= ses->request_length &&
		   ses->request_length <= MESSAGE_MAX_LENGTH))
		return true;
	reply_refuse(task->reply, UET_RC_UNSUPPORTED_SIZE);
	return false;
}

static void execute_write(struct task *task)
{
	uint8_t *memory;

	if (task_access_all(task, task->payload.length, &memory))
		inbound_write(task, task->payload.length, task_place, memory);
}

struct own_message *task_reply_with_data(struct task *task, uint32_t length)
{
	struct connection *connection = task->connection;
	struct transport *transport = task->transport;
	uint32_t limit = transport->reply_count < MAX_REPLIES ? MAX_REPLIES_EACH : MIN_REPLIES_EACH;
	struct message *message = NULL;
	struct own_message *own;

	if (connection->tx.replies < limit)
		message = outbound_post_own(connection, OPERATION_READ_REPLY, length);
	if (!message) {
		reply_busy(task->reply, UET_NACK_NO_RESOURCE);
		return NULL;
	}
	connection->tx.replies++;
	transport->reply_count++;
	own = own_message(message);
	own->read_offset = task->ses->message_offset;
	own->read_length = task->request.length;
	message->job = task->request.job;
	message->qpn = task->request.qpn;
	message->initiator = task->request.initiator;
	message->key = task->request.key;
	message->offset = task->request.offset;
	message->chain = &own->chain;
	message->state.id = task->ses->message_id;
	return own;
}

static void execute_read(struct task *task)
{
	const struct ses_request *ses = task->ses;
	struct reply *reply = task->reply;
	struct own_message *own;
	uint8_t *memory;
	uint32_t wanted;

	if (!task_access_all(task, 0, &memory))
		return;
	wanted = task_read_length(task, task->connection->peer->path);
	if (ses->request_length <= ACK_DATA_MAX) {
		reply_guarantee(reply, UET_RESPONSE_WITH_DATA);
		reply->has_data = true;
		reply->data_length = ses->request_length;
		if (ses->request_length)
			memcpy(reply->data, memory, ses->request_length);
		return;
	}
	own = task_reply_with_data(task, wanted);
	if (own)
		own->chain = (struct chain){
			.first = {.local = ses->buffer_offset + ses->message_offset,
				  .length = wanted},
			.count = 1,
		};
}

static void execute_no_op(struct task *task)
{
	uint64_t key = task->ses->key;

	if (key >> 32 != UET_HELLO_MAGIC || !task->transport->config.extensions)
		return;
	task->connection->features = key & OUR_FEATURES;
	reply_guarantee(task->reply, UET_RESPONSE_HELLO);
	task->reply->response.modified_length = OUR_FEATURES;
}

static void execute_extension(struct task *task)
{
	if (!task->transport->config.extensions || task->payload.lent)
		reply_refuse(task->reply, UET_RC_UNSUPPORTED_OP);
	else if (task->ses->opcode == UET_OP_PACKED)
		pack_execute(task);
	else
		chain_execute(task);
}

static void execute_operation(struct task *task)
{
	switch (task->ses->opcode) {
	case UET_OP_WRITE:
		execute_write(task);
		break;
	case UET_OP_READ:
		execute_read(task);
		break;
	case UET_OP_ATOMIC:
	case UET_OP_FETCHING_ATOMIC:
		atomic_execute(task);
		break;
	case UET_OP_SEND:
	case UET_OP_TAGGED_SEND:
	case UET_OP_DEFERRABLE_SEND:
	case UET_OP_DEFERRABLE_TSEND:
		if (task_fits(task, task->payload.length))
			inbound_send(task);
		break;
	case UET_OP_PACKED:
	case UET_OP_CHAIN_WRITE:
	case UET_OP_CHAIN_READ:
		execute_extension(task);
		break;
	default:
		reply_refuse(task->reply, UET_RC_UNSUPPORTED_OP);
		break;
	}
}

/* Packets in the return direction are steered by PDCID alone, so they may touch no QP. */
static void execute_returned(struct task *task)
{
	const struct ses_request *ses = task->ses;

	if (ses->opcode == UET_OP_DEFERRABLE_RTR)
		hold_resume(task->connection, (uint16_t)ses->key, ses->key >> 32);
	else if (ses->opcode != UET_OP_NO_OP)
		reply_refuse(task->reply, UET_RC_UNSUPPORTED_OP);
}

void execute(struct task *task, uint8_t denied)
{
	const struct ses_request *ses = task->ses;

	if (unlikely(task->connection->initiator)) {
		execute_returned(task);
	} else if (unlikely(ses->opcode == UET_OP_MSG_ERROR)) {
		inbound_abort(task->connection, ses->message_id);
	} else if (unlikely(ses->opcode == UET_OP_NO_OP)) {
		if (!denied)
			execute_no_op(task);
	} else if (unlikely(ses->opcode != UET_OP_PACKED && inbound_is_blocked(task))) {
		reply_refuse(task->reply, UET_RC_DISABLED);
	} else if (unlikely(denied)) {
		task_deny(task, denied);
	} else if (unlikely(ses->flags & UET_SES_INITIATOR_ERROR)) {
		inbound_abort(task->connection, ses->message_id);
		reply_refuse(task->reply, UET_RC_INITIATOR_ERROR);
	} else {
		execute_operation(task);
	}
}
