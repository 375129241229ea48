/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* An operation as its initiator describes it. */
#ifndef TRANSPORT_MESSAGE_H
#define TRANSPORT_MESSAGE_H

#include "base/list.h"
#include "base/table.h"
#include "wire/datagram.h"

#define MESSAGE_MAX_LENGTH (1U << 31)

enum operation {
	OPERATION_SEND,
	OPERATION_TAGGED_SEND,
	OPERATION_WRITE,
	OPERATION_READ,
	OPERATION_ATOMIC, /* on one element; the old value is always fetched */
	/* The transport's own, which a host never posts. */
	OPERATION_READ_REPLY,
	OPERATION_HELLO,
	OPERATION_ABORT,
	OPERATION_RESUME,
	OPERATION_CLOSE,
};

enum delivery {
	DELIVERY_RUD,
	DELIVERY_ROD,
	DELIVERY_RUDI, /* reads, and writes without an immediate; falls back to RUD by itself */
	DELIVERY_UUD,  /* sends of one packet; finished once transmitted */
};

enum outcome {
	OUTCOME_SUCCESS,
	OUTCOME_REFUSED,      /* by the target; return_code says why */
	OUTCOME_UNREACHABLE,  /* no progress for the length of timeout */
	OUTCOME_NO_RECEIVE,   /* held by the target for the length of hold_timeout */
	OUTCOME_MTU_MISMATCH, /* small packets arrive, and ours do not */
	OUTCOME_PEER_RESET,   /* the peer lost the connection, and may have executed the message */
	OUTCOME_BAD_RESPONSE,
	OUTCOME_PATH_FAILED,  /* path_error says why */
	OUTCOME_NO_RESOURCES, /* no connection to spare, at either end */
	OUTCOME_CANCELLED,
};

/* One piece of a chained read or write. */
struct piece {
	uint64_t local; /* an address in this process */
	uint64_t remote;
	uint32_t length;
	uint32_t reserved;
};

/* Pieces come from @table or, without one, by stepping from @first. Empty ones are allowed. */
struct chain {
	const struct piece *table;
	struct piece first;
	int64_t local_stride, remote_stride;
	uint32_t count;
};

static inline struct piece chain_piece(const struct chain *chain, uint32_t index)
{
	if (chain->table)
		return chain->table[index];
	return (struct piece){
		.local = chain->first.local + (uint64_t)chain->local_stride * index,
		.remote = chain->first.remote + (uint64_t)chain->remote_stride * index,
		.length = chain->first.length,
	};
}

/* Values are the element's bits, in host order, in the low end of the word. */
struct atomic_operation {
	uint8_t op;   /* enum uet_atomic_op */
	uint8_t type; /* enum uet_atomic_type */
	uint64_t operand;
	uint64_t compare; /* the mask, for MSWAP */
};

/* Remembers where in a chain the last access fell, since the next is usually close by. */
struct chain_cursor {
	uint32_t index;
	uint32_t start; /* the message offset of piece @index */
};

struct connection;
struct packet;

/* Only the transport reads or writes this. */
struct message_state {
	struct list open;  /* on its connection, in posting order; then on the finished list */
	struct list queue; /* while it has packets to send */
	struct table_node by_id;
	struct connection *connection;
	struct message *next_packed;
	instant_t since; /* posted, or put on hold */
	instant_t retry_at;
	struct chain_cursor cursor;
	uint32_t cut;	  /* bytes made into packets */
	uint32_t arrived; /* bytes of read data */
	uint32_t first_psn;
	uint32_t packets; /* made */
	uint32_t unanswered;
	uint32_t restart_token;
	uint16_t id;
	uint8_t hold; /* enum hold */
	uint8_t refusals;
	bool indexed, all_cut, lent, resumable, was_held, overtakable;
};

struct message {
	/* Set by the host. Whatever they point to must stay unchanged until the message ends. */
	struct route route;
	uint32_t job;
	uint32_t qpn; /* with UET_QPN_ABSOLUTE as it should go on the wire */
	uint32_t initiator;
	uint32_t length;   /* of iov or chain; unused by an atomic */
	uint8_t operation; /* enum operation */
	uint8_t delivery;  /* enum delivery */
	bool has_immediate;
	bool awaited; /* somebody waits for the completion, so ask for an ACK at once */
	bool sprayed; /* of an untagged send on ROD: only its first packet need keep to one path */
	uint32_t iov_count;
	const struct iovec *iov;
	/* In place of iov and offset, if transport_can_chain(). Offsets must be under 2^48. */
	const struct chain *chain;
	uint64_t key; /* the tag of a tagged send; an untagged send carries it to the target too */
	uint64_t offset;
	uint64_t immediate;
	struct atomic_operation atomic;
	duration_t timeout;	 /* without progress; may be NEVER */
	duration_t hold_timeout; /* for a send to wait for a receive; may be 0 or NEVER */

	/* Set by the transport when the message ends. */
	uint8_t outcome;     /* enum outcome */
	uint8_t return_code; /* enum uet_return_code */
	int path_error;
	uint64_t fetched; /* an atomic's old value */

	struct message_state state;
};

#endif
