/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Small same-host sends go as compact records, which only the counters may show. */
#include <endian.h>

#include "verbs/remote.h"

#define SLOT (64 * KIB)
#define SLOTS 12
/* Beyond the slots, for what RDMA touches. */
#define SCRATCH (SLOTS * SLOT)
#define LONG (SLOT - 100)
#define ROUNDS 150
#define FLOOD 600

static struct peer target;
static uint64_t sent_before, taken_before;

static uint64_t compact_sent(void)
{
	return counter(&near, "tx_briefs") - sent_before;
}

static uint64_t compact_received(void)
{
	return counter(&far, "rx_briefs") - taken_before;
}

static void start_counting(void)
{
	sent_before += compact_sent();
	if (far.context)
		taken_before += compact_received();
}

static void warm_up(void)
{
	start_counting();
	expect_usable();
	assert_true(compact_received());
	start_counting();
}

static void post_tagged(uint64_t id, uint64_t tag, size_t offset, size_t length)
{
	struct suet_sge sge = sge_of(&far, offset, length);

	assert_ok(suet_post_recv_ex(
		far.qp,
		&(struct suet_recv_wr_ex){.wr_id = id,
					  .sg_list = &sge,
					  .num_sge = 1,
					  .match = {.flags = SUET_RECV_TAGGED, .tag = tag}}));
}

static void post_receive_for(const struct request *request)
{
	if (request->operation == TAGGED)
		post_tagged(0, request->tag, 0, SLOT);
	else
		post_receive(0, 0, SLOT);
}

/*
 * Sends @request into receive 0. If that is posted @late, an untagged send is deferred and comes
 * again with a standard header, and a tagged one waits as an unexpected message.
 */
static struct suet_wc_ex carry(struct request request, bool late)
{
	uint64_t unexpected = counter(&far, "sends_deferred") + counter(&far, "messages_waiting");
	uint64_t packets = counter(&near, "tx_packets");
	struct suet_wc_ex completion;

	if (!late)
		post_receive_for(&request);
	start_counting();
	assert_ok(try_post(&request));
	if (late) {
		eventually(counter(&far, "sends_deferred") + counter(&far, "messages_waiting") >
			   unexpected);
		post_receive_for(&request);
	}
	assert_int_equal(expect_done().wc.byte_len, request.length);
	completion = expect_received();
	assert_int_equal(compact_sent(), 1);
	assert_int_equal(compact_received(), 1);
	assert_int_equal(counter(&near, "tx_packets") - packets,
			 1 + (late && request.operation == SEND));
	expect_bytes(&far, 0, near.buffer + request.at, request.length);
	completion.timestamp = 0;
	return completion;
}

static void a_compact_send_completes_as_any_send_does(void)
{
	static const struct request requests[] = {
		{SEND},
		{SEND, .at = 1, .length = 7, .flags = SUET_SEND_INLINE},
		{SEND, .at = 2, .length = 8, .immediate_bits = 32},
		{SEND, .at = 3, .length = 13, .flags = SUET_SEND_SOLICITED},
		{SEND, .at = 4, .length = 17},
		{SEND, .at = 5, .length = INLINE_SIZE, .flags = SUET_SEND_INLINE},
		{SEND, .at = 6, .length = 4000},
		{SEND, .at = 7, .length = 16, .immediate_bits = 64},
		{TAGGED, .at = 8, .length = 9, .tag = UINT64_MAX - 1},
		{TAGGED, .tag = 3, .immediate_bits = 64},
	};

	warm_up();
	for (const struct request *next = requests; next < requests + ARRAY_SIZE(requests);
	     next++) {
		struct suet_wc_ex compact, ordinary;

		if (qp_type == SUET_QPT_RC && next->operation == TAGGED)
			continue;
		compact = carry(*next, false);
		ordinary = carry(*next, true);
		assert_memory_equal(&compact, &ordinary, sizeof(compact));
	}
}

/* One burst of a stream. Send i goes to slot i. */
struct burst {
	struct request sends[SLOTS];
	unsigned int count, receives, requests;
};

static void post_receives(struct burst *burst, unsigned int up_to)
{
	for (; burst->receives < up_to; burst->receives++)
		post_receive(burst->receives, burst->receives * SLOT, SLOT);
}

static struct request random_send(uint64_t *dice, unsigned int index)
{
	static const size_t lengths[] = {0, 1, 8, 8, 16, 24, 200, 3000, LONG};
	struct request send = {SEND, .id = index, .at = index};

	send.length = lengths[random_next(dice) % ARRAY_SIZE(lengths)];
	send.immediate_bits = random_next(dice) % 4 ? 0 : 32;
	if (send.length <= INLINE_SIZE && random_next(dice) % 2)
		send.flags = SUET_SEND_INLINE;
	return send;
}

/* Sends that share a doorbell are packed, and those that go alone may be compact. */
static void post_sends(struct burst *burst, uint64_t *dice)
{
	struct suet_qp_ex *qp = start_batch();
	unsigned int left = random_next(dice) % 4 ? 1 : 3;

	for (; left && burst->count < SLOTS; left--, burst->count++, burst->requests++) {
		burst->sends[burst->count] = random_send(dice, burst->count);
		build_request(qp, &burst->sends[burst->count]);
	}
	assert_ok(suet_wr_complete(qp));
}

static void post_something(struct burst *burst, uint64_t *dice)
{
	switch (random_next(dice) % 12) {
	case 0:
		post(WRITE, .id = SLOTS, .length = LONG, .remote_at = SCRATCH);
		burst->requests++;
		break;
	case 1:
		post(READ, .id = SLOTS, .at = SCRATCH, .remote_at = SCRATCH + SLOT,
		     .length = random_next(dice) % 2 ? 8 : LONG);
		burst->requests++;
		break;
	case 2:
		/* A refusal would end an RC QP. */
		if (qp_type == SUET_QPT_RC)
			break;
		post(WRITE, .id = SLOTS + 1, .length = 8, .key = key_of(far.mr) ^ 1);
		burst->requests++;
		break;
	case 3 ... 5:
		run_engines();
		break;
	default:
		post_sends(burst, dice);
	}
}

static void expect_requests_end(const struct burst *burst)
{
	uint32_t ended = 0;

	for (unsigned int i = 0; i < burst->requests; i++) {
		struct suet_wc_ex completion = next_completion(near.send_cq);
		uint64_t id = completion.wc.wr_id;

		check_completion(completion, id > SLOTS ? SUET_CAUSE_BAD_KEY : SUET_CAUSE_NONE,
				 __FILE__, __LINE__);
		if (id < SLOTS && qp_type == SUET_QPT_RC)
			assert_int_equal(ended, (1U << id) - 1);
		ended |= id < SLOTS ? 1U << id : 0;
	}
	assert_int_equal(ended, (1U << SLOTS) - 1);
}

/* Returns the send, not among @seen, that @wc and the bytes in its slot are of. */
static unsigned int identify(const struct burst *burst, const struct suet_wc *wc, uint32_t seen,
			     bool ordered)
{
	for (unsigned int i = 0; i < SLOTS; i++) {
		const struct request *send = &burst->sends[i];

		if (!(seen >> i & 1) && (!ordered || i == wc->wr_id) &&
		    wc->byte_len == send->length &&
		    !(wc->wc_flags & SUET_WC_WITH_IMM) == !send->immediate_bits &&
		    !memcmp(far.buffer + wc->wr_id * SLOT, near.buffer + send->at, send->length))
			return i;
	}
	fail_msg("receive %ju has %u bytes that were not sent to it", (uintmax_t)wc->wr_id,
		 wc->byte_len);
	return 0;
}

static void expect_sends_arrive(const struct burst *burst, bool ordered)
{
	uint32_t seen = 0;

	for (unsigned int i = 0; i < SLOTS; i++) {
		struct suet_wc wc = expect_received().wc;

		if (qp_type == SUET_QPT_RC)
			assert_int_equal(wc.wr_id, i);
		seen |= 1U << identify(burst, &wc, seen, ordered);
		accept_bytes(&far, wc.wr_id * SLOT, wc.byte_len);
	}
}

static void run_stream(struct qp_options options)
{
	uint64_t dice = 1, packed = counter(&near, "tx_packed_messages");
	uint64_t deferred = counter(&far, "sends_deferred");

	join_sides(options);
	warm_up();
	for (int round = 0; round < ROUNDS; round++) {
		struct burst burst = {0};

		post_receives(&burst, round % 2 ? SLOTS : random_next(&dice) % SLOTS);
		while (burst.count < SLOTS)
			post_something(&burst, &dice);
		run_engines();
		post_receives(&burst, SLOTS);
		expect_requests_end(&burst);
		expect_sends_arrive(&burst, options.order || qp_type == SUET_QPT_RC);
	}
	expect_bytes(&far, SCRATCH, near.buffer, LONG);
	expect_bytes(&near, SCRATCH, far.buffer + SCRATCH + SLOT, LONG);
	/* Some went each way. */
	assert_in_range(compact_sent(), 1, ROUNDS * SLOTS - 1);
	assert_int_equal(compact_received(), compact_sent());
	assert_true(counter(&near, "tx_packed_messages") > packed);
	assert_true(counter(&far, "sends_deferred") > deferred);
}

static void compact_sends_mix_with_other_traffic(void)
{
	run_stream((struct qp_options){0});
}

static void compact_sends_keep_their_place_among_ordered_sends(void)
{
	run_stream((struct qp_options){.order = SUET_ORDER_SAS});
}

static void compact_sends_take_shared_receives(void)
{
	struct suet_srq_init_attr attr = {.attr = {.max_wr = QUEUE_DEPTH, .max_sge = 1}};

	run_stream((struct qp_options){.far_srq = own(SRQ, suet_create_srq(far.pd, &attr))});
}

static void a_compact_send_is_truncated_as_any_send_is(void)
{
	warm_up();
	post_receive(1, 0, 5);
	post(SEND, .length = 16);
	assert_int_equal(compact_sent(), 1);
	assert_int_equal(expect_on(far.recv_cq, SUET_CAUSE_TRUNCATED).wc.byte_len, 5);
	expect_failed(qp_type == SUET_QPT_RC ? SUET_CAUSE_RECEIVE_TOO_SMALL : SUET_CAUSE_NONE);
	expect_bytes(&far, 0, near.buffer, 5);
	expect_usable();
}

static void a_compact_send_touches_no_receive_that_has_a_bad_key(void)
{
	struct suet_sge sge = {(uintptr_t)far.buffer, 8, make_region(&far, 0, 8, 0)->lkey};

	warm_up();
	assert_ok(try_post_sges(1, &sge, 1));
	post(SEND, .length = 8);
	assert_int_equal(compact_sent(), 1);
	expect_on(far.recv_cq, SUET_CAUSE_BAD_LOCAL_KEY);
	expect_failed(SUET_CAUSE_REFUSED);
	expect_usable();
}

static void a_refused_compact_send_fails_alone(void)
{
	struct suet_ah *nobody = make_far_ah(far.qp->qp_num ^ 1 << 23);

	warm_up();
	post_receive(1, 0, 8);
	post_receive(2, 8, 8);
	post(SEND, .id = 1, .length = 8);
	post(SEND, .id = 2, .length = 8, .ah = nobody);
	post(SEND, .id = 4, .at = 8, .length = 8);
	assert_int_equal(compact_sent(), 3);
	for (uint64_t ended = 0; ended != 7;) {
		struct suet_wc wc = next_completion(near.send_cq).wc;

		assert_int_equal(wc.vendor_err,
				 wc.wr_id == 2 ? SUET_CAUSE_NO_SUCH_QP : SUET_CAUSE_NONE);
		assert_false(ended & wc.wr_id);
		ended |= wc.wr_id;
	}
	expect_received();
	expect_received();
	expect_bytes(&far, 0, near.buffer, 16);
}

static void a_compact_send_waits_for_its_tag_or_shares_a_buffer(void)
{
	struct suet_sge sge = sge_of(&far, SLOT, 16);

	warm_up();
	post_tagged(1, 1, 0, 8);
	perform(TAGGED, .tag = 2, .at = 8, .length = 8);
	perform(TAGGED, .tag = 1, .length = 8);
	assert_int_equal(expect_received().wc.wr_id, 1);
	post_tagged(2, 2, 8, 8);
	assert_int_equal(expect_received().wc.wr_id, 2);
	expect_bytes(&far, 0, near.buffer, 16);

	assert_ok(suet_post_recv_ex(
		far.qp, &(struct suet_recv_wr_ex){
				.sg_list = &sge, .num_sge = 1, .match.flags = SUET_RECV_MULTI}));
	for (size_t at = 0; at < 16; at += 8) {
		perform(SEND, .at = at, .length = 8);
		assert_int_equal(expect_received().offset, at);
	}
	expect_bytes(&far, SLOT, near.buffer, 16);
	assert_int_equal(compact_sent(), 4);
	assert_int_equal(compact_received(), 4);
}

static void a_compact_send_that_finds_no_receive_gives_up_in_time(void)
{
	warm_up();
	limit_qp(near.qp, PATIENCE_MS, 20);
	post(SEND, .length = 8);
	assert_int_equal(compact_sent(), 1);
	expect_failed(SUET_CAUSE_NO_RECEIVE);
	/* Until the target hears of that, the message would still take a receive. */
	eventually(!counter(&far, "messages_waiting"));
	limit_qp(near.qp, PATIENCE_MS, PATIENCE_MS);
	expect_usable();
}

static void consecutive_compact_sends_go_where_each_is_addressed(void)
{
	struct suet_qp *qps[] = {far.qp, make_qp(&far, (struct qp_options){0})};
	struct suet_ah *ahs[] = {near.ah, make_far_ah(qps[1]->qp_num)};

	warm_up();
	for (unsigned int i = 0; i < 4; i++) {
		far.qp = qps[i % 2];
		post_receive(i, 0, 0);
		perform(SEND, .ah = ahs[i % 2]);
		assert_int_equal(expect_received().wc.qp_num, far.qp->qp_num);
	}
	assert_int_equal(compact_received(), 4);
}

/* The target keeps tagged messages, so it need post no receive. */
static void pause_warm_target(void)
{
	open_side(&near, &medium->near);
	near.qp = make_qp(&near, (struct qp_options){.depth = FLOOD});
	start_target(&target, NULL);
	perform(TAGGED, .length = 8);
	perform(TAGGED, .length = 8);
	peer_pause(&target);
	start_counting();
}

static void flood(unsigned int count)
{
	for (unsigned int id = 0; id < count; id++)
		post(TAGGED, .id = id, .length = 8);
	assert_int_equal(compact_sent(), count);
}

/* Each request of a flood must end once, and for @cause. */
static void expect_flood_ends(unsigned int count, enum suet_wc_cause cause)
{
	bool ended[FLOOD] = {0};

	for (unsigned int i = 0; i < count; i++) {
		uint64_t id = expect_failed(cause).wc.wr_id;

		assert_true(id < count && !ended[id]);
		ended[id] = true;
	}
	settle();
	expect_empty(near.send_cq);
}

static void a_flood_outlasts_a_pause(void)
{
	pause_warm_target();
	flood(FLOOD);
	assert_error(suet_wait_cq(near.send_cq, 50), ETIMEDOUT);
	peer_resume(&target);
	expect_flood_ends(FLOOD, SUET_CAUSE_NONE);
	finish_target(&target, 0);
}

static void compact_sends_to_a_stopped_peer_time_out(void)
{
	pause_warm_target();
	limit_qp(near.qp, 50, 50);
	flood(10);
	expect_flood_ends(10, SUET_CAUSE_PEER_UNREACHABLE);
	peer_resume(&target);
	limit_qp(near.qp, PATIENCE_MS, PATIENCE_MS);
	perform(TAGGED, .length = 8);
	finish_target(&target, 0);
}

static void compact_sends_in_flight_can_be_flushed(void)
{
	pause_warm_target();
	flood(10);
	assert_ok(move_qp(near.qp, SUET_QPS_ERR));
	peer_resume(&target);
	expect_flood_ends(10, SUET_CAUSE_FLUSHED);
	finish_target(&target, 0);
}

static void compact_sends_to_a_killed_peer_fail(void)
{
	pause_warm_target();
	flood(10);
	peer_kill(&target);
	expect_flood_ends(10, SUET_CAUSE_PEER_UNREACHABLE);
	start_target(&target, NULL);
	perform(TAGGED, .length = 8);
	finish_target(&target, 0);
}

static const struct verbs_case cases[] = {
	CASE(a_compact_send_completes_as_any_send_does, RU | RC),
	CASE(compact_sends_mix_with_other_traffic, RU | RC),
	CASE(compact_sends_keep_their_place_among_ordered_sends, RU),
	CASE(compact_sends_take_shared_receives, RU | RC),
	CASE(a_compact_send_is_truncated_as_any_send_is, RU | RC),
	CASE(a_compact_send_touches_no_receive_that_has_a_bad_key, RU | RC),
	CASE(a_refused_compact_send_fails_alone, RU),
	CASE(a_compact_send_waits_for_its_tag_or_shares_a_buffer, RU),
	CASE(a_compact_send_that_finds_no_receive_gives_up_in_time, RU | RC),
	CASE(consecutive_compact_sends_go_where_each_is_addressed, RU),
	CASE(a_flood_outlasts_a_pause, RU | BARE),
	CASE(compact_sends_to_a_stopped_peer_time_out, RU | BARE),
	CASE(compact_sends_in_flight_can_be_flushed, RU | BARE),
	CASE(compact_sends_to_a_killed_peer_fail, RU | BARE),
	{0},
};

int main(void)
{
	return RUN(&over_local, cases);
}
