/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The bounds of the congestion window, and the times that scale with the path. */
#include "transport/congestion/controllers.h"

/* A round trip passes through two hosts, and a batch of frames waits in the sender as well. */
#define JITTERS_PER_TRIP 3
#define LEAST_TARGET (1 * MICROSECOND)
#define BLIND_START_BYTES (64 * 1024)
#define BLIND_START_PACKETS 8
/* A window below one packet is kept by pacing, so that a wide incast fits a short queue. */
#define LEAST_WINDOW_DIVISOR 16

float window_host_delay(const struct congestion *congestion)
{
	return (float)(JITTERS_PER_TRIP * congestion->config->jitter);
}

float window_target(const struct congestion *congestion)
{
	float seen = congestion->nscc.base_rtt;
	/* Senders share fairly only if they aim at one round trip, whatever least each has seen. */
	float agreed = (float)congestion->config->base_rtt ?: seen;
	float target = 1.75F * agreed - seen + window_host_delay(congestion);

	return target > LEAST_TARGET ? target : LEAST_TARGET;
}

float window_rtt(const struct congestion *congestion)
{
	if (!congestion->nscc.base_rtt)
		return window_target(congestion);
	return congestion->nscc.base_rtt + congestion->nscc.delay;
}

static bool path_is_known(const struct congestion *congestion)
{
	return congestion->config->link_rate && congestion->nscc.base_rtt;
}

uint32_t window_max(const struct congestion *congestion)
{
	const struct transport_config *config = congestion->config;
	float most = (float)config->max_window;

	if (path_is_known(congestion)) {
		float trip = congestion->nscc.base_rtt + window_host_delay(congestion);
		float bdp = (float)config->link_rate / (8 * SECOND) * trip;

		if (WINDOW_BDPS * bdp < most)
			most = WINDOW_BDPS * bdp;
	}
	return max_u32((uint32_t)most, congestion->mtu);
}

uint32_t window_initial(const struct congestion *congestion)
{
	if (path_is_known(congestion))
		return window_max(congestion);
	return min_u32(max_u32(BLIND_START_BYTES, BLIND_START_PACKETS * congestion->mtu),
		       window_max(congestion));
}

void window_set(struct congestion *congestion, float bytes)
{
	uint32_t least = congestion->mtu / LEAST_WINDOW_DIVISOR;
	uint32_t most = window_max(congestion);

	if (congestion->ceiling)
		most = min_u32(most, congestion->ceiling);
	if (bytes >= (float)most)
		congestion->window = most;
	else
		congestion->window = bytes > (float)least ? (uint32_t)bytes : least;
}

/* A penalty of p takes p/128 of what each ACK covers, until that share of the window is gone. */
void window_penalise(struct congestion *congestion, const struct congestion_feedback *feedback,
		     uint32_t bytes)
{
	uint32_t penalty = min_u32(feedback->penalty, PENALTY_SCALE - 1);
	uint32_t goal, step;

	if (!penalty) {
		if (!congestion->ceiling)
			return;
		congestion->ceiling = 0;
		if (feedback->restore && !congestion->drops.calm)
			window_set(congestion, (float)congestion->unpenalised);
		return;
	}
	if (!congestion->ceiling)
		congestion->unpenalised = congestion->window;
	goal = max_u32(congestion->config->max_window / PENALTY_SCALE * (PENALTY_SCALE - penalty),
		       congestion->mtu);
	step = min_u32(bytes / PENALTY_SCALE * penalty, congestion->window);
	congestion->ceiling = max_u32(goal, congestion->window - step);
	window_set(congestion, (float)congestion->window);
}
