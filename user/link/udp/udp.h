/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Sending UET through UDP sockets, in trains: runs of equal packets that cross the kernel as one.
 * The socket link sends everything this way, and a direct XDP link its bulk.
 */
#ifndef LINK_UDP_UDP_H
#define LINK_UDP_UDP_H

#include "base/clock.h"
#include "base/fd.h"
#include "base/list.h"
#include "link/driver.h"
#include "wire/frame.h"

/* The most that the kernel takes in one train, over IPv6 too. */
#define TRAIN_MAX_BYTES (UINT16_MAX - 48)
#define TRAIN_MAX_PACKETS 64
/* A train may start where another ends. */
#define TX_BUFFER_SIZE (2 * TRAIN_MAX_BYTES)

#define UDP_COUNTERS(X)                                          \
	X(tx_frames)                                             \
	X(tx_frame_bytes)                                        \
	X(tx_trains)                                             \
	X(tx_spliced_trains)                                     \
	X(doorbells)                                             \
	X(drop_link_down)                                        \
	X(drop_driver)	    /* the interface's queue was full */ \
	X(drop_send_failed) /* no route, a firewall, or too long for the interface */

#define UDP_COUNTER_FIELD(name) uint64_t name;

struct udp_counters {
	UDP_COUNTERS(UDP_COUNTER_FIELD)
};

union socket_address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

/* Room for the control messages of any call. */
struct control_room {
	_Alignas(struct cmsghdr) uint8_t bytes[192];
};

/* Where a packet goes, and with what traffic class: what connecting a socket fixes. */
struct udp_target {
	struct in6_addr source, destination;
	uint16_t port, traffic_class;
};

/* A bound UDP socket. */
struct udp_port {
	int fd;
	uint16_t number;
	bool polled; /* by every receive, since it carries data */
	bool has_errors;
	uint32_t empty_polls;	  /* in a row */
	instant_t next_poll;	  /* once there have been many */
	struct list ready;	  /* while it is known to have something */
	struct udp_target target; /* of the last train that it sent */
	uint32_t repeats;	  /* trains in a row to that peer */
	uint16_t segment_size;	  /* that it applies unless told otherwise, or 0 */
	bool connected;		  /* to that peer, with the class that the first had */
};

/* The pages that one peer's long trains are sent from. */
struct page_ring {
	uint8_t *pages;
	size_t next;
	uint32_t staged; /* bytes of the open train that are there already */
	uint64_t laps;
	uint32_t long_trains; /* while it has no pages */
	bool last_was_long;   /* so the open train is likely to be, too */
};

struct splicer {
	int pipe[2];
	size_t ring_size;
	unsigned int rings;
	bool refused; /* by the kernel, or for want of a CRC or a tag */
};

/* What a link's path needs to send this way. */
struct udp_path {
	struct path *path;
	struct udp_sender *sender;
	struct udp_ends ends; /* but for the source port */
	struct page_ring ring;
};

/* Packets that lie end to end, all as long as the first but for the last. */
struct train {
	uint8_t *bytes;
	uint32_t length, count;
	uint32_t packet_size;
	uint32_t crc_start; /* of a packet of that size */
	struct udp_ends ends;
	struct marks marks;
	struct page_ring *ring; /* that it may be sent from, or NULL */
};

struct udp_sender {
	struct link *link;
	const struct frame_format *format;
	int family;		/* a socket of IPv6 serves IPv4 too */
	struct udp_port *ports; /* to send from, which the link opens */
	unsigned int port_count;
	struct list ready; /* the link's ports that have something to be read */
	struct udp_counters counters;

	uint8_t *buffer, *tail;
	struct train open;
	struct udp_path *open_path; /* that may add to it, or NULL */
	struct train waiting;	    /* for room in its socket's buffer */
	instant_t waiting_since;
	struct splicer splicer;
	bool forbidden;	       /* the host's firewall has refused a train */
	uint32_t singles_left; /* to send before trying a train again, since one was refused */
};

/* port.c: what a socket is set to. */

/* Whether the sockets take packets from any interface. */
static inline bool udp_hears_every_interface(const struct link_interface *interface)
{
	return interface->has_host_address || *interface->same_subnet;
}

/* The interface to send through. On a routed host that is 0, and the kernel's routes choose. */
static inline unsigned int udp_egress_index(const struct link_interface *interface,
					    const struct in6_addr *address)
{
	return interface->loopback || (*interface->other_uplink && !IN6_IS_ADDR_LINKLOCAL(address))
		       ? 0
		       : interface->index;
}

int udp_family(const struct link_interface *interface);
socklen_t socket_address_make(const struct udp_sender *sender, const struct in6_addr *address,
			      uint16_t port, union socket_address *result);
struct in6_addr socket_address_ip(const struct udp_sender *sender,
				  const union socket_address *address);
void udp_port_init(struct udp_port *port);
/* Binds the new socket @fd to port @number, ready to send. Returns it, or closes it and fails. */
int udp_bind(const struct udp_sender *sender, int fd, uint16_t number, uint32_t buffer_size);
/* Notes a train for @target. Returns whether @port is connected to it, and needs no telling. */
bool udp_port_direct(const struct udp_sender *sender, struct udp_port *port,
		     const struct udp_target *target);
/* Returns whether a connected @port now cuts what it is given into packets of @size. */
bool udp_port_segment(struct udp_port *port, uint16_t size);
/* Has the next receive read @port, and its error queue if @has_errors. */
void udp_port_set_ready(struct udp_sender *sender, struct udp_port *port, bool has_errors);

static inline int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

/* splice.c: sending without the kernel's copy. */

void splice_init(struct splicer *splicer, const struct suet_open_attr *options);
void splice_close_pipe(struct splicer *splicer);
void splice_free_ring(struct splicer *splicer, struct page_ring *ring);
/* Copies ahead what there is of a growing train, so that the stores drain as the rest is made. */
void splice_stage(struct page_ring *ring, const uint8_t *bytes, uint32_t length);
/* Puts a train into the pipe. Returns false if it is to be sent in the ordinary way. */
bool splice_load(struct splicer *splicer, struct page_ring *ring, const uint8_t *bytes,
		 uint32_t length);
/* Sends what was loaded, as @envelope says if given. Returns false if none of it has gone. */
bool splice_send(struct splicer *splicer, int fd, const struct msghdr *envelope, uint32_t length);

/* sender.c: trains. */

/* Returns 0 or -ENOMEM, and can be destroyed either way. */
int udp_sender_init(struct udp_sender *sender, struct link *link, const struct frame_format *format,
		    const struct suet_open_attr *options);
void udp_sender_destroy(struct udp_sender *sender);
/* As path_ops and link_ops have them. */
void *udp_reserve(struct udp_path *self, size_t length);
void udp_submit(struct udp_path *self, struct marks marks, size_t length);
void udp_path_close(struct udp_path *path);
bool udp_flush(struct udp_sender *sender);

#endif
