/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Builds trains in place, and hands each to the kernel in one call. */
#include <netinet/udp.h>

#include "link/socket/socket_link.h"
#include "wire/crc.h"

/* A socket serves every peer, so one that a dead neighbour has filled must not stop the rest. */
#define MAX_WAIT (10 * MILLISECOND)

#define SINGLES_AFTER_REFUSAL 4096

static void control_add(struct msghdr *message, int level, int type, const void *data, size_t size)
{
	struct cmsghdr *header =
		(void *)((uint8_t *)message->msg_control + message->msg_controllen);

	*header = (struct cmsghdr){
		.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
	memcpy(CMSG_DATA(header), data, size);
	message->msg_controllen += CMSG_SPACE(size);
}

/* The CRC covers the source address, so the kernel may not choose it. */
static void target_describe(const struct socket_link *link, const struct udp_target *target,
			    struct msghdr *message, union socket_address *to)
{
	const struct in6_addr *source = &target->source;
	int traffic_class = target->traffic_class;
	bool ipv4 = IN6_IS_ADDR_V4MAPPED(source);
	unsigned int index = link->interface.loopback ? 0 : link->interface.index;

	message->msg_name = to;
	message->msg_namelen = socket_address_make(link, &target->destination, target->port, to);
	if (ipv4)
		control_add(
			message, SOL_IP, IP_PKTINFO,
			&(struct in_pktinfo){(int)index, .ipi_spec_dst = {source->s6_addr32[3]}},
			sizeof(struct in_pktinfo));
	else
		control_add(message, SOL_IPV6, IPV6_PKTINFO, &(struct in6_pktinfo){*source, index},
			    sizeof(struct in6_pktinfo));
	control_add(message, ipv4 ? SOL_IP : SOL_IPV6, ipv4 ? IP_TOS : IPV6_TCLASS, &traffic_class,
		    sizeof(traffic_class));
}

static struct udp_port *source_port(struct socket_link *link, struct marks marks)
{
	return &link->block[link->block_size - 1 - marks.entropy % link->link.source_ports];
}

/* Returns false if the train is to be sent in the ordinary way. */
static bool train_splice(struct socket_link *link, const struct train *train, struct udp_port *port,
			 const struct msghdr *envelope)
{
	struct splicer *splicer = &link->tx.splicer;
	uint32_t length = envelope->msg_iov->iov_len;

	if (!splice_load(splicer, train->ring, train->bytes, length))
		return false;
	if (!envelope->msg_name && udp_port_segment(port, train->packet_size))
		envelope = NULL;
	if (!splice_send(splicer, port->fd, envelope, length)) {
		/* A kernel that refuses trains would refuse every packet of this socket. */
		udp_port_segment(port, 0);
		return false;
	}
	link->counters.tx_spliced_trains++;
	return true;
}

/* Sends the first @length bytes of @train. Returns 0 or a positive errno. */
static int train_send_part(struct socket_link *link, const struct train *train, uint32_t length)
{
	struct udp_port *port = source_port(link, train->marks);
	struct iovec bytes = {train->bytes, length};
	uint16_t packet_size = train->packet_size;
	struct control_room control = {0};
	union socket_address to;
	struct msghdr message = {.msg_iov = &bytes, .msg_control = &control};
	const struct udp_target target = {train->ends.source, train->ends.destination,
					  train->ends.destination_port,
					  train->marks.dscp << 2 | train->marks.ecn};

	if (!udp_port_direct(link, port, &target))
		target_describe(link, &target, &message, &to);
	if (length > packet_size || length > (port->segment_size ?: UINT32_MAX))
		control_add(&message, SOL_UDP, UDP_SEGMENT, &packet_size, sizeof(packet_size));
	link->counters.doorbells++;
	if (train->ring && train_splice(link, train, port, &message))
		return 0;
	message.msg_iovlen = 1;
	if (likely(sendmsg(port->fd, &message, MSG_DONTWAIT) >= 0))
		return 0;
	if (errno == EAGAIN || errno == ENOBUFS)
		return errno;
	/* ICMP about an earlier packet, to any peer, fails one call. */
	udp_port_set_ready(link, port, true);
	udp_port_segment(port, 0);
	return sendmsg(port->fd, &message, MSG_DONTWAIT) < 0 ? errno : 0;
}

static void train_count(struct socket_link *link, uint32_t packets, uint32_t length, int error)
{
	struct socket_counters *counters = &link->counters;

	if (likely(!error)) {
		counters->tx_frames += packets;
		counters->tx_frame_bytes += length;
		counters->tx_trains += packets > 1;
	} else if (link->link.state != LINK_UP) {
		counters->drop_link_down += packets;
	} else if (error == ENOBUFS || error == EAGAIN) {
		counters->drop_driver += packets;
	} else {
		counters->drop_send_failed += packets;
	}
}

/* Returns false if some are left for want of room. */
static OUT_OF_LINE bool train_send_singly(struct socket_link *link, struct train *train)
{
	for (; train->count; train->count--) {
		uint32_t length = min_u32(train->length, train->packet_size);
		int error = train_send_part(link, train, length);

		if (error == EAGAIN)
			return false;
		train_count(link, 1, length, error);
		/* If its packets can go one by one, it was segmentation that was refused. */
		if (!error && length == train->packet_size)
			link->tx.singles_left = SINGLES_AFTER_REFUSAL;
		train->bytes += length;
		train->length -= length;
	}
	return true;
}

/* Empties @train, unless its socket has no room. */
static bool train_send(struct socket_link *link, struct train *train)
{
	int error = link->link.state == LINK_UP ? train_send_part(link, train, train->length)
						: ENETDOWN;

	if (unlikely(error == EAGAIN))
		return false;
	if (unlikely(error == EIO || error == EINVAL || error == EMSGSIZE) && train->count > 1)
		return train_send_singly(link, train);
	train_count(link, train->count, train->length, error);
	train->count = 0;
	return true;
}

void socket_tx_seal(struct socket_link *link)
{
	if (link->tx.open_path)
		link->tx.open_path->path.open_train = (struct marks){0};
	link->tx.open_path = NULL;
}

/* No train may be waiting. */
static void socket_tx_send_open(struct socket_link *link)
{
	struct socket_tx *tx = &link->tx;

	socket_tx_seal(link);
	if (tx->open.count && unlikely(!train_send(link, &tx->open))) {
		tx->waiting = tx->open;
		tx->waiting.ring = NULL;
		tx->waiting_since = clock_now();
		tx->open.count = 0;
	}
}

/* Returns whether the train that was waiting has gone, or been dropped. */
static OUT_OF_LINE bool socket_tx_retry(struct socket_link *link)
{
	struct socket_tx *tx = &link->tx;

	if (train_send(link, &tx->waiting))
		return true;
	if (clock_now() - tx->waiting_since < MAX_WAIT)
		return false;
	train_count(link, tx->waiting.count, tx->waiting.length, EAGAIN);
	tx->waiting.count = 0;
	return true;
}

bool socket_tx_flush(struct link *link)
{
	struct socket_link *self = to_socket_link(link);
	struct socket_tx *tx = &self->tx;

	if (unlikely(tx->waiting.count) && !socket_tx_retry(self))
		return true;
	socket_tx_send_open(self);
	if (unlikely(tx->waiting.count))
		return true;
	tx->tail = tx->buffer;
	return false;
}

void *socket_tx_reserve(struct path *path, size_t length)
{
	struct socket_link *link = container_of(path, struct socket_path, path)->link;
	struct socket_tx *tx = &link->tx;

	if (unlikely(length > path_room(path))) {
		/* Waiting would never make it fit. */
		path->error = EMSGSIZE;
		link->link.has_failed_paths = true;
		return NULL;
	}
	if (unlikely(tx->waiting.count ||
		     tx->tail + path->frame_size > tx->buffer + TX_BUFFER_SIZE) &&
	    socket_tx_flush(&link->link))
		return NULL;
	return tx->tail;
}

static void train_start(struct socket_path *path, struct marks marks, uint32_t size)
{
	struct socket_link *link = path->link;
	struct socket_tx *tx = &link->tx;
	struct train *train = &tx->open;

	socket_tx_send_open(link);
	*train = (struct train){
		.bytes = tx->tail, .packet_size = size, .ends = path->ends, .marks = marks};
	train->ends.source_port = source_port(link, marks)->number;
	train->crc_start = frame_crc_start(&train->ends, size);
	if (unlikely(tx->singles_left)) {
		tx->singles_left--;
	} else if (marks.train) {
		/* Only a congestion window keeps a ring from being overrun. */
		train->ring = marks.ecn == ECN_CAPABLE ? &path->ring : NULL;
		tx->open_path = path;
		path->path.open_train = marks;
	}
}

void socket_tx_submit(struct path *path, struct marks marks, size_t length)
{
	struct socket_path *self = container_of(path, struct socket_path, path);
	struct socket_link *link = self->link;
	struct socket_tx *tx = &link->tx;
	struct train *train = &tx->open;
	uint32_t size = length + path->tailroom;

	if (tx->open_path != self || memcmp(&marks, &train->marks, sizeof(marks)) != 0 ||
	    size > train->packet_size)
		train_start(self, marks, size);
	if (path->tailroom) {
		uint32_t crc = likely(size == train->packet_size)
				       ? train->crc_start
				       : frame_crc_start(&train->ends, size);

		crc = htonl(~crc_add(crc, tx->tail, length));
		memcpy(tx->tail + length, &crc, sizeof(crc));
	}
	tx->tail += size;
	train->length += size;
	train->count++;
	if (size < train->packet_size || train->count == TRAIN_MAX_PACKETS ||
	    train->length + size > TRAIN_MAX_BYTES) {
		socket_tx_seal(link);
		socket_tx_flush(&link->link);
	}
}
