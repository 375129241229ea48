/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What every C test includes: cmocka, a clock, and ways to wait and to skip. */
#ifndef SUPPORT_TEST_H
#define SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/base.h"

/* How long to wait for what should take a moment, with room for a loaded machine. */
#define PATIENCE test_patience()
#define PATIENCE_MS ((int)(PATIENCE / MILLISECOND))

/* A minute, or as many seconds as the variable PATIENCE says. */
duration_t test_patience(void);
instant_t test_now(void);
void test_sleep(duration_t duration);
/* The processor time that all threads of this process have used. */
duration_t test_cpu_time(void);
unsigned int test_count_descriptors(void);
unsigned int test_count_threads(void);
unsigned int test_count_shared_mappings(void);

/* Ends the running case as skipped. */
void skip_because(const char *reason);
void skip_without_root(void);

/* Fails the case once PATIENCE has passed since @start, and until then lets others run. */
void test_keep_waiting(instant_t start, const char *what);

/* Evaluates @condition until it holds. */
#define eventually(condition)                              \
	for (instant_t start_ = test_now(); !(condition);) \
	test_keep_waiting(start_, #condition)

/* Bytes that depend on @seed and on their position. */
void pattern_fill(void *bytes, size_t length, uint64_t seed);
/* Returns the position of the first byte that differs from the pattern, or @length. */
size_t pattern_match(const void *bytes, size_t length, uint64_t seed);

#endif
