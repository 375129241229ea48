/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A message at its target: matched once, counted until whole, or deferred until it has a buffer. */
#ifndef TRANSPORT_INBOUND_H
#define TRANSPORT_INBOUND_H

#include "transport/execute.h"

enum inbound_state {
	INBOUND_FILLING,
	INBOUND_DEFERRED,
	INBOUND_RESUMED, /* its sender has been asked, and has yet to start again */
};

struct inbound {
	struct table_node by_id;
	struct list of_connection;
	struct connection *connection;
	struct receive_buffer *buffer; /* NULL for a plain write, and once refused */
	struct request request;
	struct chain_cursor cursor;
	uint32_t received;
	uint32_t initiator_token;
	uint16_t id;
	uint8_t state;
	uint8_t refusal; /* 0, or the answer to its remaining packets */
	bool blocks;	 /* what follows it to the same QP */
	bool kept;	 /* in the table, rather than on a caller's stack */
};

void inbound_send(struct task *task);
/* Counts @length checked bytes of a write, which @place copies. That fails only for a loan. */
void inbound_write(struct task *task, uint32_t length, bool (*place)(struct task *, void *),
		   void *context);
/* Whether @ses continues a send that has been matched, and so need not wait its turn. */
bool inbound_is_matched(const struct connection *connection, const struct ses_request *ses);
bool inbound_blocker_precedes(const struct task *task);
/* Forgets the message with @id, and stops sending data for it if it is a read. */
void inbound_abort(struct connection *connection, uint16_t id);
void inbound_release(struct connection *connection);

/* Whether the task has to be refused because an earlier send to its QP was deferred. */
static inline bool inbound_is_blocked(const struct task *task)
{
	return !list_empty(&task->connection->rx.inbounds) && inbound_blocker_precedes(task);
}

#endif
