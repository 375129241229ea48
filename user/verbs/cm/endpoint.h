/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* How connection managers write to each other: an absolute RU QP, used through the public API. */
#ifndef VERBS_CM_ENDPOINT_H
#define VERBS_CM_ENDPOINT_H

#include <suet/cm.h>

#include "base/base.h"

#define CM_RECEIVES 64
#define CM_PORT_MASK (SUET_QPN_UET_PID_ON_FEP_MASK | SUET_QPN_UET_RI_MASK)

enum cm_kind {
	CM_REQUEST = 1,
	CM_REPLY,
	CM_READY,
	CM_REJECT,
	CM_DISCONNECT,
};

/* As it travels, cut off after its private data. A token names a connection at one end. */
struct cm_message {
	__be32 magic; /* which includes the version */
	uint8_t kind;
	uint8_t length;
	uint8_t reserved[2];
	__be32 port, qp_num; /* the sender's */
	__be64 from_token, to_token;
	uint8_t private_data[SUET_CM_MAX_PRIVATE_DATA];
};

struct cm_address {
	union suet_gid gid;
	uint32_t port;
	uint8_t sgid_index;
};

struct cm_post {
	struct suet_comp_channel *channel; /* readable after any arrival or outcome */
	struct suet_pd *pd;
	struct suet_cq *outcomes, *arrivals;
	struct suet_qp *qp;
	struct suet_mr *mr;
	struct cm_message inbox[CM_RECEIVES];
};

/* Those that can fail return 0 or an errno. @post starts zeroed, and needs closing either way. */
int cm_post_open(struct cm_post *post, struct suet_context *context, uint32_t port,
		 uint32_t timeout_ms);
void cm_post_close(struct cm_post *post);

/* Adds the magic number and the port to @message. Its outcome will carry @ticket. */
int cm_post_send(struct cm_post *post, const struct cm_address *to, struct cm_message *message,
		 uint64_t ticket);
/* Empties the channel and arms it. Then take all arrivals and outcomes. */
void cm_post_rearm(struct cm_post *post);
/* Takes the next well-formed message, if there is one. */
bool cm_post_receive(struct cm_post *post, struct cm_message *message, struct cm_address *from);

static inline struct suet_ah_attr cm_ah_attr(const struct cm_address *address)
{
	return (struct suet_ah_attr){
		.grh = {.dgid = address->gid, .sgid_index = address->sgid_index, .hop_limit = 64},
		.is_global = 1,
		.port_num = 1,
	};
}

#endif
