/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "verbs/cm/endpoint.h"

#include <endian.h>
#include <fcntl.h>

#include "verbs/error.h"

#define CM_MAGIC 0x53434d01 /* "SCM", version 1 */
#define CM_HEADER_SIZE offsetof(struct cm_message, private_data)
#define CM_SENDS 1024
#define CM_LINGER_MS 1000

static int post_receive(struct cm_post *post, uint64_t slot)
{
	struct suet_sge sge = {(uintptr_t)&post->inbox[slot], sizeof(*post->inbox), post->mr->lkey};
	struct suet_recv_wr receive = {.wr_id = slot, .sg_list = &sge, .num_sge = 1}, *bad;

	return suet_post_recv(post->qp, &receive, &bad);
}

static struct suet_qp *create_qp(struct cm_post *post, uint32_t port)
{
	struct suet_qp_init_attr_ex attr = {
		.send_cq = post->outcomes,
		.recv_cq = post->arrivals,
		.cap = {CM_SENDS, CM_RECEIVES, 1, 1, sizeof(struct cm_message)},
		.qp_type = SUET_QPT_RU,
		.sq_sig_all = 1,
		.comp_mask = SUET_QP_INIT_ATTR_PD | SUET_QP_INIT_ATTR_CREATE_FLAGS,
		.pd = post->pd,
		.create_flags = port ? SUET_QP_CREATE_SOURCE_QPN : 0,
		.source_qpn = port | SUET_QPN_UET_ABSOLUTE_ADDR_BIT,
	};

	return suet_create_qp_ex(post->pd->context, &attr);
}

static int create_objects(struct cm_post *post, struct suet_context *context, uint32_t port)
{
	post->channel = suet_create_comp_channel(context);
	if (!post->channel)
		return errno;
	if (fcntl(post->channel->fd, F_SETFL, O_NONBLOCK))
		return fail_system("a non-blocking channel");
	post->outcomes = suet_create_cq(context, CM_SENDS, NULL, post->channel, 0);
	if (!post->outcomes)
		return errno;
	post->arrivals = suet_create_cq(context, CM_RECEIVES, NULL, post->channel, 0);
	if (!post->arrivals)
		return errno;
	post->pd = suet_alloc_pd(context);
	if (!post->pd)
		return errno;
	post->mr = suet_reg_mr(post->pd, post->inbox, sizeof(post->inbox), SUET_ACCESS_LOCAL_WRITE);
	if (!post->mr)
		return errno;
	post->qp = create_qp(post, port);
	return post->qp ? 0 : errno;
}

int cm_post_open(struct cm_post *post, struct suet_context *context, uint32_t port,
		 uint32_t timeout_ms)
{
	struct suet_qp_limits limits = {
		.comp_mask = SUET_QP_LIMITS_TIMEOUT | SUET_QP_LIMITS_HOLD_TIMEOUT,
		.timeout_ms = timeout_ms,
		.hold_timeout_ms = timeout_ms,
	};
	int error = create_objects(post, context, port) ?: suet_set_qp_limits(post->qp, &limits);

	if (error)
		return error;
	cm_post_rearm(post);
	for (uint64_t slot = 0; slot < CM_RECEIVES && !error; slot++)
		error = post_receive(post, slot);
	return error;
}

void cm_post_close(struct cm_post *post)
{
	if (post->qp) {
		suet_drain_qp(post->qp, CM_LINGER_MS);
		suet_destroy_qp(post->qp);
	}
	if (post->mr)
		suet_dereg_mr(post->mr);
	if (post->pd)
		suet_dealloc_pd(post->pd);
	if (post->arrivals)
		suet_destroy_cq(post->arrivals);
	if (post->outcomes)
		suet_destroy_cq(post->outcomes);
	if (post->channel)
		suet_destroy_comp_channel(post->channel);
}

int cm_post_send(struct cm_post *post, const struct cm_address *to, struct cm_message *message,
		 uint64_t ticket)
{
	struct suet_ah_attr_ex address = {cm_ah_attr(to),
					  to->port | SUET_QPN_UET_ABSOLUTE_ADDR_BIT};
	struct suet_sge sge = {(uintptr_t)message, CM_HEADER_SIZE + message->length, 0};
	struct suet_ah *ah = suet_create_ah_ex(post->pd, &address);
	struct suet_send_wr *bad, send = {.wr_id = ticket,
					  .sg_list = &sge,
					  .num_sge = 1,
					  .opcode = SUET_WR_SEND,
					  .send_flags = SUET_SEND_INLINE};
	int error;

	if (!ah)
		return errno;
	message->magic = htobe32(CM_MAGIC);
	message->port = htobe32(post->qp->qp_num & CM_PORT_MASK);
	send.wr.ru.ah = suet_ah_to_ah_ex(ah);
	error = suet_post_send(post->qp, &send, &bad);
	suet_destroy_ah(ah);
	return error;
}

void cm_post_rearm(struct cm_post *post)
{
	struct suet_cq *cq;
	void *cq_context;

	while (!suet_get_cq_event(post->channel, &cq, &cq_context))
		suet_ack_cq_events(cq, 1);
	suet_req_notify_cq(post->outcomes, 0);
	suet_req_notify_cq(post->arrivals, 0);
}

static bool is_well_formed(const struct cm_message *message, const struct suet_wc *wc)
{
	return wc->status == SUET_WC_SUCCESS && message->magic == htobe32(CM_MAGIC) &&
	       wc->byte_len == CM_HEADER_SIZE + message->length &&
	       !((be32toh(message->port) | be32toh(message->qp_num)) & ~CM_PORT_MASK);
}

bool cm_post_receive(struct cm_post *post, struct cm_message *message, struct cm_address *from)
{
	struct suet_wc_ex arrival;

	while (suet_poll_cq_ex(post->arrivals, 1, &arrival, sizeof(arrival)) == 1) {
		/* Anyone can write an immediate to the QP, and that uses no receive. */
		if (arrival.wc.opcode != SUET_WC_RECV || arrival.wc.status == SUET_WC_WR_FLUSH_ERR)
			continue;
		*message = post->inbox[arrival.wc.wr_id];
		post_receive(post, arrival.wc.wr_id);
		*from = (struct cm_address){arrival.peer, be32toh(message->port),
					    arrival.sgid_index};
		if (is_well_formed(message, &arrival.wc))
			return true;
	}
	return false;
}
