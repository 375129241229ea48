/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Rings, names, sleep, and the comings and goings of peers. */
#include <endian.h>
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "local/ends.h"
#include "support/net.h"
#include "wire/packet.h"

static void every_size_arrives_in_order_round_the_ring(void **state)
{
	uint32_t sent = 0, received = 0;
	struct ends ends;

	(void)state;
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	while (received < 2000) {
		while (send_pattern(ends.caller, ends.path, mix_u64(sent) % (CHANNEL_ROOM + 1),
				    sent))
			sent++;
		expect_pattern(ends.owner, mix_u64(received) % (CHANNEL_ROOM + 1), received);
		received++;
	}
	ends_close(&ends);
}

static void expect_oversized_to_fail(struct ends *ends)
{
	assert_int_equal(ends->path->error, EMSGSIZE);
	assert_true(ends->caller->has_failed_paths);
	assert_non_null(strstr(end_report(ends->caller).last_error, "too long"));
	/* A failed path gives room for what it will lose, but never too little. */
	assert_null(ends->path->ops->reserve(ends->path, path_room(ends->path) + 1));
	assert_int_equal(end_error(ends->owner, &(struct path){0}), 0);
	assert_int_equal(end_report(ends->owner).local_rings_corrupt, 0);
	ends_close(ends);
}

static void an_oversized_packet_fails_its_path(void **state)
{
	static const size_t lengths[] = {CHANNEL_ROOM + 1, RING_BYTES, (size_t)UINT32_MAX + 9};
	struct iovec pieces[PATH_MAX_CMA_PIECES + 1] = {{NULL, CMA_MTU + 1}};
	struct ends ends;

	(void)state;
	for (size_t i = 0; i < 2 * ARRAY_SIZE(lengths); i++) {
		ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
		if (i % 2)
			ends_shake(&ends);
		assert_int_equal(path_room(ends.path), CHANNEL_ROOM);
		assert_null(ends.path->ops->reserve(ends.path, lengths[i / 2]));
		expect_oversized_to_fail(&ends);
	}
	for (unsigned int count = 1; count <= ARRAY_SIZE(pieces); count += PATH_MAX_CMA_PIECES) {
		ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
		ends_shake(&ends);
		assert_false(ends.path->ops->submit_cma(ends.path, "head", 4, pieces, count));
		expect_oversized_to_fail(&ends);
		pieces[0].iov_len = 0;
	}
}

static void replies_come_on_the_route_of_the_request(void **state)
{
	struct datagram request, reply;
	struct ends ends;
	int error;

	(void)state;
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	assert_true(send_pattern(ends.caller, ends.path, 64, 1));
	request = expect_pattern(ends.owner, 64, 1);
	assert_int_equal(request.proven_job, JOB);
	assert_true(request.route.via & ROUTE_LOCAL);
	assert_true(send_pattern(
		ends.owner, ends.owner->ops->open_path(ends.owner, &request.route, &error), 32, 2));
	reply = expect_pattern(ends.caller, 32, 2);
	assert_memory_equal(&reply.route, &channel_of(ends.path)->route, sizeof(reply.route));
	ends_close(&ends);
}

static void a_link_reaches_itself_and_a_pair_takes_under_512_kib(void **state)
{
	struct link *link = end_open_owner(SUET_LOCAL_AUTO);

	(void)state;
	assert_true(send_pattern(link, end_call(link, JOB, PROCESS), 100, 1));
	expect_pattern(link, 100, 1);
	/* Two channels, as when two processes call each other. */
	assert_int_equal(end_report(link).local_channels, 2);
	assert_in_range(end_report(link).local_memory, 1, 512 * 1024);
	link->ops->close(link);
}

static void a_name_has_one_owner(void **state)
{
	struct link *first = end_open_owner(SUET_LOCAL_AUTO), *second = end_open(SUET_LOCAL_AUTO);

	(void)state;
	assert_int_equal(second->ops->claim_process(second, JOB, PROCESS), -EADDRINUSE);
	assert_int_equal(second->ops->claim_process(second, JOB + 1, PROCESS), 0);
	assert_int_equal(first->ops->claim_process(first, JOB, UET_QPN_ABSOLUTE | 9), 0);
	assert_int_equal(second->ops->claim_process(second, JOB + 1, UET_QPN_ABSOLUTE | 9),
			 -EADDRINUSE);
	first->ops->release_process(first, JOB, PROCESS);
	assert_int_equal(second->ops->claim_process(second, JOB, PROCESS), 0);
	first->ops->close(first);
	second->ops->close(second);
}

static void expect_no_owner(struct link *link, struct path *path)
{
	struct {
		struct uet_pds_request pds;
		struct uet_ses_standard ses;
	} *request = path->ops->reserve(path, sizeof(*request));
	struct uet_packet packet;
	struct datagram answer;

	*request = (typeof(*request)){
		.pds = {.prologue = htobe16(
				UET_PROLOGUE(UET_PDS_RUD_REQ, UET_HDR_REQUEST_STD, UET_PDS_SYN)),
			.clear_psn_offset = htobe16(-3),
			.psn = htobe32(1000),
			.spdcid = htobe16(5)},
		.ses.common = {.opcode = UET_OP_SEND, .flags = UET_SES_SOM | UET_SES_EOM},
	};
	path->ops->submit(path, (struct marks){0}, sizeof(*request));
	end_receive(link, &answer);
	assert_true(packet_decode(&answer, &packet));
	assert_int_equal(packet.pds.type, UET_PDS_ACK);
	assert_int_equal(packet.pds.dpdcid, 5);
	assert_int_equal(packet.pds.psn + packet.pds.psn_offset, 1000);
	assert_int_equal(packet.response.return_code, UET_RC_BAD_PID);
	link->ops->release(link);
}

static void a_request_is_refused_until_its_owner_comes(void **state)
{
	struct ends ends = {.caller = end_open(SUET_LOCAL_AUTO)};

	(void)state;
	ends.path = end_call(ends.caller, JOB, PROCESS);
	for (unsigned int i = 0; i < 3 * MAX_REFUSALS; i++)
		expect_no_owner(ends.caller, ends.path);
	assert_int_equal(end_report(ends.caller).drop_local_no_owner, 3 * MAX_REFUSALS);
	ends.owner = end_open_owner(SUET_LOCAL_AUTO);
	ends_shake(&ends);
	ends_close(&ends);
}

static void another_namespace_is_another_host(void **state)
{
	struct link *other;
	struct net net = {0};
	struct ends ends;

	(void)state;
	net_pair(&net, (struct net_shape){0});
	net_enter(&net.hosts[0]);
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	net_enter(&net.hosts[1]);
	other = end_open(SUET_LOCAL_AUTO);
	/* Each link keeps to its namespace, wherever the thread goes. */
	ends_shake(&ends);
	net_enter(&net.hosts[0]);
	expect_no_owner(other, end_call(other, JOB, PROCESS));
	assert_int_equal(other->ops->claim_process(other, JOB, PROCESS), 0);
	net_leave();
	other->ops->close(other);
	ends_close(&ends);
	net_close(&net);
}

static void a_sleeper_is_woken_once(void **state)
{
	struct ends ends;

	(void)state;
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	ends_shake(&ends);
	for (unsigned int round = 1; round <= 3; round++) {
		assert_true(ends.owner->ops->sleep(ends.owner, true));
		assert_false(is_readable(ends.owner->data_fd));
		assert_true(send_pattern(ends.caller, ends.path, 8, 1));
		assert_true(send_pattern(ends.caller, ends.path, 8, 2));
		assert_true(is_readable(ends.owner->data_fd));
		assert_false(is_readable(ends.owner->control_fd));
		assert_int_equal(end_report(ends.caller).local_wakeups, round);
		ends.owner->ops->sleep(ends.owner, false);
		assert_false(ends.owner->ops->sleep(ends.owner, true));
		ends.owner->ops->sleep(ends.owner, false);
		expect_pattern(ends.owner, 8, 1);
		expect_pattern(ends.owner, 8, 2);
	}
	ends_close(&ends);
}

static void a_sleeper_is_woken_by_a_peer_that_another_thread_let_in(void **state)
{
	struct ends ends;

	(void)state;
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	assert_true(ends.owner->ops->sleep(ends.owner, true));
	assert_true(send_pattern(ends.caller, ends.path, 8, 1));
	while (is_readable(ends.owner->control_fd))
		end_serve(ends.owner);
	assert_true(is_readable(ends.owner->data_fd));
	ends_close(&ends);
}

static void go_idle(struct link *link)
{
	struct datagram datagram;

	for (unsigned int i = 0; i < 10000; i++)
		assert_int_equal(link->ops->receive(link, &datagram, 1), 0);
	assert_true(list_empty(&to_shm(link)->active));
}

static void an_idle_peer_is_not_polled_but_is_heard_at_once(void **state)
{
	struct datagram datagram;
	struct ends ends;

	(void)state;
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	ends_shake(&ends);
	go_idle(ends.owner);
	assert_true(send_pattern(ends.caller, ends.path, 8, 1));
	assert_int_equal(ends.owner->ops->receive(ends.owner, &datagram, 1), 1);
	ends.owner->ops->release(ends.owner);
	assert_int_equal(end_report(ends.caller).local_wakeups, 0);

	/* Another peer may silence the doorbell, which only delays. */
	go_idle(ends.owner);
	assert_true(send_pattern(ends.caller, ends.path, 8, 2));
	*channel_of(ends.path)->peer_doorbell = 0;
	for (unsigned int i = 0; !ends.owner->ops->receive(ends.owner, &datagram, 1); i++)
		assert_in_range(i, 0, 100000);
	ends_close(&ends);
}

static void a_busy_peer_does_not_starve_another(void **state)
{
	struct link *quiet = end_open(SUET_LOCAL_AUTO);
	struct datagram datagram = {0};
	struct ends ends;

	(void)state;
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	ends_shake(&ends);
	while (send_pattern(ends.caller, ends.path, 8, 1))
		;
	assert_true(send_pattern(quiet, end_call(quiet, JOB, PROCESS), 99, 2));
	end_serve(ends.owner);
	end_serve(ends.owner);
	for (unsigned int i = 0; i < 2 && datagram.length != 99; i++) {
		end_receive(ends.owner, &datagram);
		ends.owner->ops->release(ends.owner);
	}
	assert_int_equal(datagram.length, 99);
	quiet->ops->close(quiet);
	ends_close(&ends);
}

static void receive_for_ever(struct peer *parent, void *argument)
{
	struct link *link = end_open_owner(SUET_LOCAL_AUTO);

	(void)argument;
	peer_meet(parent);
	expect_pattern(link, 8, 1);
	peer_meet(parent);
	pause();
}

static void a_stopped_peer_backs_up_a_killed_one_fails_and_a_new_one_works(void **state)
{
	struct link *link = end_open(SUET_LOCAL_AUTO);
	struct peer peer;

	(void)state;
	for (unsigned int life = 0; life < 2; life++) {
		struct path *path = end_call(link, JOB, PROCESS);

		peer_start(&peer, receive_for_ever, NULL);
		peer_meet(&peer);
		assert_true(send_pattern(link, path, 8, 1));
		peer_meet(&peer);
		peer_pause(&peer);
		for (unsigned int i = 0; send_pattern(link, path, 1000, 2); i++)
			assert_in_range(i, 0, RING_BYTES / 1000);
		assert_int_equal(end_error(link, path), 0);
		peer_kill(&peer);
		assert_int_equal(end_error(link, path), ECONNRESET);
		assert_true(send_pattern(link, path, 8, 3));
		assert_int_equal(end_report(link).drop_local_peer_gone, life + 1);
	}
	link->ops->close(link);
}

static void what_a_peer_sent_before_leaving_still_arrives(void **state)
{
	struct ends ends;

	(void)state;
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	assert_true(send_pattern(ends.caller, ends.path, 8, 1));
	assert_true(send_pattern(ends.caller, ends.path, 8, 2));
	ends.caller->ops->close(ends.caller);
	expect_pattern(ends.owner, 8, 1);
	expect_pattern(ends.owner, 8, 2);
	assert_int_equal(ends.owner->ops->receive(ends.owner, &(struct datagram){0}, 1), 0);
	assert_int_equal(end_report(ends.owner).local_channels, 0);
	ends.owner->ops->close(ends.owner);
}

static void releasing_a_name_hangs_up_on_its_callers(void **state)
{
	struct ends ends;

	(void)state;
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	ends_shake(&ends);
	ends.owner->ops->release_process(ends.owner, JOB, PROCESS);
	assert_int_equal(end_error(ends.caller, ends.path), ECONNRESET);
	ends_close(&ends);
}

static void churn_leaks_nothing(void **state)
{
	unsigned int descriptors = test_count_descriptors();
	struct ends ends;

	(void)state;
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	for (unsigned int i = 0; i < 500; i++) {
		ends_shake(&ends);
		ends.path->ops->close(ends.path);
		ends.path = end_call(ends.caller, JOB, PROCESS);
	}
	end_serve(ends.owner);
	assert_true(list_empty(&to_shm(ends.owner)->channels));
	ends_close(&ends);
	assert_int_equal(test_count_descriptors(), descriptors);
	assert_int_equal(count_mappings(), 0);
}

static void abandon_and_wait(struct peer *parent, void *argument)
{
	struct ends *ends = argument;

	assert_int_equal(count_mappings(), 0);
	ends->caller->ops->abandon(ends->caller);
	ends->owner->ops->abandon(ends->owner);
	peer_meet(parent);
	peer_meet(parent);
}

static void a_forked_child_holds_nothing(void **state)
{
	struct peer child;
	struct ends ends;

	(void)state;
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	ends_shake(&ends);
	peer_start(&child, abandon_and_wait, &ends);
	peer_meet(&child);
	ends_shake(&ends);
	ends_close(&ends);
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	ends_close(&ends);
	peer_meet(&child);
	peer_finish(&child);
}

static bool get_across(const struct rlimit *tight, const struct rlimit *usual)
{
	struct link *link = NULL;
	bool crossed = false;

	assert_int_equal(setrlimit(RLIMIT_NOFILE, tight), 0);
	if (!end_try_open(test_ifindex(), SUET_LOCAL_AUTO, true, &link, NULL) &&
	    !link->ops->claim_process(link, JOB, PROCESS)) {
		assert_true(send_pattern(link, end_call(link, JOB, PROCESS), 8, 1));
		for (unsigned int i = 0; i < 4; i++)
			end_serve(link);
		crossed = link->ops->receive(link, &(struct datagram){0}, 1);
		assert_true(crossed || end_report(link).last_error[0]);
	}
	assert_int_equal(setrlimit(RLIMIT_NOFILE, usual), 0);
	if (link)
		link->ops->close(link);
	return crossed;
}

static void running_out_of_descriptors_at_any_step_unwinds(void **state)
{
	unsigned int descriptors = test_count_descriptors();
	struct rlimit usual, tight;
	bool crossed = false;

	(void)state;
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
	tight = usual;
	for (tight.rlim_cur = 3; !crossed; tight.rlim_cur++) {
		assert_in_range(tight.rlim_cur, 0, descriptors + 64);
		crossed = get_across(&tight, &usual);
		assert_int_equal(test_count_descriptors(), descriptors);
		assert_int_equal(count_mappings(), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_size_arrives_in_order_round_the_ring),
		cmocka_unit_test(an_oversized_packet_fails_its_path),
		cmocka_unit_test(replies_come_on_the_route_of_the_request),
		cmocka_unit_test(a_link_reaches_itself_and_a_pair_takes_under_512_kib),
		cmocka_unit_test(a_name_has_one_owner),
		cmocka_unit_test(a_request_is_refused_until_its_owner_comes),
		cmocka_unit_test(another_namespace_is_another_host),
		cmocka_unit_test(a_sleeper_is_woken_once),
		cmocka_unit_test(a_sleeper_is_woken_by_a_peer_that_another_thread_let_in),
		cmocka_unit_test(an_idle_peer_is_not_polled_but_is_heard_at_once),
		cmocka_unit_test(a_busy_peer_does_not_starve_another),
		cmocka_unit_test(a_stopped_peer_backs_up_a_killed_one_fails_and_a_new_one_works),
		cmocka_unit_test(what_a_peer_sent_before_leaving_still_arrives),
		cmocka_unit_test(releasing_a_name_hangs_up_on_its_callers),
		cmocka_unit_test(churn_leaks_nothing),
		cmocka_unit_test(a_forked_child_holds_nothing),
		cmocka_unit_test(running_out_of_descriptors_at_any_step_unwinds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
