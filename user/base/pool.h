/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Objects of one size, up to a limit. A pool grows by slabs and keeps them, so traffic that has
 * reached its depth allocates nothing.
 */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include <sanitizer/asan_interface.h>

#include "base/base.h"

struct pool_link {
	struct pool_link *next;
};

struct pool {
	struct pool_link *free;
	struct pool_link *slabs;
	size_t bytes; /* taken from the heap */
	uint32_t object_size;
	uint32_t used, owned, limit;
};

void pool_init(struct pool *pool, size_t object_size, uint32_t limit);
/* Frees every object, in use or not. */
void pool_destroy(struct pool *pool);
bool pool_grow(struct pool *pool);

/* Whether the next pool_get() will succeed. */
static inline bool pool_ready(struct pool *pool)
{
	return likely(pool->used < pool->limit) && (likely(pool->free) || pool_grow(pool));
}

/* Whether the next @count will. */
static inline bool pool_reserve(struct pool *pool, uint32_t count)
{
	if (unlikely(pool->limit - pool->used < count))
		return false;
	while (unlikely(pool->owned - pool->used < count))
		if (!pool_grow(pool))
			return false;
	return true;
}

/* Starts to fetch the first @size bytes of what pool_get() will return next. */
static inline void pool_prefetch(const struct pool *pool, size_t size)
{
	prefetch_object(pool->free, size);
}

/* Returns an uninitialised object, or NULL at the limit or out of memory. */
static inline void *pool_get(struct pool *pool)
{
	struct pool_link *object;

	if (!pool_ready(pool))
		return NULL;
	object = pool->free;
	ASAN_UNPOISON_MEMORY_REGION(object, pool->object_size);
	pool->free = object->next;
	pool->used++;
	return object;
}

static inline void pool_put(struct pool *pool, void *object)
{
	struct pool_link *link = object;

	link->next = pool->free;
	pool->free = link;
	pool->used--;
	ASAN_POISON_MEMORY_REGION(object, pool->object_size);
}

#endif
