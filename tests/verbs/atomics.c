/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "verbs/conformance.h"

#define ATOMIC_ROW(op, type, ...)                                               \
	{                                                                       \
		SUET_ATOMIC_##op, SUET_TYPE_##type, SIZE_OF_##type, __VA_ARGS__ \
	}

enum {
	SIZE_OF_INT8 = 1,
	SIZE_OF_UINT16 = 2,
	SIZE_OF_INT32 = 4,
	SIZE_OF_UINT32 = 4,
	SIZE_OF_FLOAT = 4,
	SIZE_OF_INT64 = 8,
	SIZE_OF_UINT64 = 8,
	SIZE_OF_DOUBLE = 8,
};

static void each_operation_returns_the_old_value_and_leaves_the_new(void)
{
	static const struct {
		enum suet_atomic_op op;
		enum suet_atomic_type type;
		size_t size;
		uint64_t before, operand, compare, after;
	} rows[] = {
		ATOMIC_ROW(SUM, UINT64, UINT32_MAX, 2, 0, 0x100000001),
		ATOMIC_ROW(SUM, UINT32, UINT32_MAX, 2, 0, 1),
		ATOMIC_ROW(SUM, INT8, 0xff, 2, 0, 1),
		ATOMIC_ROW(SUM, FLOAT, 0x3fc00000, 0x3fc00000, 0, 0x40400000), /* 1.5 + 1.5 */
		ATOMIC_ROW(PROD, DOUBLE, 0x4000ULL << 48, 0x4008ULL << 48, 0, 0x4018ULL << 48),
		ATOMIC_ROW(DIFF, UINT16, 1, 3, 0, 0xfffe),
		ATOMIC_ROW(MIN, INT32, 1, UINT32_MAX, 0, UINT32_MAX),
		ATOMIC_ROW(MIN, UINT32, 1, UINT32_MAX, 0, 1),
		ATOMIC_ROW(MAX, INT64, UINT64_MAX, 1, 0, 1),
		ATOMIC_ROW(LOR, UINT32, 0, 4, 0, 1),
		ATOMIC_ROW(LAND, UINT32, 2, 4, 0, 1),
		ATOMIC_ROW(LXOR, UINT32, 2, 4, 0, 0),
		ATOMIC_ROW(BOR, UINT64, 6, 3, 0, 7),
		ATOMIC_ROW(BAND, UINT64, 6, 3, 0, 2),
		ATOMIC_ROW(BXOR, UINT64, 6, 3, 0, 5),
		ATOMIC_ROW(READ, UINT32, 6, 3, 0, 6),
		ATOMIC_ROW(WRITE, UINT32, 6, 3, 0, 3),
		ATOMIC_ROW(WRITE, UINT64, 6, UINT64_MAX, 0, UINT64_MAX),
		ATOMIC_ROW(CSWAP, UINT32, 6, 3, 6, 3),
		ATOMIC_ROW(CSWAP, UINT32, 6, 3, 5, 6),
		ATOMIC_ROW(CSWAP, UINT64, 6, 3, 6, 3),
		ATOMIC_ROW(CSWAP, UINT64, 6, 3, 0x100000006, 6),
		ATOMIC_ROW(CSWAP_NE, UINT64, 6, 3, 5, 3),
		ATOMIC_ROW(CSWAP_LE, UINT64, 6, 3, 6, 3),
		ATOMIC_ROW(CSWAP_LT, UINT64, 6, 3, 6, 6),
		ATOMIC_ROW(CSWAP_GE, UINT64, 6, 3, 5, 6),
		ATOMIC_ROW(CSWAP_GT, INT64, UINT64_MAX, 3, 0, 3),
		ATOMIC_ROW(MSWAP, UINT16, 0x1234, 0xabcd, 0x0ff0, 0x1bc4),
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		size_t at = 16 * i, size = rows[i].size;

		memcpy(far.buffer + at, &rows[i].before, size);
		assert_int_equal(perform(ATOMIC, .at = at, .remote_at = at, .length = size,
					 .atomic = rows[i].op, .type = rows[i].type,
					 .operand = rows[i].operand, .compare = rows[i].compare)
					 .wc.opcode,
				 SUET_WC_ATOMIC);
		expect_bytes(&near, at, &rows[i].before, size);
		expect_bytes(&far, at, &rows[i].after, size);
	}
}

static void post_listed_atomic(enum suet_wr_opcode opcode, uint64_t compare_add, uint64_t swap)
{
	struct suet_sge sge = sge_of(&near, 0, 8);
	struct suet_send_wr *bad, request = {.sg_list = &sge,
					     .num_sge = 1,
					     .opcode = opcode,
					     .send_flags = SUET_SEND_SIGNALED};

	if (qp_type == SUET_QPT_RC)
		request.wr.atomic = (typeof(request.wr.atomic)){remote_address(far.mr, 0),
								compare_add, swap, far.mr->rkey};
	else
		request.wr.ru_atomic = (typeof(request.wr.ru_atomic)){
			suet_ah_to_ah_ex(near.ah), 0, 0, 0, far.mr->rkey64, compare_add, swap};
	assert_ok(suet_post_send(near.qp, &request, &bad));
}

static void the_classic_atomics_work_from_a_list(void)
{
	*(uint64_t *)(void *)far.buffer = 40;
	post_listed_atomic(SUET_WR_ATOMIC_FETCH_AND_ADD, 2, 0);
	assert_int_equal(expect_done().wc.opcode, SUET_WC_FETCH_ADD);
	expect_bytes(&near, 0, &(uint64_t){40}, 8);
	post_listed_atomic(SUET_WR_ATOMIC_CMP_AND_SWP, 42, 7);
	assert_int_equal(expect_done().wc.opcode, SUET_WC_COMP_SWAP);
	expect_bytes(&near, 0, &(uint64_t){42}, 8);
	expect_bytes(&far, 0, &(uint64_t){7}, 8);
}

static void the_classic_swap_works_from_its_builder(void)
{
	struct suet_qp_ex *qp = start_batch();
	struct suet_sge old = sge_of(&near, 0, 8);

	*(uint64_t *)(void *)far.buffer = 40;
	qp->wr_flags = SUET_SEND_SIGNALED;
	suet_wr_atomic_cmp_swp(qp, far.mr->rkey, remote_address(far.mr, 0), 40, 7);
	suet_wr_set_sge_list(qp, 1, &old);
	address_request(qp, REQUEST(ATOMIC));
	assert_ok(suet_wr_complete(qp));
	assert_int_equal(expect_done().wc.opcode, SUET_WC_COMP_SWAP);
	expect_bytes(&near, 0, &(uint64_t){40}, 8);
	expect_bytes(&far, 0, &(uint64_t){7}, 8);
}

static void each_addition_happens_exactly_once(void)
{
	enum {
		BATCH = 50,
		COUNT = 8 * BATCH
	};
	uint64_t *olds = (void *)near.buffer;
	bool seen[COUNT] = {0};

	memset(far.buffer, 0, 16);
	for (size_t first = 0; first < COUNT; first += BATCH) {
		struct suet_qp_ex *qp = start_batch();

		for (size_t i = 0; i < 2 * (size_t)BATCH; i++)
			build_request(qp, REQUEST(ATOMIC, .at = 8 * (first + i / 2),
						  .length = i % 2 ? 0 : 8, .remote_at = i % 2 * 8,
						  .atomic = SUET_ATOMIC_SUM,
						  .type = SUET_TYPE_UINT64, .operand = 1));
		assert_ok(suet_wr_complete(qp));
		for (size_t i = 0; i < 2 * (size_t)BATCH; i++)
			expect_done();
	}
	for (size_t i = 0; i < COUNT; i++) {
		assert_true(olds[i] < COUNT && !seen[olds[i]]);
		seen[olds[i]] = true;
	}
	accept_bytes(&near, 0, COUNT * sizeof(*olds));
	expect_bytes(&far, 0, (uint64_t[]){COUNT, COUNT}, 16);
}

static void a_misaligned_or_mismeasured_atomic_fails(void)
{
	post(ATOMIC, .remote_at = 4, .length = 8, .atomic = SUET_ATOMIC_SUM,
	     .type = SUET_TYPE_UINT64, .operand = 1);
	expect_failed(SUET_CAUSE_MISALIGNED);
	expect_usable();
	post(ATOMIC, .length = 4, .atomic = SUET_ATOMIC_SUM, .type = SUET_TYPE_UINT64,
	     .operand = 1);
	expect_failed(SUET_CAUSE_BAD_LENGTH);
}

const struct verbs_case atomic_cases[] = {
	CASE(each_operation_returns_the_old_value_and_leaves_the_new, RU | RC),
	CASE(the_classic_atomics_work_from_a_list, RU | RC),
	CASE(the_classic_swap_works_from_its_builder, RU | RC),
	CASE(each_addition_happens_exactly_once, RU | RC),
	CASE(a_misaligned_or_mismeasured_atomic_fails, RU | RC),
	{0},
};
