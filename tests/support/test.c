/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "support/test.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

duration_t test_patience(void)
{
	static _Thread_local duration_t patience;

	if (!patience)
		patience = (strtoul(getenv("PATIENCE") ?: "", NULL, 10) ?: 60) * SECOND;
	return patience;
}

instant_t test_now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

duration_t test_cpu_time(void)
{
	return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void test_sleep(duration_t duration)
{
	struct timespec left = {duration / SECOND, duration % SECOND};

	while (nanosleep(&left, &left))
		;
}

static unsigned int count_entries(const char *path)
{
	DIR *folder = opendir(path);
	unsigned int count = 0;

	assert_non_null(folder);
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

unsigned int test_count_descriptors(void)
{
	return count_entries("/proc/self/fd");
}

unsigned int test_count_threads(void)
{
	return count_entries("/proc/self/task");
}

unsigned int test_count_shared_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned int count = 0;
	char line[512], rights[5];

	assert_non_null(maps);
	while (fgets(line, sizeof(line), maps))
		count += sscanf(line, "%*s %4s", rights) == 1 && rights[3] == 's';
	fclose(maps);
	return count;
}

void skip_because(const char *reason)
{
	printf("# skip: %s\n", reason);
	skip();
}

void skip_without_root(void)
{
	if (geteuid())
		skip_because("needs root");
}

void test_keep_waiting(instant_t start, const char *what)
{
	duration_t waited = test_now() - start;

	if (waited > PATIENCE)
		fail_msg("still false after %d ms: %s", PATIENCE_MS, what);
	/* On a busy machine a yield gives away a whole time slice, so brief waits do without. */
	if (waited > 20 * MILLISECOND)
		test_sleep(100 * MICROSECOND);
	else if (waited > 20 * MICROSECOND)
		sched_yield();
}

void pattern_fill(void *bytes, size_t length, uint64_t seed)
{
	uint64_t state = mix_u64(seed), word;
	size_t at;

	for (at = 0; at + sizeof(word) <= length; at += sizeof(word)) {
		word = random_next(&state);
		memcpy((char *)bytes + at, &word, sizeof(word));
	}
	word = random_next(&state);
	memcpy((char *)bytes + at, &word, length - at);
}

size_t pattern_match(const void *bytes, size_t length, uint64_t seed)
{
	const uint8_t *actual = bytes;
	uint64_t state = mix_u64(seed);

	for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
		uint64_t word = random_next(&state);

		if (at + sizeof(word) <= length && !memcmp(actual + at, &word, sizeof(word)))
			continue;
		for (size_t i = 0; i < sizeof(word) && at + i < length; i++)
			if (actual[at + i] != ((uint8_t *)&word)[i])
				return at + i;
	}
	return length;
}
