/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "measure.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "runtime.h"

#define WARM_UP_MESSAGES 64
#define WARM_UP_BYTES (4 << 20)
/* How long a UD ping waits before it counts as lost, and how many may be lost in a row. */
#define UD_PATIENCE (20 * MILLISECOND)
#define UD_MAX_SILENCE 500
#define PACING_QUANTUM (100 * MICROSECOND)

static const char *const ticker_counters[] = {"retransmits", "ecn_marks", "trims", "rx_nacks"};

struct run {
	struct datapath *datapath;
	struct limits limits;
	struct measurement *result;
	uint64_t first, posted; /* the number of the first message, and how many have gone */
	uint64_t last_fetched;
	double ns_per_message; /* under --rate */
	instant_t start, end, now;

	instant_t next_tick;
	uint64_t ticked_messages, ticked_counters[ARRAY_SIZE(ticker_counters)];
	struct suet_wc_ex completions[POLL_BATCH];
};

/* Returns how much counter @index has grown since the last call. */
static uint64_t counter_growth(struct run *run, size_t index)
{
	uint64_t before = run->ticked_counters[index];

	run->ticked_counters[index] =
		endpoint_counter(&run->datapath->session->endpoint, ticker_counters[index]);
	return run->ticked_counters[index] - before;
}

static void tick(struct run *run)
{
	uint64_t messages = run->result->messages - run->ticked_messages;
	duration_t period = SECOND + (run->now - run->next_tick) / SECOND * SECOND;
	FILE *ticker = run->limits.ticker;

	run->next_tick += period;
	run->ticked_messages += messages;
	fprintf(ticker, "%4" PRIu64 " s: goodput %.3f Gbit/s", (run->now - run->start) / SECOND,
		gbit_per_s(messages * plan_message_bytes(&run->datapath->plan), period));
	fprintf(ticker, ", %" PRIu64 " messages", messages);
	fprintf(ticker, ", %" PRIu64 " retransmits", counter_growth(run, 0));
	fprintf(ticker, ", %" PRIu64 " ECN marks", counter_growth(run, 1));
	fprintf(ticker, ", %" PRIu64 " trims", counter_growth(run, 2));
	fprintf(ticker, ", %" PRIu64 " NACKs\n", counter_growth(run, 3));
}

/* Uses the session's cached time, to save a clock read. */
static inline int poll_untimed(struct run *run, instant_t wake)
{
	struct session *session = run->datapath->session;
	int count = session_poll(session, run->completions, min_u64(wake, run->next_tick));

	run->now = max_u64(run->now, session->now);
	if (unlikely(run->now >= run->next_tick))
		tick(run);
	return count;
}

static inline int poll_once(struct run *run, instant_t wake)
{
	int count = poll_untimed(run, wake);

	if (count)
		run->now = clock_now();
	return count;
}

/* When --rate lets the next message go. */
static inline instant_t next_send_time(const struct run *run)
{
	return min_u64(run->start + (duration_t)(run->ns_per_message * (double)run->posted),
		       run->end);
}

static inline bool time_is_up(const struct run *run)
{
	return run->now >= run->end || stop_requested();
}

static void await_send_time(struct run *run)
{
	while (run->now < next_send_time(run) && !stop_requested())
		datapath_replenish(run->datapath, run->completions,
				   poll_once(run, next_send_time(run)));
}

/* For a loop that expects no completion until this batch has gone. */
static inline void post(struct run *run, uint32_t count, unsigned int flags)
{
	struct batch batch = {.first = run->first + run->posted, .count = count, .flags = flags};

	while (unlikely(!datapath_post(run->datapath, &batch)))
		datapath_replenish(run->datapath, run->completions, poll_once(run, run->now));
	run->posted += count;
}

/* Returns false if the ping was lost, which only UD allows. */
static inline bool await_pong(struct run *run, uint32_t number, int *unreplenished)
{
	struct datapath *datapath = run->datapath;
	instant_t deadline = datapath->plan.qp == PLAN_UD ? run->now + UD_PATIENCE : NEVER;

	while (run->now < deadline) {
		int count = poll_untimed(run, deadline);

		for (int i = 0; i < count; i++) {
			const struct suet_wc *pong = &run->completions[i].wc;

			if (datapath->numbered && be32toh(pong->imm_data) != number) {
				run->result->errors += datapath->plan.qp != PLAN_UD;
				continue;
			}
			run->result->errors +=
				datapath->checked && !datapath_receive_is_intact(datapath, pong);
			*unreplenished = count;
			return true;
		}
		if (count)
			datapath_replenish(datapath, run->completions, count);
	}
	return false;
}

static inline void time_round_trip(struct run *run, instant_t *since)
{
	if (*since == NEVER)
		return;
	run->now = clock_now();
	histogram_add(&run->result->latency, run->now - *since);
	*since = NEVER;
}

/*
 * Reading the clock takes a good part of a same-host trip. So, unless pings are paced, that is done
 * while each is on its way, and a round trip lasts from one ping to the next.
 */
static void ping_pong(struct run *run)
{
	struct measurement *result = run->result;
	instant_t untimed_since = NEVER;
	unsigned int silence = 0;
	int unreplenished = 0;

	while (result->messages < run->limits.messages && !time_is_up(run)) {
		struct batch ping = {.first = run->first + run->posted, .count = 1};
		bool gone = (!run->limits.rate || run->now >= next_send_time(run)) &&
			    datapath_post(run->datapath, &ping);
		instant_t sent;

		time_round_trip(run, &untimed_since);
		sent = run->now;
		datapath_replenish(run->datapath, run->completions, unreplenished);
		unreplenished = 0;
		if (unlikely(!gone)) {
			unreplenished = poll_once(run, next_send_time(run));
			continue;
		}
		run->posted++;
		if (likely(await_pong(run, ping.first, &unreplenished))) {
			untimed_since = sent;
			if (run->limits.rate)
				time_round_trip(run, &untimed_since);
			result->messages++;
			silence = 0;
		} else if (result->unanswered++, ++silence == UD_MAX_SILENCE) {
			die("no UD ping is answered; try a smaller --size, or --qp ru, which says why");
		}
	}
	time_round_trip(run, &untimed_since);
	datapath_replenish(run->datapath, run->completions, unreplenished);
}

static void await_completions(struct run *run, int64_t count)
{
	while (count > 0)
		count -= poll_once(run, NEVER);
}

/* Checks the last @count messages, which have completed. */
static void verify(struct run *run, uint32_t count)
{
	struct datapath *datapath = run->datapath;
	uint64_t next = run->first + run->posted, fetched;

	switch (datapath->plan.operation) {
	case OP_ATOMIC:
		fetched = datapath_fetched(datapath);
		run->result->errors +=
			run->posted > 1 && (uint32_t)(fetched - run->last_fetched) != 1;
		run->last_fetched = fetched;
		return;
	case OP_WRITE:
	case OP_CHAIN:
		datapath_read_back(datapath);
		await_completions(run, 1);
		break;
	default:
		break;
	}
	for (uint64_t number = next - count; number < next; number++)
		run->result->errors += !datapath_slot_is_intact(datapath, number);
}

/* Posts a round of one-sided messages, waits for them all, and checks them if it should. */
static void rounds(struct run *run)
{
	struct datapath *datapath = run->datapath;
	uint32_t requests = datapath->plan.flags & PLAN_UNCHAINED ? datapath->plan.pieces : 1;

	while (run->posted < run->limits.messages && !time_is_up(run)) {
		uint32_t count = min_u64(datapath->slots, run->limits.messages - run->posted);
		instant_t sent = run->now;

		post(run, count, SUET_SEND_SIGNALED);
		await_completions(run, (int64_t)count * requests);
		histogram_add(&run->result->latency, run->now - sent);
		run->result->messages += count;
		if (datapath->checked) {
			verify(run, count);
			run->now = clock_now();
		}
		await_send_time(run);
	}
}

static uint32_t batch_size(const struct run *run)
{
	uint32_t size = min_u32(MAX_BATCH, max_u32(plan_window(&run->datapath->plan) / 8, 1));

	if (run->ns_per_message > 0)
		size = min_u64(size, 1 + (uint64_t)(PACING_QUANTUM / run->ns_per_message));
	return size;
}

/*
 * Keeps a window of batches under way. Only a batch's last request is signalled. Requests may end
 * in any order, so the very last is fenced: its completion then stands for all.
 */
static void stream(struct run *run)
{
	uint32_t size = batch_size(run), window = plan_window(&run->datapath->plan) / size,
		 under_way = 0;
	struct measurement *result = run->result;
	bool posting = true;

	while (posting || under_way) {
		instant_t departure = posting && under_way < window ? next_send_time(run) : NEVER;
		int count;

		if (departure <= run->now || (departure != NEVER && stop_requested())) {
			uint64_t left = run->limits.messages - run->posted;
			bool last = left <= size || time_is_up(run);
			struct batch batch = {
				.first = run->first + run->posted,
				.count = min_u64(left, size),
				.last_flags = SUET_SEND_SIGNALED | (last ? SUET_SEND_FENCE : 0),
				.wr_id = run->now,
			};

			if (likely(datapath_post(run->datapath, &batch))) {
				run->posted += batch.count;
				run->now = clock_now();
				posting = !last;
				under_way++;
				continue;
			}
		}
		count = poll_once(run, departure);
		for (int i = 0; i < count; i++)
			histogram_add(&result->latency, run->now - run->completions[i].wc.wr_id);
		under_way -= count;
		result->messages = min_u64(result->messages + (uint64_t)count * size, run->posted);
	}
}

/* Returns how many messages were posted. */
static uint64_t run_once(struct datapath *datapath, const struct limits *limits,
			 struct measurement *result)
{
	const struct plan *plan = &datapath->plan;
	struct run run = {.datapath = datapath,
			  .limits = *limits,
			  .result = result,
			  .first = result->warm_up};

	for (size_t i = 0; i < ARRAY_SIZE(ticker_counters); i++)
		counter_growth(&run, i);
	if (limits->rate)
		run.ns_per_message = 8e9 * (double)plan_message_bytes(plan) / (double)limits->rate;
	run.start = run.now = clock_now();
	run.end = instant_after(run.start, limits->duration);
	run.next_tick = limits->ticker ? run.start + SECOND : NEVER;
	if (plan->flags & PLAN_ECHO)
		ping_pong(&run);
	else if (plan->flags & PLAN_BANDWIDTH && (!datapath->checked || plan->operation == OP_SEND))
		stream(&run);
	else
		rounds(&run);
	/* Under --rate, the run includes the interval after the last message. */
	await_send_time(&run);
	result->elapsed = run.now - run.start;
	return run.posted;
}

void measure(struct datapath *datapath, const struct limits *limits, struct measurement *result)
{
	uint64_t bytes = max_u64(plan_message_bytes(&datapath->plan), 1);
	struct limits warm_up = {
		.messages = min_u64(WARM_UP_MESSAGES, 1 + WARM_UP_BYTES / bytes),
		.duration = 20 * MILLISECOND,
	};

	if (!(datapath->plan.flags & PLAN_FOREIGN) && !limits->rate) {
		uint64_t posted = run_once(datapath, &warm_up, result), errors = result->errors;

		memset(result, 0, sizeof(*result));
		result->errors = errors;
		result->warm_up = posted;
	}
	run_once(datapath, limits, result);
}
