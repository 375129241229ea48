/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A program for an earlier draft of the RU verbs. On the local device, a QP writes to itself. */
#include <infiniband/verbs.h>
#include <unistd.h>

#include "must.h"

#define QPN (10 << IBV_QPN_PID_ON_FEP_SHIFT | 15 << IBV_QPN_RI_SHIFT)

static char text[2][16] = {"lost", "arrived"};

static void copy_text(struct ibv_qp *qp, const struct ibv_job_key *key)
{
	struct ibv_mr *mr = ibv_reg_mr(qp->pd, text, sizeof(text),
				       IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	struct ibv_qp_ex *builder = ibv_qp_to_qp_ex(qp);
	struct ibv_wc wc;

	must(mr && builder);
	ibv_wr_start(builder);
	builder->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_rdma_write64(builder, mr->rkey64, 0);
	ibv_wr_set_ru_addr(builder, NULL, 3);
	ibv_wr_set_job_key(builder, key->jkey);
	ibv_wr_set_sge64(builder, mr->lkey64, (uintptr_t)text[1], sizeof(text[1]));
	must(!ibv_wr_complete(builder));
	while (!ibv_poll_cq(qp->send_cq, 1, &wc))
		;
	must(wc.status == IBV_WC_SUCCESS);
}

int main(void)
{
	struct ibv_job_attr job_attr = {.comp_mask = IBV_JOB_ATTR_ID, .id = getpid() | 1 << 23};
	struct ibv_ah_attr_ex self = {{.is_global = 1, .port_num = 1}, QPN};
	struct ibv_qp_init_attr_ex attr = {
		.cap = {1, 1, 1, 1, 0},
		.qp_type = IBV_QPT_RU,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS |
			     IBV_QP_INIT_ATTR_JKEY | IBV_QP_INIT_ATTR_QP_SEMANTICS |
			     IBV_QP_INIT_ATTR_QP_ATTR,
		.create_flags = IBV_QP_CREATE_SOURCE_QPN,
		.source_qpn = QPN,
		.qp_attr = &(struct ibv_qp_attr){.port_num = 1},
		.qp_attr_mask = IBV_QP_PORT,
		.qp_semantics = &(struct ibv_qp_semantics){0},
	};
	struct ibv_context *context;
	struct ibv_device **devices;
	struct ibv_job *job;
	struct ibv_qp *qp;
	int count;

	must(devices = ibv_get_device_list(&count));
	must(!strcmp(ibv_get_device_name(devices[count - 1]), "local"));
	must(context = ibv_open_device(devices[count - 1]));
	ibv_free_device_list(devices);
	must(job = ibv_alloc_job(context, &job_attr, NULL));
	must(attr.pd = ibv_alloc_pd(context));
	must(attr.job_key = ibv_create_jkey(attr.pd, job, 0));
	must(attr.send_cq = attr.recv_cq = ibv_create_cq(context, 2, NULL, NULL, 0));
	must(qp = ibv_create_qp_ex(context, &attr));
	must(!ibv_query_gid(context, 1, 0, &self.ah_attr.grh.dgid));
	must(!ibv_insert_addr(job, &self, 3, 0) && !ibv_query_addr(job, 3, &self));
	copy_text(qp, attr.job_key);
	must(!ibv_remove_addr(job, 3, 0));
	puts(text[0]);
	return ibv_close_device(context);
}
