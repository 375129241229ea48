/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Small things that every layer uses. */
#ifndef BASE_BASE_H
#define BASE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
/* A hot function with all that it calls compiled into it, but for what is kept out of line. */
#define FLAT __attribute__((flatten))
#define OUT_OF_LINE __attribute__((noinline))
#define CACHE_LINE 64
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Nanoseconds: a point on a monotonic clock, and the distance between two. */
typedef uint64_t instant_t;
typedef uint64_t duration_t;

#define NEVER UINT64_MAX
#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline uint32_t min_u32(uint32_t a, uint32_t b)
{
	return a < b ? a : b;
}

static inline uint32_t max_u32(uint32_t a, uint32_t b)
{
	return a > b ? a : b;
}

/* Saturates, so that a duration of NEVER gives NEVER. */
static inline instant_t instant_after(instant_t start, duration_t wait)
{
	return wait > NEVER - start ? NEVER : start + wait;
}

/* The lines of a cold object come faster together than one by one. @object need not be valid. */
static inline void prefetch_object(const void *object, size_t size)
{
	for (size_t offset = 0; offset < size; offset += CACHE_LINE)
		__builtin_prefetch((const void *)((uintptr_t)object + offset), 1);
}

/* Starts to take a cache line from other cores. @address need not be valid. */
static inline void prefetch_to_write(const void *address)
{
#ifdef __x86_64__
	/* The builtin would ask only to read, unless told of the processor. */
	__asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
	__builtin_prefetch(address, 1);
#endif
}

/* Scatters the bits of @value: the finaliser of SplitMix64. */
static inline uint64_t mix_u64(uint64_t value)
{
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
	value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
	return value ^ value >> 31;
}

/* A seeded generator, so that a run can be replayed. Not for secrets. */
static inline uint64_t random_next(uint64_t *state)
{
	*state += 0x9e3779b97f4a7c15ULL;
	return mix_u64(*state);
}

#endif
