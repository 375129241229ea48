/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Tells a queue that overflows from a link that loses packets at random.
 *
 * A drop is put down to a queue if the packets around it were delayed, or if more is lost than any
 * working link loses. Then the window shrinks, and creeps back so slowly that even a queue of a few
 * packets seldom overflows. Any other drop costs only its retransmission.
 */
#include <float.h>

#include "transport/congestion/controllers.h"

#define RATE_PACKETS 128.0F
#define NO_LOSS 1e-5F
#define HEAVY_LOSS 0.25F
#define BACKGROUND_MARGIN 3
#define CUT 0.8F
/* A sender that joins a busy queue takes most of it for the base round trip. */
#define BASE_RTT_DIVISOR 8
/*
 * What the window creeps up by in a round. Most of it goes by the square of the round trip, which
 * all who share a queue have in common, so they tend to equal shares. A long calm speeds it up.
 */
#define CREEP_PER_SQUARE_MS 128.0F
#define LEAST_CREEP_DIVISOR 1024.0F
#define MOST_CREEP_DIVISOR 32.0F
#define CREEP_ROUNDS 384.0F
#define CALM_ROUNDS 4096
#define UNDELAYED_GROWTH_DIVISOR 32.0F
/* With less in flight, too little follows a lost packet to show that it is lost. */
#define THIN_PACKETS 6
#define STANDING_SAMPLES 12
#define FUTILE_LOSSES 4
/* A round trip of this many host delays may be the scheduler's doing, and no queue's. */
#define TIME_SLICE_DELAYS 10

/* Sending a packet takes about one part of the jitter, and one more for every so many bytes. */
#define JITTER_PARTS 16
#define BYTES_PER_PART 1024

/*
 * The packets of a batch share one send time, and no ACK is read until it and the next are out. A
 * sender that is limited by its CPU would take that wait for a queue.
 */
void drops_sent(struct congestion *congestion, uint32_t bytes, instant_t now)
{
	struct drops *drops = &congestion->drops;

	if (now != congestion->last_sent) {
		drops->batch -= (drops->batch + 7) / 8;
		congestion->sending = 0;
	}
	congestion->sending = min_u32(congestion->sending + 1 + bytes / BYTES_PER_PART, UINT8_MAX);
	drops->batch = max_u32(drops->batch, congestion->sending);
}

static bool queue_is_long(const struct congestion *congestion)
{
	const struct nscc *nscc = &congestion->nscc;
	float jitter = (float)congestion->config->jitter;

	if (nscc->announced || !jitter)
		return nscc->delay >= window_target(congestion);
	return nscc->delay >= window_host_delay(congestion) &&
	       nscc->delay >= jitter * (1 + (float)congestion->drops.batch / JITTER_PARTS) &&
	       nscc->delay >= nscc->base_rtt / BASE_RTT_DIVISOR;
}

static bool hosts_may_be_overloaded(const struct congestion *congestion)
{
	float slice = TIME_SLICE_DELAYS * window_host_delay(congestion);

	return slice &&
	       window_rtt(congestion) >= (congestion->drops.background ? slice / 2 : slice);
}

/* A busy host delays some packets, and a full queue delays them all. */
static uint32_t least_window(const struct congestion *congestion)
{
	if (congestion->drops.rate >= HEAVY_LOSS)
		return 0;
	return congestion->mtu * (congestion->nscc.delayed >= STANDING_SAMPLES ? 1 : THIN_PACKETS);
}

void drops_acked(struct congestion *congestion, uint32_t bytes)
{
	struct drops *drops = &congestion->drops;
	float span = RATE_PACKETS * (float)congestion->mtu;

	if (!drops->rate)
		return;
	drops->rate *= span / (span + (float)bytes);
	if (drops->rate < NO_LOSS)
		drops->rate = drops->background = 0;
	if (congestion->window > 2 * least_window(congestion))
		drops->futile = 0;
}

void drops_end_round(struct congestion *congestion)
{
	struct drops *drops = &congestion->drops;

	if (drops->calm && ++drops->calm > CALM_ROUNDS)
		drops->calm = 0;
}

float drops_growth_limit(const struct congestion *congestion)
{
	float window = (float)congestion->window, mtu = (float)congestion->mtu;
	float calm = (float)congestion->drops.calm / CREEP_ROUNDS;
	float rtt_ms = window_rtt(congestion) / MILLISECOND;
	float creep = CREEP_PER_SQUARE_MS * rtt_ms * rtt_ms;

	if (!congestion->drops.calm)
		return FLT_MAX;
	if (!queue_is_long(congestion) ||
	    (hosts_may_be_overloaded(congestion) && congestion->window < least_window(congestion)))
		return window / UNDELAYED_GROWTH_DIVISOR;
	if (creep > window / MOST_CREEP_DIVISOR)
		creep = window / MOST_CREEP_DIVISOR;
	return creep + window / LEAST_CREEP_DIVISOR + mtu * calm * calm * calm;
}

/* Loss that goes on at the least window is not ours to cure, so start again and bear it. */
static void note_futile_cut(struct congestion *congestion)
{
	struct drops *drops = &congestion->drops;

	if (drops->rate > HEAVY_LOSS || ++drops->futile < FUTILE_LOSSES)
		return;
	drops->futile = 0;
	drops->background = drops->rate;
	drops->calm = 0;
}

static bool is_random(const struct congestion *congestion)
{
	const struct drops *drops = &congestion->drops;

	if (drops->rate >= HEAVY_LOSS)
		return false;
	return !queue_is_long(congestion) || (hosts_may_be_overloaded(congestion) &&
					      drops->rate < BACKGROUND_MARGIN * drops->background);
}

void drops_lost(struct congestion *congestion, uint32_t bytes, instant_t sent, instant_t now)
{
	struct drops *drops = &congestion->drops;
	uint32_t window = congestion->window;

	drops->rate += (1 - drops->rate) * (float)min_u32(bytes, congestion->mtu) /
		       (RATE_PACKETS * (float)congestion->mtu);
	if (is_random(congestion))
		return;
	/* Where switches announce congestion, the announcements govern the window. */
	if (congestion->nscc.announced) {
		nscc_overflowed(congestion, bytes, now);
		return;
	}

	congestion->nscc.starting = false;
	drops->calm = 1;
	if (sent < congestion->nscc.last_cut) {
		window -= min_u32(bytes, window / 8);
	} else if (window <= least_window(congestion) + congestion->mtu / 2 &&
		   hosts_may_be_overloaded(congestion)) {
		note_futile_cut(congestion);
	} else {
		congestion->nscc.last_cut = now;
		window = (uint32_t)(CUT * (float)window);
	}
	window_set(congestion,
		   (float)max_u32(window, min_u32(congestion->window, least_window(congestion))));
}
