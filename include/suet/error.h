/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What went wrong, in words. */
#ifndef SUET_ERROR_H
#define SUET_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

/*
 * One line, without a newline, on the calling thread's last failed call: the cause and, where there
 * is one, the remedy. Empty before any failure, and valid until the thread's next one.
 */
const char *suet_last_error(void);

enum suet_log_level {
	SUET_LOG_ERROR,
	SUET_LOG_WARNING, /* a fallback, or trouble that no call reports */
	SUET_LOG_INFO,
	SUET_LOG_DEBUG,
};

/* May run on any thread, and must not call the library. @line has no newline. */
typedef void (*suet_log_fn)(enum suet_log_level level, const char *line, void *user_data);

/* Sends the process's log, up to @level, to @fn. With NULL, the default, nothing is logged. */
void suet_set_log(suet_log_fn fn, enum suet_log_level level, void *user_data);

/* The library's release, as "MAJOR.MINOR.PATCH". */
const char *suet_version(void);

#ifdef __cplusplus
}
#endif

#endif
