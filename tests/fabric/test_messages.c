/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Messages and tagged messages. */
#include "nodes.h"

#include <malloc.h>

static const size_t sizes[] = {0, 1, 256, 257, 9000, 70001, LARGE + 3};

static void transfer(fi_addr_t target, size_t size, bool tagged, bool expected)
{
	char *out = make_pattern(size, size), *in = calloc(1, size + 1);
	uint64_t kind = tagged ? FI_TAGGED : FI_MSG;
	struct node *peer = &nodes[target];
	struct fi_cq_tagged_entry entry;
	fi_addr_t source;

	for (int step = 0; step < 2; step++) {
		if (step == expected)
			assert_ok(tagged ? fi_tsend(a->ep, out, size, NULL, target, 7, out)
					 : fi_send(a->ep, out, size, NULL, target, out));
		else
			assert_ok(tagged ? fi_trecv(peer->ep, in, size + 1, NULL, A, 7, 0, in)
					 : fi_recv(peer->ep, in, size + 1, NULL, A, in));
		if (!step)
			assert_int_equal(fi_cq_sread(peer->rx, &entry, 1, NULL, 2), -FI_EAGAIN);
	}
	assert_int_equal(fi_cq_sreadfrom(peer->rx, &entry, 1, &source, NULL, PATIENCE_MS), 1);
	assert_int_equal(source, A);
	assert_ptr_equal(entry.op_context, in);
	assert_int_equal(entry.flags, kind | FI_RECV);
	assert_int_equal(entry.len, size);
	assert_pattern(in, size, size);
	entry = next_entry(a->tx);
	assert_ptr_equal(entry.op_context, out);
	assert_int_equal(entry.flags, kind | FI_SEND);
	free(out);
	free(in);
}

static void every_size_reaches_oneself_a_neighbour_and_a_peer(void **state)
{
	for (fi_addr_t target = 0; target < NODES; target++)
		for (size_t i = 0; i < ARRAY_SIZE(sizes) * 4; i++)
			transfer(target, sizes[i / 4], i & 1, i & 2);
}

static void vectors_are_gathered_and_scattered(void **state)
{
	char *out = make_pattern(30000, 1), in[30000];
	struct iovec from[] = {{out, 1}, {out + 1, 0}, {out + 1, 29999}};
	struct iovec to[] = {{in, 10000}, {in + 10000, 3}, {in + 10003, 19997}};
	struct iovec many[64] = {0};

	assert_ok(fi_trecvv(b->ep, to, NULL, 3, FI_ADDR_UNSPEC, 1, 0, NULL));
	assert_ok(fi_tsendv(a->ep, from, NULL, 3, B, 1, NULL));
	assert_int_equal(next_entry(b->rx).len, sizeof(in));
	next_entry(a->tx);
	assert_pattern(in, sizeof(in), 1);
	assert_int_equal(fi_sendv(a->ep, many, NULL, a->info->tx_attr->iov_limit + 1, B, NULL),
			 -FI_EINVAL);
	free(out);
}

static void inject_copies_and_does_not_complete(void **state)
{
	size_t size = a->info->tx_attr->inject_size;
	char *out = make_pattern(size + 1, 2), *in = malloc(size);
	struct fi_cq_tagged_entry entry;

	assert_int_equal(fi_inject(a->ep, out, size + 1, B), -FI_EMSGSIZE);
	assert_ok(fi_tinjectdata(a->ep, out, size, 0xfedcba9876543210, B, UINT64_MAX));
	memset(out, 0, size);
	assert_ok(fi_trecv(b->ep, in, size, NULL, FI_ADDR_UNSPEC, UINT64_MAX, 0, NULL));
	entry = next_entry(b->rx);
	assert_int_equal(entry.flags, FI_TAGGED | FI_RECV | FI_REMOTE_CQ_DATA);
	assert_int_equal(entry.data, 0xfedcba9876543210);
	assert_int_equal(entry.tag, UINT64_MAX);
	assert_pattern(in, size, 2);
	assert_empty(a->tx);
	free(out);
	free(in);
}

static void closing_delivers_what_was_injected(void **state)
{
	for (uint64_t i = 0; i < 100; i++)
		assert_ok(fi_injectdata(a->ep, NULL, 0, i, B));
	node_close_endpoint(a);
	for (uint64_t i = 0; i < 100; i++) {
		assert_ok(fi_recv(b->ep, NULL, 0, NULL, FI_ADDR_UNSPEC, NULL));
		assert_int_equal(next_entry(b->rx).data, i);
	}
}

static void wildcards_and_sources_select(void **state)
{
	char first, second, third;

	assert_ok(fi_trecv(b->ep, &first, 1, NULL, C, 0x1200, 0xff, &first));
	assert_ok(fi_trecv(b->ep, &second, 1, NULL, FI_ADDR_UNSPEC, 0x1300, 0xff, &second));
	assert_ok(fi_trecv(b->ep, &third, 1, NULL, A, 0x1200, 0xff, &third));
	assert_ok(fi_inject(a->ep, "u", 1, B));
	assert_ok(fi_tinject(a->ep, "a", 1, B, 0x1234));
	assert_ptr_equal(next_entry(b->rx).op_context, &third);
	assert_ok(fi_tinject(c->ep, "x", 1, B, 0x13ff));
	assert_int_equal(next_entry(b->rx).tag, 0x13ff);
	assert_ok(fi_tinject(c->ep, "c", 1, B, 0x1201));
	assert_ptr_equal(next_entry(b->rx).op_context, &first);
	assert_true(first == 'c' && second == 'x' && third == 'a');
}

static void sends_match_in_order_whatever_their_size(void **state)
{
	enum {
		COUNT = 40
	};
	char *out = make_pattern(LARGE + 3, 3), *in = malloc(LARGE + 3);

	for (size_t i = 0; i < COUNT; i++)
		assert_ok(fi_tsenddata(a->ep, out, sizes[i * 5 % ARRAY_SIZE(sizes)], NULL, i, B, i,
				       NULL));
	for (size_t i = 0; i < COUNT; i++) {
		assert_ok(fi_trecv(b->ep, in, LARGE + 3, NULL, A, 0, UINT64_MAX, NULL));
		assert_int_equal(next_entry(b->rx).data, i);
	}
	for (size_t i = 0; i < COUNT; i++)
		next_entry(a->tx);
	free(out);
	free(in);
}

static ssize_t search(uint64_t tag, struct fi_context *context, void *buffer, size_t size,
		      uint64_t flags)
{
	struct fi_msg_tagged message = {
		.msg_iov = &(struct iovec){buffer, size},
		.iov_count = buffer != NULL,
		.addr = FI_ADDR_UNSPEC,
		.tag = tag,
		.context = context,
	};

	return fi_trecvmsg(b->ep, &message, flags);
}

/* Returns once everything that A has sent so far has reached B. */
static void await_delivery(void)
{
	assert_ok(fi_trecv(b->ep, NULL, 0, NULL, A, 999, 0, NULL));
	assert_ok(fi_tinject(a->ep, NULL, 0, B, 999));
	assert_int_equal(next_entry(b->rx).tag, 999);
}

static void peek_claim_and_discard(size_t size)
{
	char *out = make_pattern(size, 4), *in = malloc(size);
	struct fi_context context, other;
	struct fi_cq_tagged_entry entry;

	for (uint64_t tag = 1; tag <= 3; tag++)
		assert_ok(fi_tsenddata(a->ep, out, size, NULL, tag * 11, B, tag, NULL));
	await_delivery();
	assert_ok(search(1, &context, NULL, 0, FI_PEEK));
	entry = next_entry(b->rx);
	assert_true(entry.len == size && entry.tag == 1 && entry.data == 11 && !entry.buf);
	assert_ok(search(1, &context, NULL, 0, FI_PEEK | FI_CLAIM));
	assert_int_equal(next_entry(b->rx).len, size);
	assert_ok(search(2, &other, NULL, 0, FI_PEEK | FI_CLAIM));
	assert_ptr_equal(next_entry(b->rx).op_context, &other);
	assert_ok(search(3, NULL, NULL, 0, FI_PEEK | FI_DISCARD));
	assert_int_equal(next_entry(b->rx).data, 33);
	for (uint64_t tag = 1; tag <= 3; tag++) {
		assert_ok(search(tag, NULL, NULL, 0, FI_PEEK));
		next_error(b->rx, FI_ENOMSG);
	}
	assert_ok(search(0, &other, NULL, 0, FI_CLAIM | FI_DISCARD));
	assert_ptr_equal(next_entry(b->rx).op_context, &other);
	assert_ok(search(0, &context, in, size, FI_CLAIM));
	assert_int_equal(next_entry(b->rx).data, 11);
	assert_pattern(in, size, 4);
	assert_int_equal(search(0, &context, in, size, FI_CLAIM), -FI_EINVAL);
	for (int i = 0; i < 3; i++)
		next_entry(a->tx);
	free(out);
	free(in);
}

static void waiting_messages_are_peeked_claimed_and_discarded(void **state)
{
	peek_claim_and_discard(100);
	peek_claim_and_discard(LARGE);
}

static size_t heap_in_use(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

static void large_unexpected_messages_wait_at_the_sender(void **state)
{
	enum {
		COUNT = 24
	};
	char *out = make_pattern(LARGE, 5), *in = malloc(LARGE);
	size_t before = heap_in_use();

	for (uint64_t tag = 0; tag < COUNT; tag++)
		assert_ok(fi_tsend(a->ep, out, LARGE, NULL, B, tag, NULL));
	await_delivery();
	assert_empty(a->tx);
	assert_true(heap_in_use() < before + COUNT / 4 * LARGE);
	for (uint64_t tag = COUNT; tag--;) {
		assert_ok(fi_trecv(b->ep, in, LARGE, NULL, A, tag, 0, NULL));
		next_entry(b->rx);
		next_entry(a->tx);
		assert_pattern(in, LARGE, 5);
	}
	free(out);
	free(in);
}

static void cancel_takes_back_one_receive(void **state)
{
	struct fi_cq_err_entry entry = {0};
	char first, second;

	assert_ok(fi_trecv(b->ep, &first, 1, NULL, A, 1, 0, &first));
	assert_ok(fi_recv(b->ep, &second, 1, NULL, FI_ADDR_UNSPEC, &second));
	assert_ok(fi_cancel(&b->ep->fid, &first));
	eventually(fi_cq_readerr(b->rx, &entry, 0) == 1);
	assert_true(entry.err == FI_ECANCELED && entry.op_context == &first);
	assert_int_equal(entry.flags, FI_TAGGED | FI_RECV);
	assert_ok(fi_cancel(&b->ep->fid, &first));
	assert_ok(fi_tinject(a->ep, "t", 1, B, 1));
	assert_ok(fi_inject(a->ep, "u", 1, B));
	assert_ptr_equal(next_entry(b->rx).op_context, &second);
	assert_empty(b->rx);
}

static void truncation_is_the_receivers_error(void **state)
{
	for (size_t size = 100; size <= LARGE; size *= 100) {
		char *out = make_pattern(size, 6), in[11] = {0};
		struct fi_cq_err_entry entry;

		assert_ok(fi_tsenddata(a->ep, out, size, NULL, 42, B, 5, NULL));
		assert_ok(fi_trecv(b->ep, in, 10, NULL, A, 0, 0xf, in));
		entry = next_error(b->rx, FI_ETRUNC);
		assert_true(entry.op_context == in && entry.tag == 5 && entry.data == 42);
		assert_int_equal(entry.len, 10);
		assert_int_equal(entry.olen, size - 10);
		assert_pattern(in, 10, 6);
		assert_int_equal(in[10], 0);
		next_entry(a->tx);
		free(out);
	}
}

static void multi_receive_fills_buffers_in_turn(void **state)
{
	static char buffers[2][4 * 1021];
	char *out = make_pattern(1021, 7);
	size_t least = 1021;

	assert_ok(fi_setopt(&b->ep->fid, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV, &least,
			    sizeof(least)));
	for (uint64_t i = 0; i < 3; i++)
		assert_ok(fi_senddata(a->ep, out, 1021, NULL, i, B, NULL));
	await_delivery();
	for (int i = 0; i < 2; i++) {
		struct fi_msg message = {.msg_iov = &(struct iovec){buffers[i], 4 * 1021},
					 .iov_count = 1,
					 .addr = FI_ADDR_UNSPEC,
					 .context = buffers[i]};

		assert_ok(fi_recvmsg(b->ep, &message, FI_MULTI_RECV));
	}
	for (uint64_t i = 3; i < 8; i++)
		assert_ok(fi_senddata(a->ep, out, 1021, NULL, i, B, NULL));
	for (uint64_t i = 0; i < 8; i++) {
		struct fi_cq_tagged_entry entry = next_entry(b->rx);

		assert_ptr_equal(entry.op_context, buffers[i / 4]);
		assert_ptr_equal(entry.buf, buffers[i / 4] + i % 4 * 1021);
		assert_true(entry.data == i && entry.len == 1021);
		assert_pattern(entry.buf, 1021, 7);
		assert_int_equal(entry.flags & FI_MULTI_RECV, i % 4 == 3 ? FI_MULTI_RECV : 0);
		next_entry(a->tx);
	}
	free(out);
}

static void a_full_queue_asks_for_a_retry_and_loses_nothing(void **state)
{
	uint64_t total = 3 * a->info->tx_attr->size, sent = 0, received = 0, value;
	instant_t start = test_now();

	while (received < total) {
		ssize_t result = 0;

		while (sent < total && !(result = fi_tinject(a->ep, &sent, sizeof(sent), B, 0)))
			sent++;
		assert_true(!result || result == -FI_EAGAIN);
		assert_empty(a->tx);
		for (; received < sent; received++) {
			assert_ok(fi_trecv(b->ep, &value, sizeof(value), NULL, A, 0, 0, NULL));
			next_entry(b->rx);
			assert_int_equal(value, received);
		}
		test_keep_waiting(start, "room in the queue");
	}
}

static void selective_completion_reports_only_what_asks(void **state)
{
	struct fi_msg_tagged message = {.addr = B, .tag = 1};

	assert_ok(fi_trecv(b->ep, NULL, 0, NULL, A, 1, 0, NULL));
	assert_ok(fi_tsendmsg(a->ep, &message, 0));
	message.context = &message;
	assert_ok(fi_tsendmsg(a->ep, &message, FI_COMPLETION));
	message.addr = A;
	assert_ok(fi_trecvmsg(b->ep, &message, FI_COMPLETION));
	assert_ptr_equal(next_entry(a->tx).op_context, &message);
	assert_ptr_equal(next_entry(b->rx).op_context, &message);
	assert_empty(a->tx);
	assert_empty(b->rx);
}

static void counters_count_silent_operations_and_errors(void **state)
{
	char byte;

	assert_ok(fi_recv(b->ep, &byte, 1, NULL, A, NULL));
	assert_ok(fi_inject(a->ep, "x", 1, B));
	assert_ok(fi_cntr_wait(b->received, 1, PATIENCE_MS));
	assert_ok(fi_send(a->ep, "long", 4, NULL, B, NULL));
	assert_ok(fi_cntr_wait(a->sent, 2, PATIENCE_MS));
	assert_ok(fi_recv(b->ep, &byte, 1, NULL, A, NULL));
	next_error(b->rx, FI_ETRUNC);
	assert_int_equal(fi_cntr_readerr(b->received), 1);
	assert_int_equal(fi_cntr_read(b->received), 1);
	assert_int_equal(fi_cntr_read(a->sent), 2);
	assert_int_equal(fi_cntr_read(a->accessed), 0);
	assert_empty(a->tx);
}

static void an_unknown_source_is_received_and_matched_once_known(void **state)
{
	struct fi_cq_tagged_entry entry;
	fi_addr_t address = A;

	assert_ok(fi_av_remove(b->av, &address, 1, 0));
	assert_int_equal(fi_inject(b->ep, NULL, 0, A), -FI_EINVAL);
	assert_ok(fi_tinject(a->ep, NULL, 0, B, 1));
	assert_ok(fi_tinject(a->ep, NULL, 0, B, 2));
	assert_ok(fi_trecv(b->ep, NULL, 0, NULL, FI_ADDR_UNSPEC, 2, 0, NULL));
	assert_int_equal(fi_cq_sreadfrom(b->rx, &entry, 1, &address, NULL, PATIENCE_MS), 1);
	assert_int_equal(address, FI_ADDR_NOTAVAIL);
	assert_int_equal(fi_av_insert(b->av, a->name, 1, &address, 0, NULL), 1);
	assert_ok(fi_trecv(b->ep, NULL, 0, NULL, address, 1, 0, NULL));
	assert_int_equal(next_entry(b->rx).tag, 1);
}

static void an_unknown_source_is_named_in_an_error_on_request(void **state)
{
	char name[FI_NAME_MAX], byte;
	struct fi_cq_err_entry entry = {.err_data = name, .err_data_size = sizeof(name)};
	fi_addr_t address = A;

	assert_ok(fi_av_remove(b->av, &address, 1, 0));
	for (int i = 0; i < 3; i++)
		assert_ok(fi_inject(a->ep, "s", 1, B));
	assert_ok(fi_recv(b->ep, &byte, 1, NULL, FI_ADDR_UNSPEC, &byte));
	eventually(fi_cq_readerr(b->rx, &entry, 0) == 1);
	assert_true(entry.err == FI_EADDRNOTAVAIL && entry.op_context == &byte && byte == 's');
	assert_true(entry.err_data == name && entry.err_data_size == name_length());
	assert_memory_equal(name, a->name, name_length());

	/* Given no buffer for the name, the queue points to its own. */
	assert_ok(fi_recv(b->ep, &byte, 1, NULL, FI_ADDR_UNSPEC, NULL));
	entry = next_error(b->rx, FI_EADDRNOTAVAIL);
	assert_int_equal(fi_av_insert(b->av, entry.err_data, 1, NULL, 0, NULL), 1);
	assert_ok(fi_recv(b->ep, &byte, 1, NULL, FI_ADDR_UNSPEC, NULL));
	next_entry(b->rx);
	assert_true(fi_cntr_read(b->received) == 3 && !fi_cntr_readerr(b->received));
}

static void receives_match_in_posting_order_directed_or_not(void **state)
{
	const fi_addr_t sources[] = {FI_ADDR_UNSPEC, A, A, FI_ADDR_UNSPEC, A};
	size_t in[ARRAY_SIZE(sources)];

	for (size_t i = 0; i < ARRAY_SIZE(in); i++)
		assert_ok(fi_recv(b->ep, &in[i], sizeof(i), NULL, sources[i], NULL));
	for (size_t i = 0; i < ARRAY_SIZE(in); i++)
		assert_ok(fi_inject(a->ep, &i, sizeof(i), B));
	for (size_t i = 0; i < ARRAY_SIZE(in); i++)
		next_entry(b->rx);
	for (size_t i = 0; i < ARRAY_SIZE(in); i++)
		assert_int_equal(in[i], i);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		NODE_TEST(every_size_reaches_oneself_a_neighbour_and_a_peer),
		SHAPED_TEST(vectors_are_gathered_and_scattered, .av_type = FI_AV_MAP),
		NODE_TEST(inject_copies_and_does_not_complete),
		NODE_TEST(closing_delivers_what_was_injected),
		NODE_TEST(wildcards_and_sources_select),
		NODE_TEST(sends_match_in_order_whatever_their_size),
		NODE_TEST(waiting_messages_are_peeked_claimed_and_discarded),
		NODE_TEST(large_unexpected_messages_wait_at_the_sender),
		NODE_TEST(cancel_takes_back_one_receive),
		NODE_TEST(truncation_is_the_receivers_error),
		NODE_TEST(multi_receive_fills_buffers_in_turn),
		NODE_TEST(a_full_queue_asks_for_a_retry_and_loses_nothing),
		SHAPED_TEST(selective_completion_reports_only_what_asks,
			    .bind_flags = FI_SELECTIVE_COMPLETION),
		SHAPED_TEST(counters_count_silent_operations_and_errors,
			    .bind_flags = FI_SELECTIVE_COMPLETION, .counters = true),
		NODE_TEST(an_unknown_source_is_received_and_matched_once_known),
		SHAPED_TEST(an_unknown_source_is_named_in_an_error_on_request,
			    .caps = FI_SOURCE_ERR, .counters = true),
		NODE_TEST(receives_match_in_posting_order_directed_or_not),
	};

	return cmocka_run_group_tests(tests, open_domains, close_domains);
}
