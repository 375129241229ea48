/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* An exporter, while the input plays an importer that sends what it likes on the job's socket. */
#include <poll.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "link/xdp/jobs/job.h"
#include "support/station.h"

#define JOB 1
/* Each can take the exporter milliseconds. */
#define MOST_REQUESTS 6

static int descriptor = -1;
/* Of the one function that the job may have, so that the input has real files to show. */
static union control_files granted;

/* Returns the exporter's answer to an honest request, which also shows that it still serves. */
static int ask(enum control_kind kind, union control_files *files)
{
	union control_files shown = NO_CONTROL_FILES;
	struct control_reply answer;
	int ends[2];

	require(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
	shown.all[CONTROL_FILE_REPLY] = ends[0];
	require(!control_write(descriptor, &(struct control_request){kind, 0},
			       sizeof(struct control_request), &shown));
	require(!socket_wait(ends[1], POLLIN, clock_now() + PATIENCE));
	require(!control_read(ends[1], &answer, sizeof(answer), files));
	close(ends[0]);
	close(ends[1]);
	return answer.error;
}

static void export_job(void)
{
	const struct link_job_options options = {.table_size = 4096, .max_functions = 1};
	static struct link_job *job;
	static struct net net;
	struct link *link;

	require(!geteuid() && "this target makes a network namespace, and so needs root");
	net_pair(&net, (struct net_shape){0});
	link = station_open(&net.hosts[0], (struct suet_open_attr){0});
	require(!link->ops->job_allocate(link, JOB, &options, &job, NULL));
	descriptor = job->ops->export(job, NULL);
	require(descriptor >= 0);
	require(!ask(CONTROL_IMPORT, &granted));
}

static int pick_file(struct input *input, int usual)
{
	unsigned int choice = take(input, 1) % (2 * CONTROL_MAX_FILES);

	return choice < CONTROL_MAX_FILES ? usual : granted.all[choice - CONTROL_MAX_FILES];
}

static void request(struct input *input)
{
	uint32_t message[3] = {take(input, 1)};
	size_t size = take(input, 1) % (2 * sizeof(message));
	union control_files shown = NO_CONTROL_FILES;
	int ends[2];

	message[1] = take(input, sizeof(message[1]));
	require(!socketpair(AF_UNIX, take(input, 1) == 1 ? SOCK_STREAM : SOCK_SEQPACKET, 0, ends));
	shown.all[CONTROL_FILE_REPLY] = pick_file(input, ends[0]);
	shown.all[CONTROL_FILE_STATS] = pick_file(input, granted.reply.grant.tenant.stats);
	shown.all[CONTROL_FILE_STATS + 1] = pick_file(input, -1);
	require(!control_write(descriptor, message,
			       size > sizeof(message) ? sizeof(struct control_request) : size,
			       &shown));
	close(ends[0]);
	close(ends[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = {data, size};
	union control_files files;

	if (descriptor < 0)
		export_job();
	for (int i = 0; i < MOST_REQUESTS && input.left; i++)
		request(&input);
	/* Whatever was sent, the job has gained no function. */
	require(ask(CONTROL_IMPORT, &files) == -EDQUOT);
	return 0;
}
