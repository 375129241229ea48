/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "support/endpoint.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define ACCESS (SUET_ACCESS_LOCAL_WRITE | SUET_ACCESS_REMOTE_WRITE)
#define HALF (ENDPOINT_BYTES / 2)

uint32_t endpoint_job_id(void)
{
	static uint32_t id;

	if (!id)
		id = getpid();
	return id;
}

static bool make_job(struct endpoint *self)
{
	struct suet_job_attr attr = {
		.comp_mask = SUET_JOB_ATTR_ID | SUET_JOB_ATTR_MAX_ADDR_ENTRIES,
		.id = endpoint_job_id(),
		.max_addr_entries = 4,
	};

	self->job = suet_join_job(self->context, &attr, NULL);
	self->pd = self->job ? suet_alloc_pd(self->context) : NULL;
	self->job_key = self->pd ? suet_create_jkey(self->pd, self->job) : NULL;
	return self->job_key;
}

static bool make_queues(struct endpoint *self)
{
	struct suet_srq_init_attr attr = {.attr = {.max_wr = 4, .max_sge = 1}};

	self->channel = suet_create_comp_channel(self->context);
	self->cq = self->channel ? suet_create_cq(self->context, 4, NULL, self->channel, 0) : NULL;
	self->srq = self->cq ? suet_create_srq(self->pd, &attr) : NULL;
	return self->srq;
}

static bool make_qps(struct endpoint *self)
{
	struct suet_qp_init_attr_ex attr = {
		.send_cq = self->cq,
		.recv_cq = self->cq,
		.srq = self->srq,
		.cap = {.max_send_wr = 4, .max_send_sge = 2},
		.qp_type = SUET_QPT_RC,
		.comp_mask = SUET_QP_INIT_ATTR_PD,
		.pd = self->pd,
		.job_key = self->job_key,
	};

	self->rc_qp = suet_create_qp_ex(self->context, &attr);
	attr.qp_type = SUET_QPT_RU;
	attr.comp_mask |= SUET_QP_INIT_ATTR_JKEY;
	self->qp = self->rc_qp ? suet_create_qp_ex(self->context, &attr) : NULL;
	return self->qp;
}

static bool make_regions(struct endpoint *self)
{
	struct suet_mr_init_attr attr = {
		.comp_mask = SUET_REG_MR_MASK_ADDR | SUET_REG_MR_MASK_CUR_MR,
		.addr = self->memory,
		.length = HALF,
		.access = ACCESS,
	};

	attr.cur_mr = self->mr = suet_reg_mr(self->pd, self->memory, ENDPOINT_BYTES, ACCESS);
	self->derived = self->mr ? suet_reg_mr_ex(self->pd, &attr) : NULL;
	return self->derived && !suet_attach_mr(self->qp, self->derived);
}

static bool make_address(struct endpoint *self)
{
	struct suet_ah_attr_ex attr = {{.is_global = 1, .port_num = 1}, self->qp->qp_num};

	if (suet_query_gid(self->context, 1, 0, &attr.ah_attr.grh.dgid))
		return false;
	self->ah = suet_create_ah_ex(self->pd, &attr);
	return self->ah;
}

static bool share_job(struct endpoint *self)
{
	struct suet_job *imported;
	int fd, error = suet_export_job(self->job, &fd);

	if (!error) {
		error = suet_import_job(self->context, fd, &imported);
		close(fd);
	}
	errno = error;
	return !error;
}

int endpoint_open(struct endpoint *endpoint, const char *device, enum suet_attach attach)
{
	struct suet_open_attr attr = {.attach = attach};

	memset(endpoint, 0, sizeof(*endpoint));
	endpoint->context = suet_open_device_ex(device, &attr, sizeof(attr));
	if (endpoint->context && make_job(endpoint) && make_queues(endpoint) &&
	    make_qps(endpoint) && make_regions(endpoint) && make_address(endpoint) &&
	    share_job(endpoint))
		return 0;
	assert_int_not_equal(errno, 0);
	return errno;
}

void endpoint_close(struct endpoint *endpoint)
{
	if (endpoint->context)
		assert_int_equal(suet_close_device(endpoint->context), 0);
	endpoint->context = NULL;
}

enum suet_wc_cause endpoint_write(struct endpoint *endpoint, uint64_t rkey)
{
	struct suet_qp_ex *qp = suet_qp_to_qp_ex(endpoint->qp);
	struct suet_wc wc;

	memset(endpoint->memory, 0, HALF);
	pattern_fill(endpoint->memory + HALF, HALF, rkey);
	suet_wr_start(qp);
	qp->wr_flags = SUET_SEND_SIGNALED;
	suet_wr_rdma_write64(qp, rkey, 0);
	suet_wr_set_ru_addr(qp, suet_ah_to_ah_ex(endpoint->ah), 0);
	suet_wr_set_sge(qp, endpoint->mr->lkey, (uintptr_t)endpoint->memory + HALF, HALF);
	assert_int_equal(suet_wr_complete(qp), 0);
	eventually(suet_poll_cq(endpoint->cq, 1, &wc) == 1);
	assert_int_equal(pattern_match(endpoint->memory, HALF, rkey) == HALF, !wc.status);
	return wc.vendor_err;
}

uint64_t report_value(const struct suet_report_entry *entry, const char *name)
{
	for (uint32_t i = 0; i < entry->counter_count; i++)
		if (!strcmp(entry->counters[i].name, name))
			return entry->counters[i].value;
	fail_msg("there is no counter called %s", name);
	return 0;
}
