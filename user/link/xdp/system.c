/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/xdp/system.h"

#include <sched.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/capability.h"

int require_privilege(char *why)
{
	char missing[MISSING_CAPABILITIES_SIZE];

	if (!lacks_capabilities(missing, ", "))
		return 0;
	return explain(
		why, -EPERM,
		"this process lacks %s; run it as root, or in a job that root has prepared with `suet run` or `suet job`",
		missing);
}

int require_admin(char *why, const char *purpose)
{
	if (is_capable(CAP_SYS_ADMIN))
		return 0;
	return explain(why, -EPERM, "CAP_SYS_ADMIN is needed to %s; run as root", purpose);
}

void *map_shared(int fd, size_t length, bool writable, off_t offset)
{
	void *base = mmap(NULL, length, PROT_READ | (writable ? PROT_WRITE : 0),
			  MAP_SHARED | MAP_POPULATE, fd, offset);

	if (base == MAP_FAILED)
		return NULL;
	madvise(base, length, MADV_DONTFORK);
	return base;
}

void unmap(void *base, size_t length)
{
	if (base)
		munmap(base, length);
}

void pause_for(duration_t duration)
{
	struct timespec left = {duration / SECOND, duration % SECOND};

	while (nanosleep(&left, &left) && errno == EINTR)
		;
}

bool back_off(instant_t start, duration_t limit)
{
	duration_t waited = clock_now() - start;

	if (waited >= limit)
		return false;
	pause_for(min_u64(50 * MICROSECOND + waited / 8, 10 * MILLISECOND));
	return true;
}

struct errand {
	int namespace;
	int (*run)(void *);
	void *argument;
	int result;
};

static void *run_errand(void *argument)
{
	struct errand *errand = argument;

	errand->result = setns(errand->namespace, CLONE_NEWNET) ? last_error()
								: errand->run(errand->argument);
	return NULL;
}

int run_in_namespace(int namespace, int (*run)(void *), void *argument)
{
	struct errand errand = {namespace, run, argument, 0};
	pthread_t thread;
	int error = start_thread(&thread, run_errand, &errand);

	if (error)
		return error;
	pthread_join(thread, NULL);
	return errand.result;
}
