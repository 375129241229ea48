/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * A program for libibverbs, which knows nothing of SoftUET. On the device that it is given, it
 * opens two contexts and plays ping-pong between them: over RC, and over UD with a shared receive
 * queue.
 */
#include <infiniband/verbs.h>

#include "must.h"

#define ROUNDS 100
#define QKEY 0x11111111

struct player {
	struct ibv_context *context;
	struct ibv_comp_channel *channel;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct ibv_qp *qp;
	struct ibv_ah *ah;
	union ibv_gid gid;
	struct {
		struct ibv_grh header;
		int count;
	} ball;
};

static void open_player(struct player *self, struct ibv_device *device)
{
	struct ibv_alloc_dm_attr memory = {.length = 64};
	struct ibv_device_attr_ex limits;
	struct ibv_port_attr port;

	must(self->context = ibv_open_device(device));
	must(!ibv_query_port(self->context, 1, &port) && port.state == IBV_PORT_ACTIVE);
	must(!ibv_query_device_ex(self->context, NULL, &limits));
	must(limits.max_dm_size || (!ibv_alloc_dm(self->context, &memory) && errno == EOPNOTSUPP));
	must(!ibv_query_gid(self->context, 1, 0, &self->gid) && self->gid.global.interface_id);
	must(self->channel = ibv_create_comp_channel(self->context));
	must(self->pd = ibv_alloc_pd(self->context));
	must(self->cq = ibv_create_cq(self->context, 2, NULL, self->channel, 0));
	must(self->mr =
		     ibv_reg_mr(self->pd, &self->ball, sizeof(self->ball), IBV_ACCESS_LOCAL_WRITE));
}

static void create_qp(struct player *self, enum ibv_qp_type type)
{
	struct ibv_srq_init_attr shared = {.attr = {.max_wr = 1, .max_sge = 1}};
	struct ibv_qp_init_attr init = {
		.send_cq = self->cq, .recv_cq = self->cq, .cap = {1, 1, 1, 1, 0}, .qp_type = type};
	struct ibv_qp_attr attr = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qkey = QKEY};

	if (type == IBV_QPT_UD)
		must(init.srq = ibv_create_srq(self->pd, &shared));
	must(self->qp = ibv_create_qp(self->pd, &init));
	must(!ibv_modify_qp(self->qp, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				    (type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS)));
}

static void connect_qp(struct player *self, const struct player *other)
{
	int connected = self->qp->qp_type == IBV_QPT_RC;
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTR,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = other->qp->qp_num & 0xffffff,
		.ah_attr = {.grh = {.dgid = other->gid, .hop_limit = 1},
			    .is_global = 1,
			    .port_num = 1},
		.timeout = 19,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};
	int to_receive = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			 IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	int to_send =
		IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;

	must(!ibv_modify_qp(self->qp, &attr, IBV_QP_STATE | (connected ? to_receive : 0)));
	attr.qp_state = IBV_QPS_RTS;
	must(!ibv_modify_qp(self->qp, &attr,
			    IBV_QP_STATE | IBV_QP_SQ_PSN | (connected ? to_send : 0)));
	if (!connected)
		must(self->ah = ibv_create_ah(self->pd, &attr.ah_attr));
}

static void await(struct player *self, enum ibv_wc_opcode opcode)
{
	struct ibv_cq *cq;
	struct ibv_wc wc;
	void *cq_context;

	must(!ibv_get_cq_event(self->channel, &cq, &cq_context) && cq == self->cq);
	ibv_ack_cq_events(cq, 1);
	must(ibv_poll_cq(cq, 1, &wc) == 1 && wc.status == IBV_WC_SUCCESS && wc.opcode == opcode);
}

static void hit(struct player *from, struct player *to)
{
	struct ibv_sge source = {(uintptr_t)&from->ball.count, sizeof(int), from->mr->lkey};
	struct ibv_sge sink = {(uintptr_t)&to->ball.count, sizeof(int), to->mr->lkey};
	struct ibv_recv_wr receive = {.sg_list = &sink, .num_sge = 1}, *bad_receive;
	struct ibv_send_wr *bad_send, send = {.sg_list = &source,
					      .num_sge = 1,
					      .opcode = IBV_WR_SEND,
					      .send_flags = IBV_SEND_SIGNALED,
					      .wr.ud = {from->ah, to->qp->qp_num, QKEY}};

	must(!ibv_req_notify_cq(from->cq, 0) && !ibv_req_notify_cq(to->cq, 0));
	if (to->qp->srq) {
		sink.addr -= sizeof(struct ibv_grh);
		sink.length += sizeof(struct ibv_grh);
		must(!ibv_post_srq_recv(to->qp->srq, &receive, &bad_receive));
	} else {
		must(!ibv_post_recv(to->qp, &receive, &bad_receive));
	}
	from->ball.count++;
	must(!ibv_post_send(from->qp, &send, &bad_send));
	await(from, IBV_WC_SEND);
	await(to, IBV_WC_RECV);
}

static void play(struct player players[2], enum ibv_qp_type type)
{
	for (int i = 0; i < 2; i++)
		create_qp(&players[i], type);
	for (int i = 0; i < 2; i++)
		connect_qp(&players[i], &players[!i]);
	for (int i = 0; i < ROUNDS; i++)
		hit(&players[i % 2], &players[!(i % 2)]);
	for (int i = 0; i < 2; i++)
		must(!ibv_destroy_qp(players[i].qp));
}

int main(int argc, char **argv)
{
	struct ibv_device **devices = ibv_get_device_list(NULL), **device = devices;
	static struct player players[2];

	must(argc == 2 && devices && !ibv_fork_init());
	while (*device && strcmp(ibv_get_device_name(*device), argv[1]))
		device++;
	must(*device);
	for (int i = 0; i < 2; i++)
		open_player(&players[i], *device);
	ibv_free_device_list(devices);
	play(players, IBV_QPT_RC);
	play(players, IBV_QPT_UD);
	printf("%d hits\n", players[0].ball.count);
	return ibv_close_device(players[0].context) || ibv_close_device(players[1].context);
}
