/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * A ring of records from one process to another. Either may be hostile, so each keeps its place in
 * private memory and checks whatever it reads from the shared part.
 *
 * A record is published by its stamp, which depends on its place in the stream. The reader thus
 * polls the very cache line that brings the data, and nothing needs clearing after use.
 */
#ifndef LINK_SHM_RING_H
#define LINK_SHM_RING_H

#include <stdalign.h>
#include <stdatomic.h>

#include "base/base.h"

/* Processors fetch cache lines in pairs. */
#define RING_ALIGN 128
#define RING_BYTES (124 * 1024)
/* Long records leave this much free, so that data never crowds out acknowledgements. */
#define RING_SPARE 4096
#define RECORD_SHORT 256
/* In record.kind, which is otherwise the number of pieces of a CMA transfer. */
#define RECORD_WRAP UINT32_MAX /* the rest of the ring is unused */
#define RECORD_ASSIST (UINT32_MAX - 1)

struct shm_record {
	_Atomic uint64_t stamp;
	_Atomic uint32_t length;
	_Atomic uint32_t kind;
	uint8_t body[];
};

struct shm_ring_memory {
	/* The reader's. */
	alignas(RING_ALIGN) _Atomic uint64_t consumed;
	_Atomic uint64_t fetching; /* the token of the transfer that it is reading, or 0 */
	alignas(RING_ALIGN) _Atomic uint32_t idle; /* it polls only its doorbell */
	_Atomic uint32_t asleep; /* it waits on the socket; cleared by the waker */
	/* The writer's. */
	alignas(RING_ALIGN) _Atomic uint64_t produced; /* shows up a stamp that was overwritten */
	alignas(RING_ALIGN) _Atomic uint64_t token;    /* of the transfers that are not revoked */
	_Atomic uint64_t ticket; /* of its last request, which the reader may claim */
	alignas(RING_ALIGN) uint8_t records[RING_BYTES];
};

/* One end of a ring. */
struct shm_ring {
	struct shm_ring_memory *memory;
	uint64_t position; /* bytes since the start of the stream */
	uint64_t limit;	   /* the position up to which the writer knows that there is room */
	uint64_t salt;	   /* random, so that no old payload looks like a stamp */
	uint32_t offset;
};

/* What the reader has checked of a record. The body may still change. */
struct shm_record_view {
	uint8_t *body;
	uint32_t length, kind;
};

enum shm_ring_status {
	RING_READY,
	RING_WAIT,
	RING_CORRUPT,
};

static inline void shm_ring_init(struct shm_ring *ring, struct shm_ring_memory *memory,
				 uint64_t salt)
{
	/* Odd, so that no stamp is 0. */
	*ring = (struct shm_ring){.memory = memory, .limit = RING_BYTES, .salt = salt | 1};
}

static inline uint64_t shm_record_size(uint64_t length)
{
	return (sizeof(struct shm_record) + length + RING_ALIGN - 1) & ~(uint64_t)(RING_ALIGN - 1);
}

static inline struct shm_record *shm_ring_record(const struct shm_ring *ring)
{
	return (struct shm_record *)&ring->memory->records[ring->offset];
}

static inline void shm_ring_advance(struct shm_ring *ring, uint32_t size)
{
	ring->position += size;
	ring->offset = ring->offset + size == RING_BYTES ? 0 : ring->offset + size;
}

static inline void shm_ring_stamp(struct shm_ring *ring, uint32_t length, uint32_t kind)
{
	struct shm_record *record = shm_ring_record(ring);

	atomic_store_explicit(&record->length, length, memory_order_relaxed);
	atomic_store_explicit(&record->kind, kind, memory_order_relaxed);
	atomic_store_explicit(&record->stamp, ring->position + ring->salt, memory_order_release);
}

static inline uint32_t shm_record_claim(uint32_t size)
{
	return size + (size > RECORD_SHORT ? RING_SPARE : 0);
}

/* Whether shm_ring_reserve() would have nothing to do. */
static inline bool shm_ring_has_room(const struct shm_ring *ring, uint32_t length)
{
	uint32_t size = shm_record_size(length);

	return ring->offset + size <= RING_BYTES &&
	       ring->position + shm_record_claim(size) <= ring->limit;
}

/* Makes room for @length bytes, at most a third of the ring, at shm_ring_record()->body. */
static inline enum shm_ring_status shm_ring_reserve(struct shm_ring *ring, uint32_t length)
{
	uint32_t size = shm_record_size(length), rest = RING_BYTES - ring->offset;
	uint64_t end = ring->position + shm_record_claim(size) + (size > rest ? rest : 0);

	if (unlikely(end > ring->limit)) {
		uint64_t consumed =
			atomic_load_explicit(&ring->memory->consumed, memory_order_acquire);

		if (ring->position - consumed > RING_BYTES)
			return RING_CORRUPT;
		ring->limit = consumed + RING_BYTES;
		if (end > ring->limit)
			return RING_WAIT;
	}
	if (unlikely(size > rest)) {
		shm_ring_stamp(ring, 0, RECORD_WRAP);
		shm_ring_advance(ring, rest);
	}
	return RING_READY;
}

/* Publishes the first @length bytes of the room last reserved. */
static inline void shm_ring_publish(struct shm_ring *ring, uint32_t length, uint32_t kind)
{
	shm_ring_stamp(ring, length, kind);
	shm_ring_advance(ring, shm_record_size(length));
}

static inline bool shm_ring_has_record(const struct shm_ring *ring)
{
	return atomic_load_explicit(&shm_ring_record(ring)->stamp, memory_order_acquire) ==
	       ring->position + ring->salt;
}

/* Takes the next record, which the writer leaves alone until shm_ring_release(). */
static inline enum shm_ring_status shm_ring_take(struct shm_ring *ring,
						 struct shm_record_view *view)
{
	while (shm_ring_has_record(ring)) {
		struct shm_record *record = shm_ring_record(ring);
		uint32_t rest = RING_BYTES - ring->offset;

		view->body = record->body;
		view->length = atomic_load_explicit(&record->length, memory_order_relaxed);
		view->kind = atomic_load_explicit(&record->kind, memory_order_relaxed);
		if (unlikely(view->kind == RECORD_WRAP && ring->offset)) {
			shm_ring_advance(ring, rest);
			continue;
		}
		if (unlikely(shm_record_size(view->length) > rest))
			return RING_CORRUPT;
		shm_ring_advance(ring, shm_record_size(view->length));
		return RING_READY;
	}
	return RING_WAIT;
}

/* After shm_ring_has_record(), takes the common case: one last plain datagram, of one slot. */
static inline bool shm_ring_take_single(struct shm_ring *ring, struct shm_record_view *view)
{
	struct shm_record *record = shm_ring_record(ring);
	struct shm_ring after = *ring;

	view->body = record->body;
	view->length = atomic_load_explicit(&record->length, memory_order_relaxed);
	view->kind = atomic_load_explicit(&record->kind, memory_order_relaxed);
	shm_ring_advance(&after, RING_ALIGN);
	if (view->kind || view->length > RING_ALIGN - sizeof(*record) ||
	    shm_ring_has_record(&after))
		return false;
	ring->position = after.position;
	ring->offset = after.offset;
	return true;
}

static inline void shm_ring_release(struct shm_ring *ring)
{
	atomic_store_explicit(&ring->memory->consumed, ring->position, memory_order_release);
}

/* Whether the reader has a record to take, or finds the ring corrupt. */
static inline enum shm_ring_status shm_ring_check(const struct shm_ring *ring)
{
	/* Ordered after the flag by which the reader has just asked to be woken. */
	uint64_t produced = atomic_load(&ring->memory->produced);

	if (shm_ring_has_record(ring))
		return RING_READY;
	return produced > ring->position ? RING_CORRUPT : RING_WAIT;
}

#endif
