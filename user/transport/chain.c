/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/chain.h"

#include "transport/buffer.h"
#include "transport/flight.h"
#include "transport/inbound.h"
#include "transport/outbound.h"
#include "transport/peer.h"
#include "transport/scratch.h"
#include "wire/extension.h"

#define DESCRIPTOR_SIZE 8U

/* The pieces of one packet, checked. */
struct checked {
	uint32_t count;
	uint32_t length;
	struct piece pieces[UET_CHAIN_MAX_PIECES];
};

/* The piece at @offset of the message, cut down to what one descriptor can say. */
static struct piece piece_from(struct message *message, uint32_t offset, uint32_t most)
{
	struct buffer buffer = message_buffer(message);
	struct iovec run = buffer_run(&buffer, offset);

	return (struct piece){
		.local = (uintptr_t)run.iov_base,
		.remote = chain_piece(message->chain, buffer.cursor->index).remote + offset -
			  buffer.cursor->start,
		.length = min_u64(run.iov_len, min_u32(most, UET_PIECE_MAX_LENGTH)),
	};
}

struct packet *chain_cut(struct connection *connection, struct message *message)
{
	bool writes = message->operation == OPERATION_WRITE;
	uint32_t room = peer_room(connection->peer), left = message->length - message->state.cut;
	uint32_t body = 0, length = 0, count = 0;
	struct packet *packet;

	for (; length < left && count < UET_CHAIN_MAX_PIECES && body + DESCRIPTOR_SIZE < room;
	     count++) {
		uint32_t part;

		body += DESCRIPTOR_SIZE;
		part = piece_from(message, message->state.cut + length, writes ? room - body : left)
			       .length;
		length += part;
		body += writes ? part : 0;
	}
	packet = flight_add(connection, message, length, body);
	packet->pieces = count;
	return packet;
}

uint8_t *chain_encode(uint8_t *out, const struct packet *packet)
{
	bool writes = packet->message->operation == OPERATION_WRITE;
	uint8_t *data = out + (size_t)packet->pieces * DESCRIPTOR_SIZE;

	for (uint32_t done = 0; done < packet->length;) {
		struct piece piece =
			piece_from(packet->message, packet->offset + done, packet->length - done);
		/* An offset too large for the field must fail, not wrap. */
		uint64_t remote = min_u64(piece.remote, UET_PIECE_MAX_OFFSET);

		out = encode_number(out, remote << UET_PIECE_LENGTH_BITS | piece.length,
				    DESCRIPTOR_SIZE);
		if (writes)
			data = mempcpy(data, (const void *)(uintptr_t)piece.local, piece.length);
		done += piece.length;
	}
	return data;
}

static bool check_pieces(struct task *task, struct checked *checked)
{
	uint64_t count = task->ses->buffer_offset;
	struct payload descriptors;

	if (!count || count > UET_CHAIN_MAX_PIECES ||
	    !payload_split(&task->payload, count * DESCRIPTOR_SIZE, &descriptors)) {
		reply_refuse(task->reply, UET_RC_UNSUPPORTED_SIZE);
		return false;
	}
	checked->count = count;
	checked->length = 0;
	for (uint32_t i = 0; i < count; i++) {
		struct piece *piece = &checked->pieces[i];
		uint8_t *memory;

		if (!descriptor_take(&descriptors, &piece->remote, &piece->length) ||
		    !task_access(task, piece->remote, piece->length, &memory))
			return false;
		piece->local = (uintptr_t)memory;
		checked->length += piece->length;
	}
	return task_fits(task, checked->length);
}

static bool place_pieces(struct task *task, void *context)
{
	const struct checked *checked = context;

	for (uint32_t i = 0; i < checked->count; i++)
		payload_take(&task->payload, (void *)(uintptr_t)checked->pieces[i].local,
			     checked->pieces[i].length);
	return true;
}

static void reply_with_pieces(struct task *task, const struct checked *checked)
{
	struct pool *pool = scratch_pool(task->transport, checked->count * sizeof(struct piece));
	struct own_message *reply;

	if (!pool_ready(pool)) {
		reply_busy(task->reply, UET_NACK_NO_RESOURCE);
		return;
	}
	reply = task_reply_with_data(task, checked->length);
	if (!reply)
		return;
	reply->pieces = pool_get(pool);
	for (uint32_t i = 0; i < checked->count; i++)
		reply->pieces[i] = (struct piece){.local = checked->pieces[i].remote,
						  .length = checked->pieces[i].length};
	reply->chain = (struct chain){.table = reply->pieces, .count = checked->count};
}

void chain_execute(struct task *task)
{
	struct checked checked;

	task->request.offset = 0;
	if (!check_pieces(task, &checked))
		return;
	if (task->ses->opcode == UET_OP_CHAIN_READ)
		reply_with_pieces(task, &checked);
	else if (checked.length != task->payload.length)
		reply_refuse(task->reply, UET_RC_UNSUPPORTED_SIZE);
	else
		inbound_write(task, checked.length, place_pieces, &checked);
}
