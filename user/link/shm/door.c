/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The names under which a link can be called. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "link/shm/state.h"

#define CALLERS_AT_ONCE 64

struct process {
	struct door door;
	uint32_t job, process;
};

/* Doors are edge-triggered, or a caller that cannot be accepted would keep service spinning. */
static void door_ready(struct local_link *link, struct watcher *watcher)
{
	struct door *door = container_of(watcher, struct door, watcher);

	for (unsigned int i = 0; i < CALLERS_AT_ONCE; i++) {
		int socket = accept4(door->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

		if (socket < 0 && errno == EAGAIN)
			return;
		if (socket < 0) {
			link_explain(link->report.trouble, 0,
				     "cannot let a same-host peer in: %m; raise `ulimit -n`");
			break;
		}
		door->enter(link, door, socket);
	}
	link->doors_stuck = true;
}

int door_open(struct local_link *link, struct door *door)
{
	int error;

	door->watcher.ready = door_ready;
	error = link_watch(link->base.control_fd, EPOLL_CTL_ADD, door->socket, EPOLLIN | EPOLLET,
			   &door->watcher);
	if (!error)
		list_append(&link->doors, &door->of_link);
	return error;
}

void door_close(struct local_link *link, struct door *door)
{
	link_watch(link->base.control_fd, EPOLL_CTL_DEL, door->socket, 0, NULL);
	list_remove(&door->of_link);
}

void doors_retry(struct local_link *link)
{
	link->doors_stuck = false;
	list_for_each (door, &link->doors, struct door, of_link)
		door_ready(link, &door->watcher);
}

void process_name(char name[NAME_SIZE], uint32_t job, uint32_t process)
{
	if (process & UET_QPN_ABSOLUTE)
		(void)snprintf(name, NAME_SIZE, "process-%u", process & UET_PID_MASK);
	else
		(void)snprintf(name, NAME_SIZE, "job-%u/process-%u", job, process);
}

static uint32_t owning_job(uint32_t job, uint32_t process)
{
	return process & UET_QPN_ABSOLUTE ? DATAGRAM_ANY_JOB : job;
}

static void enter_process(struct local_link *link, struct door *door, int socket)
{
	const struct process *claim = container_of(door, struct process, door);

	handshake_answer(link, socket, claim->job, claim->process);
}

int process_claim(struct link *base, uint32_t job, uint32_t process)
{
	struct local_link *link = local_link(base);
	struct process *claim = malloc(sizeof(*claim));
	char name[NAME_SIZE];
	int error;

	if (!claim)
		return -ENOMEM;
	process_name(name, job, process);
	*claim = (struct process){
		.door = {.socket = venue_listen(&link->venue, name), .enter = enter_process},
		.job = owning_job(job, process),
		.process = process,
	};
	error = claim->door.socket < 0 ? claim->door.socket : door_open(link, &claim->door);
	if (error) {
		close_fd(&claim->door.socket);
		free(claim);
	}
	return error;
}

static void hang_up_on_callers(struct local_link *link, const struct process *claim)
{
	list_for_each (channel, &link->channels, struct channel, of_link) {
		if (!channel_is_caller(channel) && channel->process == claim->process &&
		    owning_job(channel->job, channel->process) == claim->job)
			channel_end(channel, ECONNRESET);
	}
	channels_reap(link);
}

void process_release(struct link *base, uint32_t job, uint32_t process)
{
	struct local_link *link = local_link(base);

	list_for_each (door, &link->doors, struct door, of_link) {
		struct process *claim = container_of(door, struct process, door);

		if (door->enter != enter_process || claim->process != process ||
		    claim->job != owning_job(job, process))
			continue;
		hang_up_on_callers(link, claim);
		door_close(link, door);
		close(door->socket);
		free(claim);
		return;
	}
}

void processes_forget(struct local_link *link)
{
	list_for_each (door, &link->doors, struct door, of_link) {
		close(door->socket);
		free(container_of(door, struct process, door));
	}
}
