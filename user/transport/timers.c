/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/timers.h"

#include <stdlib.h>

static void place(struct timers *timers, struct timer *timer, uint32_t index)
{
	timers->heap[index] = timer;
	timer->index = index;
}

void timers_set(struct timers *timers, struct timer *timer, instant_t due)
{
	struct timer **heap = timers->heap;
	uint32_t index = timer->index;

	timer->due = due;
	for (; index && heap[(index - 1) / 2]->due > due; index = (index - 1) / 2)
		place(timers, heap[(index - 1) / 2], index);
	for (uint32_t child; (child = 2 * index + 1) < timers->count; index = child) {
		if (child + 1 < timers->count && heap[child + 1]->due < heap[child]->due)
			child++;
		if (heap[child]->due >= due)
			break;
		place(timers, heap[child], index);
	}
	place(timers, timer, index);
}

bool timers_add(struct timers *timers, struct timer *timer)
{
	if (timers->count == timers->capacity) {
		uint32_t capacity = max_u32(2 * timers->capacity, 16);
		struct timer **heap = reallocarray(timers->heap, capacity, sizeof(struct timer *));

		if (!heap)
			return false;
		timers->heap = heap;
		timers->capacity = capacity;
	}
	timer->due = NEVER;
	place(timers, timer, timers->count++);
	return true;
}

void timers_remove(struct timers *timers, struct timer *timer)
{
	struct timer *last = timers->heap[--timers->count];

	if (last == timer)
		return;
	place(timers, last, timer->index);
	timers_set(timers, last, last->due);
}

void timers_destroy(struct timers *timers)
{
	free(timers->heap);
}
