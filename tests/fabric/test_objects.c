/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Address vectors, queues and counters, apart from the data that moves. */
#include "nodes.h"

#include <poll.h>

static void assert_peer(fi_addr_t peer, const char *expected)
{
	char name[FI_NAME_MAX], text[80];
	size_t length = sizeof(name);

	assert_ok(fi_av_lookup(a->av, peer, name, &length));
	length = sizeof(text);
	assert_string_equal(fi_av_straddr(a->av, name, text, &length), expected);
	assert_int_equal(length, strlen(expected) + 1);
}

static void addresses_come_singly_in_ranges_and_bad(void **state)
{
	char names[2 * FI_NAME_MAX] = {0};
	fi_addr_t peers[200];
	int errors[2];

	memcpy(names + name_length(), b->name, name_length());
	assert_int_equal(fi_av_insert(a->av, names, 2, peers, FI_SYNC_ERR, errors), 1);
	assert_true(peers[0] == FI_ADDR_NOTAVAIL && errors[0] && peers[1] == NODES && !errors[1]);
	assert_int_equal(fi_av_insertsym(a->av, "127.0.0.255", 2, "7", 100, peers, 0, NULL), 200);
	assert_peer(peers[199], "fi_addr_suet://127.0.1.0:106");
	assert_ok(fi_av_remove(a->av, &peers[5], 1, 0));
	assert_int_equal(fi_av_remove(a->av, &peers[5], 1, 0), -FI_EINVAL);
	assert_int_equal(fi_av_insertsvc(a->av, "127.0.0.1", "0x10", peers, 0, NULL), 1);
	assert_int_equal(peers[0], peers[5]);
	assert_peer(peers[0], "fi_addr_suet://127.0.0.1:16");
}

static bool is_readable(struct fid *fid, int timeout)
{
	struct pollfd wait = {.events = POLLIN};

	assert_ok(fi_control(fid, FI_GETWAIT, &wait.fd));
	return poll(&wait, 1, timeout) == 1;
}

static void an_event_queue_carries_insertions_and_user_events(void **state)
{
	struct fi_eq_attr attr = {.wait_obj = FI_WAIT_FD, .flags = FI_WRITE};
	struct fi_eq_entry entry = {.data = 77};
	char zeroes[FI_NAME_MAX] = {0}, room[8];
	struct fi_eq_err_entry error = {.err_data = room, .err_data_size = sizeof(room)};
	struct fid_eq *eq;
	struct fid_av *av;
	uint32_t event;

	assert_ok(fi_eq_open(a->fabric, &attr, &eq, NULL));
	assert_int_equal(fi_eq_sread(eq, &event, &entry, sizeof(entry), 5, 0), -FI_EAGAIN);
	assert_ok(fi_trywait(a->fabric, &(struct fid *){&eq->fid}, 1));
	assert_false(is_readable(&eq->fid, 0));
	assert_int_equal(fi_eq_write(eq, FI_NOTIFY, &entry, sizeof(entry), 0), sizeof(entry));
	assert_true(is_readable(&eq->fid, 0));
	assert_int_equal(fi_eq_read(eq, &event, &entry, sizeof(entry), FI_PEEK), sizeof(entry));
	assert_int_equal(fi_eq_read(eq, &event, &entry, sizeof(entry), 0), sizeof(entry));
	assert_true(event == FI_NOTIFY && entry.data == 77);

	assert_ok(fi_av_open(a->domain, &(struct fi_av_attr){.flags = FI_EVENT}, &av, NULL));
	assert_ok(av->fid.ops->bind(&av->fid, &eq->fid, 0)); /* 2.x warns of fi_av_bind() */
	assert_ok(fi_av_insert(av, zeroes, 1, NULL, 0, zeroes));
	assert_int_equal(fi_eq_read(eq, &event, &entry, sizeof(entry), 0), -FI_EAVAIL);
	assert_int_equal(fi_eq_readerr(eq, &error, 0), sizeof(error));
	assert_true(error.fid == &av->fid && error.err > 0);
	assert_true(error.err_data == room && !error.err_data_size);
	assert_int_equal(fi_eq_read(eq, &event, &entry, sizeof(entry), 0), sizeof(entry));
	assert_true(event == FI_AV_COMPLETE && entry.context == zeroes && !entry.data);
	assert_int_equal(fi_close(&eq->fid), -FI_EBUSY);
	assert_ok(fi_close(&av->fid));
	assert_ok(fi_close(&eq->fid));
}

static void a_format_has_its_own_stride(void **state)
{
	const struct shape *shape = *state;
	size_t words = (size_t[]){0, 1, 3, 5}[shape->format];
	void *entries[2 * 5 + 1] = {0};

	for (int i = 0; i < 2; i++)
		assert_ok(fi_send(a->ep, NULL, 0, NULL, B, a));
	assert_ok(fi_cntr_wait(a->sent, 2, PATIENCE_MS));
	entries[2 * words] = entries;
	assert_ok(fi_cq_read(a->tx, NULL, 0));
	assert_int_equal(fi_cq_read(a->tx, entries, 2), 2);
	assert_true(entries[0] == a && entries[words] == a);
	assert_ptr_equal(entries[2 * words], entries);
}

static void waits_sleep_for_their_time(void **state)
{
	duration_t cpu = test_cpu_time();
	struct fi_cq_tagged_entry entry;
	instant_t start = test_now();

	assert_int_equal(fi_cq_sread(a->rx, &entry, 1, NULL, 150), -FI_EAGAIN);
	assert_int_equal(fi_cntr_wait(a->sent, 1, 150), -FI_ETIMEDOUT);
	assert_true(test_now() - start >= 300 * MILLISECOND);
	assert_true(test_cpu_time() - cpu < 100 * MILLISECOND);
	assert_ok(fi_cq_signal(a->rx));
	assert_int_equal(fi_cq_sread(a->rx, &entry, 1, NULL, -1), -FI_EAGAIN);
}

static void a_descriptor_wakes_for_a_message(void **state)
{
	assert_ok(fi_recv(b->ep, NULL, 0, NULL, FI_ADDR_UNSPEC, b));
	assert_ok(fi_trywait(b->fabric, &(struct fid *){&b->rx->fid}, 1));
	assert_ok(fi_inject(a->ep, NULL, 0, B));
	do
		assert_true(is_readable(&b->rx->fid, PATIENCE_MS));
	while (!fi_trywait(b->fabric, &(struct fid *){&b->rx->fid}, 1));
	assert_ptr_equal(next_entry(b->rx).op_context, b);
}

static void counters_can_be_set_and_added_to(void **state)
{
	assert_ok(fi_cntr_set(a->sent, 40));
	assert_ok(fi_cntr_add(a->sent, 2));
	assert_ok(fi_cntr_seterr(a->sent, 5));
	assert_ok(fi_cntr_adderr(a->sent, 2));
	assert_true(fi_cntr_read(a->sent) == 42 && fi_cntr_readerr(a->sent) == 7);
}

static void getinfo_points_at_what_is_open(void **state)
{
	struct fi_info *hints = make_hints(FI_MSG), *info;

	assert_ok(fi_getinfo(API_VERSION, NULL, NULL, 0, hints, &info));
	assert_ptr_equal(info->fabric_attr->fabric, a->fabric);
	assert_ptr_equal(info->domain_attr->domain, a->domain);
	fi_freeinfo(info);
	hints->fabric_attr->fabric = b->fabric;
	assert_ok(fi_getinfo(API_VERSION, NULL, NULL, 0, hints, &info));
	assert_ptr_equal(info->domain_attr->domain, b->domain);
	fi_freeinfo(info);
	fi_freeinfo(hints);
}

static void an_open_domain_as_a_hint_rules_out_the_rest(void **state)
{
	struct fi_info *hints = fi_allocinfo(), *info;

	hints->domain_attr->domain = b->domain;
	assert_ok(fi_getinfo(API_VERSION, NULL, NULL, 0, hints, &info));
	assert_ptr_equal(info->domain_attr->domain, b->domain);
	assert_ptr_equal(info->fabric_attr->fabric, b->fabric);
	assert_string_equal(info->domain_attr->name, b->info->domain_attr->name);
	assert_null(info->next);
	fi_freeinfo(info);
	fi_freeinfo(hints);
}

static void as_many_queues_and_counters_open_as_are_advertised(void **state)
{
	size_t queues = a->info->domain_attr->cq_cnt, all = queues + a->info->domain_attr->cntr_cnt;
	struct fi_cntr_attr counter_attr = {.wait_obj = FI_WAIT_UNSPEC};
	struct fi_cq_attr cq_attr = {.wait_obj = FI_WAIT_UNSPEC};
	unsigned int before = test_count_descriptors();
	union {
		struct fid_cq *cq;
		struct fid_cntr *counter;
	} *objects = calloc(all, sizeof(*objects));

	for (size_t i = 0; i < all; i++)
		assert_ok(i < queues ? fi_cq_open(a->domain, &cq_attr, &objects[i].cq, NULL)
				     : fi_cntr_open(a->domain, &counter_attr, &objects[i].counter,
						    NULL));
	/* They must fit under the usual limit of 1024. */
	assert_in_range(test_count_descriptors(), before, before + 512);
	for (size_t i = 0; i < all; i++)
		assert_ok(fi_close(i < queues ? &objects[i].cq->fid : &objects[i].counter->fid));
	free(objects);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		NODE_TEST(addresses_come_singly_in_ranges_and_bad),
		NODE_TEST(an_event_queue_carries_insertions_and_user_events),
		SHAPED_TEST(a_format_has_its_own_stride, FI_CQ_FORMAT_CONTEXT, .counters = true),
		SHAPED_TEST(a_format_has_its_own_stride, FI_CQ_FORMAT_MSG, .counters = true),
		SHAPED_TEST(a_format_has_its_own_stride, FI_CQ_FORMAT_DATA, .counters = true),
		SHAPED_TEST(waits_sleep_for_their_time, .counters = true),
		NODE_TEST(a_descriptor_wakes_for_a_message),
		SHAPED_TEST(counters_can_be_set_and_added_to, .counters = true),
		cmocka_unit_test(getinfo_points_at_what_is_open),
		cmocka_unit_test(an_open_domain_as_a_hint_rules_out_the_rest),
		cmocka_unit_test(as_many_queues_and_counters_open_as_are_advertised),
	};

	return cmocka_run_group_tests(tests, open_domains, close_domains);
}
