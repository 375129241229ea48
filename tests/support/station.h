/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A network link with no engine above it: the test sends and receives the datagrams itself. */
#ifndef SUPPORT_STATION_H
#define SUPPORT_STATION_H

#include "link/link.h"
#include "support/craft.h"
#include "support/net.h"
#include "support/test.h"

#define STATION_PD 3
#define STATION_ALL_RIGHTS (GUARD_WRITE | GUARD_READ | GUARD_ATOMIC | GUARD_IDEMPOTENT)

enum station_gid {
	GID_IPV4_UDP,
	GID_IPV4_NATIVE,
	GID_IPV6_UDP,
	GID_IPV6_NATIVE,
};

/* A datagram that has been copied out of the ring, and decoded. It must not be moved. */
struct arrival {
	struct datagram datagram;
	struct uet_packet packet;
	const uint8_t *payload;
	uint8_t bytes[DATAGRAM_MAX_SIZE];
};

/* Tries to open NET_DEVICE of @host, or of the caller's namespace if that is NULL. */
int station_try_open(const struct net_host *host, struct suet_open_attr options, struct link **link,
		     char *why);
/* The rest fail the case if they cannot do as they say. */
struct link *station_open(const struct net_host *host, struct suet_open_attr options);
/* Does nothing with NULL, and leaves that. */
void station_close(struct link **link);

struct link_job *station_allocate_job(struct link *link, uint32_t id);
void station_close_job(struct link_job *job);
enum suet_attach station_attach(const struct link *link);
/* Claims the QP's process, and enters a QP of STATION_PD whose handle is its QPN. */
void station_add_qp(struct link *link, uint32_t job, uint32_t qpn);
/* A region of STATION_PD that any QP and job may use in any way. */
struct guard_region station_region(uint64_t length);
void station_set_region(struct link *link, uint64_t key, struct guard_region region);

struct path *station_path(struct link *link, enum station_gid gid, const struct net_host *to);
/* Only queues the packet, unless the link is backed up. */
void station_queue(struct path *path, const struct craft *craft);
/* Sends over IPv4 and UDP, once the next hop is known. */
void station_send(struct link *link, const struct net_host *to, const struct craft *craft);

/* Runs the link once, and returns whether that gave a datagram. */
bool station_poll(struct link *link, struct arrival *arrival);
void station_receive(struct link *link, struct arrival *arrival);

uint64_t counter_in(const struct link_counters *counters, const char *name);
/* One of the link's own counters, or one of those of @host's interface, seen from outside. */
uint64_t station_counter(struct link *link, const char *name);
uint64_t host_counter(const struct net_host *host, const char *name);
struct link_counters host_counters(const struct net_host *host);

#endif
