/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Address vectors, queues, counters and endpoints, apart from the data that they move. */
#include "nodes.h"

#include <poll.h>

static size_t name_length(void)
{
	size_t length = 0;

	assert_int_equal(fi_getname(&a->ep->fid, NULL, &length), -FI_ETOOSMALL);
	return length;
}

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

static void an_event_queue_carries_insertions_and_notes(void **state)
{
	struct fi_eq_attr attr = {.wait_obj = FI_WAIT_FD, .flags = FI_WRITE};
	struct fi_eq_entry entry = {.data = 77};
	struct fi_eq_err_entry error = {0};
	char zeroes[FI_NAME_MAX] = {0};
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

static void an_endpoint_needs_its_parts_and_keeps_them(void **state)
{
	struct fid_ep *ep;

	assert_ok(fi_endpoint(a->domain, a->info, &ep, NULL));
	assert_int_equal(fi_inject(ep, NULL, 0, B), -FI_EOPBADSTATE);
	assert_int_equal(fi_enable(ep), -FI_ENOAV);
	assert_int_equal(fi_ep_bind(ep, &b->av->fid, 0), -FI_EDOMAIN);
	assert_ok(fi_ep_bind(ep, &a->av->fid, 0));
	assert_int_equal(fi_enable(ep), -FI_ENOCQ);
	assert_int_equal(fi_setname(&ep->fid, a->name, name_length()), -FI_EADDRINUSE);
	assert_ok(fi_ep_bind(ep, &a->tx->fid, FI_TRANSMIT | FI_RECV));
	assert_ok(fi_enable(ep));
	assert_ok(fi_send(ep, NULL, 0, NULL, B, ep));
	assert_ptr_equal(next_entry(a->tx).op_context, ep);
	assert_ok(fi_close(&ep->fid));
	assert_int_equal(fi_close(&a->tx->fid), -FI_EBUSY);
	assert_int_equal(fi_close(&a->av->fid), -FI_EBUSY);
	assert_int_equal(fi_close(&a->domain->fid), -FI_EBUSY);
	assert_int_equal(fi_close(&a->fabric->fid), -FI_EBUSY);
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

static void a_service_is_reached_by_its_number(void **state)
{
	struct fi_info *hints = make_hints(FI_MSG);
	struct node *server = &nodes[C];
	fi_addr_t address;

	node_close_endpoint(server);
	node_close_domain(server);
	assert_ok(fi_getinfo(API_VERSION, NULL, "9228", FI_SOURCE, hints, &server->info));
	fi_freeinfo(hints);
	assert_ok(fi_fabric(server->info->fabric_attr, &server->fabric, NULL));
	assert_ok(fi_domain(server->fabric, server->info, &server->domain, NULL));
	node_open_endpoint(server, *state);
	assert_int_equal(fi_av_insertsvc(a->av, "127.0.0.1", "9228", &address, 0, NULL), 1);
	assert_ok(fi_injectdata(a->ep, NULL, 0, 5, address));
	assert_ok(fi_recv(server->ep, NULL, 0, NULL, 0, NULL));
	assert_int_equal(next_entry(server->rx).data, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		NODE_TEST(addresses_come_singly_in_ranges_and_bad),
		NODE_TEST(an_event_queue_carries_insertions_and_notes),
		SHAPED_TEST(a_format_has_its_own_stride, FI_CQ_FORMAT_CONTEXT, .counters = true),
		SHAPED_TEST(a_format_has_its_own_stride, FI_CQ_FORMAT_MSG, .counters = true),
		SHAPED_TEST(a_format_has_its_own_stride, FI_CQ_FORMAT_DATA, .counters = true),
		SHAPED_TEST(waits_sleep_for_their_time, .counters = true),
		NODE_TEST(a_descriptor_wakes_for_a_message),
		SHAPED_TEST(counters_can_be_set_and_added_to, .counters = true),
		NODE_TEST(an_endpoint_needs_its_parts_and_keeps_them),
		cmocka_unit_test(getinfo_points_at_what_is_open),
		NODE_TEST(a_service_is_reached_by_its_number),
	};

	return cmocka_run_group_tests(tests, open_domains, close_domains);
}
