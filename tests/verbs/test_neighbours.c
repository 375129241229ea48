/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Processes on one host whose QPNs are alike. */
#include "verbs/traffic.h"

#define LOW_BYTE 0x5a
#define NEIGHBOURS 16

static void each_is_reached_by_its_own_channel(void)
{
	struct suet_qp_init_attr_ex attr = qp_attr(&far, qp_type);
	uint32_t taken = far.qp->qp_num & SUET_QPN_UET_PID_ON_FEP_MASK;

	attr.comp_mask |= SUET_QP_INIT_ATTR_CREATE_FLAGS;
	attr.create_flags |= SUET_QP_CREATE_SOURCE_QPN;
	for (uint32_t i = 0; i < NEIGHBOURS; i++) {
		attr.source_qpn = i << 8 | LOW_BYTE;
		if ((near.qp->qp_num & SUET_QPN_UET_PID_ON_FEP_MASK) == attr.source_qpn ||
		    taken == attr.source_qpn)
			continue;
		attr.pd = own(PD, suet_alloc_pd(far.context));
		attr.job_key = own(JOB_KEY, suet_create_jkey(attr.pd, far.job));
		far.qp = own(QP, suet_create_qp_ex(far.context, &attr));
		assert_ok(try_post_sges(i, NULL, 0));
		perform(SEND, .ah = make_far_ah(attr.source_qpn));
		assert_int_equal(expect_received().wc.qp_num, attr.source_qpn);
	}
	assert_true(counter(&near, "local_channels") >= NEIGHBOURS - 2);
}

static const struct verbs_case cases[] = {
	CASE(each_is_reached_by_its_own_channel, RU | FRESH),
	{0},
};

int main(void)
{
	return RUN(&over_local, cases);
}
