/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Small helpers for talking to the kernel, and for saying what it refused. */
#ifndef LINK_XDP_SYSTEM_H
#define LINK_XDP_SYSTEM_H

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/thread.h"
#include "link/xdp/xdp.h"

void write_why(char *why, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Writes a line into @why, which may be NULL, and gives @error. */
#define explain(why, error, ...) (write_why(why, __VA_ARGS__), (error))
const char *remedy_for(int error);

/* The same for a step that has failed with no better remedy than its errno suggests. */
static inline int explain_step(char *why, int error, const char *step)
{
	return explain(why, error, "cannot %s: %s; %s", step, strerror(-error), remedy_for(error));
}

/* The negative errno of the call that has just failed. */
static inline int last_error(void)
{
	int error = -errno;

	return error < 0 ? error : -EIO;
}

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
int run_in_namespace(int namespace, int (*run)(void *), void *argument);

#endif
