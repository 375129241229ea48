/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The event queue, and what waiting costs. */
#include <sys/epoll.h>
#include <unistd.h>

#include "verbs/traffic.h"

static void expect_no_event(struct side *side)
{
	assert_error(suet_wait_async_event(side->context, &(struct suet_async_event){0}, 0),
		     ETIMEDOUT);
}

static void an_armed_cq_without_a_channel_wakes_epoll(void)
{
	struct epoll_event event = {.events = EPOLLIN};
	int epoll = epoll_create1(EPOLL_CLOEXEC);

	assert_int_equal(epoll_ctl(epoll, EPOLL_CTL_ADD, far.context->async_fd, &event), 0);
	for (int round = 0; round < 20; round++) {
		assert_ok(suet_req_notify_cq(far.recv_cq, 0));
		assert_int_equal(epoll_wait(epoll, &event, 1, 0), 0);
		post_receive(0, 0, 0);
		post(SEND);
		assert_int_equal(epoll_wait(epoll, &event, 1, PATIENCE_MS), 1);
		assert_ptr_equal(expect_event(&far, SUET_EVENT_CQ_COMPLETION).element.cq,
				 far.recv_cq);
		expect_received();
		expect_done();
	}
	close(epoll);
}

static void a_denied_rc_request_raises_an_event_at_both_ends(void)
{
	post_receive(1, 0, 0);
	post(WRITE, .length = 8, .key = 999);
	expect_failed(SUET_CAUSE_BAD_KEY);
	assert_ptr_equal(expect_event(&near, SUET_EVENT_QP_FATAL).element.qp, near.qp);
	assert_ptr_equal(expect_event(&far, SUET_EVENT_QP_ACCESS_ERR).element.qp, far.qp);
	expect_on(far.recv_cq, SUET_CAUSE_FLUSHED);
}

static void an_overlong_rc_send_raises_an_event_at_its_target(void)
{
	struct suet_async_event event;

	post_receive(1, 0, 0);
	post(SEND, .length = 8);
	expect_failed(SUET_CAUSE_RECEIVE_TOO_SMALL);
	expect_on(far.recv_cq, SUET_CAUSE_TRUNCATED);
	assert_ok(suet_get_async_event(far.context, &event));
	assert_int_equal(event.event_type, SUET_EVENT_QP_REQ_ERR);
	assert_ptr_equal(event.element.qp, far.qp);
	suet_ack_async_event(&event);
}

static void the_first_request_to_a_qp_in_rtr_raises_an_event(void)
{
	near.qp = make_qp(&near, (struct qp_options){0});
	far.qp = make_qp(&far, (struct qp_options){0});
	connect_to(&near, &far, far.qp->qp_num);
	advance_qp(&far, far.qp, SUET_QPS_RTR, &near, near.qp->qp_num);
	expect_usable();
	assert_ptr_equal(expect_event(&far, SUET_EVENT_COMM_EST).element.qp, far.qp);
	expect_usable();
	expect_no_event(&far);
}

static void a_shared_queue_reports_its_limit_and_its_last_use(void)
{
	struct suet_srq_init_attr init = {.attr = {.max_wr = 8, .max_sge = 1, .srq_limit = 2}};
	struct suet_srq *srq = own(SRQ, suet_create_srq(far.pd, &init));

	join_sides((struct qp_options){.far_srq = srq});
	for (int i = 0; i < 3; i++)
		post_receive(i, 0, 0);
	assert_ok(suet_modify_srq(srq, &init.attr, SUET_SRQ_LIMIT));
	perform(SEND);
	expect_no_event(&far);
	perform(SEND);
	assert_ptr_equal(expect_event(&far, SUET_EVENT_SRQ_LIMIT_REACHED).element.srq, srq);
	assert_ok(suet_query_srq(srq, &init.attr));
	assert_int_equal(init.attr.srq_limit, 0);
	assert_ok(move_qp(far.qp, SUET_QPS_ERR));
	assert_ptr_equal(expect_event(&far, SUET_EVENT_QP_LAST_WQE_REACHED).element.qp, far.qp);
}

static void destroying_an_object_withdraws_its_unread_events(void)
{
	assert_ok(suet_req_notify_cq(near.send_cq, 0));
	perform(WRITE);
	assert_ok(destroy(near.qp));
	assert_ok(destroy(near.send_cq));
	expect_no_event(&near);
}

static void waiting_uses_next_to_no_processor_time(void)
{
	duration_t used;
	instant_t start;

	expect_usable();
	post(SEND);
	assert_error(suet_wait_cq(near.send_cq, 100), ETIMEDOUT);
	used = test_cpu_time();
	start = test_now();
	assert_error(suet_wait_cq(near.send_cq, 1000), ETIMEDOUT);
	/* One percent for each of the two contexts. */
	assert_in_range(test_cpu_time() - used, 0, (test_now() - start) / 50);
}

static void link_changes_raise_events_and_removal_fails_requests(void)
{
	struct suet_port_attr port;

	expect_usable();
	net_run(&net.hosts[0], "ip link set " NET_DEVICE " down");
	assert_int_equal(expect_event(&far, SUET_EVENT_PORT_ERR).element.port_num, 1);
	assert_ok(suet_query_port(far.context, 1, &port));
	assert_int_equal(port.state, SUET_PORT_DOWN);
	net_run(&net.hosts[0], "ip link set " NET_DEVICE " up");
	expect_event(&far, SUET_EVENT_PORT_ACTIVE);
	expect_usable();

	limit_qp(near.qp, SUET_FOREVER, SUET_FOREVER);
	post(SEND);
	net_run(&net.hosts[0], "ip link delete " NET_DEVICE);
	expect_failed(SUET_CAUSE_DEVICE_GONE);
	for (struct suet_async_event event = {0}; event.event_type != SUET_EVENT_DEVICE_FATAL;) {
		assert_ok(suet_wait_async_event(near.context, &event, PATIENCE_MS));
		suet_ack_async_event(&event);
	}
}

static const struct verbs_case cases[] = {
	CASE(an_armed_cq_without_a_channel_wakes_epoll, RU),
	CASE(a_denied_rc_request_raises_an_event_at_both_ends, RC),
	CASE(an_overlong_rc_send_raises_an_event_at_its_target, RC),
	CASE(the_first_request_to_a_qp_in_rtr_raises_an_event, RC),
	CASE(a_shared_queue_reports_its_limit_and_its_last_use, RU | RC),
	CASE(destroying_an_object_withdraws_its_unread_events, RU),
	CASE(waiting_uses_next_to_no_processor_time, RU),
	{0},
};

static const struct verbs_case link_cases[] = {
	CASE(link_changes_raise_events_and_removal_fails_requests, RU | FRESH),
	{0},
};

int main(void)
{
	return RUN(&over_veth, cases, link_cases) | RUN(&over_local, cases);
}
