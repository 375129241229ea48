/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The importer's side of a job's descriptor: reading its banner, and asking its exporter. */
#include "link/xdp/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

int banner_read(int fd, struct banner *banner, char *why)
{
	if (fcntl(fd, F_GETFD) < 0)
		return explain(
			why, -EBADF,
			"descriptor %d is not open; start the program with `suet run`, and do not close what it inherits",
			fd);
	/* An exporter that has gone can leave an error pending, which the first try takes. */
	for (int tries = is_packet_socket(fd) ? 2 : 0; tries; tries--)
		if (recv(fd, banner, sizeof(*banner), MSG_PEEK | MSG_DONTWAIT | MSG_TRUNC) ==
			    sizeof(*banner) &&
		    banner->magic == BANNER_MAGIC)
			return 0;
	return explain(
		why, -EINVAL,
		"descriptor %d is not a job of this version of SoftUET; pass one that `suet run` or an export gave",
		fd);
}

int explain_no_exporter(char *why)
{
	return explain(
		why, -EIO,
		"the process that exported the job has gone; start `suet run` or `suet job` again");
}

int xdp_job_identify(int fd, unsigned int *ifindex, uint32_t *id, char *why)
{
	struct pollfd exporter = {.fd = fd};
	struct banner banner;
	int error = banner_read(fd, &banner, why);

	if (error)
		return error;
	if (poll(&exporter, 1, 0) > 0)
		return explain_no_exporter(why);
	*ifindex = banner.ifindex;
	*id = banner.job;
	return 0;
}

static int send_petition(int descriptor, const struct petition *petition,
			 const union channel_files *shown, instant_t deadline)
{
	for (;;) {
		int error = channel_send(descriptor, petition, sizeof(*petition), shown);

		if (error != -EAGAIN)
			return error;
		error = channel_wait(descriptor, POLLOUT, deadline);
		if (error)
			return error;
	}
}

/* The answer is no use if the exporter's end of the descriptor has shut before it came. */
static int await_answer(int descriptor, int socket, instant_t deadline)
{
	struct pollfd watched[] = {{socket, POLLIN, 0}, {descriptor, 0, 0}};

	while (clock_now() < deadline)
		if (poll(watched, ARRAY_SIZE(watched), 1000) > 0)
			return watched[0].revents ? 0 : -EPIPE;
	return -ETIMEDOUT;
}

int petition_make(int descriptor, struct petition petition, int board, struct answer *answer,
		  union channel_files *files, char *why)
{
	instant_t deadline = clock_now() + CHANNEL_PATIENCE;
	union channel_files shown = NO_CHANNEL_FILES;
	int ends[2], error;

	*files = NO_CHANNEL_FILES;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return explain_step(why, last_error(), "open a Unix socket");
	shown.all[PETITION_FILE_ANSWER] = ends[1];
	shown.all[PETITION_FILE_BOARD] = board;
	error = send_petition(descriptor, &petition, &shown, deadline);
	close(ends[1]);
	if (!error)
		error = await_answer(descriptor, ends[0], deadline)
				?: channel_receive(ends[0], answer, sizeof(*answer), files);
	close(ends[0]);
	if (error == -EPIPE || error == -ECONNRESET)
		return explain_no_exporter(why);
	if (error == -ETIMEDOUT)
		return explain(why, error,
			       "the process that exported the job is stopped; continue it");
	if (error)
		return explain_step(why, error, "ask the job's exporter");
	if (answer->error >= 0)
		return 0;
	channel_files_close(files);
	return explain(why, answer->error, "%.*s", XDP_WHY_SIZE - 1, answer->why);
}
