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
/* In record.kind, which is otherwise the number of pieces lent. */
#define RECORD_WRAP UINT32_MAX /* the rest of the ring is unused */
#define RECORD_PLEA (UINT32_MAX - 1)

struct record {
	_Atomic uint64_t stamp;
	_Atomic uint32_t length;
	_Atomic uint32_t kind;
	uint8_t body[];
};

struct ring_memory {
	/* The reader's. */
	alignas(RING_ALIGN) _Atomic uint64_t consumed;
	_Atomic uint64_t fetching; /* the seal of the loan that it is reading, or 0 */
	alignas(RING_ALIGN) _Atomic uint32_t dozing; /* it polls only its bell */
	_Atomic uint32_t asleep; /* it waits on the socket; cleared by the waker */
	/* The writer's. */
	alignas(RING_ALIGN) _Atomic uint64_t produced; /* shows up a stamp that was overwritten */
	alignas(RING_ALIGN) _Atomic uint64_t seal;     /* of the loans that still hold */
	_Atomic uint64_t ticket; /* of its last plea, which the reader may claim */
	alignas(RING_ALIGN) uint8_t records[RING_BYTES];
};

/* One end of a ring. */
struct ring {
	struct ring_memory *memory;
	uint64_t position; /* bytes since the start of the stream */
	uint64_t limit;	   /* the position up to which the writer knows that there is room */
	uint64_t salt;	   /* random, so that no old payload looks like a stamp */
	uint32_t offset;
};

/* What the reader has checked of a record. The body may still change. */
struct record_view {
	uint8_t *body;
	uint32_t length, kind;
};

enum ring_status {
	RING_READY,
	RING_WAIT,
	RING_CORRUPT,
};

static inline void ring_init(struct ring *ring, struct ring_memory *memory, uint64_t salt)
{
	/* Odd, so that no stamp is 0. */
	*ring = (struct ring){.memory = memory, .limit = RING_BYTES, .salt = salt | 1};
}

static inline uint64_t record_size(uint64_t length)
{
	return (sizeof(struct record) + length + RING_ALIGN - 1) & ~(uint64_t)(RING_ALIGN - 1);
}

static inline struct record *ring_record(const struct ring *ring)
{
	return (struct record *)&ring->memory->records[ring->offset];
}

static inline void ring_advance(struct ring *ring, uint32_t size)
{
	ring->position += size;
	ring->offset = ring->offset + size == RING_BYTES ? 0 : ring->offset + size;
}

static inline void ring_stamp(struct ring *ring, uint32_t length, uint32_t kind)
{
	struct record *record = ring_record(ring);

	atomic_store_explicit(&record->length, length, memory_order_relaxed);
	atomic_store_explicit(&record->kind, kind, memory_order_relaxed);
	atomic_store_explicit(&record->stamp, ring->position + ring->salt, memory_order_release);
}

static inline uint32_t record_claim(uint32_t size)
{
	return size + (size > RECORD_SHORT ? RING_SPARE : 0);
}

/* Whether ring_reserve() would have nothing to do. */
static inline bool ring_has_room(const struct ring *ring, uint32_t length)
{
	uint32_t size = record_size(length);

	return ring->offset + size <= RING_BYTES &&
	       ring->position + record_claim(size) <= ring->limit;
}

/* Makes room for @length bytes, at most a third of the ring, at ring_record()->body. */
static inline enum ring_status ring_reserve(struct ring *ring, uint32_t length)
{
	uint32_t size = record_size(length), rest = RING_BYTES - ring->offset;
	uint64_t end = ring->position + record_claim(size) + (size > rest ? rest : 0);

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
		ring_stamp(ring, 0, RECORD_WRAP);
		ring_advance(ring, rest);
	}
	return RING_READY;
}

/* Publishes the first @length bytes of the room last reserved. */
static inline void ring_publish(struct ring *ring, uint32_t length, uint32_t kind)
{
	ring_stamp(ring, length, kind);
	ring_advance(ring, record_size(length));
}

static inline bool ring_has_record(const struct ring *ring)
{
	return atomic_load_explicit(&ring_record(ring)->stamp, memory_order_acquire) ==
	       ring->position + ring->salt;
}

/* Takes the next record, which the writer leaves alone until ring_release(). */
static inline enum ring_status ring_take(struct ring *ring, struct record_view *view)
{
	while (ring_has_record(ring)) {
		struct record *record = ring_record(ring);
		uint32_t rest = RING_BYTES - ring->offset;

		view->body = record->body;
		view->length = atomic_load_explicit(&record->length, memory_order_relaxed);
		view->kind = atomic_load_explicit(&record->kind, memory_order_relaxed);
		if (unlikely(view->kind == RECORD_WRAP && ring->offset)) {
			ring_advance(ring, rest);
			continue;
		}
		if (unlikely(record_size(view->length) > rest))
			return RING_CORRUPT;
		ring_advance(ring, record_size(view->length));
		return RING_READY;
	}
	return RING_WAIT;
}

/* After ring_has_record(), takes the usual one: a plain datagram of one slot, with none behind it.
 */
static inline bool ring_take_lone(struct ring *ring, struct record_view *view)
{
	struct record *record = ring_record(ring);
	struct ring after = *ring;

	view->body = record->body;
	view->length = atomic_load_explicit(&record->length, memory_order_relaxed);
	view->kind = atomic_load_explicit(&record->kind, memory_order_relaxed);
	ring_advance(&after, RING_ALIGN);
	if (view->kind || view->length > RING_ALIGN - sizeof(*record) || ring_has_record(&after))
		return false;
	ring->position = after.position;
	ring->offset = after.offset;
	return true;
}

static inline void ring_release(struct ring *ring)
{
	atomic_store_explicit(&ring->memory->consumed, ring->position, memory_order_release);
}

/* Whether the reader has something to take, or to complain of. */
static inline enum ring_status ring_audit(const struct ring *ring)
{
	/* Ordered after the flag by which the reader has just asked to be woken. */
	uint64_t produced = atomic_load(&ring->memory->produced);

	if (ring_has_record(ring))
		return RING_READY;
	return produced > ring->position ? RING_CORRUPT : RING_WAIT;
}

#endif
