/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* An RU QP and its one peer: the set-up that the RU examples share. */
#ifndef EXAMPLES_ENDPOINT_H
#define EXAMPLES_ENDPOINT_H

#include <endian.h>

#include "common.h"

struct endpoint {
	struct arguments arguments;
	struct suet_context *context;
	struct suet_pd *pd;
	struct suet_job_key *job_key;
	struct suet_cq *send_cq, *recv_cq;
	struct suet_qp *qp;
	struct suet_qp_ex *builder;
	struct suet_ah_ex *peer;
};

static inline struct endpoint open_endpoint(int argc, char **argv)
{
	struct endpoint self = {.arguments = parse_arguments(argc, argv)};
	struct suet_qp_init_attr_ex attr = {
		.qp_type = SUET_QPT_RU,
		.cap = {.max_send_wr = 8, .max_recv_wr = 8, .max_send_sge = 1, .max_recv_sge = 1},
		.sq_sig_all = 1,
		.comp_mask = SUET_QP_INIT_ATTR_PD | SUET_QP_INIT_ATTR_JKEY |
			     SUET_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.send_ops_flags = SUET_QP_EX_WITH_SEND | SUET_QP_EX_WITH_SEND_WITH_IMM64 |
				  SUET_QP_EX_WITH_RDMA_WRITE | SUET_QP_EX_WITH_RDMA_READ,
	};

	self.context = need(suet_open_device_ex(self.arguments.device, NULL, 0));
	attr.pd = self.pd = need(suet_alloc_pd(self.context));
	attr.job_key = self.job_key = need(suet_create_jkey(self.pd, join_job(self.context)));
	attr.send_cq = self.send_cq = need(suet_create_cq(self.context, 16, NULL, NULL, 0));
	attr.recv_cq = self.recv_cq = need(suet_create_cq(self.context, 16, NULL, NULL, 0));
	self.qp = need(suet_create_qp_ex(self.context, &attr));
	self.builder = need(suet_qp_to_qp_ex(self.qp));
	return self;
}

/* Sleeps until a completion comes. Polling in a loop answers sooner, and takes a whole core. */
static inline struct suet_wc_ex next_completion(struct suet_cq *cq)
{
	struct suet_wc_ex completion;

	while (suet_poll_cq_ex(cq, 1, &completion, sizeof(completion)) != 1)
		check(suet_wait_cq(cq, SUET_FOREVER));
	return completion;
}

/* Addresses and posts the request that is being built, and waits for it. */
static inline struct suet_wc try_request(struct endpoint *self)
{
	suet_wr_set_ru_addr(self->builder, self->peer, 0);
	check(suet_wr_complete(self->builder));
	return next_completion(self->send_cq).wc;
}

static inline void finish_request(struct endpoint *self)
{
	struct suet_wc wc = try_request(self);

	check_completion(&wc);
}

/* Sends a message that is only an immediate. */
static inline void send_word(struct endpoint *self, uint64_t word)
{
	suet_wr_start(self->builder);
	suet_wr_send_imm64(self->builder, htobe64(word));
	finish_request(self);
}

static inline struct suet_wc_ex receive(struct endpoint *self, struct suet_sge *buffer)
{
	struct suet_recv_wr request = {.sg_list = buffer, .num_sge = !!buffer}, *bad;
	struct suet_wc_ex completion;

	check(suet_post_recv(self->qp, &request, &bad));
	completion = next_completion(self->recv_cq);
	check_completion(&completion.wc);
	return completion;
}

static inline uint64_t receive_word(struct endpoint *self)
{
	return be64toh(receive(self, NULL).imm64_data);
}

/* The client knows the server. The server learns of the client from its first message. */
static inline void find_peer(struct endpoint *self)
{
	struct suet_ah_attr_ex peer = {
		.ah_attr = {.grh.dgid = self->arguments.address, .is_global = 1, .port_num = 1},
		.remote_qpn = self->arguments.number,
	};

	if (!self->arguments.is_client) {
		struct suet_wc_ex hello;

		announce(self->context, self->qp->qp_num);
		hello = receive(self, NULL);
		peer.ah_attr.grh.dgid = hello.peer;
		peer.remote_qpn = be64toh(hello.imm64_data);
	}
	check(suet_select_gid(self->context, SUET_GID_TYPE_UET_UDP, &peer.ah_attr.grh.dgid,
			      &peer.ah_attr.grh.sgid_index));
	self->peer = suet_ah_to_ah_ex(need(suet_create_ah_ex(self->pd, &peer)));
	if (self->arguments.is_client)
		send_word(self, self->qp->qp_num);
}

#endif
