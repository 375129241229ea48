/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* That chains and packing save frames, and that XDP serves regions by itself. */
#include "verbs/remote.h"

#define BATCH 64
#define OFFLOAD_SIZE (64 * KIB)

/* Returns how many frames near sent for a batch of small writes. */
static uint64_t frames_for(bool chained)
{
	struct suet_stride stride = {{(uintptr_t)near.buffer, 0, 8, 0}, 8, 8, BATCH, 0};
	uint64_t before = counter(&near, "tx_packets");
	struct suet_qp_ex *qp = start_batch();

	for (size_t i = 0; !chained && i < BATCH; i++)
		build_request(qp, REQUEST(WRITE, .at = 8 * i, .remote_at = 8 * i, .length = 8,
					  .unsignalled = true));
	if (chained) {
		qp->wr_flags = 0;
		suet_wr_chain_write(qp, far.mr->rkey64);
		address_request(qp, REQUEST(WRITE));
		suet_wr_set_stride(qp, near.mr->lkey, &stride);
	}
	assert_ok(suet_wr_complete(qp));
	assert_ok(suet_drain_qp(near.qp, PATIENCE_MS));
	expect_empty(near.send_cq);
	expect_bytes(&far, 0, near.buffer, 8 * (size_t)BATCH);
	memset(far.buffer, 0, 8 * (size_t)BATCH);
	accept_bytes(&far, 0, 8 * (size_t)BATCH);
	return counter(&near, "tx_packets") - before;
}

static void small_writes_and_pieces_share_frames(void)
{
	eventually(frames_for(false) <= BATCH / 8);
	assert_in_range(frames_for(true), 1, 2);
}

static void a_target_without_extensions_gets_standard_packets(void)
{
	for (int round = 0; round < 6; round++)
		assert_true(frames_for(round % 2) >= BATCH);
	assert_int_equal(counter(&near, "tx_packed_messages"), 0);
}

static void packing_can_be_turned_off_alone(void)
{
	open_side(&near, &(struct suet_open_attr){.flags = SUET_OPEN_NO_PACK});
	open_side(&far, &medium->far);
	join_sides((struct qp_options){0});
	eventually(frames_for(true) <= 2);
	assert_int_equal(frames_for(false), BATCH);
}

static struct suet_mr *make_offloaded(int access)
{
	struct suet_mr_init_attr attr = {.length = OFFLOAD_SIZE, .access = access};
	struct suet_mr *region = own(MR, suet_alloc_offload_mr(far.pd, &attr));

	assert_true(region->rkey64 & SUET_KEY_IDEMPOTENT_SAFE);
	pattern_fill(region->addr, OFFLOAD_SIZE, FAR_ID);
	return region;
}

static struct suet_mr *make_open_offloaded(void)
{
	return make_offloaded(ALL_ACCESS);
}

static void a_stopped_process_is_read_and_written(void)
{
	static const size_t lengths[] = {1, 64, 200, 1023, 1024, 1025, OFFLOAD_SIZE};
	struct peer target;

	start_target(&target, make_open_offloaded);
	peer_pause(&target);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		size_t at = (i + 1) * OFFLOAD_SIZE;

		perform(READ, .at = at, .length = lengths[i]);
		assert_int_equal(pattern_match(near.buffer + at, lengths[i], FAR_ID), lengths[i]);
		accept_bytes(&near, at, lengths[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		perform(WRITE, .length = lengths[i]);
	peer_resume(&target);
	finish_target(&target, OFFLOAD_SIZE);
}

static void an_offloaded_region_keeps_its_rights_range_and_lifetime(void)
{
	struct suet_mr *region = make_offloaded(SUET_ACCESS_REMOTE_READ);
	uint64_t key = region->rkey64;

	post(WRITE, .region = region, .length = 8);
	expect_failed(SUET_CAUSE_NO_RIGHTS);
	post(READ, .region = region, .remote_at = OFFLOAD_SIZE - 7, .length = 8);
	expect_failed(SUET_CAUSE_OUT_OF_RANGE);
	post(READ, .region = region, .length = 8, .jkey = make_job_key(&near, job_id + 1)->jkey);
	expect_failed(SUET_CAUSE_WRONG_JOB);
	assert_int_equal(pattern_match(region->addr, OFFLOAD_SIZE, FAR_ID), OFFLOAD_SIZE);
	assert_ok(destroy(region));
	post(READ, .key = key, .length = 8);
	expect_failed(SUET_CAUSE_BAD_KEY);
}

static void the_engine_serves_what_xdp_cannot(void)
{
	struct suet_mr *region = make_open_offloaded();

	perform(READ, .region = region, .length = OFFLOAD_SIZE);
	expect_bytes(&near, 0, region->addr, OFFLOAD_SIZE);
	perform(WRITE, .region = region, .at = 1, .length = OFFLOAD_SIZE, .immediate_bits = 64);
	expect_received();
	assert_memory_equal(region->addr, near.buffer + 1, OFFLOAD_SIZE);
	perform(ATOMIC, .region = region, .atomic = SUET_ATOMIC_WRITE, .type = SUET_TYPE_UINT64,
		.operand = 42);
	assert_int_equal(*(uint64_t *)region->addr, 42);
}

static const struct verbs_case offload_cases[] = {
	CASE(an_offloaded_region_keeps_its_rights_range_and_lifetime, RU),
	CASE(the_engine_serves_what_xdp_cannot, RU),
	CASE(a_stopped_process_is_read_and_written, RU | BARE),
	{0},
};

static const struct verbs_case frame_cases[] = {
	CASE(small_writes_and_pieces_share_frames, RU),
	CASE(packing_can_be_turned_off_alone, RU | BARE),
	{0},
};

static const struct verbs_case standard_cases[] = {
	CASE(a_target_without_extensions_gets_standard_packets, RU),
	{0},
};

int main(void)
{
	return RUN(&over_veth, frame_cases, offload_cases) | RUN(&over_bad_path, offload_cases) |
	       RUN(&without_extensions, standard_cases);
}
