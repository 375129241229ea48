/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Counters and reports, from inside a process and from outside. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "support/endpoint.h"
#include "support/net.h"
#include "support/peer.h"
#include "verbs/diagnostics/report_builder.h"

#define BAD_KEY 0x1234

static struct endpoint endpoint;
static struct suet_report *report;
static struct peer peer;
static struct net net;

static const struct suet_report_entry *find(enum suet_report_kind kind, pid_t pid,
					    const char *detail)
{
	for (size_t i = 0; i < report->count; i++) {
		const struct suet_report_entry *entry = report->entries[i];

		if (entry->kind == kind && entry->pid == (uint32_t)pid &&
		    !strcmp(entry->detail, detail))
			return entry;
	}
	return NULL;
}

static const struct suet_report_entry *expect(enum suet_report_kind kind, pid_t pid,
					      const char *detail)
{
	const struct suet_report_entry *entry = find(kind, pid, detail);

	if (!entry)
		fail_msg("no entry of kind %d says \"%s\"", kind, detail);
	return entry;
}

static void expect_each_name_once(const struct suet_report_entry *entry)
{
	for (uint32_t i = 0; i < entry->counter_count; i++)
		for (uint32_t earlier = 0; earlier < i; earlier++)
			assert_string_not_equal(entry->counters[earlier].name,
						entry->counters[i].name);
}

static void take(struct suet_report *next)
{
	assert_non_null(next);
	for (size_t i = 0; i < next->count; i++)
		expect_each_name_once(next->entries[i]);
	suet_free_report(report);
	report = next;
}

static void open_and_work(const char *device)
{
	assert_int_equal(endpoint_open(&endpoint, device, SUET_ATTACH_AUTO), 0);
	assert_int_equal(endpoint_write(&endpoint, endpoint.mr->rkey64), SUET_CAUSE_NONE);
	assert_int_equal(endpoint_write(&endpoint, BAD_KEY), SUET_CAUSE_BAD_KEY);
}

static void expect_the_work(const struct suet_report_entry *entry)
{
	assert_int_equal(entry->job_id, endpoint_job_id());
	assert_int_equal(report_value(entry, "requests"), 2);
	assert_int_equal(report_value(entry, "request_bytes"), ENDPOINT_BYTES);
	assert_int_equal(report_value(entry, "requests_failed"), 1);
	assert_int_equal(report_value(entry, "accesses_denied"), 1);
}

static void a_context_describes_its_jobs_qps_and_peers(void **state)
{
	(void)state;
	open_and_work(SUET_LOCAL_DEVICE);
	take(suet_report_context(endpoint.context, 0));
	assert_int_equal(report->entries[0]->kind, SUET_REPORT_CONTEXT);
	assert_int_equal(report_value(report->entries[0], "qps"), 2);
	expect_the_work(expect(SUET_REPORT_JOB, getpid(), ""));
	expect_the_work(expect(SUET_REPORT_QP, getpid(), "ru"));
	assert_int_equal(expect(SUET_REPORT_QP, getpid(), "rc")->qp_num, endpoint.rc_qp->qp_num);
	assert_true(find(SUET_REPORT_PEER, getpid(), "shm") ||
		    find(SUET_REPORT_PEER, getpid(), "shm+cma"));
	assert_null(find(SUET_REPORT_REGION, getpid(), "w"));

	take(suet_report_context(endpoint.context, SUET_REPORT_WITH_REGIONS));
	assert_int_equal(expect(SUET_REPORT_REGION, getpid(), "w")->qp_num, endpoint.qp->qp_num);
}

static void a_job_keeps_the_counts_of_its_destroyed_qps(void **state)
{
	(void)state;
	open_and_work(SUET_LOCAL_DEVICE);
	assert_int_equal(suet_destroy_qp(endpoint.qp), 0);
	take(suet_report_context(endpoint.context, 0));
	assert_null(find(SUET_REPORT_QP, getpid(), "ru"));
	expect_the_work(expect(SUET_REPORT_JOB, getpid(), ""));
}

static void a_counter_is_read_by_name(void **state)
{
	uint64_t value = 0;

	(void)state;
	open_and_work(SUET_LOCAL_DEVICE);
	assert_int_equal(suet_query_counter(endpoint.context, "requests_refused", &value), 0);
	assert_int_equal(value, 1);
	assert_int_equal(suet_query_counter(endpoint.context, "nonsense", &value), ENOENT);
	assert_non_null(strstr(suet_last_error(), "nonsense"));
}

static void work_and_wait(struct peer *parent, void *device)
{
	open_and_work(device);
	peer_meet(parent);
	peer_meet(parent);
}

static void start_worker(const char *device)
{
	endpoint_job_id();
	peer_start(&peer, work_and_wait, (void *)device);
	peer_meet(&peer);
}

static void enter_a_host(void)
{
	net_pair(&net, (struct net_shape){0});
	net_enter(&net.hosts[0]);
}

static void another_process_is_seen_from_outside(void **state)
{
	(void)state;
	start_worker(SUET_LOCAL_DEVICE);
	eventually((take(suet_report_device(SUET_LOCAL_DEVICE, 0)),
		    find(SUET_REPORT_QP, peer.pid, "ru")));
	expect_the_work(expect(SUET_REPORT_QP, peer.pid, "ru"));
}

static void a_stopped_process_counts_as_silent(void **state)
{
	(void)state;
	enter_a_host();
	start_worker(NET_DEVICE);
	peer_pause(&peer);
	take(suet_report_device(NET_DEVICE, 0));
	assert_int_equal(report->silent, 1);
	assert_int_equal(report->count, 1);
	assert_int_equal(report_value(expect(SUET_REPORT_DEVICE, 0, "native"), "endpoints"), 1);

	peer_resume(&peer);
	eventually((take(suet_report_device(NET_DEVICE, 0)), !report->silent));
	expect(SUET_REPORT_CONTEXT, peer.pid, "direct");
}

static void look_as_nobody(struct peer *parent, void *unused)
{
	(void)parent;
	(void)unused;
	drop_privilege();
	take(suet_report_device(NET_DEVICE, 0));
	assert_int_equal(report->count, 0);
	assert_int_equal(report->silent, 1);
}

static void another_user_is_told_nothing(void **state)
{
	(void)state;
	enter_a_host();
	open_and_work(NET_DEVICE);
	peer_start(&peer, look_as_nobody, NULL);
	peer_finish(&peer);
}

static bool is_accepted(enum suet_report_kind kind, const char *name, size_t missing)
{
	struct report_builder builder = {0};
	bool accepted;

	report_add_entry(&builder, (struct suet_report_entry){.kind = kind}, "ru");
	report_add_counter(&builder, name, 1);
	builder.length -= missing;
	accepted = report_validate(&builder, 0, 1);
	take(report_publish(&builder, 0));
	assert_int_equal(report->count, accepted);
	return accepted;
}

static void unsound_records_are_dropped(void **state)
{
	(void)state;
	assert_true(is_accepted(SUET_REPORT_QP, "requests", 0));
	assert_false(is_accepted(SUET_REPORT_QP, "requests", 1));
	assert_false(is_accepted(SUET_REPORT_QP, "requests", sizeof(struct suet_counter) + 1));
	assert_false(is_accepted(SUET_REPORT_QP, "\033[2J\"", 0));
	assert_false(is_accepted(SUET_REPORT_DEVICE, "requests", 0));
	assert_false(is_accepted(SUET_REPORT_PEER + 1, "requests", 0));
}

static int clean_up(void **state)
{
	(void)state;
	peer_kill(&peer);
	endpoint_close(&endpoint);
	suet_free_report(report);
	report = NULL;
	net_close(&net);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_context_describes_its_jobs_qps_and_peers, clean_up),
		cmocka_unit_test_teardown(a_job_keeps_the_counts_of_its_destroyed_qps, clean_up),
		cmocka_unit_test_teardown(a_counter_is_read_by_name, clean_up),
		cmocka_unit_test_teardown(another_process_is_seen_from_outside, clean_up),
		cmocka_unit_test_teardown(a_stopped_process_counts_as_silent, clean_up),
		cmocka_unit_test_teardown(another_user_is_told_nothing, clean_up),
		cmocka_unit_test_teardown(unsound_records_are_dropped, clean_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
