/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Finds the job that was prepared for this process: inherited, or exported to its user. */
#include <limits.h>
#include <stdlib.h>

#include "base/fd.h"
#include "verbs/objects/job.h"

/* The descriptor that SUET_JOB_FD names, duplicated, with the device and job that it is for. */
static int job_open_inherited(const char *number, int *fd, struct link_job_info *info)
{
	char why[LINK_WHY_SIZE], *end;
	long given = strtol(number, &end, 10);
	int error;

	if (*end || given < 0 || given > INT_MAX)
		return fail(EBADF, "%s is \"%.40s\", which is no descriptor's number; unset it",
			    SUET_JOB_FD_VARIABLE, number);
	error = link_job_identify((int)given, info, why);
	if (error)
		return fail(-error, "%s=%ld: %s", SUET_JOB_FD_VARIABLE, given, why);
	*fd = copy_fd((int)given);
	return *fd < 0 ? fail_system("a descriptor") : 0;
}

static int job_open_exported(const char *device, uint32_t wanted, int *fd,
			     struct link_job_info *info)
{
	unsigned int index = device ? if_nametoindex(device) : 0;
	char why[LINK_WHY_SIZE];
	int error;

	if (device && !index)
		return fail(ENOENT, "no job is on offer on %.40s, which is not an interface",
			    device);
	*fd = link_job_find(index, wanted, why);
	if (*fd < 0)
		return fail_if_negative(*fd, why);
	error = fail_if_negative(link_job_identify(*fd, info, why), why);
	if (error)
		close(*fd);
	return error;
}

int job_open_prepared(const char *device, uint32_t wanted, int *fd, struct suet_job_info *info)
{
	const char *number = secure_getenv(SUET_JOB_FD_VARIABLE);
	struct link_job_info found = {0};
	int error;

	*info = (struct suet_job_info){.device = SUET_LOCAL_DEVICE};
	error = number && *number ? job_open_inherited(number, fd, &found)
				  : job_open_exported(device, wanted, fd, &found);
	if (error)
		return error;
	info->id = found.id;
	if (found.ifindex && !if_indextoname(found.ifindex, info->device))
		error = fail(ENODEV, "the interface of job %u is not in this network namespace",
			     info->id);
	else if ((device && strcmp(device, info->device)) ||
		 (wanted != SUET_ANY_JOB && wanted != info->id))
		error = fail(ESRCH, "this process was given job %u on %s; use that, or unset %s",
			     info->id, info->device, SUET_JOB_FD_VARIABLE);
	if (error)
		close(*fd);
	return error;
}

bool job_is_prepared(const char *device)
{
	struct link_job_info found = {0};
	struct suet_job_info info;
	int fd, error = job_open_prepared(device, SUET_ANY_JOB, &fd, &info);

	if (error)
		return error != ENOENT;
	link_job_identify(fd, &found, NULL);
	close(fd);
	return found.prepared;
}

int suet_find_job(const char *device, uint32_t id, struct suet_job_info *info, size_t info_size)
{
	struct suet_job_info found;
	int fd, error = job_open_prepared(device, id, &fd, &found);

	if (error)
		return errno = error == ESRCH ? ENOENT : error;
	close(fd);
	copy_out(info, info_size, &found, sizeof(found));
	return 0;
}
