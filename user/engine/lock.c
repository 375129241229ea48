/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Futexes, and the contended path of the lock. */
#include "engine/lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#define POLL_INTERVAL (100 * MICROSECOND)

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

/* Returns false if the kernel, or a seccomp filter, refuses @command. */
static bool lock_membarrier(int command)
{
	int callers_errno = errno;
	bool done = !syscall(SYS_membarrier, command, 0, 0);

	errno = callers_errno;
	return done;
}

/* At load time, since registering takes milliseconds once a process has a second thread. */
__attribute__((constructor)) static void lock_register(void)
{
	lock_membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

/*
 * After the barrier, either we see the holder's release or the holder sees the flag. A release
 * clears the flag and wakes one waiter, which sets it again for the others however it leaves.
 * Without the barrier no wake-up is certain, so the waiter polls.
 */
OUT_OF_LINE bool lock_take_by(struct lock *lock, instant_t deadline)
{
	for (;;) {
		instant_t until = deadline;

		atomic_store(&lock->contended, 1);
		if (!atomic_exchange(&lock->held, 1))
			return true;
		if (!lock_membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED))
			until = min_u64(until, clock_now() + POLL_INTERVAL);
		if (!atomic_exchange(&lock->held, 1))
			return true;
		if (clock_now() >= deadline)
			return false;
		futex_sleep(&lock->contended, 1, until);
	}
}
