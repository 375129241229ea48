/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Finds the jobs that a privileged process has offered to this user, by their sockets' names. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/user_namespace.h"
#include "link/xdp/jobs/control_message.h"

/*
 * Returns the descriptor that the offer gives, or -ENOENT if it gives none. Anyone can listen on a
 * name, so see who does. From a user namespace root cannot be told from any other stranger.
 */
static int offer_take(const char *name)
{
	int fd = seqpacket_socket();
	union control_files files = NO_CONTROL_FILES;
	struct sockaddr_un address;
	socklen_t size = abstract_address(&address, "%s", name);
	int error = -ENOENT, descriptor;
	uint32_t job;

	if (fd < 0)
		return last_error();
	if (!connect(fd, (void *)&address, size) &&
	    (user_namespace() || socket_peer_is_trusted(fd)))
		error = socket_wait(fd, POLLIN, clock_now() + CONTROL_TIMEOUT)
				?: control_read(fd, &job, sizeof(job), &files);
	close(fd);
	descriptor = take_fd(&files.all[0]);
	control_files_close(&files);
	if (descriptor >= 0)
		return descriptor;
	return error == -EMFILE || error == -ETIMEDOUT ? error : -ENOENT;
}

struct offer_search {
	unsigned int ifindex; /* or 0 */
	uint32_t job;	      /* or LINK_ANY_JOB */
	int found;	      /* a descriptor, or -1 */
	unsigned int found_ifindex;
	uint32_t found_job;
	uint32_t other_job; /* one that was passed over for its id, or LINK_ANY_JOB */
};

static int offer_consider(struct offer_search *search, const char *name, char *why)
{
	char *rest;
	unsigned long user = strtoul(name + strlen(OFFER_PREFIX), &rest, 10);
	unsigned long ifindex = *rest ? strtoul(rest + 1, &rest, 10) : 0;
	unsigned long job = *rest ? strtoul(rest + 1, NULL, 10) : LINK_ANY_JOB;
	int fd;

	/* In a user namespace only the offer's maker can tell whether we are its user. */
	if ((user != geteuid() && !user_namespace()) ||
	    (search->ifindex && ifindex != search->ifindex))
		return 0;
	if (search->found >= 0 && ifindex == search->found_ifindex && job == search->found_job)
		return 0;
	fd = offer_take(name);
	if (fd == -ENOENT)
		return 0;
	if (search->job != LINK_ANY_JOB && job != search->job) {
		search->other_job = job;
		close_fd(&fd);
		return 0;
	}
	if (fd < 0)
		return explain_step(why, fd, "take the job that is offered");
	if (search->found >= 0) {
		close(fd);
		return explain(
			why, -ENOTUNIQ,
			"several jobs are offered to this user (%u and %lu); name the job and the interface",
			search->found_job, job);
	}
	search->found = fd;
	search->found_ifindex = ifindex;
	search->found_job = job;
	return 0;
}

int xdp_job_find(unsigned int ifindex, uint32_t id, char *why)
{
	struct offer_search search = {
		.ifindex = ifindex, .job = id, .found = -1, .other_job = LINK_ANY_JOB};
	FILE *sockets = fopen("/proc/thread-self/net/unix", "re");
	char line[256];
	int error = 0;

	if (!sockets)
		return explain_step(why, last_error(), "read /proc/thread-self/net/unix");
	while (!error && fgets(line, sizeof(line), sockets)) {
		char *name = strstr(line, "@" OFFER_PREFIX);

		line[strcspn(line, "\n")] = '\0';
		if (name)
			error = offer_consider(&search, name + 1, why);
	}
	fclose(sockets);
	if (error) {
		close_fd(&search.found);
		return error;
	}
	if (search.found < 0 && search.other_job != LINK_ANY_JOB)
		return explain(
			why, -ESRCH,
			"job %u is not offered to user %u, but job %u is; use that, or have root run `suet job` for this one",
			id, geteuid(), search.other_job);
	if (search.found < 0)
		return explain(
			why, -ENOENT,
			"no such job is offered to user %u; have root run `suet job`, or start the program with `suet run`",
			geteuid());
	return search.found;
}
