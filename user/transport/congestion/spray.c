/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Path selection. While all is well, packets walk the whole pool of entropy values. After bad news
 * they keep to the values last used, and each one that fares badly is replaced, so traffic drains
 * from slow and dead paths. A new value is still tried now and then, to find a mended path.
 */
#include "transport/congestion/controllers.h"

/* Entropy travels as the UDP source port, so it keeps to the dynamic range. */
#define PORT_BASE 0xc000U
#define PORT_MASK 0x3fffU
#define WARY_PACKETS 4096
#define EXPLORE_EVERY 127
#define STEADY_ROUNDS 10

static uint32_t pool_size(const struct congestion *congestion)
{
	return min_u32(max_u32(congestion->config->entropies, 1), PORT_MASK + 1);
}

static uint16_t next_in_pool(struct congestion *congestion)
{
	struct spray *spray = &congestion->spray;

	if (++spray->walk >= pool_size(congestion))
		spray->walk = 0;
	return spray->walk;
}

static uint16_t next_sprayed(struct congestion *congestion)
{
	struct spray *spray = &congestion->spray;
	uint16_t *slot = &spray->slots[spray->turn++ % SPRAY_SLOTS];

	if (!spray->wary || --spray->wary % EXPLORE_EVERY == 0)
		*slot = next_in_pool(congestion);
	return *slot;
}

uint16_t congestion_entropy(struct congestion *congestion, bool spray, uint64_t *random,
			    instant_t now)
{
	struct spray *state = &congestion->spray;

	if (unlikely(!state->pool)) {
		state->pool = PORT_BASE | (random_next(random) & PORT_MASK);
		state->steady_since = now;
		for (unsigned int i = 0; i < SPRAY_SLOTS; i++)
			state->slots[i] = next_in_pool(congestion);
	}
	return PORT_BASE | (state->pool + (spray ? next_sprayed(congestion) : state->steady));
}

void spray_avoid(struct congestion *congestion, uint16_t entropy, bool lost, instant_t now)
{
	struct spray *spray = &congestion->spray;
	uint16_t index = (entropy - spray->pool) & PORT_MASK;

	if (pool_size(congestion) == 1)
		return;
	/* A new path reorders what is in flight, so ordered traffic moves seldom. */
	if (index == spray->steady &&
	    (float)(now - spray->steady_since) > STEADY_ROUNDS * window_rtt(congestion)) {
		spray->steady = (spray->steady + 1) % pool_size(congestion);
		spray->steady_since = now;
	}
	if (spray->wary < WARY_PACKETS - EXPLORE_EVERY)
		spray->wary += (WARY_PACKETS - spray->wary) / EXPLORE_EVERY * EXPLORE_EVERY;
	for (unsigned int i = 0; i < SPRAY_SLOTS; i++) {
		if (spray->slots[i] != index)
			continue;
		spray->slots[i] = mix_u64(now + i) % pool_size(congestion);
		if (!lost)
			return;
	}
}
