/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Path selection. While all is well, packets walk the whole pool of entropy values. After bad news
 * they keep to the values last used, and each one that fares badly is replaced, so traffic drains
 * from slow and dead paths. A new value is still tried now and then, to find a mended path.
 */
#include <string.h>

#include "transport/congestion/controllers.h"

/* Entropy travels as the UDP source port, so it keeps to the dynamic range. */
#define PORT_BASE 0xc000U
#define PORT_MASK 0x3fffU
#define PAGE_VALUES 256
#define WARY_PACKETS 4096
#define EXPLORE_EVERY 127
#define STEADY_ROUNDS 10

static uint32_t pool_size(const struct congestion *congestion)
{
	return min_u32(max_u32(congestion->config->entropies, 1), PORT_MASK + 1);
}

static uint32_t page_size(const struct congestion *congestion)
{
	return min_u32(pool_size(congestion) - congestion->spray.page, PAGE_VALUES);
}

static uint8_t next_in_page(struct congestion *congestion)
{
	struct spray *spray = &congestion->spray;

	spray->walk = spray->walk + 1U < page_size(congestion) ? spray->walk + 1 : 0;
	return spray->walk;
}

static void open_page(struct congestion *congestion, uint32_t page)
{
	struct spray *spray = &congestion->spray;

	spray->page = page < pool_size(congestion) ? page : 0;
	for (unsigned int i = 0; i < SPRAY_SLOTS; i++)
		spray->slots[i] = i % page_size(congestion);
}

static uint16_t next_sprayed(struct congestion *congestion)
{
	struct spray *spray = &congestion->spray;
	uint8_t *slot = &spray->slots[spray->turn++ % SPRAY_SLOTS];

	if (unlikely(spray->wary)) {
		spray->recycled -= !!spray->recycled;
		if (--spray->wary % EXPLORE_EVERY == 0)
			*slot = next_in_page(congestion);
	} else if (!(*slot = next_in_page(congestion)) && pool_size(congestion) > PAGE_VALUES) {
		open_page(congestion, spray->page + PAGE_VALUES);
		*slot = 0;
	}
	return spray->page + *slot;
}

uint16_t congestion_entropy(struct congestion *congestion, bool spray, uint64_t *random,
			    instant_t now)
{
	struct spray *state = &congestion->spray;

	if (unlikely(!state->pool)) {
		state->pool = PORT_BASE | (random_next(random) & PORT_MASK);
		state->steady_since = now / MICROSECOND;
		open_page(congestion, 0);
	}
	return PORT_BASE | (state->pool + (spray ? next_sprayed(congestion) : state->steady));
}

static uint16_t offset_in_pool(const struct spray *spray, uint16_t entropy)
{
	return (entropy - spray->pool) & PORT_MASK;
}

static uint8_t *slot_of(struct spray *spray, uint16_t entropy, uint8_t *from)
{
	uint32_t offset = offset_in_pool(spray, entropy) - spray->page;

	return offset < PAGE_VALUES ? memchr(from, (int)offset, spray->slots + SPRAY_SLOTS - from)
				    : NULL;
}

void spray_recycle(struct congestion *congestion, uint16_t entropy)
{
	struct spray *spray = &congestion->spray;
	uint8_t *next = &spray->slots[(spray->turn + spray->recycled) % SPRAY_SLOTS];
	uint8_t *slot, value;

	if (likely(!spray->wary) || spray->recycled >= SPRAY_SLOTS / 4)
		return;
	slot = slot_of(spray, entropy, next) ?: slot_of(spray, entropy, spray->slots);
	if (!slot)
		return;
	value = *slot;
	*slot = *next;
	*next = value;
	spray->recycled++;
}

void spray_avoid(struct congestion *congestion, uint16_t entropy, bool lost, instant_t now)
{
	struct spray *spray = &congestion->spray;
	uint32_t steady_for = now / MICROSECOND - spray->steady_since;
	uint8_t *slot = spray->slots;

	/* A new path reorders what is in flight, so ordered traffic moves seldom. */
	if (offset_in_pool(spray, entropy) == spray->steady &&
	    (float)steady_for * MICROSECOND > STEADY_ROUNDS * window_rtt(congestion)) {
		spray->steady = (spray->steady + 1) % pool_size(congestion);
		spray->steady_since = now / MICROSECOND;
	}
	/* In whole steps, or constant bad news would put exploring off for ever. */
	spray->wary += (WARY_PACKETS - spray->wary) / EXPLORE_EVERY * EXPLORE_EVERY;
	for (; (slot = slot_of(spray, entropy, slot)); slot++) {
		*slot = next_in_page(congestion);
		if (lost)
			continue;
		/* A marked packet has left the network all the same, and its place is free. */
		spray_recycle(congestion, spray->pool + spray->page + *slot);
		return;
	}
}
