/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* From datagrams to the transmit ring. A frame is built in place, in consecutive chunks. */
#include "link/xdp/internal.h"

#include <stdlib.h>
#include <string.h>

/*
 * A system call sends 32 descriptors at most, so waiting for more would save nothing, and would
 * only let the frames go cold and the receiver go idle.
 */
#define DOORBELL_PARTS 30
#define MAX_WAITING_PER_PATH 8

int sender_init(struct xdp_link *link)
{
	const struct geometry *geometry = &link->sockets[0].geometry;
	struct sender *sender = &link->sender;

	*sender = (struct sender){
		.frames = link->sockets[0].frames +
			  (size_t)geometry->rx_chunks * geometry->chunk_size,
		.free = calloc(geometry->tx_frames, sizeof(*sender->free)),
		.parts = calloc(geometry->tx_frames, sizeof(*sender->parts)),
		.reserved = NO_FRAME,
	};
	if (!sender->free || !sender->parts)
		return -ENOMEM;
	for (uint32_t frame = geometry->tx_frames; frame--;)
		sender->free[sender->free_count++] = frame;
	return 0;
}

void sender_destroy(struct sender *sender)
{
	free(sender->free);
	free(sender->parts);
	*sender = (struct sender){};
}

static uint8_t *frame_bytes(const struct xdp_link *link, uint16_t frame)
{
	return link->sender.frames + (size_t)frame * link->sockets[0].geometry.tx_frame_size;
}

static void reap(struct xdp_link *link)
{
	struct xdp_socket *socket = &link->sockets[0];
	struct sender *sender = &link->sender;
	uint32_t start = sender->frames - socket->frames, first = 0;
	uint32_t count = xsk_ring_cons__peek(&socket->completion, UINT32_MAX, &first);

	if (!count)
		return;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t address = *xsk_ring_cons__comp_addr(&socket->completion, first + i);
		uint32_t frame = (address - start) / socket->geometry.tx_frame_size;

		if (!--sender->parts[frame])
			sender->free[sender->free_count++] = frame;
	}
	xsk_ring_cons__release(&socket->completion, count);
}

static uint32_t unsent(const struct xdp_socket *socket)
{
	return socket->tx.cached_prod - __atomic_load_n(socket->tx.consumer, __ATOMIC_ACQUIRE);
}

/* Returns true if descriptors remain that only another doorbell will send. */
static bool ring_doorbell(struct xdp_link *link)
{
	struct xdp_socket *socket = &link->sockets[0];
	uint32_t before, left = unsent(socket);

	link->sender.unrung = 0;
	if (socket->zero_copy && !xsk_ring_prod__needs_wakeup(&socket->tx))
		return false;
	do {
		link->board->doorbells++;
		if (unlikely(sendto(socket->fd, NULL, 0, MSG_DONTWAIT, NULL, 0))) {
			/* The rest stays in the ring until the interface is back. */
			if (errno == ENETDOWN || errno == ENXIO)
				return false;
			link->board->drop_driver += errno == EBUSY;
		}
		before = left;
		left = socket->zero_copy ? 0 : unsent(socket);
	} while (left && left < before);
	return left;
}

bool sender_flush(struct link *link)
{
	struct xdp_link *self = to_xdp(link);
	bool more;

	if (unlikely(!is_attached(self)) || !unsent(&self->sockets[0]))
		return false;
	more = ring_doorbell(self);
	reap(self);
	return more;
}

void *sender_reserve(struct path *path, size_t length)
{
	struct xdp_path *self = container_of(path, struct xdp_path, path);
	struct xdp_link *link = self->link;
	struct sender *sender = &link->sender;

	if (unlikely(length > path_room(path)))
		return NULL;
	if (sender->reserved == NO_FRAME) {
		if (sender->unrung >= DOORBELL_PARTS || unlikely(!sender->free_count)) {
			sender_flush(&link->link);
			reap(link);
		}
		if (unlikely(!sender->free_count))
			return NULL;
		sender->reserved = sender->free[--sender->free_count];
	}
	return frame_bytes(link, sender->reserved) + self->headers.length;
}

static void enqueue(struct xdp_link *link, uint16_t frame, uint32_t length)
{
	struct xdp_socket *socket = &link->sockets[0];
	uint32_t chunk = socket->geometry.chunk_size;
	uint32_t parts = length <= chunk ? 1 : (length + chunk - 1) / chunk, first = 0;
	uint8_t *bytes = frame_bytes(link, frame);

	if (unlikely(__atomic_load_n(&link->board->tapped, __ATOMIC_RELAXED)))
		tap_copy(link, true, &(struct iovec){bytes, length}, 1, length);
	xsk_ring_prod__reserve(&socket->tx, parts, &first);
	for (uint32_t i = 0; i < parts; i++)
		*xsk_ring_prod__tx_desc(&socket->tx, first + i) = (struct xdp_desc){
			.addr = bytes - socket->frames + i * chunk,
			.len = min_u32(chunk, length - i * chunk),
			.options = i + 1 < parts ? XDP_PKT_CONTD : 0,
		};
	xsk_ring_prod__submit(&socket->tx, parts);
	link->sender.parts[frame] = parts;
	link->sender.unrung += parts;
	link->board->tx_frames++;
	link->board->tx_frame_bytes += length;
}

static bool keep_waiting(struct sender *sender, struct xdp_path *path, uint16_t length)
{
	unsigned int own = 0;

	for (unsigned int i = 0; i < sender->waiting_count; i++)
		own += sender->waiting[i].path == path;
	if (!path->routed || own == MAX_WAITING_PER_PATH ||
	    sender->waiting_count == MAX_WAITING_FRAMES)
		return false;
	sender->waiting[sender->waiting_count++] =
		(struct waiting_frame){path, clock_now(), sender->reserved, length};
	return true;
}

void sender_submit(struct path *path, struct marks marks, size_t length)
{
	struct xdp_path *self = container_of(path, struct xdp_path, path);
	struct xdp_link *link = self->link;
	struct sender *sender = &link->sender;

	self->used = true;
	if (unlikely(link->link.state != LINK_UP)) {
		link->board->drop_link_down++;
		return;
	}
	length = frame_encode(&self->headers, marks, frame_bytes(link, sender->reserved), length);
	if (likely(self->resolved)) {
		enqueue(link, sender->reserved, length);
	} else if (!keep_waiting(sender, self, length)) {
		link->board->drop_no_neighbour++;
		return;
	}
	sender->reserved = NO_FRAME;
}

void sender_review_waiting(struct xdp_link *link, const struct xdp_path *closing, instant_t before)
{
	struct sender *sender = &link->sender;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < sender->waiting_count; i++) {
		const struct waiting_frame *waiting = &sender->waiting[i];

		if (waiting->path->resolved) {
			memcpy(frame_bytes(link, waiting->frame), waiting->path->headers.bytes,
			       ETH_ALEN);
			enqueue(link, waiting->frame, waiting->length);
		} else if (waiting->path == closing || waiting->since < before) {
			sender->free[sender->free_count++] = waiting->frame;
			link->board->drop_no_neighbour++;
		} else {
			sender->waiting[kept++] = *waiting;
		}
	}
	sender->waiting_count = kept;
}
