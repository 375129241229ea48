/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The heap of near deadlines, and the unsorted far ones behind it. */
#include "transport/delivery/timers.h"

#include <stdlib.h>

/* The far timers are searched no more often than this. */
#define NEAR_SPAN (200 * MILLISECOND)

static void timers_place(struct timers *timers, struct timer_slot slot, uint32_t index)
{
	timers->slots[index] = slot;
	slot.timer->index = index;
}

/* Puts @slot into the heap, whose place @index is vacant. */
static void timers_sift(struct timers *timers, struct timer_slot slot, uint32_t index)
{
	const struct timer_slot *heap = timers->slots;

	for (; index && heap[(index - 1) / 2].due > slot.due; index = (index - 1) / 2)
		timers_place(timers, heap[(index - 1) / 2], index);
	for (uint32_t child; (child = 2 * index + 1) < timers->near; index = child) {
		if (child + 1 < timers->near && heap[child + 1].due < heap[child].due)
			child++;
		if (heap[child].due >= slot.due)
			break;
		timers_place(timers, heap[child], index);
	}
	timers_place(timers, slot, index);
}

/* These two move the vacancy at @index across the heap's end, and return where it then is. */
static uint32_t vacate_near(struct timers *timers, uint32_t index)
{
	if (index >= timers->near) {
		timers_place(timers, timers->slots[timers->near], index);
		index = timers->near++;
	}
	return index;
}

static uint32_t vacate_far(struct timers *timers, uint32_t index)
{
	if (index >= timers->near)
		return index;
	if (index != --timers->near)
		timers_sift(timers, timers->slots[timers->near], index);
	return timers->near;
}

OUT_OF_LINE void timers_set(struct timers *timers, struct timer *timer, instant_t due)
{
	struct timer_slot slot = {due, timer};

	timer->due = due;
	if (due < timers->horizon) {
		timers_sift(timers, slot, vacate_near(timers, timer->index));
	} else {
		timers_place(timers, slot, vacate_far(timers, timer->index));
		timers->far_due = min_u64(timers->far_due, due);
	}
}

struct timer *timers_due(struct timers *timers, instant_t now)
{
	if (unlikely(!timers->near && timers->far_due <= now)) {
		timers->horizon = now + NEAR_SPAN;
		timers->far_due = NEVER;
		for (uint32_t i = 0; i < timers->count; i++) {
			struct timer_slot slot = timers->slots[i];

			if (slot.due < timers->horizon)
				timers_sift(timers, slot, vacate_near(timers, i));
			else
				timers->far_due = min_u64(timers->far_due, slot.due);
		}
	}
	return timers->near && timers->slots[0].due <= now ? timers->slots[0].timer : NULL;
}

bool timers_add(struct timers *timers, struct timer *timer)
{
	if (timers->count == timers->capacity) {
		uint32_t capacity = timers->capacity + timers->capacity / 4 + 16;
		struct timer_slot *slots = reallocarray(timers->slots, capacity, sizeof(*slots));

		if (!slots)
			return false;
		timers->slots = slots;
		timers->capacity = capacity;
	}
	timer->due = NEVER;
	timers_place(timers, (struct timer_slot){NEVER, timer}, timers->count++);
	return true;
}

void timers_remove(struct timers *timers, struct timer *timer)
{
	uint32_t index = vacate_far(timers, timer->index);

	if (index != --timers->count)
		timers_place(timers, timers->slots[timers->count], index);
}

void timers_destroy(struct timers *timers)
{
	free(timers->slots);
}
