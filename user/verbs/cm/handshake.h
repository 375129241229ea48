/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The states of a connection. The caller holds the manager's lock throughout. */
#ifndef VERBS_CM_HANDSHAKE_H
#define VERBS_CM_HANDSHAKE_H

#include <pthread.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/table.h"
#include "verbs/cm/endpoint.h"

enum cm_state {
	CM_CALLING,  /* we have sent a request */
	CM_CALLED,   /* the application owes an answer */
	CM_ACCEPTED, /* we have sent a reply */
	CM_CONNECTED,
	CM_LEAVING, /* our disconnect is on its way */
	CM_ENDED,
};

struct manager {
	struct suet_cm public;
	pthread_mutex_t lock;
	struct suet_cm_attr attr;
	int timer; /* fires at the first deadline, or at once while an event waits */
	struct table by_token;
	struct list eventful;
	struct list timed; /* in order of deadline */
	uint32_t unanswered, given_out;
	struct cm_post post;
};

struct cm_connection {
	struct suet_cm_id public;
	struct table_node token;
	struct list eventful, timed;
	instant_t deadline;
	enum cm_state state;
	unsigned int events; /* a bit for each that is unread; they happen in that order */
	bool given_out;
	struct cm_address peer;
	/* The peer's request, reply or rejection, and the event that shows its private data. */
	struct cm_message heard;
	enum suet_cm_event_type heard_in;
};

/* These return 0 or an errno. QPs and lengths have been checked. */
int cm_call(struct manager *manager, struct suet_qp *qp, const struct cm_address *peer,
	    const void *private_data, size_t length, struct cm_connection **result);
int cm_answer(struct cm_connection *connection, struct suet_qp *qp, const void *private_data,
	      size_t length);
int cm_refuse(struct cm_connection *connection, const void *private_data, size_t length);
void cm_leave(struct cm_connection *connection);
/* Tells the peer, if it still cares, and frees @connection. */
void cm_drop(struct cm_connection *connection);

/* Handles all that has arrived, ended or run out of time. */
void cm_advance(struct manager *manager);

#endif
