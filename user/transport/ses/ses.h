/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * UET's semantic sublayer: messages, over either kind of delivery. sender/ takes a message from
 * its posting to its end. receiver/ executes a peer's requests, and posts to sender/ what they call
 * for, such as read data. This is the state that both share.
 */
#ifndef TRANSPORT_SES_SES_H
#define TRANSPORT_SES_SES_H

#include "transport/delivery/delivery.h"
#include "transport/ses/operation.h"

/* In the ri_generation of a response that defers a send: later messages may pass it. */
#define DEFERRAL_OVERTAKABLE 0x80

struct ses {
	struct delivery delivery;
	struct list finished;
	struct list restarting; /* their flow was reset before the peer could see them */
	struct table message_table, inbound_table;
	struct pool internal_pool, inbound_pool, barrier_pool;
	uint32_t read_replies;
	bool failure_unseen; /* the host has yet to collect a failed message */
};

/* The messages of one flow. */
struct ses_flow {
	struct list open;     /* that we send, in posting order */
	struct list queue;    /* those with segments still to make */
	struct list unpaused; /* those that are free to start again */
	struct list barriers;
	struct list inbound; /* the peer's that are unfinished; those that block come first */
	instant_t review_at; /* when a message may next run out of time */
	uint32_t host_messages, indexed; /* of the open ones */
	uint16_t read_replies;		 /* likewise */
	uint16_t next_id;
	uint8_t generation;
	bool falls_back; /* RUDI does not get through */
	struct flow base;
};

static inline struct ses_flow *to_ses_flow(struct flow *flow)
{
	return container_of(flow, struct ses_flow, base);
}

static inline struct ses *flow_ses(const struct ses_flow *flow)
{
	return container_of(flow->base.delivery, struct ses, delivery);
}

/* Sets up SES and, for flows of up to @flow_size bytes, delivery. See delivery_init(). */
bool ses_init(struct ses *ses, const struct transport_config *config, struct transport_host *host,
	      size_t flow_size);
/* Starts again the messages that a packet just received has left without a flow. */
void ses_restart_messages(struct ses *ses);

#endif
