/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What the files of the XDP link all need of the system. */
#ifndef LINK_XDP_SYSTEM_H
#define LINK_XDP_SYSTEM_H

#include "base/clock.h"
#include "base/fd.h"
#include "base/thread.h"
#include "link/error.h"
#include "link/xdp/xdp.h"

/* Returns 0 or -EPERM. @purpose completes "CAP_SYS_ADMIN is needed to ...". */
int require_admin(char *why, const char *purpose);

/* Maps shared memory that a forked child does not get. Returns NULL with errno set. */
void *map_shared(int fd, size_t length, bool writable, off_t offset);
/* Does nothing with NULL. */
void unmap(void *base, size_t length);

void pause_for(duration_t duration);
/* Sleeps a little, the longer the longer ago @start is. False, at once, if that is over @limit. */
bool back_off(instant_t start, duration_t limit);

/* Runs @run in the network namespace @namespace, on a thread that it is free to move further. */
int run_in_namespace(int namespace, int (*run)(void *), void *argument, char *why);

#endif
