/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Checks capabilities, maps memory, waits, and runs code in another network namespace. */
#include "link/xdp/system.h"

#include <sched.h>
#include <sys/mman.h>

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

struct netns_call {
	int namespace;
	int (*run)(void *);
	void *argument;
	char *why;
	int result;
};

static void *netns_call_run(void *argument)
{
	struct netns_call *call = argument;

	if (setns(call->namespace, CLONE_NEWNET))
		call->result =
			explain_step(call->why, last_error(), "enter the interface's namespace");
	else
		call->result = call->run(call->argument);
	return NULL;
}

int run_in_namespace(int namespace, int (*run)(void *), void *argument, char *why)
{
	struct netns_call call = {namespace, run, argument, why, 0};
	pthread_t thread;
	int error = start_thread(&thread, netns_call_run, &call);

	if (error)
		return explain_step(why, error, "start a thread in the interface's namespace");
	pthread_join(thread, NULL);
	return call.result;
}
