/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The settings that make a green run predict hardware, as the environment gives them. */
#include "verbs/traffic.h"

static void open_with(const char *variable, const char *value)
{
	setenv(variable, value, 1);
	open_side(&near, &medium->near);
	open_side(&far, &medium->far);
	unsetenv(variable);
	join_sides((struct qp_options){0});
}

static void strict_mode_offers_no_order_and_no_extensions(void)
{
	const uint64_t own_features = SUET_DEVICE_TAGGED | SUET_DEVICE_CHAIN | SUET_DEVICE_OFFLOAD;
	struct suet_qp_init_attr_ex attr;
	struct suet_qp_semantics supported;

	open_with("SUET_STRICT", "1");
	assert_int_equal(device_attr(&near).device_cap_flags_ex & own_features, 0);
	assert_int_equal(device_attr(&near).orig_attr.max_sge, 1);
	assert_ok(suet_query_qp_semantics(near.context, SUET_QPT_RU, 1, 0, &supported,
					  sizeof(supported)));
	assert_int_equal(
		supported.msg_order | supported.max_rdma_raw_size | supported.max_rdma_waw_size, 0);

	attr = qp_attr(&near, SUET_QPT_RU);
	attr.comp_mask |= SUET_QP_INIT_ATTR_QP_SEMANTICS;
	attr.qp_semantics = &supported;
	supported.msg_order = SUET_ORDER_SAS;
	assert_refused(suet_create_qp_ex(near.context, &attr), EINVAL);
	assert_error(try_post(REQUEST(TAGGED)), EOPNOTSUPP);
	assert_error(try_post(REQUEST(ATOMIC)), EOPNOTSUPP);
	perform(WRITE, .length = 100 * KIB);
	expect_bytes(&far, 0, near.buffer, 100 * KIB);
}

static void strict_mode_reports_a_cq_that_a_card_would_overrun(void)
{
	open_with("SUET_STRICT", "1");
	near.send_cq = own(CQ, suet_create_cq(near.context, 2, NULL, NULL, 0));
	join_sides((struct qp_options){0});
	for (int i = 0; i <= near.send_cq->cqe; i++)
		post(WRITE);
	assert_ptr_equal(expect_event(&near, SUET_EVENT_CQ_ERR).element.cq, near.send_cq);
}

static bool sends_arrive_out_of_order(void)
{
	enum {
		COUNT = 200
	};
	bool overtaken = false;

	for (size_t i = 0; i < COUNT; i++)
		post_receive(i, 0, COUNT);
	for (size_t i = 0; i < COUNT; i++)
		post(SEND, .length = i);
	for (size_t i = 0; i < COUNT; i++) {
		struct suet_wc wc = expect_received().wc;

		overtaken |= wc.byte_len != wc.wr_id;
		expect_done();
	}
	expect_bytes(&far, 0, near.buffer, COUNT - 1);
	return overtaken;
}

static void chaos_exposes_code_that_assumes_order(void)
{
	open_with("SUET_CHAOS", "42");
	assert_true(sends_arrive_out_of_order());
	eventually((sends_arrive_out_of_order(), counter(&near, "retransmits") > 0));
	join_sides((struct qp_options){.order = SUET_ORDER_SAS});
	assert_false(sends_arrive_out_of_order());
}

static void a_setting_that_makes_no_sense_is_named(void)
{
	static const char *const variables[] = {"SUET_STRICT", "SUET_CHAOS"};

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		struct suet_context *context;

		setenv(variables[i], "perhaps", 1);
		context = open_beside(&near, &medium->near);
		unsetenv(variables[i]);
		assert_null(context);
		assert_non_null(strstr(suet_last_error(), variables[i]));
	}
}

static void the_largest_window_that_can_be_asked_for_is_a_large_one(void)
{
	struct suet_open_attr attr = medium->near;
	struct suet_report *report;
	uint64_t window = 0;

	attr.max_window = UINT32_MAX;
	open_side(&near, &attr);
	open_side(&far, &medium->far);
	join_sides((struct qp_options){0});
	perform(WRITE, .length = 8);
	expect_bytes(&far, 0, near.buffer, 8);
	assert_refused(report = suet_report_context(near.context, 0), 0);
	for (size_t i = 0; i < report->count; i++)
		for (uint32_t j = 0; j < report->entries[i]->counter_count; j++)
			if (!strcmp(report->entries[i]->counters[j].name, "window"))
				window = report->entries[i]->counters[j].value;
	suet_free_report(report);
	assert_in_range(window, 4 * payload_mtu(), UINT32_MAX);
}

static const struct verbs_case cases[] = {
	CASE(strict_mode_offers_no_order_and_no_extensions, RU | BARE),
	CASE(strict_mode_reports_a_cq_that_a_card_would_overrun, RU | BARE),
	CASE(chaos_exposes_code_that_assumes_order, RU | BARE),
	CASE(a_setting_that_makes_no_sense_is_named, RU | BARE),
	{0},
};

static const struct verbs_case network_cases[] = {
	CASE(the_largest_window_that_can_be_asked_for_is_a_large_one, RU | BARE),
	{0},
};

int main(void)
{
	return RUN(&over_veth, cases, network_cases) | RUN(&over_local, cases);
}
