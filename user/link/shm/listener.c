/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Accepts connections on the names that a link has claimed. */
#include "link/shm/listener.h"

#include <stdlib.h>

#include "link/shm/handshake.h"

#define CALLERS_AT_ONCE 64

struct shm_claim {
	struct shm_listener listener;
	uint32_t job, process;
};

/* Listeners are edge-triggered, or a caller that cannot be accepted would keep service spinning. */
static void listener_on_readable(struct shm_link *link, struct shm_handler *handler)
{
	struct shm_listener *listener = container_of(handler, struct shm_listener, handler);

	for (unsigned int i = 0; i < CALLERS_AT_ONCE; i++) {
		int socket = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

		if (socket < 0 && errno == EAGAIN)
			return;
		if (socket < 0) {
			link_write_why(link->report.last_error, last_error(),
				       "cannot let a same-host peer in: %m; raise `ulimit -n`");
			break;
		}
		listener->on_accept(link, listener, socket);
	}
	link->listeners_stuck = true;
}

int listener_start(struct shm_link *link, struct shm_listener *listener)
{
	int error;

	listener->handler.ready = listener_on_readable;
	error = epoll_watch(link->base.control_fd, EPOLL_CTL_ADD, listener->socket,
			    EPOLLIN | EPOLLET, &listener->handler);
	if (!error)
		list_append(&link->listeners, &listener->of_link);
	return error;
}

void listener_stop(struct shm_link *link, struct shm_listener *listener)
{
	epoll_watch(link->base.control_fd, EPOLL_CTL_DEL, listener->socket, 0, NULL);
	list_remove(&listener->of_link);
}

void listeners_retry(struct shm_link *link)
{
	link->listeners_stuck = false;
	list_for_each (listener, &link->listeners, struct shm_listener, of_link)
		listener_on_readable(link, &listener->handler);
}

static uint32_t claim_job_of(uint32_t job, uint32_t process)
{
	return process & UET_QPN_ABSOLUTE ? DATAGRAM_ANY_JOB : job;
}

static void claim_on_accept(struct shm_link *link, struct shm_listener *listener, int socket)
{
	const struct shm_claim *claim = container_of(listener, struct shm_claim, listener);

	handshake_accept(link, socket, claim->job, claim->process);
}

int shm_claim_process(struct link *base, uint32_t job, uint32_t process)
{
	struct shm_link *link = to_shm(base);
	struct shm_claim *claim = malloc(sizeof(*claim));
	char name[SHM_NAME_SIZE];
	int error;

	if (!claim)
		return -ENOMEM;
	shm_process_name(name, job, process);
	*claim = (struct shm_claim){
		.listener = {.socket = socket_namespace_listen(&link->names, name),
			     .on_accept = claim_on_accept},
		.job = claim_job_of(job, process),
		.process = process,
	};
	error = claim->listener.socket < 0 ? claim->listener.socket
					   : listener_start(link, &claim->listener);
	if (error) {
		close_fd(&claim->listener.socket);
		free(claim);
	}
	return error;
}

static void claim_end_channels(struct shm_link *link, const struct shm_claim *claim)
{
	list_for_each (channel, &link->channels, struct shm_channel, of_link) {
		if (!shm_channel_is_caller(channel) && channel->process == claim->process &&
		    claim_job_of(channel->job, channel->process) == claim->job)
			shm_channel_end(channel, ECONNRESET);
	}
	shm_channels_reap(link);
}

void shm_release_process(struct link *base, uint32_t job, uint32_t process)
{
	struct shm_link *link = to_shm(base);

	list_for_each (listener, &link->listeners, struct shm_listener, of_link) {
		struct shm_claim *claim = container_of(listener, struct shm_claim, listener);

		if (listener->on_accept != claim_on_accept || claim->process != process ||
		    claim->job != claim_job_of(job, process))
			continue;
		claim_end_channels(link, claim);
		listener_stop(link, listener);
		close(listener->socket);
		free(claim);
		return;
	}
}

void shm_claims_free(struct shm_link *link)
{
	list_for_each (listener, &link->listeners, struct shm_listener, of_link) {
		close(listener->socket);
		free(container_of(listener, struct shm_claim, listener));
	}
}
