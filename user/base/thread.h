/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Starts the library's threads. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <pthread.h>
#include <signal.h>

#include "base/base.h"

/*
 * Signals are the application's, so the thread is born with them blocked. Its own faults are left
 * open: the kernel answers a blocked one by killing the process, past any handler.
 * Returns 0 or a negative errno.
 */
static inline int start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
	sigset_t blocked, before;
	int error;

	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	error = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return -error;
}

#endif
