/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A message at its sender, from posting to its one end. */
#ifndef TRANSPORT_OUTBOUND_H
#define TRANSPORT_OUTBOUND_H

#include "transport/engine.h"

/* A message that the transport sends for itself. */
struct own_message {
	struct message message;
	/* Of a read reply: the part of the read that it answers. */
	uint32_t read_offset, read_length;
	struct piece *pieces; /* of a chained read, as offsets and lengths */
	struct chain chain;
};

static inline bool message_is_own(const struct message *message)
{
	return message->operation >= OPERATION_READ_REPLY;
}

static inline bool message_is_send(const struct message *message)
{
	return message->operation <= OPERATION_TAGGED_SEND;
}

static inline bool is_hello(const struct message *message)
{
	return message && message->operation == OPERATION_HELLO;
}

static inline bool message_is_chained(const struct message *message)
{
	return message->chain && message->length && !message_is_own(message);
}

static inline struct own_message *own_message(struct message *message)
{
	return container_of(message, struct own_message, message);
}

/* The bytes that travel from the message's sender. */
static inline uint32_t message_payload(const struct message *message)
{
	bool fetches =
		message->operation == OPERATION_READ || message->operation == OPERATION_ATOMIC;

	return fetches ? 0 : message->length;
}

/* Makes a host's message one of the connection's, but does not queue it. */
void outbound_open(struct connection *connection, struct message *message, instant_t posted);
/* Queues a host's message on its connection, or ends it if there can be none. */
void outbound_start(struct transport *transport, struct message *message, instant_t posted);
/* Queues a message of the transport's own, for the caller to fill in. May return NULL. */
struct message *outbound_post_own(struct connection *connection, enum operation operation,
				  uint32_t length);
/*
 * Sends a short packet ahead of whatever is queued, once for a connection. From an initiator it
 * asks what the peer supports.
 */
void outbound_greet(struct connection *connection);
/* Tells the target to forget what it has of @message. */
void outbound_abort(struct message *message);

void outbound_enqueue(struct message *message);
void outbound_dequeue(struct message *message);
/* One more packet holds @length bytes of @message. */
static inline void outbound_note_cut(struct message *message, uint32_t length)
{
	message->state.cut += length;
	message->state.packets++;
	message->state.unanswered++;
	if (message_payload(message))
		message->state.connection->peer->congestion.backlog -= length;
}

static inline void outbound_note_all_cut(struct message *message)
{
	outbound_dequeue(message);
	message->state.all_cut = true;
	/* A read is answered by its data. */
	if (message->awaited && message->operation != OPERATION_READ)
		message->state.connection->tx.ack_wanted = true;
}

/* Gives @message an id that no open message has. */
void outbound_assign_id(struct message *message);
/* Lets outbound_find() find @message, and keeps its id from being given out. */
void outbound_index(struct message *message);
void outbound_unindex(struct message *message);
struct message *outbound_find(const struct connection *connection, uint16_t id);

/* Forgets all packets of @message, so that it would be sent from its first byte. */
void outbound_rewind(struct message *message);
/* Takes @message off its connection without ending it. */
void outbound_withdraw(struct message *message);
void outbound_finish(struct message *message, enum outcome outcome, uint8_t return_code);
/* Frees all that the sending half of @connection holds. */
void outbound_release(struct connection *connection);

#endif
