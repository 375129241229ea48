/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* One measurement: what the client asks for, and the shape that both ends derive from it. */
#ifndef PERF_PLAN_H
#define PERF_PLAN_H

#include "base/base.h"

#define MAX_MESSAGE_SIZE (1U << 30)
#define MAX_BATCH 64
/*
 * Under --check, message i is cut from a fixed pattern at offset i % PATTERN_SHIFTS. Neighbours
 * then differ throughout, and no buffer changes while a request may still read it.
 */
#define PATTERN_SHIFTS 251

enum operation {
	OP_SEND,
	OP_WRITE,
	OP_READ,
	OP_ATOMIC,
	OP_CHAIN,
};

/* In the order of the words of --qp. */
enum plan_qp {
	PLAN_RU,
	PLAN_RC,
	PLAN_UD,
};

enum plan_flag {
	PLAN_BANDWIDTH = 1 << 0,
	PLAN_ECHO = 1 << 1, /* the server echoes each message */
	PLAN_CHECK = 1 << 2,
	PLAN_SLEEP = 1 << 3, /* wait for events, rather than poll */
	PLAN_OFFLOAD = 1 << 4,
	PLAN_IDEMPOTENT = 1 << 5,
	PLAN_UNCHAINED = 1 << 6,
	PLAN_FOREIGN = 1 << 7, /* the target is not a perf server */
};

struct plan {
	uint32_t operation; /* enum operation */
	uint32_t qp;	    /* enum plan_qp */
	uint32_t flags;	    /* enum plan_flag */
	uint32_t size;	    /* of a message, or of each piece of a chain */
	uint32_t pieces;    /* 1 but for a chain */
};

/* Returns NULL, or why the plan cannot be run. */
const char *plan_error(const struct plan *plan);

static inline uint64_t plan_message_bytes(const struct plan *plan)
{
	return (uint64_t)plan->size * plan->pieces;
}

/* The memory that one message ranges over. A chain leaves a gap after each piece. */
size_t plan_span(const struct plan *plan);
/* How many messages a bandwidth test keeps under way. */
uint32_t plan_window(const struct plan *plan);
/* How many places messages land in. Only --check needs more than one. */
uint32_t plan_slots(const struct plan *plan);
/* Whether each message carries its number as an immediate. */
bool plan_is_numbered(const struct plan *plan);

#endif
