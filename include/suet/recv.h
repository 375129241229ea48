/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Posting receives: plain, tagged and directed. */
#ifndef SUET_RECV_H
#define SUET_RECV_H

#include <suet/send.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A message that is longer than its receive fills it and fails it with SUET_CAUSE_TRUNCATED. On RC
 * the send fails too. Receives match in posting order, and on RU may complete in another.
 */
struct suet_recv_wr {
	uint64_t wr_id;
	struct suet_recv_wr *next;
	struct suet_sge *sg_list;
	int num_sge;
};

struct suet_recv_wr64 {
	uint64_t wr_id;
	struct suet_recv_wr64 *next;
	struct suet_sge64 *sg_list;
	int num_sge;
};

/*
 * Posts a list. On failure *@bad_wr is the first receive that was not posted. Keys are checked when
 * a message arrives. ENOMEM: the queue is full. EINVAL: too many SGEs, or the QP is in RESET or has
 * an SRQ.
 */
int suet_post_recv(struct suet_qp *qp, struct suet_recv_wr *wr, struct suet_recv_wr **bad_wr);
/* Likewise, with 64-bit keys. */
int suet_post_recv64(struct suet_qp *qp, struct suet_recv_wr64 *wr, struct suet_recv_wr64 **bad_wr);
/* Likewise, for whichever of the SRQ's QPs next gets a message. */
int suet_post_srq_recv(struct suet_srq *srq, struct suet_recv_wr *wr, struct suet_recv_wr **bad_wr);

enum suet_recv_flags {
	/* Takes a tagged send whose tag equals this one's, the bits of ignore apart. */
	SUET_RECV_TAGGED = 1 << 0,
	/* Takes a message only from the address source, sent by a QP with this src_id. */
	SUET_RECV_DIRECTED = 1 << 1,
	/*
	 * Takes messages end to end into its one SGE, where an empty one takes a byte, until
	 * fewer than min_free bytes are left. All its completions but the last have SUET_WC_MORE.
	 */
	SUET_RECV_MULTI = 1 << 2,
	/* Takes the message that suet_peek() claimed. With no SGE it is discarded, as truncated. */
	SUET_RECV_CLAIMED = 1 << 3,
};

/* Which messages a receive or a peek is for. */
struct suet_match {
	uint32_t flags; /* enum suet_recv_flags */
	uint32_t src_id;
	uint64_t tag, ignore;
	union suet_gid source;
};

struct suet_recv_wr_ex {
	uint64_t wr_id;
	const struct suet_sge *sg_list;
	uint32_t num_sge;
	uint32_t min_free;
	struct suet_match match;
	uint64_t claim;
};

/*
 * Posts one receive to an RU QP. It takes the oldest waiting message that it matches, or else
 * waits, and a message takes the oldest of these receives that it matches, before any plain one.
 * Fails like suet_post_recv(), and with ENOENT for a claim that is unknown or whose sender gave up.
 */
int suet_post_recv_ex(struct suet_qp *qp, const struct suet_recv_wr_ex *wr);

enum suet_peek_action {
	SUET_PEEK_LOOK,
	SUET_PEEK_CLAIM, /* reserves the message for a receive with SUET_RECV_CLAIMED */
	SUET_PEEK_DISCARD,
};

/*
 * Runs the engine, and describes in @wc the oldest waiting message that a receive with @match would
 * take. Its length is message_len. For a claim, wc->wc.wr_id is the value to give as
 * suet_recv_wr_ex.claim. Nothing goes to the CQ. ENOMSG: there is no such message.
 */
int suet_peek(struct suet_qp *qp, const struct suet_match *match, enum suet_peek_action action,
	      struct suet_wc_ex *wc, size_t wc_size);

/*
 * Completes the oldest receive that has @wr_id and has not matched, with SUET_CAUSE_CANCELLED.
 * ENOENT: there is none.
 */
int suet_cancel_recv(struct suet_qp *qp, uint64_t wr_id);

#ifdef __cplusplus
}
#endif

#endif
