/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "runtime.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_bool stopping;

static void request_stop(int signal_number)
{
	(void)signal_number;
	stopping = true;
}

void catch_stop_signals(void)
{
	const struct sigaction action = {.sa_handler = request_stop};
	struct sigaction hangup;

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/* Under nohup it stays ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
}

bool stop_requested(void)
{
	return stopping;
}
