/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* How a link fails: with a negative errno, and a line that gives the cause and the remedy. */
#ifndef LINK_ERROR_H
#define LINK_ERROR_H

#include <string.h>
#include <unistd.h>

#include "link/link.h"

/* Writes a line into @why, which may be NULL. In @format, %m stands for @error. */
void link_write_why(char *why, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* The same, and gives @error. */
#define explain(why, error, ...) (link_write_why(why, error, __VA_ARGS__), (error))
const char *link_remedy_for(int error);

/* The same for a step that has failed with no better remedy than its errno suggests. */
static inline int explain_step(char *why, int error, const char *step)
{
	return explain(why, error, "cannot %s: %m; %s", step, link_remedy_for(error));
}

/* The negative errno of the call that has just failed. */
static inline int last_error(void)
{
	int error = -errno;

	return error < 0 ? error : -EIO;
}

/* The same, after closing @fd. */
static inline int close_with_errno(int fd)
{
	int error = last_error();

	close(fd);
	return error;
}

/* A job's descriptor starts with a magic number, whose low byte is its version. */
static inline bool is_other_version(uint64_t magic, uint64_t ours)
{
	return magic != ours && magic >> 8 == ours >> 8;
}

static inline int explain_job_version(char *why, int fd)
{
	return explain(why, -EPROTO,
		       "descriptor %d is a job of another version of SoftUET; use just one", fd);
}

#endif
