/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The network link's own state, shared by the files that implement xdp.h. */
#ifndef LINK_XDP_INTERNAL_H
#define LINK_XDP_INTERNAL_H

#include "base/list.h"
#include "base/table.h"
#include "link/fd_message.h"
#include "link/xdp/function.h"
#include "link/xdp/netlink.h"
#include "wire/frame.h"

#define NO_FRAME UINT16_MAX
#define MAX_WAITING_FRAMES 16
#define HEARD_SIZE 4096

struct xdp_path {
	struct path path;
	struct xdp_link *link;
	struct frame_template headers;
	bool resolved; /* headers has had a destination MAC */
	bool used;     /* since the last tick */
	bool routed;   /* way is valid */
	uint16_t silent_ticks;
	struct in6_addr remote;
	struct way way;
	struct table_node by_next_hop;
	struct list node;
};

/* A frame that waits for its next hop's MAC. */
struct waiting_frame {
	struct xdp_path *path;
	instant_t since;
	uint16_t frame, length;
};

/* Everything leaves through the first socket. */
struct sender {
	uint8_t *frames;
	uint16_t *free; /* a stack, so that warm frames are used again first */
	uint8_t *parts; /* by frame: the descriptors that the kernel still has */
	uint32_t free_count;
	uint32_t unrung;   /* descriptors since the last doorbell */
	uint16_t reserved; /* the frame that the next datagram goes into, or NO_FRAME */
	unsigned int waiting_count;
	struct waiting_frame waiting[MAX_WAITING_FRAMES];
};

/* What keeps paths pointing at their next hops. */
struct router {
	struct list paths;
	struct table by_next_hop;
	pthread_mutex_t mutex; /* of queries, which xdp_link_resolve() shares */
	struct nl_sock *queries, *events;
	int nudge[2]; /* UDP sockets, IPv4 and IPv6, that make the kernel ask for a neighbour */
	int timer;
	bool ticking;
	/* By heard_index(): a frame has come from such an address since the last tick. */
	bool heard[HEARD_SIZE];
};

/* A region that was set before the link had tables. */
struct early_region {
	struct list node;
	struct guard_region_name name;
	struct guard_region region;
};

struct xdp_link {
	struct link link;
	struct board *board; /* private_board until the link has a slot */
	struct xdp_socket *sockets;
	unsigned int next_queue;
	bool lending; /* datagrams are out */
	bool asleep;
	struct frame_format format;
	uint32_t mtu; /* of the IP packets that we send */
	struct sender sender;
	struct xdp_mode mode;
	struct xdp_interface interface;
	struct router router;

	struct xdp_link_options options;
	struct registry registry; /* only if mode.privileged */
	struct tenant tenant;
	struct tenant_files files;
	int anchor;
	uint32_t granted_token; /* of the job in which the link has its range of processes */
	int arenas[ENDPOINT_MAX_ARENAS];
	bool had_arenas;
	struct list early_regions;
	struct list jobs, servers;

	uint64_t namespace;
	int tap;
	bool tap_connected;
	uint32_t tap_missed;
	struct board private_board;
	char missing_privilege[XDP_WHY_SIZE];
};

static inline struct xdp_link *to_xdp(const struct link *link)
{
	return container_of(link, struct xdp_link, link);
}

static inline bool is_attached(const struct xdp_link *link)
{
	return link->mode.attach != XDP_ATTACH_NONE;
}

static inline unsigned int heard_index(const struct in6_addr *address)
{
	return ntohl(address->s6_addr32[3]) % HEARD_SIZE;
}

/* endpoint.c */

/* What an endpoint is told when it is given a function. */
struct grant {
	struct tenant tenant;
	uint16_t first_process;
	struct function_plan plan;
	struct fabric_settings settings;
	bool native, adopted;
};

struct grant_files {
	struct tenant_files tenant;
	struct socket_files socket;
	int anchor; /* -1 if the program needs none */
};

/* Opens the registry, and takes a slot as link->options ask. */
int endpoint_attach(struct xdp_link *link, char *why);
/* Makes a function for another process, confined to @job. */
int grant_create(struct registry *registry, uint32_t job, pid_t owner, struct grant *grant,
		 struct grant_files *files, char *why);
void grant_files_close(struct grant_files *files);
/* Takes over @files, even on failure. */
int endpoint_accept(struct xdp_link *link, const struct grant *grant, struct grant_files *files,
		    char *why);
void endpoint_detach(struct xdp_link *link);
void endpoint_abandon(struct xdp_link *link);

/* tables.c */
int tables_claim_process(struct link *link, uint32_t job, uint32_t process);
void tables_release_process(struct link *link, uint32_t job, uint32_t process);
int tables_set_qp(struct link *link, const struct guard_qp_name *name, const struct guard_qp *qp);
int tables_set_region(struct link *link, const struct guard_region_name *name,
		      const struct guard_region *region);
int tables_enter_early_regions(struct xdp_link *link);
void tables_forget_early_regions(struct xdp_link *link);

/* receive.c */
unsigned int receiver_receive(struct link *link, struct datagram *datagrams, unsigned int max);
void receiver_release(struct link *link);
bool receiver_sleep(struct link *link, bool asleep);
/* Copies the sockets' counters to the board. */
void receiver_publish(struct xdp_link *link);

/* transmit.c */
int sender_init(struct xdp_link *link);
void sender_destroy(struct sender *sender);
void *sender_reserve(struct path *path, size_t length);
void sender_submit(struct path *path, struct marks marks, size_t length);
bool sender_flush(struct link *link);
/* Sends the waiting frames whose paths are resolved. Drops @closing's, and those from @before. */
void sender_review_waiting(struct xdp_link *link, const struct xdp_path *closing, instant_t before);

/* router.c */
int router_open(struct xdp_link *link, const char *interface, char *why);
void router_close(struct router *router);
struct path *router_open_path(struct link *link, const struct route *route, int *error);
/* Fails the paths to a peer that the filter lets nothing through to. */
void router_forbid(struct xdp_link *link, const struct in6_addr *remote);
instant_t router_service(struct link *link, instant_t now);

/* job.c */

enum petition_kind {
	PETITION_LOOK,	 /* for the job's table */
	PETITION_IMPORT, /* for that, and for a function unless the sender shows a board */
	PETITION_CLAIM,	 /* value is the process */
	PETITION_RELEASE,
	PETITION_ADD_ARENA,    /* value is its pages */
	PETITION_REMOVE_ARENA, /* value is its id */
};

/* The token id of an open handle of @job, or 0. */
uint32_t job_token_of(struct xdp_link *link, uint32_t job);
/*
 * Asks the exporter of @job, or of any job if that is XDP_ANY_JOB, to do what an unprivileged link
 * cannot. -EACCES if there is none to ask.
 */
int job_petition(struct xdp_link *link, uint32_t job, enum petition_kind kind, uint32_t value);
/* Likewise for an arena, whose descriptor it returns. */
int job_petition_arena(struct xdp_link *link, uint32_t pages, uint32_t *id, char *why);
void jobs_abandon(struct xdp_link *link);

/* tap.c */
int tap_socket(void);
/* Call it only while board->tapped is set. */
void tap_copy(struct xdp_link *link, bool outgoing, const struct iovec *pieces, unsigned int count,
	      uint32_t wire_length);

#endif
