/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Packets that a context loses on its own host. The caller is a bare link, which sends anything. */
#include <sys/mman.h>

#include "local/ends.h"
#include "support/drops.h"
#include "support/endpoint.h"
#include "wire/compact.h"

static struct endpoint endpoint;
static struct link *caller;
static struct path *path;
static struct drop_counts drops;

static struct craft sound_write(void)
{
	struct craft write =
		craft_request(UET_OP_WRITE, endpoint_job_id(), endpoint.qp->qp_num, "data", 4);

	write.request.key = endpoint.mr->rkey64;
	return write;
}

static int open_both(void **state)
{
	const struct in6_addr *own = &in6addr_loopback;
	struct route route;
	int error = 0;

	(void)state;
	assert_int_equal(endpoint_open(&endpoint, SUET_LOCAL_DEVICE, SUET_ATTACH_AUTO), 0);
	assert_int_equal(end_try_open(0, SUET_LOCAL_AUTO, false, &caller, NULL), 0);
	route = caller->ops->route(caller, 0, own, endpoint_job_id(), endpoint.qp->qp_num);
	path = caller->ops->open_path(caller, &route, &error);
	assert_non_null(path);
	drops = drops_of_context(endpoint.context);
	return 0;
}

static void a_request_under_another_job_than_its_channels_is_dropped(void **state)
{
	struct craft write = sound_write();

	(void)state;
	write.request.job++;
	station_queue(path, &write);
	caller->ops->flush(caller);
	expect_drops(&drops, drops_of_context(endpoint.context), "drop_unproven_job", 1);
}

static void a_transfer_that_cannot_be_read_is_counted_once(void **state)
{
	struct iovec unreadable = {mmap(NULL, 4, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4};
	struct craft write = sound_write();
	struct {
		struct compact_header header;
		uint8_t ses[sizeof(struct uet_ses_standard)];
	} record = {.header = {COMPACT_DATA, COMPACT_OPEN, .value = UET_HDR_REQUEST_STD}};
	struct datagram answer;

	(void)state;
	station_queue(path, &write);
	caller->ops->flush(caller);
	eventually((caller->ops->service(caller, test_now()),
		    caller->ops->receive(caller, &answer, 1)));
	caller->ops->release(caller);
	caller->ops->service(caller, test_now());
	if (!path->cma_threshold)
		skip_because("the kernel forbids cma");

	encode_request(record.ses, &write.request);
	assert_true(path->ops->submit_cma(path, &record, sizeof(record), &unreadable, 1));
	caller->ops->flush(caller);
	expect_drops(&drops, drops_of_context(endpoint.context), "drop_fetch_failed", 1);
	munmap(unreadable.iov_base, unreadable.iov_len);
}

static void a_request_for_a_process_that_nobody_has_is_counted_by_its_sender(void **state)
{
	struct suet_ah_attr_ex nobody = {{.is_global = 1, .port_num = 1}, endpoint.qp->qp_num ^ 1};

	(void)state;
	assert_int_equal(suet_query_gid(endpoint.context, 1, 0, &nobody.ah_attr.grh.dgid), 0);
	endpoint.ah = suet_create_ah_ex(endpoint.pd, &nobody);
	assert_int_equal(endpoint_write(&endpoint, endpoint.mr->rkey64), SUET_CAUSE_NO_SUCH_QP);
	expect_drops(&drops, drops_of_context(endpoint.context), "drop_local_no_owner", 1);
}

static int clean_up(void **state)
{
	(void)state;
	station_close(&caller);
	endpoint_close(&endpoint);
	return 0;
}

#define drop_test(name) cmocka_unit_test_setup_teardown(name, open_both, clean_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		drop_test(a_request_under_another_job_than_its_channels_is_dropped),
		drop_test(a_transfer_that_cannot_be_read_is_counted_once),
		drop_test(a_request_for_a_process_that_nobody_has_is_counted_by_its_sender),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
