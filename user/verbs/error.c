/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The last error, the log, and structures whose size the caller gives. */
#include "verbs/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LINE_SIZE 384

static __thread char last_error[LINE_SIZE];

static struct log_sink {
	suet_log_fn fn;
	enum suet_log_level level;
	void *user_data;
} sink;
static pthread_mutex_t sink_lock = PTHREAD_MUTEX_INITIALIZER;

const char *suet_last_error(void)
{
	return last_error;
}

const char *suet_version(void)
{
	return SUET_VERSION;
}

void log_lock(void)
{
	pthread_mutex_lock(&sink_lock);
}

void log_unlock(void)
{
	pthread_mutex_unlock(&sink_lock);
}

void suet_set_log(suet_log_fn fn, enum suet_log_level level, void *user_data)
{
	pthread_mutex_lock(&sink_lock);
	sink = (struct log_sink){fn, level, user_data};
	pthread_mutex_unlock(&sink_lock);
}

void log_line(enum suet_log_level level, const char *format, ...)
{
	char line[LINE_SIZE];
	va_list arguments;

	pthread_mutex_lock(&sink_lock);
	if (sink.fn && level <= sink.level) {
		va_start(arguments, format);
		vsnprintf(line, sizeof(line), format, arguments);
		va_end(arguments);
		sink.fn(level, line, sink.user_data);
	}
	pthread_mutex_unlock(&sink_lock);
}

void record_failure(int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(last_error, sizeof(last_error), format, arguments);
	va_end(arguments);
	errno = error;
}

void copy_out(void *to, size_t to_size, const void *from, size_t from_size)
{
	size_t common = min_u64(to_size, from_size);

	memcpy(to, from, common);
	if (to_size > common)
		memset((char *)to + common, 0, to_size - common);
}

int copy_in(void *to, size_t to_size, const void *from, size_t from_size)
{
	if (!from) {
		memset(to, 0, to_size);
		return 0;
	}
	for (size_t at = to_size; at < from_size; at++)
		if (((const uint8_t *)from)[at])
			return fail(EOPNOTSUPP, "the attributes need a newer library than %s",
				    SUET_VERSION);
	copy_out(to, to_size, from, from_size);
	return 0;
}
