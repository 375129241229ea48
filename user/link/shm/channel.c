/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The life of a channel. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include "link/shm/state.h"

struct channel *channel_create(struct local_link *link, const struct route *route)
{
	struct channel *channel = malloc(sizeof(*channel));

	if (!channel)
		return NULL;
	*channel = (struct channel){
		.path = {.ops = &channel_path_ops,
			 .payload_mtu = CHANNEL_PAYLOAD_MTU,
			 .frame_size = CHANNEL_ROOM,
			 .lossless = true},
		.link = link,
		.route = *route,
		.bit = link->serial++ % BELL_BITS,
		.backend = link->backend,
		.vault.key = link->key,
		.socket = -1,
		.memory_fd = -1,
		.watcher.ready = handshake_listen,
	};
	loan_configure(channel, false);
	list_init(&channel->polled);
	list_init(&channel->unflushed);
	list_init(&channel->taken);
	list_init(&channel->waiting);
	list_append(&link->channels, &channel->of_link);
	table_insert(&link->by_via, &channel->by_via, route->via);
	link->channel_count++;
	return channel;
}

struct channel *channel_find(const struct local_link *link, uint64_t via)
{
	struct table_node *node = table_find(&link->by_via, via);

	return node ? container_of(node, struct channel, by_via) : NULL;
}

int channel_attach_socket(struct channel *channel, int socket)
{
	const struct link *base = &channel->link->base;
	int error = socket_peer(socket, &channel->peer);

	channel->socket = socket;
	channel->stage = STAGE_CONNECTED;
	if (!error)
		error = link_watch(base->control_fd, EPOLL_CTL_ADD, socket, EPOLLIN,
				   &channel->watcher);
	if (!error)
		error = link_watch(base->data_fd, EPOLL_CTL_ADD, socket, EPOLLIN,
				   &channel->watcher);
	return error;
}

int channel_attach_memory(struct channel *channel, int fd, uint64_t salt)
{
	bool caller = channel_is_caller(channel);
	int error = shared_map(fd, sizeof(*channel->memory), (void **)&channel->memory);

	if (error)
		return error;
	ring_init(caller ? &channel->out : &channel->in, &channel->memory->to_owner, salt);
	ring_init(caller ? &channel->in : &channel->out, &channel->memory->to_caller, salt);
	loan_recall(&channel->path);
	atomic_store(&channel->in.memory->asleep, channel->link->asleep);
	channel_activate(channel);
	return 0;
}

static void drop_socket(struct channel *channel)
{
	const struct link *base = &channel->link->base;

	if (channel->socket < 0)
		return;
	/* Closing is not enough while a child that is about to exec has a copy. */
	link_watch(base->control_fd, EPOLL_CTL_DEL, channel->socket, 0, NULL);
	link_watch(base->data_fd, EPOLL_CTL_DEL, channel->socket, 0, NULL);
	shutdown(channel->socket, SHUT_RDWR);
	close_fd(&channel->socket);
}

bool channel_has_hung_up(const struct channel *channel, int wait_ms)
{
	struct pollfd socket = {.fd = channel->socket, .events = POLLRDHUP};

	return socket.fd < 0 || poll(&socket, 1, wait_ms) > 0;
}

void channel_hang_up(struct channel *channel)
{
	if (!channel->memory || channel->memory_fd >= 0 || !ring_has_record(&channel->in)) {
		channel_end(channel, ECONNRESET);
		return;
	}
	drop_socket(channel);
	channel->hung_up = true;
	channel->link->has_chores = true;
	channel_activate(channel);
}

void channel_end(struct channel *channel, int error)
{
	struct local_link *link = channel->link;

	if (channel->path.error)
		return;
	channel->path.error = error;
	link->base.has_failed_paths = true;
	loan_recall(&channel->path);
	drop_socket(channel);
	close_fd(&channel->memory_fd);
	table_remove(&link->by_via, &channel->by_via);
	list_remove(&channel->polled);
	list_remove(&channel->unflushed);
	link->channel_count--;
	link->has_chores = true;
	link->stranger_count -= list_linked(&channel->waiting);
	list_move_to_end(&link->ended, &channel->waiting);
}

void channel_fail(struct channel *channel, int error, const char *cause)
{
	link_explain(channel->link->report.trouble, 0, "same-host peer with pid %d: %s",
		     channel->peer.pid, cause);
	channel_end(channel, error);
}

OUT_OF_LINE void channel_fail_corrupt(struct channel *channel)
{
	channel->link->report.rings_corrupt++;
	channel_fail(channel, EPROTO,
		     "the shared ring was overwritten; look for a stray write in either process");
}

static void unmap(struct channel *channel)
{
	if (channel->memory)
		munmap(channel->memory, sizeof(*channel->memory));
	if (channel->peer_bell)
		munmap((void *)channel->peer_bell, sizeof(*channel->peer_bell));
	pleader_destroy(&channel->pleader);
	channel->memory = NULL;
	channel->peer_bell = NULL;
}

void channel_destroy(struct channel *channel, bool forked)
{
	if (!forked) {
		channel_end(channel, ECONNRESET);
		unmap(channel);
	}
	close_fd(&channel->socket);
	close_fd(&channel->memory_fd);
	list_remove(&channel->waiting);
	list_remove(&channel->of_link);
	free(channel);
}

OUT_OF_LINE void channels_reap(struct local_link *link)
{
	if (link->handed_out)
		return;
	list_for_each (channel, &link->ended, struct channel, waiting) {
		list_remove(&channel->waiting);
		unmap(channel);
		if (!channel->opened)
			channel_destroy(channel, false);
	}
}

/* It is for the caller to end a channel, so an owner's outlives its paths. */
void channel_close_path(struct path *path)
{
	struct channel *channel = container_of(path, struct channel, path);
	struct local_link *link = channel->link;

	if (--channel->opened)
		return;
	if (path->error)
		list_move_to_end(&link->ended, &channel->waiting);
	else if (channel_is_caller(channel))
		channel_end(channel, ECONNRESET);
	channels_reap(link);
}
