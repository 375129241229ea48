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
#define HEAVY_LOSS 0.25F
#define MOST_BACKGROUND 0.12F
#define CUT 0.8F
/* After n calm rounds the window may grow by n of these parts of a packet in a round. */
#define CREEP_DIVISOR 2048.0F
#define CALM_ROUNDS 4096
#define UNDELAYED_GROWTH_DIVISOR 16.0F
#define FUTILE_LOSSES 4

static bool queue_is_long(const struct congestion *congestion)
{
	return congestion->nscc.delay >= window_target(congestion);
}

void drops_acked(struct congestion *congestion, uint32_t bytes)
{
	struct drops *drops = &congestion->drops;
	float span = RATE_PACKETS * (float)congestion->mtu;

	if (!drops->rate)
		return;
	drops->rate *= span / (span + (float)bytes);
	if (drops->rate < 1e-4F)
		drops->rate = drops->background = 0;
	if (congestion->window > 2 * congestion->mtu)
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
	float creep = (float)congestion->mtu * (float)congestion->drops.calm / CREEP_DIVISOR;

	if (!congestion->drops.calm)
		return FLT_MAX;
	if (queue_is_long(congestion))
		return creep;
	return creep + (float)congestion->window / UNDELAYED_GROWTH_DIVISOR;
}

/* Loss that goes on with one packet in flight is not ours to cure, so start again and bear it. */
static void note_futile_cut(struct congestion *congestion)
{
	struct drops *drops = &congestion->drops;

	if (++drops->futile < FUTILE_LOSSES || drops->rate > HEAVY_LOSS)
		return;
	drops->futile = 0;
	drops->background = drops->rate < MOST_BACKGROUND ? drops->rate : MOST_BACKGROUND;
	drops->calm = 0;
}

void drops_lost(struct congestion *congestion, uint32_t bytes, instant_t sent, instant_t now)
{
	struct drops *drops = &congestion->drops;
	uint32_t window = congestion->window;

	drops->rate += (1 - drops->rate) / RATE_PACKETS;
	if (drops->rate < HEAVY_LOSS &&
	    (!queue_is_long(congestion) || drops->rate < 2 * drops->background))
		return;

	congestion->nscc.starting = false;
	drops->calm = 1;
	if (window <= congestion->mtu) {
		note_futile_cut(congestion);
		return;
	}
	if (sent >= congestion->nscc.last_cut) {
		congestion->nscc.last_cut = now;
		window = (uint32_t)(CUT * (float)window);
	} else {
		window -= min_u32(bytes, window / 8);
	}
	window_set(congestion, (float)max_u32(window, congestion->mtu));
}
