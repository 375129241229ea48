/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Builds trains in place, and hands each to the kernel in one call. */
#include <netinet/udp.h>
#include <stdlib.h>

#include "link/udp/udp.h"
#include "wire/crc.h"

/* A socket serves every peer, so one that a dead neighbour has filled must not stop the rest. */
#define MAX_WAIT (10 * MILLISECOND)

/* A train of this length is likely to grow long enough to be spliced. */
#define STAGE_FROM 6144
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
static void target_describe(const struct udp_sender *sender, const struct udp_target *target,
			    struct msghdr *message, union socket_address *to)
{
	const struct in6_addr *source = &target->source;
	int traffic_class = target->traffic_class;
	bool ipv4 = IN6_IS_ADDR_V4MAPPED(source);
	unsigned int index = udp_egress_index(sender->link->interface, &target->destination);

	message->msg_name = to;
	message->msg_namelen = socket_address_make(sender, &target->destination, target->port, to);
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

static struct udp_port *source_port(struct udp_sender *sender, struct marks marks)
{
	return &sender->ports[sender->port_count - 1 - marks.entropy % sender->port_count];
}

/* Returns false if the train is to be sent in the ordinary way. */
static bool train_splice(struct udp_sender *sender, const struct train *train,
			 struct udp_port *port, const struct msghdr *envelope)
{
	struct splicer *splicer = &sender->splicer;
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
	sender->counters.tx_spliced_trains++;
	return true;
}

/* Sends the first @length bytes of @train. Returns 0 or a positive errno. */
static int train_send_part(struct udp_sender *sender, const struct train *train, uint32_t length)
{
	struct udp_port *port = source_port(sender, train->marks);
	struct iovec bytes = {train->bytes, length};
	uint16_t packet_size = train->packet_size;
	struct control_room control = {0};
	union socket_address to;
	struct msghdr message = {.msg_iov = &bytes, .msg_control = &control};
	const struct udp_target target = {train->ends.source, train->ends.destination,
					  train->ends.destination_port,
					  train->marks.dscp << 2 | train->marks.ecn};

	if (!udp_port_direct(sender, port, &target))
		target_describe(sender, &target, &message, &to);
	if (length > packet_size || length > (port->segment_size ?: UINT32_MAX))
		control_add(&message, SOL_UDP, UDP_SEGMENT, &packet_size, sizeof(packet_size));
	sender->counters.doorbells++;
	if (train->ring && train_splice(sender, train, port, &message))
		return 0;
	message.msg_iovlen = 1;
	if (likely(sendmsg(port->fd, &message, MSG_DONTWAIT) >= 0))
		return 0;
	if (errno == EAGAIN || errno == ENOBUFS)
		return errno;
	/* ICMP about an earlier packet, to any peer, fails one call. */
	udp_port_set_ready(sender, port, true);
	udp_port_segment(port, 0);
	return sendmsg(port->fd, &message, MSG_DONTWAIT) < 0 ? errno : 0;
}

static void train_count(struct udp_sender *sender, uint32_t packets, uint32_t length, int error)
{
	struct udp_counters *counters = &sender->counters;

	if (likely(!error)) {
		counters->tx_frames += packets;
		counters->tx_frame_bytes += length;
		counters->tx_trains += packets > 1;
	} else if (sender->link->state != LINK_UP) {
		counters->drop_link_down += packets;
	} else if (error == ENOBUFS || error == EAGAIN) {
		counters->drop_driver += packets;
	} else {
		counters->drop_send_failed += packets;
		sender->forbidden |= error == EPERM;
	}
}

/* Returns false if some are left for want of room. */
static OUT_OF_LINE bool train_send_singly(struct udp_sender *sender, struct train *train)
{
	train->ring = NULL;
	for (; train->count; train->count--) {
		uint32_t length = min_u32(train->length, train->packet_size);
		int error = train_send_part(sender, train, length);

		if (error == EAGAIN)
			return false;
		train_count(sender, 1, length, error);
		/* If its packets can go one by one, it was segmentation that was refused. */
		if (!error && length == train->packet_size)
			sender->singles_left = SINGLES_AFTER_REFUSAL;
		train->bytes += length;
		train->length -= length;
	}
	return true;
}

/* Empties @train, unless its socket has no room. */
static bool train_send(struct udp_sender *sender, struct train *train)
{
	int error = sender->link->state == LINK_UP ? train_send_part(sender, train, train->length)
						   : ENETDOWN;

	if (unlikely(error == EAGAIN))
		return false;
	if (unlikely(error == EIO || error == EINVAL || error == EMSGSIZE) && train->count > 1)
		return train_send_singly(sender, train);
	train_count(sender, train->count, train->length, error);
	train->count = 0;
	return true;
}

/* Lets no more packets join the open train. */
static void udp_seal(struct udp_sender *sender)
{
	if (sender->open_path)
		sender->open_path->path->open_train = (struct marks){0};
	sender->open_path = NULL;
}

/* No train may be waiting. */
static void udp_send_open(struct udp_sender *sender)
{
	udp_seal(sender);
	if (sender->open.count && unlikely(!train_send(sender, &sender->open))) {
		sender->waiting = sender->open;
		sender->waiting.ring = NULL;
		sender->waiting_since = clock_now();
		sender->open.count = 0;
	}
}

/* Returns whether the train that was waiting has gone, or been dropped. */
static OUT_OF_LINE bool udp_retry(struct udp_sender *sender)
{
	if (train_send(sender, &sender->waiting))
		return true;
	if (clock_now() - sender->waiting_since < MAX_WAIT)
		return false;
	train_count(sender, sender->waiting.count, sender->waiting.length, EAGAIN);
	sender->waiting.count = 0;
	return true;
}

bool udp_flush(struct udp_sender *sender)
{
	if (unlikely(sender->waiting.count) && !udp_retry(sender))
		return true;
	udp_send_open(sender);
	if (unlikely(sender->waiting.count))
		return true;
	sender->tail = sender->buffer;
	return false;
}

void *udp_reserve(struct udp_path *self, size_t length)
{
	struct udp_sender *sender = self->sender;
	struct path *path = self->path;

	if (unlikely(length > path_room(path))) {
		/* Waiting would never make it fit. */
		path->error = EMSGSIZE;
		sender->link->has_failed_paths = true;
		return NULL;
	}
	if (unlikely(sender->waiting.count ||
		     sender->tail + path->frame_size > sender->buffer + TX_BUFFER_SIZE) &&
	    udp_flush(sender))
		return NULL;
	return sender->tail + frame_tss_size(sender->format);
}

static void train_start(struct udp_path *path, struct marks marks, uint32_t size)
{
	struct udp_sender *sender = path->sender;
	struct train *train = &sender->open;

	udp_send_open(sender);
	*train = (struct train){
		.bytes = sender->tail, .packet_size = size, .ends = path->ends, .marks = marks};
	train->ends.source_port = source_port(sender, marks)->number;
	train->crc_start = frame_crc_start(&train->ends, size);
	if (unlikely(sender->singles_left)) {
		sender->singles_left--;
	} else if (marks.train) {
		/* Only a congestion window keeps a ring from being overrun. */
		train->ring = marks.ecn == ECN_CAPABLE && !path->path->exceeds_window ? &path->ring
										      : NULL;
		path->ring.staged = 0;
		sender->open_path = path;
		path->path->open_train = marks;
	}
}

/* Adds the CRC or TSS to the datagram of @length, which makes it a packet of @size. */
static void train_finish_packet(struct udp_sender *sender, size_t length, uint32_t size)
{
	const struct train *train = &sender->open;
	struct covered covered;
	uint32_t crc;

	if (sender->format->tss) {
		frame_cover_udp(&train->ends, size, &covered);
		tss_seal(sender->format->tss, &covered, sender->tail, length);
	} else if (sender->format->crc) {
		crc = likely(size == train->packet_size) ? train->crc_start
							 : frame_crc_start(&train->ends, size);
		crc = htonl(~crc_add(crc, sender->tail, length));
		memcpy(sender->tail + length, &crc, sizeof(crc));
	}
}

void udp_submit(struct udp_path *self, struct marks marks, size_t length)
{
	struct udp_sender *sender = self->sender;
	struct train *train = &sender->open;
	uint32_t size = frame_tss_size(sender->format) + length + self->path->tailroom;

	if (sender->open_path != self || memcmp(&marks, &train->marks, sizeof(marks)) != 0 ||
	    size > train->packet_size)
		train_start(self, marks, size);
	train_finish_packet(sender, length, size);
	sender->tail += size;
	train->length += size;
	train->count++;
	if (train->ring && train->length >= STAGE_FROM)
		splice_stage(train->ring, train->bytes, train->length);
	if (size < train->packet_size || train->count == TRAIN_MAX_PACKETS ||
	    train->length + size > TRAIN_MAX_BYTES) {
		udp_seal(sender);
		udp_flush(sender);
	}
}

void udp_path_close(struct udp_path *path)
{
	struct udp_sender *sender = path->sender;

	if (sender->open_path == path)
		udp_seal(sender);
	if (sender->open.ring == &path->ring)
		sender->open.ring = NULL;
	splice_free_ring(&sender->splicer, &path->ring);
}

int udp_sender_init(struct udp_sender *sender, struct link *link, const struct frame_format *format,
		    const struct suet_open_attr *options)
{
	*sender = (struct udp_sender){
		.link = link, .format = format, .buffer = malloc(TX_BUFFER_SIZE)};
	sender->tail = sender->buffer;
	list_init(&sender->ready);
	splice_init(&sender->splicer, options);
	return sender->buffer ? 0 : -ENOMEM;
}

void udp_sender_destroy(struct udp_sender *sender)
{
	splice_close_pipe(&sender->splicer);
	free(sender->buffer);
}
