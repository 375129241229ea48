/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* One end of a measurement: its QP and memory, and the requests that it makes of them. */
#ifndef PERF_DATAPATH_H
#define PERF_DATAPATH_H

#include "session.h"

struct datapath {
	struct session *session;
	struct plan plan;
	struct suet_qp_ex *qp;
	struct suet_ah *address; /* NULL on RC */
	struct target remote;
	bool numbered, checked, inlined;

	struct suet_mr *pattern; /* what is sent and written; never changes */
	struct suet_mr *sink;	 /* slots for the peer's messages and for our reads */
	size_t slot_size;
	uint32_t slots;
	uint32_t headroom; /* before a received message */
	uint32_t receives; /* kept posted */
	struct suet_piece *pieces;
};

/* Returns NULL, or why this host cannot run @plan, with nothing left to close. */
const char *datapath_open(struct datapath *datapath, struct session *session,
			  const struct plan *plan, bool is_server);
void datapath_connect(struct datapath *datapath, struct target remote);
void datapath_close(struct datapath *datapath);
struct target datapath_target(const struct datapath *datapath);

/* Messages to post with one doorbell. */
struct batch {
	uint64_t first; /* the number of the first */
	uint32_t count;
	unsigned int flags;	 /* of every request */
	unsigned int last_flags; /* more, for the last */
	uint64_t wr_id;
};

/* Returns false, having posted none of it, while the send queue is too full. */
bool datapath_post(struct datapath *datapath, const struct batch *batch);
/* Posts a signalled read of the remote slots into our own. */
void datapath_read_back(struct datapath *datapath);
/* Replaces the receives that these completions used. */
void datapath_replenish(struct datapath *datapath, const struct suet_wc_ex *completions, int count);

/* Whether a receive contains, byte for byte, the message whose number it carries. */
bool datapath_receive_is_intact(const struct datapath *datapath, const struct suet_wc *received);
/* Whether message @number lies in its slot, once it has been read or read back. */
bool datapath_slot_is_intact(const struct datapath *datapath, uint64_t number);
/* What the last atomic fetched. */
uint64_t datapath_fetched(const struct datapath *datapath);

#endif
