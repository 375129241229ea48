/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * The data path's mutex. All zeros is a free lock.
 *
 * A pthread mutex is released by a locked instruction, which waits until the message just stored in
 * a shared ring has its cache line. This one is released by a plain store. The barrier that must
 * follow that store is issued by the waiter instead, through membarrier(2).
 */
#ifndef ENGINE_LOCK_H
#define ENGINE_LOCK_H

#include <stdatomic.h>

#include "base/clock.h"

struct lock {
	atomic_uint held;
	atomic_uint contended; /* the futex that waiters sleep on */
};

/* Sleeps while *@word is @expected. Returns 0 to look again, ETIMEDOUT or EINTR. */
int futex_sleep(atomic_uint *word, unsigned int expected, instant_t deadline);
void futex_wake(atomic_uint *word, int sleepers);

/* Returns false if the lock was still held at @deadline. */
bool lock_take_by(struct lock *lock, instant_t deadline);

static inline void lock_take(struct lock *lock)
{
	if (unlikely(atomic_exchange_explicit(&lock->held, 1, memory_order_acquire)))
		lock_take_by(lock, NEVER);
}

static inline void lock_release(struct lock *lock)
{
	atomic_store_explicit(&lock->held, 0, memory_order_release);
	atomic_signal_fence(memory_order_seq_cst);
	if (unlikely(atomic_load_explicit(&lock->contended, memory_order_relaxed))) {
		atomic_store(&lock->contended, 0);
		futex_wake(&lock->contended, 1);
	}
}

#endif
