/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* One end of a measurement: its QP and memory, and the requests that it makes of them. */
#ifndef PERF_LANE_H
#define PERF_LANE_H

#include "session.h"

struct lane {
	struct session *session;
	struct plan plan;
	struct suet_qp_ex *qp;
	struct suet_ah *address; /* NULL on RC */
	struct target remote;
	bool numbered, checked, inlined;

	struct suet_mr *pattern; /* what is sent and written; never changes */
	struct suet_mr *landing; /* the slots that the peer's messages, and our reads, land in */
	size_t slot_size;
	uint32_t slots;
	uint32_t headroom; /* before a received message */
	uint32_t receives; /* kept posted */
	struct suet_piece *pieces;
};

/* Returns NULL, or why this host cannot run @plan, with nothing left to close. */
const char *lane_open(struct lane *lane, struct session *session, const struct plan *plan,
		      bool is_server);
void lane_connect(struct lane *lane, struct target remote);
void lane_close(struct lane *lane);
struct target lane_target(const struct lane *lane);

/* Messages to post with one doorbell. */
struct batch {
	uint64_t first; /* the number of the first */
	uint32_t count;
	unsigned int flags;	 /* of every request */
	unsigned int last_flags; /* more, for the last */
	uint64_t wr_id;
};

/* Returns false, having posted none of it, while the send queue is too full. */
bool lane_post(struct lane *lane, const struct batch *batch);
/* Posts a signalled read of the remote slots into our own. */
void lane_read_back(struct lane *lane);
/* Replaces the receives that these completions used. */
void lane_replenish(struct lane *lane, const struct suet_wc_ex *completions, int count);

/* Whether an arrival holds, byte for byte, the message whose number it carries. */
bool lane_arrival_is_intact(const struct lane *lane, const struct suet_wc *arrival);
/* Whether message @number lies in its slot, once it has been read or read back. */
bool lane_slot_is_intact(const struct lane *lane, uint64_t number);
/* What the last atomic fetched. */
uint64_t lane_fetched(const struct lane *lane);

#endif
