/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The state of a same-host link. */
#ifndef LINK_SHM_SHM_LINK_H
#define LINK_SHM_SHM_LINK_H

#include "link/error.h"
#include "link/shm/cma.h"
#include "link/shm/event.h"
#include "link/shm/refusal.h"
#include "link/socket_namespace.h"

#define MAX_CHANNELS 4096
#define MAX_UNIDENTIFIED 256
#define MAX_TRANSFERS 16
#define DOORBELL_BITS 64

struct shm_link {
	struct link base;

	/*
	 * Only channels that have been busy lately are polled. The peers of the idle ones set a bit
	 * in the doorbell. They all share it, so it is a hint: sweeps and sleep check the rings
	 * too.
	 */
	struct list active;
	_Atomic uint64_t *doorbell;
	uint32_t polls;
	struct list unflushed, taken;
	bool asleep;
	bool has_slow_work; /* refusals to hand out, or channels to end or to reap */
	bool handed_out;    /* datagrams, until release */
	unsigned int transfer_count;
	unsigned int refusal_count, refusals_taken;
	struct list ended;
	struct local_report report;

	struct list idle[DOORBELL_BITS];
	struct list channels;
	struct list unidentified; /* callers that have not sent their hello */
	struct table by_via;
	unsigned int channel_count, unidentified_count;
	uint64_t serial, random;
	uint64_t key; /* secret, unlike what comes of random */

	enum local_backend backend;
	unsigned int ifindex;
	bool privileged;
	uid_t uid;
	struct socket_namespace names;
	int doorbell_fd;
	int wake_fd; /* an eventfd that makes data_fd readable */
	struct list listeners, credentials, jobs, exports;
	bool listeners_stuck; /* callers wait that could not be accepted */
	unsigned int address_count;
	struct in6_addr addresses[LOCAL_MAX_ADDRESSES];

	struct cma_transfer transfers[MAX_TRANSFERS];
	struct refusal refusals[MAX_REFUSALS];
	alignas(RING_ALIGN) uint8_t discard[CHANNEL_ROOM]; /* room for packets that are lost */
};

static inline struct shm_link *to_shm(const struct link *base)
{
	return container_of(base, struct shm_link, base);
}

/* Returns address_count if @address is not the link's own. */
static inline unsigned int shm_address_index(const struct shm_link *link,
					     const struct in6_addr *address)
{
	unsigned int i = 0;

	while (i < link->address_count && !IN6_ARE_ADDR_EQUAL(&link->addresses[i], address))
		i++;
	return i;
}

#endif
