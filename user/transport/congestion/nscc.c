/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Network-signal congestion control: the window follows queueing delay and ECN marks.
 *
 * Software hosts add delay of their own, milliseconds of it when one is descheduled. So delay
 * alone shrinks the window only once it has stood for several rounds, and never by much.
 */
#include <float.h>

#include "transport/congestion/controllers.h"

/* The gains are given for this network, and scaled to the one at hand. */
#define REFERENCE_BDP 150000.0F
#define UNKNOWN_PATH_SCALE 0.25F
#define PROPORTIONAL_GAIN 4.0F
#define FAIR_GAIN 5.0F
#define STEADY_GAIN 0.15F
#define MARKED_GAIN 0.6F
#define FAST_GAIN 0.25F
#define DECREASE_GAIN 0.8F
#define DEEPEST_DECREASE 0.5F
#define QUICK_WEIGHT 0.25F
#define SLOW_WEIGHT 0.0125F
/* Quick adapt is for a sender that gets less than this part of the largest window through. */
#define ADAPT_GATE 8
#define ADAPT_TARGETS 4
#define STANDING_TARGETS 8
#define STANDING_ROUNDS 4

float nscc_measure(struct congestion *congestion, const struct congestion_ack *ack)
{
	struct nscc *nscc = &congestion->nscc;
	float rtt = (float)ack->rtt;
	float delay, entry;

	if (!ack->rtt)
		return nscc->delay;
	if (!nscc->base_rtt || rtt < nscc->base_rtt)
		nscc->base_rtt = rtt;
	delay = rtt - nscc->base_rtt;
	if (delay < nscc->least)
		nscc->least = delay;
	if (2 * delay < window_host_delay(congestion) || 2 * rtt < window_rtt(congestion))
		nscc->delayed = 0;
	else
		nscc->delayed += nscc->delayed < UINT8_MAX;
	nscc->delay += QUICK_WEIGHT * (delay - nscc->delay);

	/* A long delay with no mark is one bad path or a busy host, not the state of the fabric. */
	entry = !ack->marked && delay > window_target(congestion) ? nscc->base_rtt / 4 : delay;
	/* The slow average spans about a window, however few packets that is. */
	nscc->average += (SLOW_WEIGHT + QUICK_WEIGHT * (float)congestion->mtu /
						(float)(congestion->window + congestion->mtu)) *
			 (entry - nscc->average);
	return delay;
}

static float gain_scale(const struct congestion *congestion)
{
	float scale = (float)window_max(congestion) / WINDOW_BDPS / REFERENCE_BDP;

	return congestion->config->link_rate ? scale : UNKNOWN_PATH_SCALE;
}

static void quick_adapt(struct congestion *congestion)
{
	struct nscc *nscc = &congestion->nscc;

	if (nscc->achieved >= min_u32(window_max(congestion) / ADAPT_GATE, congestion->window) ||
	    congestion->window <= congestion->mtu)
		return;
	window_set(congestion, (float)max_u32(nscc->achieved, congestion->mtu / 2));
	nscc->stale = congestion->in_flight;
	nscc->growth = 0;
}

/* A deep queue that neither marks nor drops would otherwise hold every sender's whole window. */
static void drain_standing_queue(struct congestion *congestion)
{
	struct nscc *nscc = &congestion->nscc;
	uint32_t least = window_max(congestion) / ADAPT_GATE;

	if (nscc->least == FLT_MAX)
		return;
	if (nscc->least < STANDING_TARGETS * window_target(congestion)) {
		nscc->standing = 0;
		return;
	}
	if (nscc->standing < STANDING_ROUNDS) {
		nscc->standing++;
		return;
	}
	nscc->starting = false;
	if (congestion->window > least)
		window_set(congestion, (float)max_u32(congestion->window / 8 * 7, least));
}

static void end_round_if_due(struct congestion *congestion, bool signals, instant_t now)
{
	struct nscc *nscc = &congestion->nscc;

	/* A round whose length was set during a pause would otherwise outlast many windows. */
	if (now < nscc->round_end && nscc->achieved / 2 < congestion->window)
		return;
	if (nscc->round_end && signals) {
		if (nscc->adapt)
			quick_adapt(congestion);
		drain_standing_queue(congestion);
	}
	if (nscc->round_end)
		nscc->adapt = false;
	nscc->announced -= !!nscc->announced;
	drops_end_round(congestion);
	nscc->achieved = 0;
	nscc->least = FLT_MAX;
	nscc->round_end = now + (duration_t)(window_rtt(congestion) + nscc->base_rtt / 2);
}

static void decrease(struct congestion *congestion, float target, instant_t now)
{
	struct nscc *nscc = &congestion->nscc;
	float factor;

	if (nscc->average <= target || (float)(now - nscc->last_cut) < window_rtt(congestion))
		return;
	factor = 1 - DECREASE_GAIN * (nscc->average - target) / nscc->average;
	window_set(congestion, (float)congestion->window *
				       (factor > DEEPEST_DECREASE ? factor : DEEPEST_DECREASE));
	nscc->last_cut = now;
}

/* What the window gains over a round trip of ACKs like this one, in bytes. */
static float growth_per_round(struct congestion *congestion, uint32_t bytes, float delay,
			      float target)
{
	struct nscc *nscc = &congestion->nscc;
	float window = (float)congestion->window;
	float packet = (float)min_u32(congestion->mtu, congestion->window) * gain_scale(congestion);

	if (nscc->starting)
		return window;
	nscc->clear = delay < target / 8 ? min_u32(nscc->clear + bytes, INT32_MAX) : 0;
	if (nscc->clear > max_u32(congestion->window, 4 * congestion->mtu))
		return FAST_GAIN * window;
	if (delay >= target)
		return FAIR_GAIN * packet;
	return (STEADY_GAIN + PROPORTIONAL_GAIN * (target - delay) / target) * packet;
}

static void increase(struct congestion *congestion, uint32_t bytes, float delay, float target)
{
	struct nscc *nscc = &congestion->nscc;
	float growth = growth_per_round(congestion, bytes, delay, target);
	float limit = drops_growth_limit(congestion);
	uint32_t whole;

	/* A window that is not being used has not been shown to be safe. */
	if (!congestion->backlog && congestion->in_flight + bytes < congestion->window / 2)
		return;
	nscc->growth += (growth < limit ? growth : limit) *
			(float)min_u32(bytes, congestion->window) / (float)congestion->window;
	whole = (uint32_t)nscc->growth;
	nscc->growth -= (float)whole;
	window_set(congestion, (float)congestion->window + (float)whole);
}

/* Where every packet is marked, this alone evens out the shares. */
static void increase_despite_mark(struct congestion *congestion, uint32_t bytes)
{
	float window = (float)congestion->window;
	float growth = MARKED_GAIN * gain_scale(congestion) *
		       (float)min_u32(congestion->mtu, congestion->window / 4);

	window_set(congestion,
		   window + growth * (float)min_u32(bytes, congestion->window) / window);
}

static void note_announcement(struct congestion *congestion)
{
	congestion->nscc.starting = false;
	congestion->nscc.clear = 0;
	congestion->nscc.announced = UINT8_MAX;
	congestion->drops.calm = 0;
}

void nscc_acked(struct congestion *congestion, const struct congestion_ack *ack, float delay,
		bool signals, instant_t now)
{
	struct nscc *nscc = &congestion->nscc;
	float target = window_target(congestion);
	bool stale = nscc->stale;

	nscc->achieved += ack->bytes;
	nscc->stale -= min_u32(nscc->stale, ack->bytes);
	end_round_if_due(congestion, signals, now);
	if (!ack->marked || !signals) {
		if (nscc->standing < STANDING_ROUNDS)
			increase(congestion, ack->bytes, delay, target);
		return;
	}
	note_announcement(congestion);
	if (!stale)
		increase_despite_mark(congestion, ack->bytes);
	/* A mark with little delay is one busy path, which spraying steers around. */
	if (stale || delay < target)
		return;
	if (delay > ADAPT_TARGETS * target)
		nscc->adapt = true;
	decrease(congestion, target, now);
}

void nscc_overflowed(struct congestion *congestion, uint32_t bytes, instant_t now)
{
	struct nscc *nscc = &congestion->nscc;

	note_announcement(congestion);
	if (nscc->stale) {
		nscc->stale -= min_u32(nscc->stale, bytes);
		return;
	}
	nscc->adapt = true;
	nscc->average += SLOW_WEIGHT * (nscc->base_rtt - nscc->average);
	window_set(congestion,
		   (float)(congestion->window - min_u32(bytes, congestion->window / 4)));
	end_round_if_due(congestion, true, now);
}
