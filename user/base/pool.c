/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Grows and frees pools. */
#include "base/pool.h"

#include <stdlib.h>

#define SLAB_BYTES 16384U
#define ALIGNMENT 16U

void pool_init(struct pool *pool, size_t object_size, uint32_t limit)
{
	*pool = (struct pool){
		.object_size = (object_size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT,
		.limit = limit,
	};
}

void pool_destroy(struct pool *pool)
{
	while (pool->slabs) {
		struct pool_link *slab = pool->slabs;

		pool->slabs = slab->next;
		free(slab);
	}
	pool_init(pool, pool->object_size, pool->limit);
}

OUT_OF_LINE bool pool_grow(struct pool *pool)
{
	size_t count = max_u32(SLAB_BYTES / pool->object_size, 1);
	size_t bytes = ALIGNMENT + count * pool->object_size;
	struct pool_link *slab = malloc(bytes);

	if (!slab)
		return false;
	slab->next = pool->slabs;
	pool->slabs = slab;
	pool->bytes += bytes;
	pool->owned += count;
	pool->used += count;
	while (count--)
		pool_put(pool, (char *)slab + ALIGNMENT + count * pool->object_size);
	return true;
}
