/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Jobs of the `local` device. A job is a listening socket, whose name is taken while anyone holds
 * it, and a memfd. A job's descriptor is a socket with those two waiting in it: an importer only
 * peeks, so the descriptor serves any number of them, and needs no help from the exporter.
 */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "link/shm/state.h"

#define DEED_MAGIC UINT64_C(0x535545544a4f4231)
#define FIND_TIMEOUT_MS 5000
#define FIND_TRIES 8

/* Comes with the job's socket and its table. */
struct deed {
	uint64_t magic;
	uint64_t table_size;
	uint32_t id;
	uint32_t exported; /* holds only while the exporter keeps its end open */
};

struct job {
	struct local_job base;
	struct local_link *link;
	struct list of_link;
	struct door door;
	int table_fd;
};

/* The exporter's end of a job's descriptor. */
struct exported {
	struct watcher watcher;
	struct list of_link;
	int socket;
};

static void job_name(char name[NAME_SIZE], uint32_t id)
{
	(void)snprintf(name, NAME_SIZE, "job-%u", id);
}

static int send_deed(const struct job *job, int socket, bool exported)
{
	const struct parcel parcel = {.count = 2, .fds = {job->door.socket, job->table_fd}};
	const struct deed deed = {
		.magic = DEED_MAGIC,
		.table_size = job->base.table_size,
		.id = job->base.id,
		.exported = exported,
	};

	return parcel_send(socket, &deed, sizeof(deed), &parcel);
}

static void enter_job(struct local_link *link, struct door *door, int socket)
{
	struct ucred peer;

	if (!socket_peer(socket, &peer) && trust_user(link, peer.uid))
		send_deed(container_of(door, struct job, door), socket, false);
	close(socket);
}

static void job_free(struct job *job, bool forked)
{
	if (job->base.table && !forked)
		munmap(job->base.table, job->base.table_size);
	close_fd(&job->door.socket);
	close_fd(&job->table_fd);
	free(job);
}

/* Takes the two descriptors of @parcel, even on failure. */
static int job_create(struct local_link *link, const struct deed *deed, struct parcel *parcel,
		      struct local_job **handle, char *why)
{
	struct job *job = malloc(sizeof(*job));
	int error;

	if (!job) {
		parcel_close(parcel);
		return link_explain(why, -ENOMEM, "out of memory");
	}
	*job = (struct job){
		.base = {.id = deed->id, .table_size = deed->table_size},
		.link = link,
		.door = {.socket = parcel->fds[0], .enter = enter_job},
		.table_fd = parcel->fds[1],
	};
	error = shared_map(job->table_fd, deed->table_size, &job->base.table);
	if (!error)
		error = door_open(link, &job->door);
	if (error) {
		job_free(job, false);
		return link_explain(why, error, "cannot set up job %u: %m", deed->id);
	}
	list_append(&link->jobs, &job->of_link);
	*handle = &job->base;
	return 0;
}

int local_job_allocate(struct link *link, uint32_t id, size_t table_size, const void *head,
		       size_t head_size, struct local_job **job, char *why)
{
	const struct deed deed = {.id = id, .table_size = table_size};
	struct local_link *local = local_link(link);
	char name[NAME_SIZE];
	int socket, table, error;

	job_name(name, id);
	socket = venue_listen(&local->venue, name);
	if (socket == -EADDRINUSE)
		return link_explain(why, -EEXIST,
				    "job %u is live on the local device; join it, or pick another",
				    id);
	if (socket < 0)
		return link_explain(why, socket, "cannot name job %u: %m", id);
	table = shared_create("suet-job", table_size);
	if (table < 0) {
		close(socket);
		return link_explain(why, table, "cannot make the table of job %u: %m", id);
	}
	error = job_create(local, &deed, &(struct parcel){2, {socket, table}}, job, why);
	if (!error && head_size)
		memcpy((*job)->table, head, head_size);
	return error;
}

void local_job_close(struct local_job *job)
{
	struct job *own = container_of(job, struct job, base);

	door_close(own->link, &own->door);
	list_remove(&own->of_link);
	job_free(own, false);
}

/* Every copy of the descriptor has been closed. */
static void export_ended(struct local_link *link, struct watcher *watcher)
{
	struct exported *end = container_of(watcher, struct exported, watcher);

	link_watch(link->base.control_fd, EPOLL_CTL_DEL, end->socket, 0, NULL);
	close(end->socket);
	list_remove(&end->of_link);
	free(end);
}

int local_job_export(struct local_job *job, char *why)
{
	struct job *own = container_of(job, struct job, base);
	struct exported *end = malloc(sizeof(*end));
	int ends[2], error;

	if (!end)
		return link_explain(why, -ENOMEM, "out of memory");
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
		error = -errno;
		goto free_end;
	}
	*end = (struct exported){.watcher.ready = export_ended, .socket = ends[0]};
	error = send_deed(own, ends[0], true);
	if (!error)
		error = link_watch(own->link->base.control_fd, EPOLL_CTL_ADD, ends[0], 0,
				   &end->watcher);
	if (error)
		goto close_ends;
	list_append(&own->link->exports, &end->of_link);
	return ends[1];

close_ends:
	close(ends[0]);
	close(ends[1]);
free_end:
	free(end);
	return link_explain(why, error, "cannot export job %u: %m", job->id);
}

static int read_deed(int fd, struct deed *deed, struct parcel *parcel, char *why)
{
	struct pollfd state = {.fd = fd};
	int length = parcel_receive(fd, deed, sizeof(*deed), parcel, MSG_PEEK);

	if (length == -EBADF || length == -EMFILE)
		return link_explain(why, length, "cannot read descriptor %d: %m", fd);
	if (length != sizeof(*deed) || deed->magic != DEED_MAGIC || parcel->count != 2) {
		parcel_close(parcel);
		return link_explain(why, -EINVAL, "descriptor %d is no job of the local device",
				    fd);
	}
	if (deed->exported && poll(&state, 1, 0) > 0) {
		parcel_close(parcel);
		return link_explain(why, -EIO, "the context that exported job %u has closed",
				    deed->id);
	}
	return 0;
}

int local_job_import(struct link *link, int fd, struct local_job **job, char *why)
{
	struct parcel parcel;
	struct deed deed;
	int error = read_deed(fd, &deed, &parcel, why);

	if (error)
		return error;
	if (!venue_owns(&local_link(link)->venue, parcel.fds[0])) {
		parcel_close(&parcel);
		return link_explain(why, -EINVAL,
				    "job %u belongs to another user or network namespace", deed.id);
	}
	return job_create(local_link(link), &deed, &parcel, job, why);
}

int local_job_identify(int fd, uint32_t *id, char *why)
{
	struct parcel parcel;
	struct deed deed;
	int error = read_deed(fd, &deed, &parcel, why);

	if (error)
		return error;
	parcel_close(&parcel);
	*id = deed.id;
	return 0;
}

/* -ECONNRESET if the holder left without answering. */
static int await_deed(const struct local_link *link, int fd)
{
	struct pollfd state = {.fd = fd, .events = POLLIN};
	struct ucred peer;
	char byte;
	int ready;

	if (socket_peer(fd, &peer) || peer.uid != link->uid)
		return -EACCES;
	do
		ready = poll(&state, 1, FIND_TIMEOUT_MS);
	while (ready < 0 && errno == EINTR);
	if (ready <= 0)
		return -ETIMEDOUT;
	return recv(fd, &byte, 1, MSG_PEEK) > 0 ? 0 : -ECONNRESET;
}

int local_job_find(const struct link *link, uint32_t id, char *why)
{
	const struct local_link *local = local_link(link);
	int error = -ECONNRESET;
	char name[NAME_SIZE];

	job_name(name, id);
	for (unsigned int i = 0; i < FIND_TRIES && error == -ECONNRESET; i++) {
		int fd = venue_call(&local->venue, name);

		error = fd < 0 ? fd : await_deed(local, fd);
		if (!error)
			return fd;
		close_fd(&fd);
	}
	if (error == -ECONNREFUSED)
		return link_explain(why, -ENOENT, "job %u is not live on the local device", id);
	if (error == -ETIMEDOUT)
		return link_explain(why, error,
				    "no holder of job %u answers; resume it, or pick another job",
				    id);
	return link_explain(why, error, "cannot join job %u: %m; pick another job", id);
}

void jobs_forget(struct local_link *link, bool forked)
{
	list_for_each (job, &link->jobs, struct job, of_link) {
		list_remove(&job->door.of_link);
		job_free(job, forked);
	}
	list_for_each (end, &link->exports, struct exported, of_link) {
		close(end->socket);
		free(end);
	}
}
