/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/pack.h"

#include "transport/buffer.h"
#include "transport/emit.h"
#include "transport/flight.h"
#include "transport/outbound.h"
#include "transport/peer.h"
#include "wire/extension.h"

#define WORD_SIZE 8U
#define MAX_RECORD_PAYLOAD 1024

static uint8_t record_flags(const struct message *message)
{
	return (message->key ? UET_RECORD_KEY : 0) |
	       (message->offset && !message_is_send(message) ? UET_RECORD_OFFSET : 0) |
	       (message->has_immediate ? UET_RECORD_IMMEDIATE : 0);
}

static uint32_t record_payload(const struct message *message)
{
	return message->operation == OPERATION_ATOMIC ? emit_atomic_size(&message->atomic)
						      : message->length;
}

/* Returns the size of the record of @message, or 0 if it cannot share a packet with @first. */
static uint32_t record_size(const struct message *message, const struct message *first)
{
	static const uint8_t words[] = {0, 1, 1, 2, 1, 2, 2, 3};

	if (!message || message_is_own(message) || message->operation == OPERATION_READ ||
	    message->chain || message->state.restart_token || message->state.packets ||
	    record_payload(message) > MAX_RECORD_PAYLOAD || message->qpn != first->qpn ||
	    message->initiator != first->initiator)
		return 0;
	return sizeof(struct uet_record) + words[record_flags(message)] * WORD_SIZE +
	       record_payload(message);
}

static struct message *queued_after(const struct message *message)
{
	return list_after(&message->state.connection->tx.queue, &message->state.queue,
			  struct message, state.queue);
}

static bool worth_packing(struct connection *connection, const struct message *first, uint32_t room)
{
	const struct transport_config *config = &connection->transport->config;
	uint32_t one, two;

	if (!config->pack || !config->extensions || !connection_is_reliable(connection))
		return false;
	one = record_size(first, first);
	two = one ? record_size(queued_after(first), first) : 0;
	if (!two || one + two > room)
		return false;
	outbound_greet(connection);
	return connection->features & UET_FEATURE_PACKED_V1;
}

struct packet *pack_cut(struct connection *connection, struct message *first)
{
	uint32_t room = min_u32(peer_room(connection->peer), UET_PACK_MAX_BYTES);
	struct message *last = NULL, *message = first;
	uint32_t body = 0, count = 0, size;
	struct packet *packet;
	bool fetches = false;

	if (!worth_packing(connection, first, room))
		return NULL;
	for (; count < UET_PACK_MAX_RECORDS && (size = record_size(message, first)) &&
	       body + size <= room;
	     count++) {
		struct message *next = queued_after(message);

		if (last)
			last->state.next_packed = message;
		message->state.first_psn = connection->tx.next_psn;
		message->state.lent = false;
		outbound_assign_id(message);
		outbound_note_cut(message, message_payload(message));
		outbound_note_all_cut(message);
		fetches |= message->operation == OPERATION_ATOMIC;
		body += size;
		last = message;
		message = next;
	}
	packet = flight_add(connection, first, 0, body);
	packet->packed = true;
	packet->fetches = fetches;
	connection->transport->counters.tx_packed_messages += count;
	return packet;
}

static uint8_t *encode_record(uint8_t *out, struct message *message)
{
	struct buffer buffer = message_buffer(message);
	uint8_t flags = record_flags(message);

	*(struct uet_record *)out = (struct uet_record){
		.opcode = emit_opcode(message),
		.flags = flags,
		.message_id = htobe16(message->state.id),
		.length = htobe16(record_payload(message)),
	};
	out += sizeof(struct uet_record);
	if (flags & UET_RECORD_KEY)
		out = encode_number(out, message->key, WORD_SIZE);
	if (flags & UET_RECORD_OFFSET)
		out = encode_number(out, message->offset, WORD_SIZE);
	if (flags & UET_RECORD_IMMEDIATE)
		out = encode_number(out, message->immediate, WORD_SIZE);
	if (message->operation == OPERATION_ATOMIC)
		return emit_atomic(out, &message->atomic);
	buffer_gather(&buffer, 0, out, message->length);
	return out + message->length;
}

uint8_t *pack_encode(uint8_t *out, const struct packet *packet)
{
	uint8_t *records = out + sizeof(struct uet_ses_standard), *end = records;
	struct ses_request request = {
		.opcode = UET_OP_PACKED,
		.flags = UET_SES_SOM | UET_SES_EOM,
		.job = packet->message->job,
		.qpn = packet->message->qpn,
		.initiator = packet->message->initiator,
	};

	for (struct message *message = packet->message; message;
	     message = message->state.next_packed) {
		end = encode_record(end, message);
		request.buffer_offset++;
	}
	request.request_length = end - records;
	encode_request(out, &request);
	return end;
}

/* Turns the next record into the request that it stands for. */
static bool decode_record(struct payload *records, struct ses_request *ses, struct payload *payload,
			  uint8_t *denied)
{
	if (!record_take(records, ses, denied) ||
	    !payload_split(records, ses->request_length, payload))
		return false;
	switch (ses->opcode) {
	case UET_OP_DEFERRABLE_SEND:
	case UET_OP_DEFERRABLE_TSEND:
		ses->buffer_offset = first_attempt_token(ses->message_id);
		return true;
	case UET_OP_FETCHING_ATOMIC:
		ses->request_length -= min_u32(payload->length, sizeof(struct uet_ses_atomic));
		return true;
	default:
		return ses->opcode == UET_OP_WRITE;
	}
}

static void add_result(struct reply *whole, const struct reply *reply)
{
	bool busy = reply->kind == REPLY_BUSY;
	struct uet_record_result result = {
		.message_id = htobe16(reply->response.message_id),
		.list = reply->response.list,
		.return_code = busy ? UET_RC_DROPPED : reply->response.return_code,
		.value = htobe64(reply->has_data ? decode_number(reply->data, reply->data_length)
						 : reply->response.generation),
	};

	reply_guarantee(whole, UET_RESPONSE_PACKED);
	whole->has_data = true;
	memcpy(whole->data + whole->data_length, &result, sizeof(result));
	whole->data_length += sizeof(result);
}

void pack_execute(struct task *task)
{
	struct ses_request ses = {
		.job = task->ses->job,
		.qpn = task->ses->qpn,
		.initiator = task->ses->initiator,
	};
	struct transport_host *host = task->transport->host;
	uint8_t data[ACK_DATA_MAX], denied;
	struct reply reply = {.data = data};
	struct task record = {task->transport, task->connection, .reply = &reply};

	if (host->is_overdrawn && host->is_overdrawn(host, &task->request)) {
		reply_busy(task->reply, UET_NACK_NO_SES_MSG_AVAIL);
		return;
	}
	for (uint32_t count = 0; task->payload.length; count++) {
		if (count == UET_PACK_MAX_RECORDS ||
		    !decode_record(&task->payload, &ses, &record.payload, &denied)) {
			task->reply->has_data = false;
			task->reply->data_length = 0;
			reply_refuse(task->reply, UET_RC_UNSUPPORTED_OP);
			return;
		}
		task_init(&record, &ses, task->request.route, task->request.delivery);
		/* Once one record has been executed, the packet cannot be turned away. */
		record.request.must_take = count > 0;
		execute(&record, denied);
		if (unlikely(reply.kind == REPLY_BUSY && !count)) {
			reply_busy(task->reply, reply.nack_code);
			return;
		}
		if (unlikely(reply.kind != REPLY_DEFAULT))
			add_result(task->reply, &reply);
	}
}
