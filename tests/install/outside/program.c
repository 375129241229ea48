/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Valid as C and as C++: moves a string by RDMA on the local device, and prints where it landed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <suet/verbs.h>

static void require(int holds)
{
	if (holds)
		return;
	fprintf(stderr, "%s\n", suet_last_error());
	exit(1);
}

static struct suet_qp *create_qp(struct suet_pd *pd, struct suet_cq *cq)
{
	static struct suet_qp_init_attr_ex init;
	static struct suet_job_attr job_attr;
	static struct suet_qp_attr ready;
	struct suet_job *job;

	job_attr.comp_mask = SUET_JOB_ATTR_ID | SUET_JOB_ATTR_MAX_ADDR_ENTRIES;
	job_attr.id = getpid();
	job_attr.max_addr_entries = 1;
	job = suet_join_job(pd->context, &job_attr, NULL);
	require(job != NULL);
	ready.qp_state = SUET_QPS_RTS;
	init.comp_mask = SUET_QP_INIT_ATTR_PD | SUET_QP_INIT_ATTR_JKEY | SUET_QP_INIT_ATTR_QP_ATTR |
			 SUET_QP_INIT_ATTR_SEND_OPS_FLAGS;
	init.qp_type = SUET_QPT_RU;
	init.pd = pd;
	init.send_cq = init.recv_cq = cq;
	init.cap.max_send_wr = init.cap.max_send_sge = 1;
	init.sq_sig_all = 1;
	init.send_ops_flags = SUET_QP_EX_WITH_RDMA_WRITE;
	init.qp_attr = &ready;
	init.qp_attr_mask = SUET_QP_STATE;
	init.job_key = suet_create_jkey(pd, job);
	require(init.job_key != NULL);
	return suet_create_qp_ex(pd->context, &init);
}

static void write_to_self(struct suet_qp *qp, const struct suet_mr *mr, uint64_t offset)
{
	struct suet_qp_ex *batch = suet_qp_to_qp_ex(qp);
	static struct suet_ah_attr_ex self;
	struct suet_ah *ah;

	self.ah_attr.is_global = self.ah_attr.port_num = 1;
	self.remote_qpn = qp->qp_num;
	require(!suet_query_gid(qp->context, 1, 0, &self.ah_attr.grh.dgid));
	ah = suet_create_ah_ex(qp->pd, &self);
	require(ah != NULL);
	suet_wr_start(batch);
	suet_wr_rdma_write64(batch, mr->rkey64, offset);
	suet_wr_set_ru_addr(batch, suet_ah_to_ah_ex(ah), 0);
	suet_wr_set_sge(batch, mr->lkey, (uintptr_t)mr->addr, strlen((const char *)mr->addr));
	require(!suet_wr_complete(batch));
}

int main(void)
{
	struct suet_context *context = suet_open_device_ex(SUET_LOCAL_DEVICE, NULL, 0);
	static char text[2][32] = {"moved by RDMA", ""};
	struct suet_pd *pd;
	struct suet_cq *cq;
	struct suet_mr *mr;
	struct suet_qp *qp;
	struct suet_wc wc;

	require(context != NULL);
	pd = suet_alloc_pd(context);
	cq = suet_create_cq(context, 1, NULL, NULL, 0);
	require(pd && cq);
	mr = suet_reg_mr(pd, text, sizeof(text),
			 SUET_ACCESS_LOCAL_WRITE | SUET_ACCESS_REMOTE_WRITE);
	qp = create_qp(pd, cq);
	require(mr && qp);
	write_to_self(qp, mr, sizeof(text[0]));
	while (!suet_poll_cq(cq, 1, &wc))
		suet_wait_cq(cq, 100);
	puts(wc.status == SUET_WC_SUCCESS ? text[1] : suet_wc_status_str(wc.status));
	return suet_close_device(context);
}
