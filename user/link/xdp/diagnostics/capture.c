/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Captures frames. A tap listens on a Unix socket, and sets a flag in every link's statistics page.
 * A link that sees the flag connects, and sends a copy of each frame while the tap takes them.
 */
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

#include "link/xdp/diagnostics/diagnostics.h"

#define TAP_NAME "suet/tap/%" PRIx64 "/%u"
#define TAP_BUFFER (32 << 20)
#define MAX_TAPPED_FRAME 16384
#define MAX_TAPPED_LINKS (2 * UET_SLOT_COUNT)

struct tap_header {
	struct timespec time;
	uint32_t wire_length, missed;
	uint32_t slot, outgoing;
};

static void tap_disconnect(struct xdp_link *link)
{
	close_fd(&link->tap);
	link->tap_connected = false;
}

static bool tap_connect(struct xdp_link *link)
{
	struct sockaddr_un address;
	socklen_t size =
		abstract_address(&address, TAP_NAME, link->namespace, link->interface.index);
	const int buffer = TAP_BUFFER;

	/* Lowered first, so that a tap which opens just now is not missed. */
	__atomic_store_n(&link->stats->tapped, false, __ATOMIC_SEQ_CST);
	if (link->tap < 0)
		link->tap = seqpacket_socket();
	if (connect(link->tap, (void *)&address, size))
		return false;
	if (!socket_peer_is_trusted(link->tap)) {
		tap_disconnect(link);
		return false;
	}
	if (setsockopt(link->tap, SOL_SOCKET, SO_SNDBUFFORCE, &buffer, sizeof(buffer)))
		setsockopt(link->tap, SOL_SOCKET, SO_SNDBUF, &buffer, sizeof(buffer));
	__atomic_store_n(&link->stats->tapped, true, __ATOMIC_RELAXED);
	link->tap_connected = true;
	link->tap_missed = 0;
	return true;
}

void tap_copy(struct xdp_link *link, bool outgoing, const struct iovec *pieces, unsigned int count,
	      uint32_t wire_length)
{
	struct tap_header header = {
		.wire_length = wire_length,
		.slot = link->link.slot,
		.outgoing = outgoing,
	};
	struct iovec parts[1 + DATAGRAM_MAX_PIECES] = {{&header, sizeof(header)}};
	const struct msghdr message = {.msg_iov = parts, .msg_iovlen = 1 + count};

	clock_gettime(CLOCK_REALTIME, &header.time);
	memcpy(&parts[1], pieces, count * sizeof(*pieces));
	/* The tap that we know may have gone, and another have come. */
	for (int tries = 2; tries && (link->tap_connected || tap_connect(link)); tries--) {
		header.missed = link->tap_missed++;
		if (sendmsg(link->tap, &message, MSG_NOSIGNAL) >= 0)
			link->tap_missed = 0;
		if (!link->tap_missed || (errno != EPIPE && errno != ECONNRESET))
			return;
		tap_disconnect(link);
	}
}

struct xdp_tap {
	struct link_capture capture;
	unsigned int count;
	struct pollfd sockets[1 + MAX_TAPPED_LINKS]; /* the listener, then the links */
	struct tap_header header;
	uint8_t bytes[MAX_TAPPED_FRAME];
};

static void tap_flag_link(uint32_t stats_id)
{
	int fd = stats_id ? bpf_map_get_fd_by_id(stats_id) : -1;
	struct xdp_stats *stats = fd < 0 ? NULL : map_shared(fd, sizeof(*stats), true, 0);

	if (stats)
		__atomic_store_n(&stats->tapped, true, __ATOMIC_SEQ_CST);
	unmap(stats, sizeof(*stats));
	close_fd(&fd);
}

static int tap_flag_links(const struct link_interface *interface, char *why)
{
	struct program program;
	int error = program_find(&program, interface, why);

	if (error)
		return error == -ENOENT ? 0 : error;
	for (int slot = SLOT_DIRECT; slot < UET_SLOT_COUNT; slot++)
		tap_flag_link(program.state->endpoints[slot].stats_id);
	program_close(&program);
	return 0;
}

static int tap_listen(struct xdp_tap *tap, const struct link_interface *interface, char *why)
{
	struct sockaddr_un address;
	int fd = seqpacket_socket();
	socklen_t size;

	if (fd < 0)
		return explain_step(why, last_error(), "open a Unix socket");
	tap->sockets[tap->count++] = (struct pollfd){fd, POLLIN, 0};
	size = abstract_address(&address, TAP_NAME, socket_netns_cookie(fd), interface->index);
	if (!bind(fd, (void *)&address, size) && !listen(fd, SOMAXCONN))
		return 0;
	if (errno == EADDRINUSE)
		return explain(why, -EBUSY, "%s is being captured already; stop that capture first",
			       interface->name);
	return explain_step(why, last_error(), "listen for frames");
}

static int tap_accept(struct xdp_tap *tap)
{
	int fd = accept4(tap->sockets[0].fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (fd < 0 && errno != EAGAIN)
		return last_error();
	tap->sockets[0].revents = 0;
	if (fd >= 0 && tap->count < ARRAY_SIZE(tap->sockets))
		tap->sockets[tap->count++] = (struct pollfd){fd, POLLIN, POLLIN};
	else
		close_fd(&fd);
	return 0;
}

static bool tap_read_frame(struct xdp_tap *tap, struct pollfd *link,
			   struct suet_captured_frame *frame)
{
	struct iovec parts[] = {{&tap->header, sizeof(tap->header)},
				{tap->bytes, sizeof(tap->bytes)}};
	ssize_t length = readv(link->fd, parts, ARRAY_SIZE(parts));

	if (length < 0 && errno == EAGAIN) {
		link->revents = 0;
		return false;
	}
	if (length < (ssize_t)sizeof(tap->header)) {
		close(link->fd);
		*link = tap->sockets[--tap->count];
		return false;
	}
	length -= sizeof(tap->header);
	*frame = (struct suet_captured_frame){
		.time_ns = tap->header.time.tv_sec * SECOND + tap->header.time.tv_nsec,
		.data = tap->bytes,
		.captured = length,
		.length = max_u32(tap->header.wire_length, length),
		.slot = (uint8_t)tap->header.slot,
		.outbound = tap->header.outgoing != 0,
		.missed = tap->header.missed,
	};
	link->revents = 0;
	return true;
}

/* Takes one frame from each link that has one, then looks again. */
static int tap_next(struct link_capture *capture, duration_t timeout,
		    struct suet_captured_frame *frame)
{
	struct xdp_tap *tap = container_of(capture, struct xdp_tap, capture);
	instant_t deadline = instant_after(clock_now(), timeout);

	for (bool late = false;;) {
		int error = tap->sockets[0].revents ? tap_accept(tap) : 0;
		struct timespec span;

		if (error)
			return error;
		for (unsigned int i = tap->count - 1; i > 0; i--)
			if (tap->sockets[i].revents && tap_read_frame(tap, &tap->sockets[i], frame))
				return 1;
		if (late)
			return 0;
		late = clock_now() >= deadline;
		if (ppoll(tap->sockets, tap->count, time_until(deadline, &span), NULL) < 0)
			return last_error();
	}
}

static void tap_close(struct link_capture *capture)
{
	struct xdp_tap *tap = container_of(capture, struct xdp_tap, capture);

	for (unsigned int i = 0; i < tap->count; i++)
		close(tap->sockets[i].fd);
	free(tap);
}

int xdp_capture_open(const struct link_interface *interface, struct link_capture **capture,
		     char *why)
{
	int error = require_admin(why, "capture other processes' frames");
	struct xdp_tap *tap;

	if (error)
		return error;
	tap = calloc(1, sizeof(*tap));
	if (!tap)
		return explain_step(why, -ENOMEM, "open a tap");
	tap->capture = (struct link_capture){tap_next, tap_close};
	error = tap_listen(tap, interface, why) ?: tap_flag_links(interface, why);
	if (error)
		tap_close(&tap->capture);
	else
		*capture = &tap->capture;
	return error;
}
