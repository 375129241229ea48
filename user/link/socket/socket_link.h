/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * The socket link: UET over ordinary UDP sockets, with no privilege. It sends and receives trains,
 * which are runs of equal packets that cross the kernel as one. Each file calls only those above
 * it.
 */
#ifndef LINK_SOCKET_SOCKET_LINK_H
#define LINK_SOCKET_SOCKET_LINK_H

#include <pthread.h>
#include <uet/ports.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/table.h"
#include "link/driver.h"
#include "link/netlink/netlink.h"
#include "link/socket_namespace.h"
#include "wire/frame.h"
#include "wire/packet.h"

/* The most that the kernel takes in one train, over IPv6 too. */
#define TRAIN_MAX_BYTES (UINT16_MAX - 48)
#define TRAIN_MAX_PACKETS 64
/* A train may start where another ends. */
#define TX_BUFFER_SIZE (2 * TRAIN_MAX_BYTES)
#define RX_BUFFERS 8

#define SOCKET_COUNTERS(X)                                                           \
	X(rx_frames)                                                                 \
	X(rx_frame_bytes)                                                            \
	X(rx_trains) /* of two packets or more */                                    \
	X(tx_frames)                                                                 \
	X(tx_frame_bytes)                                                            \
	X(tx_trains)                                                                 \
	X(tx_spliced_trains)                                                         \
	X(doorbells)                                                                 \
	X(answered)	   /* refusals sent for a name that is not ours */           \
	X(unanswered)	   /* and those that the rate limit held back */             \
	X(drop_socket)	   /* by the kernel: a full buffer, or a bad UDP checksum */ \
	X(drop_corrupt)	   /* the CRC was wrong */                                   \
	X(drop_unreadable) /* too short or long, or for a new address */             \
	X(drop_peer)	   /* outside the job's prefixes */                          \
	X(drop_bad_job)                                                              \
	X(drop_bad_process)                                                          \
	X(drop_other_port) /* for a process that may be on another port */           \
	X(drop_link_down)                                                            \
	X(drop_driver)	    /* the interface's queue was full */                     \
	X(drop_send_failed) /* no route, a firewall, or too long for the interface */

struct socket_counters {
#define SOCKET_COUNTER_FIELD(name) uint64_t name;
	SOCKET_COUNTERS(SOCKET_COUNTER_FIELD)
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

/* A JobID and PIDonFEP that the link owns, and the name port by which peers find it. */
struct socket_claim {
	struct table_node by_name;
	struct list of_link;
	struct udp_port port;
};

/* The pages that one peer's long trains are sent from. */
struct page_ring {
	uint8_t *pages;
	size_t next;
	uint32_t long_trains; /* while it has no pages */
};

struct splicer {
	int pipe[2];
	size_t ring_size;
	unsigned int rings;
	bool refused; /* by the kernel, or for want of a CRC */
};

struct socket_path {
	struct path path;
	struct socket_link *link;
	struct list of_link;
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

struct socket_tx {
	uint8_t *buffer, *tail;
	struct train open;
	struct socket_path *open_path; /* that may add to it, or NULL */
	struct train waiting;	       /* for room in its socket's buffer */
	instant_t waiting_since;
	struct splicer splicer;
	uint32_t singles_left; /* to send before trying a train again, since one was refused */
};

struct socket_rx {
	uint8_t *buffers;
	struct mmsghdr messages[RX_BUFFERS];
	struct iovec pieces[RX_BUFFERS];
	union socket_address sources[RX_BUFFERS];
	struct control_room controls[RX_BUFFERS];
	unsigned int filled, taken;
	unsigned int batch; /* how many messages to ask for next */
	unsigned int turn;  /* of the polled ports */
	uint16_t port;	    /* that the messages came to */
	bool quoted;	    /* they are from the error queue */
	struct train train; /* what is left of the message last taken */
	struct route route;
	uint8_t trimming;
};

struct socket_link {
	struct link link;
	struct socket_rx rx;
	struct socket_tx tx;
	struct socket_counters counters;
	struct frame_format format;
	uint8_t dscp_trimmed, dscp_trimmed_last_hop;

	struct udp_port block[UET_BLOCK_PORTS]; /* the first receives, and the rest send */
	unsigned int block_size;		/* as far as it is bound */
	struct udp_port standard, alias;	/* open only in one process of the interface */
	bool watched, asleep;			/* on data_fd */
	unsigned int reads_awake;		/* since the last sleep */
	struct list ready;
	struct list claims, paths, jobs;
	struct table claims_by_name;
	instant_t next_retry;	 /* for the standard port */
	instant_t answers_spent; /* the allowance of refusals is used up to then */

	int family;
	bool greets;
	uint32_t mtu;
	uint32_t buffer_size; /* to ask for */
	struct link_interface interface;
	struct socket_namespace names;
	pthread_mutex_t mutex; /* of queries, which socket_resolve() shares */
	struct nl_sock *queries, *events;
	char last_error[LINK_WHY_SIZE];
};

static inline struct socket_link *to_socket_link(const struct link *link)
{
	return container_of(link, struct socket_link, link);
}

/* port.c: the UDP sockets. */

void udp_port_init(struct udp_port *port);
/* Binds @number. -EADDRINUSE if it is taken. Ports that are not @polled wake control_fd. */
int udp_port_open(struct socket_link *link, struct udp_port *port, uint16_t number, bool polled);
void udp_port_close(struct socket_link *link, struct udp_port *port);
/* Adds the polled ports to data_fd, or removes them. Returns false if that failed. */
bool udp_ports_watch(struct socket_link *link, bool watched);
/* Notes a train for @target. Returns whether @port is connected to it, and needs no telling. */
bool udp_port_direct(const struct socket_link *link, struct udp_port *port,
		     const struct udp_target *target);
/* Returns whether a connected @port now cuts what it is given into packets of @size. */
bool udp_port_segment(struct udp_port *port, uint16_t size);
bool udp_port_is_bound(const struct socket_link *link, uint16_t number);
/* Has the next receive read @port, and its error queue if @has_errors. */
void udp_port_set_ready(struct socket_link *link, struct udp_port *port, bool has_errors);
/* What the kernel has granted as its receive buffer, and how often that has dropped something. */
uint32_t udp_port_buffer(const struct udp_port *port);
uint32_t udp_port_drops(const struct udp_port *port);
socklen_t socket_address_make(const struct socket_link *link, const struct in6_addr *address,
			      uint16_t port, union socket_address *result);
struct in6_addr socket_address_ip(const struct socket_link *link,
				  const union socket_address *address);

/* claims.c: which ports a process has. */

int claims_take_block(struct socket_link *link, unsigned int size);
/* Takes UET's own port and its alias, if they are free. Returns whether the link has the first. */
bool claims_take_standard(struct socket_link *link);
/* Takes them over once their holder has ended. Returns when to call again. */
instant_t claims_retry_standard(struct socket_link *link, instant_t now);
int socket_claim_process(struct link *link, uint32_t job, uint32_t process);
void socket_release_process(struct link *link, uint32_t job, uint32_t process);
bool claims_include(const struct socket_link *link, uint32_t job, uint32_t qpn);
void claims_free(struct socket_link *link);

/* job.c: the same-host link's jobs, with the prefixes of their peers. */

int socket_job_allocate(struct link *link, uint32_t id, const struct link_job_options *options,
			struct link_job **job, char *why);
int socket_job_import(struct link *link, int fd, struct link_job **job, char *why);
int socket_job_fetch(struct link *link, uint32_t id, int *fd, char *why);
bool socket_jobs_include(const struct socket_link *link, uint32_t id);
/* Whether any job has prefixes, and whether job @id admits @peer. */
bool socket_jobs_filter(const struct socket_link *link);
bool socket_job_allows(const struct socket_link *link, uint32_t id, const struct in6_addr *peer);

/* splice.c: sending without the kernel's copy. */

void splice_init(struct splicer *splicer, const struct suet_open_attr *options);
void splice_close_pipe(struct splicer *splicer);
void splice_free_ring(struct splicer *splicer, struct page_ring *ring);
/* Puts a train into the pipe. Returns false if it is to be sent in the ordinary way. */
bool splice_load(struct splicer *splicer, struct page_ring *ring, const uint8_t *bytes,
		 uint32_t length);
/* Sends what was loaded, as @envelope says if given. Returns false if none of it has gone. */
bool splice_send(struct splicer *splicer, int fd, const struct msghdr *envelope, uint32_t length);

/* transmit.c */

void *socket_tx_reserve(struct path *path, size_t length);
void socket_tx_submit(struct path *path, struct marks marks, size_t length);
bool socket_tx_flush(struct link *link);
/* Lets no more packets join the open train. */
void socket_tx_seal(struct socket_link *link);

/* path.c: paths, and the state of the interface. */

void socket_path_init(struct socket_link *link, struct socket_path *path,
		      const struct route *route);
struct path *socket_open_path(struct link *link, const struct route *route, int *error);
int socket_resolve(struct link *link, uint8_t gid_index, const struct in6_addr *remote,
		   duration_t timeout, char *why);
/* Reads the kernel's news of the interface. */
void socket_follow_interface(struct socket_link *link);

/* steer.c: what XDP would decide. Returns false if the datagram is not for the engine. */
bool steer_admit(struct socket_link *link, const struct datagram *datagram, bool filtering);

/* receive.c */

unsigned int socket_rx_receive(struct link *link, struct datagram *datagrams, unsigned int max);
bool socket_rx_sleep(struct link *link, bool asleep);
int socket_rx_init(struct socket_rx *rx);

#endif
