/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The state of an XDP link. */
#ifndef LINK_XDP_XDP_LINK_H
#define LINK_XDP_XDP_LINK_H

#include "link/socket_namespace.h"
#include "link/xdp/datapath/path.h"
#include "link/xdp/datapath/socket.h"
#include "link/xdp/datapath/trains.h"
#include "link/xdp/datapath/transmit.h"
#include "link/xdp/registry/registry.h"

struct xdp_mode {
	bool privileged; /* it has opened the registry, and may allocate and join jobs */
	bool native;
	bool adopted; /* the program was attached with `ip link` */
	bool zero_copy, multi_buffer;
	uint32_t program_id; /* once attached */
	unsigned int queues;
	unsigned int zero_copy_queues; /* no later one may have it */
	size_t memory;		       /* bytes of frames and rings */
};

struct xdp_link {
	struct link link;
	struct xdp_stats *stats; /* private_stats until the link has a slot */
	struct xdp_socket *sockets;
	unsigned int next_queue;
	bool handed_out; /* datagrams, until release */
	bool asleep;
	struct frame_format format;
	uint32_t mtu; /* of the IP packets that we send */
	struct xdp_tx tx;
	struct xdp_trains *trains; /* or NULL */
	struct xdp_mode mode;
	struct link_interface interface;
	struct address_list addresses;
	struct nl_sock *driver_events; /* only if mode.privileged */
	struct xdp_router router;

	struct suet_open_attr options;
	struct registry registry; /* only if mode.privileged */
	struct tenant tenant;
	struct tenant_files files;
	int pin;
	uint32_t granted_token; /* of the job in which the link has its range of processes */
	int arenas[ENDPOINT_MAX_ARENAS];
	bool had_arenas;
	struct list pending_regions;
	struct list jobs, servers;
	int egress_filter; /* keeps it in place, once a prepared job has needed it */
	struct list name_ports;
	struct socket_namespace names; /* only with a key */

	void (*warn)(const char *line); /* may be NULL */
	uint64_t namespace;
	int tap;
	bool tap_connected;
	uint32_t tap_missed;
	struct xdp_stats private_stats;
	char missing_privilege[LINK_WHY_SIZE];
};

static inline struct xdp_link *to_xdp(const struct link *link)
{
	return container_of(link, struct xdp_link, link);
}

static inline bool xdp_is_attached(const struct xdp_link *link)
{
	return link->link.attachment;
}

/* name_ports.c: under protection, the ports by which XDP knows the link's names. */
int name_port_claim(struct xdp_link *link, uint32_t job, uint32_t process);
void name_port_release(struct xdp_link *link, uint32_t job, uint32_t process);
/* Tells nobody. */
void name_ports_close(struct xdp_link *link);

/* claims.c */
int xdp_claim_process(struct link *link, uint32_t job, uint32_t process);
void xdp_release_process(struct link *link, uint32_t job, uint32_t process);
int xdp_offload_allocate(struct link *link, size_t length, struct link_memory *memory, char *why);
void xdp_offload_free(struct link *link, struct link_memory *memory);

/* datapath/receive.c */
unsigned int xdp_rx_receive(struct link *link, struct datagram *datagrams, unsigned int max);
void xdp_rx_release(struct link *link);
bool xdp_rx_sleep(struct link *link, bool asleep);

/* attach/guard_tables.c */
int guard_set_qp(struct link *link, const struct guard_qp_name *name, const struct guard_qp *qp);
int guard_set_region(struct link *link, const struct guard_region_name *name,
		     const struct guard_region *region);
/* Regions that were set before the link had its tables. */
int guard_enter_pending(struct xdp_link *link);
void guard_free_pending(struct xdp_link *link);

#endif
