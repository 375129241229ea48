/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* How calls fail, and the log. */
#ifndef VERBS_ERROR_H
#define VERBS_ERROR_H

#include <errno.h>

#include <suet/error.h>

#include "base/base.h"

void record_failure(int error, const char *format, ...) __attribute__((cold, format(printf, 2, 3)));

/* Gives @error, and lets the compiler know that a failure is never 0. */
#define nonzero(error) ((error) ?: EIO)

/* Each records @error in errno, and the line for suet_last_error(). They differ in their value. */
#define fail(error, ...) (record_failure(error, __VA_ARGS__), nonzero(errno))
#define fail_null(error, ...) (record_failure(error, __VA_ARGS__), NULL)
#define fail_no_memory() fail(ENOMEM, "out of memory")
/* For a system call that has just failed to make @what. */
#define fail_system(what) \
	fail(errno, "cannot make %s: %m%s", what, errno == EMFILE ? "; raise `ulimit -n`" : "")

/* Records the failure, if any, of a link's call. */
static inline int fail_if_negative(int result, const char *why)
{
	return result < 0 ? fail(-result, "%s", why) : 0;
}

/* For a failure that has been recorded, but whose errno unwinding may have overwritten. */
static inline void *null_with_errno(int error)
{
	errno = error;
	return NULL;
}

void log_line(enum suet_log_level level, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Held across a fork, so that the child can log. */
void log_lock(void);
void log_unlock(void);

/* Fills a caller's structure, which may be older and shorter than ours, or newer and longer. */
void copy_out(void *to, size_t to_size, const void *from, size_t from_size);
/* Reads one, which may be NULL for all zeros. EOPNOTSUPP if it sets a member that we lack. */
int copy_in(void *to, size_t to_size, const void *from, size_t from_size);

#endif
