/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Forked peers. A peer never outlives the thread that started it. */
#ifndef SUPPORT_PEER_H
#define SUPPORT_PEER_H

#include <sys/types.h>

#include "support/test.h"

#define NOBODY 65534

struct peer {
	pid_t pid;  /* 0 once it has been reaped, and in the peer itself */
	int socket; /* to the other side; it keeps message boundaries */
};

/*
 * Runs @body in a child, in the caller's network namespace. The child exits with 0 when @body
 * returns. A cmocka assertion that fails in it aborts it, which peer_finish() reports.
 */
void peer_start(struct peer *peer, void (*body)(struct peer *parent, void *argument),
		void *argument);
/* Waits for the peer, and fails the case unless it exited with 0. */
void peer_finish(struct peer *peer);
/* Ends the peer with SIGKILL, if it has not been reaped. */
void peer_kill(struct peer *peer);
/* Returns once the peer has stopped. */
void peer_pause(struct peer *peer);
void peer_resume(struct peer *peer);

/* Either side may call these. Hearing fails the case if the other side has gone or stays silent. */
void peer_tell(struct peer *peer, const void *message, size_t size);
void peer_hear(struct peer *peer, void *message, size_t size);
/* Returns once both sides have called it. */
void peer_meet(struct peer *peer);

/* Makes this process NOBODY, with no capability, for good. Without root it does nothing. */
void drop_privilege(void);

#endif
