/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Briefs: short forms of the two commonest packets between processes of one host. A send and a
 * small payload fit one cache line of a ring. They never cross a network, so they are in host
 * order.
 */
#ifndef WIRE_BRIEF_H
#define WIRE_BRIEF_H

#include "wire/datagram.h"

/* The first byte. Where a PDS header has its type, these have one that UET does not use. */
enum brief_kind {
	BRIEF_NONE,
	BRIEF_SEND = 0xf8,
	BRIEF_ACK = 0xf9,
};

#define BRIEF_MAX_BEHIND UINT8_MAX

enum brief_flag {
	BRIEF_ORDERED = 1 << 0,
	BRIEF_TAGGED = 1 << 1,
	BRIEF_IMMEDIATE = 1 << 2, /* 8 bytes, between the header and the payload */
	BRIEF_ACK_NOW = 1 << 3,
};

/* A deferrable send of one packet, on RUD or ROD. */
struct brief {
	uint8_t kind;
	uint8_t flags;
	uint16_t message_id;
	uint16_t spdcid, dpdcid;
	uint32_t psn;
	uint32_t job : 24;
	uint32_t behind : 8; /* the PSNs just before this one that are not yet cleared */
	uint32_t qpn;
	uint32_t initiator;
	uint64_t key;
};

/* An ACK of all up to @psn, with no gap behind it and nothing to say but success. */
struct brief_ack {
	uint8_t kind;
	uint8_t reserved;
	uint16_t service; /* as in ack_cc_state */
	uint16_t spdcid, dpdcid;
	uint32_t psn;
};

static inline uint32_t brief_header_size(bool has_immediate)
{
	return sizeof(struct brief) + (has_immediate ? sizeof(uint64_t) : 0);
}

static inline enum brief_kind brief_kind_of(const struct datagram *datagram)
{
	const struct iovec *whole = &datagram->pieces[0];
	uint8_t kind;

	if (!(datagram->route.via & ROUTE_LOCAL) || datagram->cma_length ||
	    whole->iov_len < sizeof(struct brief_ack))
		return BRIEF_NONE;
	kind = *(const volatile uint8_t *)whole->iov_base;
	if (kind == BRIEF_SEND && whole->iov_len >= sizeof(struct brief))
		return BRIEF_SEND;
	return kind == BRIEF_ACK ? BRIEF_ACK : BRIEF_NONE;
}

#endif
