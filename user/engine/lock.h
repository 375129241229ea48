/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * The data path's mutex. Each pthread mutex on a same-host message's way adds some 10 ns to it, so
 * this one is inlined, and is released by a plain store. All zeros is a free lock.
 */
#ifndef ENGINE_LOCK_H
#define ENGINE_LOCK_H

#include <stdatomic.h>

#include "base/clock.h"

enum lock_state {
	LOCK_FREE,
	LOCK_HELD,
	LOCK_AWAITED,
};

struct lock {
	atomic_uint state;
};

/* Sleeps while *@word is @expected. Returns 0 to look again, ETIMEDOUT or EINTR. */
int futex_sleep(atomic_uint *word, unsigned int expected, instant_t deadline);
void futex_wake(atomic_uint *word, int sleepers);

/* Returns false if the lock was still held at @deadline. */
bool lock_take_by(struct lock *lock, instant_t deadline);

static inline void lock_take(struct lock *lock)
{
	unsigned int expected = LOCK_FREE;

	if (unlikely(!atomic_compare_exchange_strong_explicit(&lock->state, &expected, LOCK_HELD,
							      memory_order_acquire,
							      memory_order_relaxed)))
		lock_take_by(lock, NEVER);
}

/* It misses a waiter that comes between the load and the store, so waiters sleep only briefly. */
static inline void lock_release(struct lock *lock)
{
	unsigned int state = atomic_load_explicit(&lock->state, memory_order_relaxed);

	atomic_store_explicit(&lock->state, LOCK_FREE, memory_order_release);
	if (unlikely(state == LOCK_AWAITED))
		futex_wake(&lock->state, 1);
}

#endif
