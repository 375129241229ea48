/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The smaller calls of the API, and the limits that a context reports. On the local device. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "support/endpoint.h"

static struct endpoint endpoint;
static struct suet_device_attr_ex limits;

static void the_library_describes_itself(void **state)
{
	struct suet_device_attr classic;

	(void)state;
	assert_int_equal(suet_query_device(endpoint.context, &classic), 0);
	assert_string_equal(suet_version(), SUET_VERSION);
	assert_string_equal(classic.fw_ver, SUET_VERSION);
	assert_int_equal(classic.max_qp, 8192);
	assert_int_equal(suet_fork_init(), 0);
	assert_int_equal(suet_is_fork_initialized(), SUET_FORK_UNNEEDED);
}

static void an_older_caller_gets_no_more_than_it_has_room_for(void **state)
{
	const size_t size = offsetof(struct suet_device_attr_ex, max_job_ids);
	struct suet_device_attr_ex attr = {.max_job_ids = 77};

	(void)state;
	assert_int_equal(suet_query_device_sized(endpoint.context, NULL, &attr, size), 0);
	assert_int_equal(attr.orig_attr.max_qp, limits.orig_attr.max_qp);
	assert_int_equal(attr.max_job_ids, 77);
	assert_int_equal(suet_query_device_sized(endpoint.context,
						 &(struct suet_query_device_ex_input){1}, &attr,
						 sizeof(attr)),
			 EINVAL);
}

static void every_cause_has_a_name_and_a_remedy(void **state)
{
	const uint32_t unknown = SUET_CAUSE_CMA_FORBIDDEN + 1;

	(void)state;
	for (uint32_t cause = SUET_CAUSE_NONE; cause < unknown; cause++) {
		assert_string_not_equal(suet_wc_cause_str(cause), suet_wc_cause_str(unknown));
		assert_string_not_equal(suet_wc_cause_remedy(cause), suet_wc_cause_remedy(unknown));
	}
	assert_string_equal(suet_port_state_str(SUET_PORT_ACTIVE), "active");
	assert_string_equal(suet_port_state_str(99), "unknown");
}

static void there_is_one_partition_key(void **state)
{
	__be16 key = 0;

	(void)state;
	assert_int_equal(suet_query_pkey(endpoint.context, 1, 0, &key), 0);
	assert_int_equal(key, 0xffff);
	assert_int_equal(suet_query_pkey(endpoint.context, 2, 0, &key), -1);
	errno = 0;
	assert_int_equal(suet_query_pkey(endpoint.context, 1, 1, &key), -1);
	assert_int_equal(errno, EINVAL);
}

static void an_address_is_made_only_from_a_header_for_this_context(void **state)
{
	struct suet_wc wc = {.wc_flags = SUET_WC_GRH};
	struct suet_grh grh = {.sgid.raw = {0x20, 0x01, 0x0d, 0xb8, [15] = 9}};
	struct suet_ah_attr attr;

	(void)state;
	assert_int_equal(suet_init_ah_from_wc(endpoint.context, 1, &wc, &grh, &attr), -1);
	assert_int_equal(errno, EINVAL);
	assert_int_equal(suet_query_gid(endpoint.context, 1, 0, &grh.dgid), 0);
	assert_int_equal(suet_init_ah_from_wc(endpoint.context, 1, &wc, &grh, &attr), 0);
	assert_memory_equal(&attr.grh.dgid, &grh.sgid, sizeof(grh.sgid));
	assert_true(attr.is_global && attr.port_num == 1 && attr.grh.sgid_index == 0);
	wc.wc_flags = 0;
	assert_int_equal(suet_init_ah_from_wc(endpoint.context, 1, &wc, &grh, &attr), -1);
}

/* Starts a write to the start of the endpoint's own memory. */
static struct suet_qp_ex *start_write(void)
{
	struct suet_qp_ex *qp = suet_qp_to_qp_ex(endpoint.qp);

	suet_wr_start(qp);
	qp->wr_flags = SUET_SEND_SIGNALED;
	suet_wr_rdma_write64(qp, endpoint.mr->rkey64, 0);
	suet_wr_set_ru_addr(qp, suet_ah_to_ah_ex(endpoint.ah), 0);
	return qp;
}

static enum suet_wc_cause finish_write(struct suet_qp_ex *qp)
{
	struct suet_wc wc;

	assert_int_equal(suet_wr_complete(qp), 0);
	eventually(suet_poll_cq(endpoint.cq, 1, &wc) == 1);
	return wc.vendor_err;
}

static void buffers_may_be_named_by_long_keys(void **state)
{
	uintptr_t text = (uintptr_t)memcpy(endpoint.memory + 100, "onetwo", 7);
	uint64_t key = endpoint.mr->lkey64;
	struct suet_qp_ex *qp = start_write();

	(void)state;
	suet_wr_set_sge64_list(qp, 2, (struct suet_sge64[]){{text + 3, 3, key}, {text, 3, key}});
	assert_int_equal(finish_write(qp), SUET_CAUSE_NONE);
	assert_string_equal((char *)endpoint.memory, "twoone");
	suet_wr_set_sge64(start_write(), key, text + 1, 2);
	assert_int_equal(finish_write(qp), SUET_CAUSE_NONE);
	assert_string_equal((char *)endpoint.memory, "neoone");
	suet_wr_set_sge64(start_write(), key ^ 1ULL << 40, text, 2);
	assert_int_equal(finish_write(qp), SUET_CAUSE_BAD_LOCAL_KEY);
}

/* The message that may be sent gets as far as its target, whose region is too short for it. */
static void a_message_is_as_long_as_the_port_says_and_no_longer(void **state)
{
	struct suet_port_attr port;
	struct suet_mr *mr;
	size_t size;
	void *source;

	(void)state;
	assert_int_equal(suet_query_port(endpoint.context, 1, &port), 0);
	size = port.max_msg_sz + 1UL;
	source = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	mr = suet_reg_mr(endpoint.pd, source, size, 0);
	assert_non_null(mr);
	for (uint32_t excess = 0; excess <= 1; excess++) {
		struct suet_qp_ex *qp = start_write();

		suet_wr_set_sge(qp, mr->lkey, (uintptr_t)source, port.max_msg_sz + excess);
		assert_int_equal(finish_write(qp),
				 excess ? SUET_CAUSE_BAD_LENGTH : SUET_CAUSE_OUT_OF_RANGE);
	}
	assert_int_equal(suet_dereg_mr(mr), 0);
	munmap(source, size);
}

static void a_cq_is_resized_but_never_below_what_it_holds(void **state)
{
	struct suet_wc completions[4];

	(void)state;
	for (int i = 0; i < 3; i++)
		assert_int_equal(suet_wr_complete(start_write()), 0);
	eventually(suet_resize_cq(endpoint.cq, 2) == EINVAL);
	assert_int_equal(suet_resize_cq(endpoint.cq, limits.orig_attr.max_cqe), 0);
	assert_int_equal(suet_resize_cq(endpoint.cq, limits.orig_attr.max_cqe + 1), EINVAL);
	assert_int_equal(endpoint.cq->cqe, limits.orig_attr.max_cqe);
	assert_int_equal(suet_resize_cq(endpoint.cq, 3), 0);
	assert_int_equal(suet_poll_cq(endpoint.cq, ARRAY_SIZE(completions), completions), 3);
	assert_int_equal(suet_resize_cq(endpoint.cq, 0), EINVAL);
	assert_int_equal(endpoint.cq->cqe, 3);
}

/* A PD numbers fewer QPs than a context may have. */
static void *make_qp(void)
{
	struct suet_qp_init_attr attr = {
		.send_cq = endpoint.cq, .recv_cq = endpoint.cq, .qp_type = SUET_QPT_UD};

	return suet_create_qp(endpoint.pd, &attr)
		       ?: suet_create_qp(endpoint.pd = suet_alloc_pd(endpoint.context), &attr);
}

static void *make_cq(void)
{
	return suet_create_cq(endpoint.context, 1, NULL, NULL, 0);
}

static void *make_srq(void)
{
	return suet_create_srq(endpoint.pd, &(struct suet_srq_init_attr){.attr.max_wr = 1});
}

static void *make_region(void)
{
	return suet_reg_mr(endpoint.pd, endpoint.memory, 1, 0);
}

static void *make_job_key(void)
{
	return suet_create_jkey(endpoint.pd, endpoint.job);
}

static void *make_job_handle(void)
{
	struct suet_job_attr attr;

	assert_int_equal(suet_query_job(endpoint.job, &attr), 0);
	return suet_join_job(endpoint.context, &attr, NULL);
}

/* The endpoint has @own of them already. */
static void expect_limit(void *(*make)(void), int own, int limit)
{
	for (int count = own; count < limit; count++)
		if (!make())
			fail_msg("%d of %d: %s", count, limit, suet_last_error());
	assert_null(make());
	assert_int_equal(errno, ENOSPC);
}

static void objects_run_out_exactly_at_the_reported_limits(void **state)
{
	(void)state;
	expect_limit(make_cq, 1, limits.orig_attr.max_cq);
	expect_limit(make_srq, 1, limits.orig_attr.max_srq);
	expect_limit(make_region, 2, limits.orig_attr.max_mr);
	expect_limit(make_job_key, 1, (int)limits.max_job_keys);
	expect_limit(make_job_handle, 2, (int)limits.max_job_ids);
	expect_limit(make_qp, 2, limits.orig_attr.max_qp);
}

static int set_up(void **state)
{
	(void)state;
	return endpoint_open(&endpoint, SUET_LOCAL_DEVICE, SUET_ATTACH_AUTO)
		       ?: suet_query_device_ex(endpoint.context, NULL, &limits);
}

static int clean_up(void **state)
{
	(void)state;
	endpoint_close(&endpoint);
	return 0;
}

#define call_test(name) cmocka_unit_test_setup_teardown(name, set_up, clean_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		call_test(the_library_describes_itself),
		call_test(an_older_caller_gets_no_more_than_it_has_room_for),
		call_test(every_cause_has_a_name_and_a_remedy),
		call_test(there_is_one_partition_key),
		call_test(an_address_is_made_only_from_a_header_for_this_context),
		call_test(buffers_may_be_named_by_long_keys),
		call_test(a_message_is_as_long_as_the_port_says_and_no_longer),
		call_test(a_cq_is_resized_but_never_below_what_it_holds),
		call_test(objects_run_out_exactly_at_the_reported_limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
