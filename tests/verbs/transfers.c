/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Sends, writes and reads. */
#include <endian.h>

#include "verbs/conformance.h"

/* Moves @length bytes between near offset @at and far offset @remote_at, and checks them. */
static void transfer(enum operation operation, size_t at, size_t remote_at, size_t length)
{
	static const enum suet_wc_opcode opcodes[] = {
		[SEND] = SUET_WC_SEND, [WRITE] = SUET_WC_RDMA_WRITE, [READ] = SUET_WC_RDMA_READ};
	struct suet_wc wc;

	if (operation == SEND)
		post_receive(length, remote_at, length);
	wc = perform(operation, .id = length, .at = at, .remote_at = remote_at, .length = length)
		     .wc;
	assert_int_equal(wc.wr_id, length);
	assert_int_equal(wc.opcode, opcodes[operation]);
	assert_int_equal(wc.qp_num, near.qp->qp_num);
	if (operation == READ) {
		assert_int_equal(wc.byte_len, length);
		expect_bytes(&near, at, far.expected + remote_at, length);
		return;
	}
	if (operation == SEND) {
		wc = expect_received().wc;
		assert_int_equal(wc.wr_id, length);
		assert_int_equal(wc.opcode, SUET_WC_RECV);
		assert_int_equal(wc.qp_num, far.qp->qp_num);
		assert_int_equal(wc.byte_len, receive_header() + length);
		assert_false(wc.wc_flags & SUET_WC_WITH_IMM);
		accept_bytes(&far, remote_at, receive_header());
	}
	expect_bytes(&far, remote_at + receive_header(), near.expected + at, length);
}

static void transfer_every_size(enum operation operation)
{
	size_t mtu = payload_mtu();
	const size_t sizes[] = {0,	 1,	      7,     8,	      63,	    64,
				65,	 255,	      257,   mtu - 1, mtu,	    mtu + 1,
				2 * mtu, 2 * mtu + 1, 65535, 65536,   300 * KIB + 3};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (qp_type != SUET_QPT_UD || sizes[i] <= mtu)
			transfer(operation, 3 * i, 5 * i, sizes[i]);
	if (qp_type != SUET_QPT_UD)
		transfer(operation, 0, 0, BUFFER_SIZE);
	expect_empty(far.recv_cq);
}

static void sends_of_every_size_arrive_whole_with_one_completion(void)
{
	transfer_every_size(SEND);
}

static void writes_of_every_size_are_in_memory_on_completion(void)
{
	transfer_every_size(WRITE);
}

static void reads_of_every_size_return_the_region(void)
{
	transfer_every_size(READ);
}

/* Lays @lengths out backwards in a buffer, with gaps. Returns their sum. */
static size_t scatter(const struct side *side, const size_t *lengths, struct suet_sge *sges)
{
	size_t total = 0;

	for (size_t i = 0; i < MAX_SGES; i++) {
		sges[i] = sge_of(side, (MAX_SGES - i) * 64 * KIB + i, lengths[i]);
		total += lengths[i];
	}
	return total;
}

static const uint8_t *gather(const struct side *side, const struct suet_sge *sges)
{
	static uint8_t joined[BUFFER_SIZE];

	for (size_t i = 0, at = 0; i < MAX_SGES; at += sges[i++].length)
		memcpy(joined + at, side->buffer + (sges[i].addr - (uintptr_t)side->buffer),
		       sges[i].length);
	return joined;
}

static void expect_scattered(struct side *side, const struct suet_sge *sges, const uint8_t *bytes)
{
	for (size_t i = 0; i < MAX_SGES; bytes += sges[i++].length)
		expect_bytes(side, sges[i].addr - (uintptr_t)side->buffer, bytes, sges[i].length);
}

static void uneven_vectors_keep_their_place(void)
{
	size_t mtu = payload_mtu();
	const size_t ours[MAX_SGES] = {1, mtu - 1, 0, mtu + 1, 3, 5 * mtu, 0, 40000};
	const size_t theirs[MAX_SGES] = {0, 39999, mtu, 2, 2 * mtu, 4 * mtu + 2, 1, 0};
	struct suet_sge sges[MAX_SGES], receive[MAX_SGES];
	size_t total = scatter(&near, ours, sges);

	assert_int_equal(scatter(&far, theirs, receive), total);
	assert_ok(try_post_sges(0, receive, MAX_SGES));
	perform(SEND, .sges = sges, .sge_count = MAX_SGES);
	assert_int_equal(expect_received().wc.byte_len, total);
	expect_scattered(&far, receive, gather(&near, sges));

	perform(WRITE, .sges = sges, .sge_count = MAX_SGES, .remote_at = 9);
	expect_bytes(&far, 9, gather(&near, sges), total);

	perform(READ, .sges = sges, .sge_count = MAX_SGES, .remote_at = 700 * KIB);
	expect_scattered(&near, sges, far.buffer + 700 * KIB);
}

static void expect_immediate(const struct suet_wc_ex *completion, unsigned int bits)
{
	assert_true(completion->wc.wc_flags & SUET_WC_WITH_IMM);
	assert_int_equal(be32toh(completion->wc.imm_data), (uint32_t)IMMEDIATE);
	assert_int_equal(be64toh(completion->imm64_data),
			 bits == 64 ? IMMEDIATE : (uint32_t)IMMEDIATE);
}

static unsigned int widest_immediate(void)
{
	return qp_type == SUET_QPT_RU ? 64 : 32;
}

static void a_send_carries_its_immediate(void)
{
	const size_t sizes[] = {0, 8, qp_type == SUET_QPT_UD ? payload_mtu() : 100 * KIB};

	for (unsigned int bits = 32; bits <= widest_immediate(); bits += 32) {
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
			struct suet_wc_ex completion;

			post_receive(0, 0, sizes[i]);
			perform(SEND, .at = bits, .length = sizes[i], .immediate_bits = bits);
			completion = expect_received();
			expect_immediate(&completion, bits);
			accept_bytes(&far, 0, receive_header());
			expect_bytes(&far, receive_header(), near.buffer + bits, sizes[i]);
		}
	}
}

static void write_with_immediates(bool uses_receive)
{
	const size_t sizes[] = {0, 8, 200 * KIB};

	for (unsigned int bits = 32; bits <= widest_immediate(); bits += 32) {
		for (size_t i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
			size_t at = bits + i, length = sizes[i / 2];
			struct suet_wc_ex completion;

			if (uses_receive)
				assert_ok(try_post_sges(77, NULL, 0));
			post(WRITE, .at = at, .length = length, .immediate_bits = bits,
			     .key = i % 2 ? far.mr->rkey : 0);
			completion = expect_received();
			expect_bytes(&far, 0, near.buffer + at, length);
			expect_immediate(&completion, bits);
			assert_int_equal(completion.wc.opcode, SUET_WC_RECV_RDMA_WITH_IMM);
			assert_int_equal(completion.wc.byte_len, length);
			assert_int_equal(completion.wc.wr_id, uses_receive ? 77 : 0);
			assert_int_equal(!(completion.wc.wc_flags & SUET_WC_NO_RECEIVE),
					 uses_receive);
			expect_done();
		}
	}
}

static void a_writes_immediate_follows_its_data_and_leaves_receives_alone(void)
{
	post_receive(5, 0, 0);
	write_with_immediates(false);
	perform(SEND);
	assert_int_equal(expect_received().wc.wr_id, 5);
}

static void a_writes_immediate_uses_a_receive_on_rc_or_when_asked(void)
{
	join_sides((struct qp_options){.usage = SUET_QP_USAGE_IMM_DATA_RQ});
	write_with_immediates(true);

	post(WRITE, .length = 8, .immediate_bits = 32);
	settle();
	expect_empty(far.recv_cq);
	assert_ok(try_post_sges(78, NULL, 0));
	assert_int_equal(expect_received().wc.wr_id, 78);
	expect_done();
	expect_bytes(&far, 0, near.buffer, 8);
}

static void a_receive_names_its_sender_and_job(void)
{
	struct suet_cq_init_attr_ex attr = {
		.cqe = 4,
		.wc_flags = SUET_WC_STANDARD_FLAGS | SUET_WC_EX_WITH_IMM64 |
			    SUET_WC_EX_WITH_SRC_ID | SUET_WC_EX_WITH_JOB_ID,
	};
	struct suet_cq_ex *cq = suet_create_cq_ex(far.context, &attr);

	assert_non_null(cq);
	near.recv_cq = medium->layout == ONE_QP ? suet_cq_ex_to_cq(cq) : near.recv_cq;
	far.recv_cq = own(CQ, suet_cq_ex_to_cq(cq));
	join_sides((struct qp_options){0});
	post_receive(9, 0, 0);
	perform(SEND, .immediate_bits = 64);
	eventually(!suet_start_poll(cq, &(struct suet_poll_cq_attr){0}));
	assert_int_equal(cq->wr_id, 9);
	assert_int_equal(cq->status, SUET_WC_SUCCESS);
	assert_int_equal(suet_wc_read_opcode(cq), SUET_WC_RECV);
	assert_int_equal(be64toh(suet_wc_read_imm64_data(cq)), IMMEDIATE);
	assert_int_equal(suet_wc_read_src_id(cq), NEAR_ID);
	assert_int_equal(suet_wc_read_src_qp(cq), NEAR_ID);
	assert_int_equal(suet_wc_read_job_id(cq), job_id);
	assert_memory_equal(&cq->current.peer, &near.gid, sizeof(near.gid));
	assert_int_equal(suet_next_poll(cq), ENOENT);
	suet_end_poll(cq);
}

static void a_datagram_can_be_answered_from_its_header(void)
{
	struct suet_grh *header = (void *)far.buffer;
	struct suet_sge sge = sge_of(&near, 0, sizeof(*header));
	struct suet_recv_wr receive = {.sg_list = &sge, .num_sge = 1}, *bad_receive;
	struct suet_send_wr answer = {.opcode = SUET_WR_SEND, .send_flags = SUET_SEND_SIGNALED},
			    *bad;
	struct suet_wc wc;

	post_receive(0, 0, 0);
	perform(SEND);
	wc = expect_received().wc;
	assert_true(wc.wc_flags & SUET_WC_GRH);
	assert_int_equal(wc.src_qp, near.qp->qp_num);
	assert_memory_equal(&header->sgid, &near.gid, sizeof(near.gid));
	assert_memory_equal(&header->dgid, &far.gid, sizeof(far.gid));

	assert_ok(suet_post_recv(near.qp, &receive, &bad_receive));
	answer.wr.ud.ah = own(AH, suet_create_ah_from_wc(far.pd, &wc, header, 1));
	answer.wr.ud.remote_qpn = wc.src_qp;
	answer.wr.ud.remote_qkey = QKEY;
	assert_ok(suet_post_send(far.qp, &answer, &bad));
	assert_int_equal(expect_on(near.recv_cq, SUET_CAUSE_NONE).wc.src_qp, far.qp->qp_num);
	accept_bytes(&near, 0, sizeof(*header));
	accept_bytes(&far, 0, sizeof(*header));
}

static void remote_addresses_are_offsets_on_ru(void)
{
	struct suet_mr *region = make_region(&far, 1001, 100, ALL_ACCESS);

	perform(WRITE, .region = region, .length = 100);
	expect_bytes(&far, 1001, near.buffer, 100);
}

static void remote_addresses_count_from_the_iova_on_rc(void)
{
	const uint64_t iova = UINT64_C(0x7000000000000003);
	struct suet_mr *zero_based = make_region(&far, 0, 100, ALL_ACCESS | SUET_ACCESS_ZERO_BASED);
	struct suet_mr *moved =
		own(MR, suet_reg_mr_iova(far.pd, far.buffer + 200, 100, iova, ALL_ACCESS));

	perform(WRITE, .key = zero_based->rkey, .region = &(struct suet_mr){0}, .remote_at = 10,
		.length = 90);
	expect_bytes(&far, 10, near.buffer, 90);
	perform(WRITE, .key = moved->rkey, .region = &(struct suet_mr){0}, .remote_at = iova + 10,
		.length = 90);
	expect_bytes(&far, 210, near.buffer, 90);
}

static void address_listed(struct suet_send_wr *request, size_t remote_at)
{
	if (qp_type == SUET_QPT_RC) {
		request->wr.rdma.remote_addr = remote_address(far.mr, remote_at);
		request->wr.rdma.rkey = far.mr->rkey;
		return;
	}
	request->wr.ru_rdma.ah = suet_ah_to_ah_ex(near.ah);
	request->wr.ru_rdma.remote_addr = remote_at;
	request->wr.ru_rdma.rkey64 = far.mr->rkey64;
}

static void a_posted_list_does_every_operation(void)
{
	static const enum suet_wr_opcode opcodes[] = {
		SUET_WR_SEND, SUET_WR_SEND_WITH_IMM, SUET_WR_RDMA_WRITE,
		SUET_WR_RDMA_WRITE_WITH_IMM, SUET_WR_RDMA_READ};
	struct suet_send_wr list[ARRAY_SIZE(opcodes)], *bad;
	struct suet_sge64 source = {(uintptr_t)near.buffer, 100, near.mr->lkey64};
	struct suet_sge sink = sge_of(&near, 400, 100);
	unsigned int immediates = 0;

	for (size_t i = 0; i < ARRAY_SIZE(list); i++) {
		list[i] = (struct suet_send_wr){.next = &list[i + 1],
						.sg64_list = &source,
						.num_sge = 1,
						.opcode = opcodes[i],
						.send_flags = SUET_SEND_SIGNALED | SUET_SEND_SGE64,
						.imm_data = htobe32(42)};
		address_listed(&list[i], 100 * i);
	}
	list[4].next = NULL;
	list[4].sg_list = &sink;
	list[4].send_flags = SUET_SEND_SIGNALED;
	for (size_t i = 0; i < 3; i++) {
		struct suet_sge64 sge = {(uintptr_t)far.buffer + 100 * i, 100, far.mr->lkey64};
		struct suet_recv_wr64 receive = {.sg_list = &sge, .num_sge = 1}, *bad_receive;

		assert_ok(suet_post_recv64(far.qp, &receive, &bad_receive));
	}
	assert_ok(suet_post_send(near.qp, list, &bad));
	for (size_t i = 0; i < ARRAY_SIZE(list); i++)
		expect_done();
	for (size_t i = 0; i < 3; i++) {
		struct suet_wc wc = expect_received().wc;

		immediates += wc.wc_flags & SUET_WC_WITH_IMM && be32toh(wc.imm_data) == 42;
	}
	assert_int_equal(immediates, 2);
	for (size_t i = 0; i < 4; i++)
		expect_bytes(&far, 100 * i, near.buffer, 100);
	expect_bytes(&near, 400, far.buffer + 400, 100);
}

static void a_table_index_names_a_peer_until_it_is_removed(void)
{
	struct suet_ah_attr_ex address = address_of(&near, &far, far.qp->qp_num);

	assert_ok(suet_insert_addr(near.job, &address, 3));
	perform(WRITE, .length = 8, .by_index = true, .index = 3);
	expect_bytes(&far, 0, near.buffer, 8);
	assert_ok(suet_remove_addr(near.job, 3));
	post(WRITE, .at = 8, .length = 8, .by_index = true, .index = 3);
	expect_failed(SUET_CAUSE_BAD_ADDRESS_INDEX);
	post(WRITE, .at = 8, .length = 8, .by_index = true, .index = UINT32_MAX);
	expect_failed(SUET_CAUSE_BAD_ADDRESS_INDEX);
}

static void a_target_that_never_polls_is_served(void)
{
	post_receive(0, 0, 10 * KIB);
	far.asleep = true;
	perform(SEND, .length = 10 * KIB);
	expect_bytes(&far, 0, near.buffer, 10 * KIB);
	transfer(WRITE, 1, 2, 200 * KIB);
	transfer(READ, 3, 300 * KIB, 200 * KIB);
}

static void a_batch_of_small_messages_keeps_each_ones_data(void)
{
	enum {
		COUNT = 128,
		SIZE = 24
	};

	for (size_t round = 0; round < 3; round++) {
		struct suet_qp_ex *qp;

		for (size_t i = 0; i < COUNT / 2; i++)
			post_receive(i, 64 * KIB + i * SIZE, SIZE);
		qp = start_batch();
		for (size_t i = 0; i < COUNT; i++)
			build_request(qp,
				      REQUEST(i % 2 ? WRITE : SEND, .id = i, .at = i + round,
					      .remote_at = i * SIZE, .length = i % 2 ? SIZE : 1));
		assert_ok(suet_wr_complete(qp));
		for (size_t i = 0; i < COUNT; i++)
			expect_done();
		for (size_t i = 1, sum = 0; i < COUNT; i += 2) {
			size_t at = 64 * KIB + expect_received().wc.wr_id * SIZE;

			expect_bytes(&far, i * SIZE, near.buffer + i + round, SIZE);
			accept_bytes(&far, at, 1);
			sum += far.buffer[at] - near.buffer[i - 1 + round];
			assert_true(i < COUNT - 1 || !sum);
		}
	}
}

const struct verbs_case transfer_cases[] = {
	CASE(sends_of_every_size_arrive_whole_with_one_completion, RU | RC | UD),
	CASE(writes_of_every_size_are_in_memory_on_completion, RU | RC),
	CASE(reads_of_every_size_return_the_region, RU | RC),
	CASE(uneven_vectors_keep_their_place, RU | RC),
	CASE(a_send_carries_its_immediate, RU | RC | UD),
	CASE(a_writes_immediate_follows_its_data_and_leaves_receives_alone, RU),
	CASE(a_writes_immediate_uses_a_receive_on_rc_or_when_asked, RU | RC),
	CASE(a_receive_names_its_sender_and_job, RU),
	CASE(a_datagram_can_be_answered_from_its_header, UD),
	CASE(remote_addresses_are_offsets_on_ru, RU),
	CASE(remote_addresses_count_from_the_iova_on_rc, RC),
	CASE(a_posted_list_does_every_operation, RU | RC),
	CASE(a_table_index_names_a_peer_until_it_is_removed, RU),
	CASE(a_target_that_never_polls_is_served, RU | RC),
	CASE(a_batch_of_small_messages_keeps_each_ones_data, RU | RC),
	{0},
};
