/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Messages that their target could not take yet. A deferred send waits to be resumed. On ROD it
 * may also close a gate on its QP: the target refuses what follows it, and those
 * messages wait here to be sent again in their order.
 */
#ifndef TRANSPORT_HOLD_H
#define TRANSPORT_HOLD_H

#include "transport/engine.h"

enum hold {
	HOLD_NONE,
	HOLD_DEFERRED, /* until the target resumes it */
	HOLD_RETRY,    /* for a while: the target has no receive, and does not defer */
	HOLD_BEHIND,   /* until its gate opens */
};

struct gate {
	struct list of_connection;
	uint32_t qpn;
	uint32_t psn; /* every packet before it must have its answer first */
	bool may_open;
};

/* Takes back what was sent of @message. It may end instead, if it cannot wait. */
void hold_message(struct message *message, enum hold hold);
/*
 * @message is being aborted. If it was blocking its QP, those sent after it have been refused, and
 * those sent after the abort will not be, so these wait until that is known.
 */
void hold_followers(const struct message *message);
/* Holds @message, which has not begun, if its QP's gate is closed. */
bool hold_at_gate(struct message *message);
/* The target has a receive for the send with @id, and names it @token. */
void hold_resume(struct connection *connection, uint16_t id, uint32_t token);
/* Ends or retries a held message if it is time. Returns when to look at it again. */
instant_t hold_review(struct message *message);
/* Queues the messages whose wait is over. */
void hold_restart(struct connection *connection);
/* A held message is leaving its connection. */
void hold_forget(struct message *message);
void hold_release(struct connection *connection);

static inline bool hold_is_pending(const struct connection *connection)
{
	return !list_empty(&connection->tx.paused) || !list_empty(&connection->tx.gates);
}

#endif
