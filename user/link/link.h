/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * A link moves datagrams for one context, and tells whatever guards the way in (XDP, or the
 * same-host directory) what the context owns. Functions return 0 or a negative errno. Calls on one
 * link must not overlap.
 */
#ifndef LINK_LINK_H
#define LINK_LINK_H

#include "guard.h"
#include "wire/datagram.h"

struct link;

struct link_ops {
	/*
	 * Fills up to @max datagrams, whose CRCs are good, and returns how many. They stay valid
	 * until release. Makes no system call when nothing has arrived.
	 */
	unsigned int (*receive)(struct link *link, struct datagram *datagrams, unsigned int max);
	void (*release)(struct link *link);
	/* Rings the doorbell if paths have queued anything. Returns true if some must wait. */
	bool (*flush)(struct link *link);

	/* Names the way from GID @gid_index to the process that owns @qpn at @remote. No I/O. */
	struct route (*route)(struct link *link, uint8_t gid_index, const struct in6_addr *remote,
			      uint32_t job, uint32_t qpn);
	/* Never waits for the network or the peer. Returns NULL with *@error a positive errno. */
	struct path *(*open_path)(struct link *link, const struct route *route, int *error);

	/*
	 * Slow work: neighbours, link state, new same-host peers. Call it when control_fd is
	 * readable, and by the time that it returns, which may be NEVER.
	 */
	instant_t (*service)(struct link *link, instant_t now);
	/*
	 * Call before sleeping on data_fd, with @asleep true, and after, with false. Returns false
	 * if something has arrived already.
	 */
	bool (*sleep)(struct link *link, bool asleep);

	/*
	 * Takes a PIDonFEP: within @job, or for every job if @process has UET_QPN_ABSOLUTE.
	 * -EADDRINUSE if another context has it, -EACCES if it is outside what this one was
	 * granted.
	 */
	int (*claim_process)(struct link *link, uint32_t job, uint32_t process);
	void (*release_process)(struct link *link, uint32_t job, uint32_t process);
	/* A NULL entry removes. Both are NULL on a link that leaves all checks to the engine. */
	int (*set_qp)(struct link *link, const struct guard_qp_name *name,
		      const struct guard_qp *qp);
	int (*set_region)(struct link *link, const struct guard_region_name *name,
			  const struct guard_region *region);

	/* In a forked child: closes every descriptor, and touches nothing that the parent uses. */
	void (*abandon)(struct link *link);
	void (*close)(struct link *link);
};

enum link_state {
	LINK_UP,
	LINK_DOWN,
	LINK_GONE,
};

struct link {
	const struct link_ops *ops;
	int data_fd;	/* readable when datagrams wait, between the two calls of sleep */
	int control_fd; /* readable when service has work; may be polled from another thread */
	const void *next_room; /* for prefetch_to_write(): where the next request may well go */
	enum link_state state;
	bool has_failed_paths; /* set when a path gets its error; the caller clears it */
	uint8_t slot;
	uint16_t first_process, process_count; /* the PIDonFEP values that may be claimed */
	uint32_t payload_mtu;
	uint32_t ring_bytes; /* of full packets that the receive side can queue */
};

#endif
