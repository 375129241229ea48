/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The far side in a process of its own, for BARE cases that stop or kill it. */
#ifndef VERBS_REMOTE_H
#define VERBS_REMOTE_H

#include "verbs/traffic.h"

/*
 * Opens near unless it is open, starts a target that never polls, and joins the two. Afterwards
 * far.mr describes the target's region, which @make makes, or by default its buffer. The
 * region holds the pattern FAR_ID. A later target has the QPN of the first, on RU.
 */
void start_target(struct peer *target, struct suet_mr *(*make)(void));
/* Checks that the target's region starts with the first @length bytes of the pattern NEAR_ID. */
void finish_target(struct peer *target, size_t length);

#endif
