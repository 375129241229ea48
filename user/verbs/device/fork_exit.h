/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The process's open contexts, kept for the sake of fork and exit. */
#ifndef VERBS_DEVICE_FORK_EXIT_H
#define VERBS_DEVICE_FORK_EXIT_H

#include "verbs/context.h"

/* While this is held no fork can happen, so no child gets half of a context. */
void contexts_lock(void);
void contexts_unlock(void);
/* Needs the lock. The context leaves by list_remove() of its member, also under the lock. */
int contexts_add(struct context *context);

#endif
