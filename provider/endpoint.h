/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* An FI_EP_RDM endpoint is one RU QP. The library does the matching and the holding back. */
#ifndef PROVIDER_ENDPOINT_H
#define PROVIDER_ENDPOINT_H

#include "av.h"

enum counted {
	COUNT_SEND,
	COUNT_RECV,
	COUNT_READ,
	COUNT_WRITE,
	COUNT_REMOTE_WRITE,
	COUNTED_KINDS
};

/* The transmit or the receive side. */
struct side {
	struct cq *cq;
	uint64_t op_flags;
	bool selective;
	uint32_t size;
	struct list operations; /* in posting order */
};

struct endpoint {
	struct fid_ep fid;
	struct domain *domain;
	struct list link;
	struct suet_qp_ex *qp;
	uint64_t caps, order;
	bool enabled;
	struct av *av;
	struct eq *eq;
	struct side tx, rx;
	struct counter *counters[COUNTED_KINDS];
	size_t min_multi_recv;
};

/*
 * A request's wr_id is its operation. One whose success nobody hears of needs none, and has its
 * peer's fi_addr_t above these bits instead.
 */
enum {
	WR_SILENT = 1,
	WR_PROBE = 2,
	WR_PEER_SHIFT = 2
};

/* What every transmit call comes down to. */
struct transfer {
	uint64_t kind; /* the flags of its completion */
	uint64_t flags;
	bool quiet; /* an inject call, which never reports success */
	fi_addr_t peer;
	void *context;
	const struct iovec *iov;
	size_t iov_count;
	uint64_t tag, data;
	uint64_t offset, key;
};

extern struct fi_ops_msg message_ops;
extern struct fi_ops_tagged tagged_ops;
extern struct fi_ops_rma rma_ops;
extern struct fi_ops_atomic atomic_ops;

int endpoint_open(struct fid_domain *domain, struct fi_info *info, struct fid_ep **result,
		  void *context);

/* Posts a send, a tagged send, a write or a read. */
ssize_t transmit(struct fid_ep *fid, const struct transfer *transfer);
/* Builds request number @part of a transfer. */
typedef void build_fn(struct endpoint *endpoint, const void *what, uint32_t part);
/* Posts all @parts requests or none, to end in one completion. */
ssize_t transmit_parts(struct endpoint *endpoint, const struct transfer *transfer, uint32_t parts,
		       build_fn *build, const void *what);

/* @kind is FI_MSG or FI_TAGGED. */
ssize_t receive(struct fid_ep *fid, const struct fi_msg_tagged *message, uint64_t kind,
		uint64_t flags);
ssize_t receive_cancel(struct fid *fid, void *context);

/* Turns @iov into SGEs. Returns the length in bytes, or an error. */
ssize_t make_sges(const struct domain *domain, const struct iovec *iov, size_t count,
		  struct suet_sge *sges);

/* The rest need the domain's lock. */

/* Copies what the library knows of a message into the entry of its receive. */
void describe_message(const struct endpoint *endpoint, struct operation *operation,
		      const struct suet_wc_ex *wc);
/* Hands an operation that has ended to the CQ of @side, or frees it if nobody is to know. */
void report(struct endpoint *endpoint, struct side *side, struct operation *operation);

/*
 * A receive sends nothing, so it would wait for ever for a peer that has died. Those that name a
 * peer and have waited for a tick make us probe it, with an empty write.
 */
void watch_start(struct endpoint *endpoint);
void watch_peers(struct domain *domain);
/* If @cause means that @peer is gone, fails its receives. Returns whether there are any. */
bool watch_failure(struct endpoint *endpoint, fi_addr_t peer, uint32_t cause);
/* The positive FI_ error for a completion's vendor_err. */
int error_of(uint32_t cause);

static inline struct endpoint *endpoint_of(struct fid_ep *fid)
{
	return container_of(fid, struct endpoint, fid);
}

static inline uint64_t tx_flags(struct fid_ep *fid)
{
	return endpoint_of(fid)->tx.op_flags;
}

static inline bool side_reports(const struct side *side, uint64_t flags)
{
	return side->cq && (!side->selective || (flags & FI_COMPLETION));
}

/* The counter for operations whose completions have @flags, or NULL. */
static inline struct counter *counter_for(const struct endpoint *endpoint, uint64_t flags)
{
	return endpoint->counters[flags & FI_SEND    ? COUNT_SEND
				  : flags & FI_RECV  ? COUNT_RECV
				  : flags & FI_READ  ? COUNT_READ
				  : flags & FI_WRITE ? COUNT_WRITE
						     : COUNT_REMOTE_WRITE];
}

#endif
