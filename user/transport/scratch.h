/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Pooled memory of varying size, for packets and responses that have to be kept. */
#ifndef TRANSPORT_SCRATCH_H
#define TRANSPORT_SCRATCH_H

#include "transport/engine.h"

/* A whole datagram and its record. */
#define SCRATCH_MAX (DATAGRAM_MAX_SIZE + 256)

static inline void scratch_init(struct transport *transport)
{
	static const uint32_t sizes[BUFFER_CLASSES] = {80, 512, 2304, SCRATCH_MAX};

	for (size_t i = 0; i < BUFFER_CLASSES; i++)
		pool_init(&transport->buffer_pools[i], sizes[i], UINT32_MAX);
}

/* The pool that serves @size bytes, which is at most SCRATCH_MAX. */
static inline struct pool *scratch_pool(struct transport *transport, size_t size)
{
	struct pool *pool = transport->buffer_pools;

	while (pool->object_size < size)
		pool++;
	return pool;
}

#endif
