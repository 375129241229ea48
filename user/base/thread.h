/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Starts the library's threads, and keeps the application's from being cancelled inside it. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <pthread.h>
#include <signal.h>

#include "base/base.h"

static inline bool signal_is_fault(int number)
{
	return number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGSEGV ||
	       number == SIGSYS || number == SIGTRAP;
}

/* Faults stay open: the kernel answers a blocked one by killing the process, past any handler. */
static inline void signals_block(sigset_t *before)
{
	sigset_t blocked;

	sigfillset(&blocked);
	for (int number = 1; number < NSIG; number++)
		if (signal_is_fault(number))
			sigdelset(&blocked, number);
	pthread_sigmask(SIG_BLOCK, &blocked, before);
}

/* Signals are the application's, so it is born with them blocked. Returns 0 or a negative errno. */
static inline int start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t before;
	int error;

	signals_block(&before);
	error = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return -error;
}

static inline void cancellation_restore(const int *state)
{
	pthread_setcancelstate(*state, NULL);
}

static inline int cancellation_disable(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

/*
 * Until the end of the block. Programs cancel threads that poll, since with a card that makes no
 * system call. Ours makes them with locks held.
 */
#define UNCANCELLABLE                                                                   \
	__attribute__((cleanup(cancellation_restore), unused)) const int cancellation = \
		cancellation_disable()

#endif
