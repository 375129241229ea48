/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "engine/lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_NAP MILLISECOND

int futex_sleep(atomic_uint *word, unsigned int expected, instant_t deadline)
{
	int callers_errno = errno, error = 0;
	struct timespec span;

	/* With a time-out, a signal ends the wait whatever its handler's SA_RESTART says. */
	if (syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected,
		    time_until(min_u64(deadline, NEVER / 4), &span)))
		error = errno;
	errno = callers_errno;
	return error == EAGAIN ? 0 : error;
}

OUT_OF_LINE void futex_wake(atomic_uint *word, int sleepers)
{
	syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, sleepers);
}

OUT_OF_LINE bool lock_take_by(struct lock *lock, instant_t deadline)
{
	while (atomic_exchange(&lock->state, LOCK_AWAITED) != LOCK_FREE) {
		instant_t now = clock_now();

		if (now >= deadline)
			return false;
		futex_sleep(&lock->state, LOCK_AWAITED, min_u64(deadline, now + LONGEST_NAP));
	}
	return true;
}
