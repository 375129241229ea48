/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Delivery over a same-host ring, which neither loses nor reorders. So there is no handshake, loss
 * detection, reorder buffer or congestion control. Each direction numbers its records, and the
 * receiver answers them in that order. A record that finds the receiver busy is sent again later,
 * under a new number. wire/compact.h has the format.
 */
#ifndef TRANSPORT_RING_RING_H
#define TRANSPORT_RING_RING_H

#include "transport/delivery/kind.h"
#include "wire/compact.h"

/* A flow's id has one of these beside the 16 bits that its initiator chose, so it is no PDCID. */
#define RING_OPENED (1U << 16)
#define RING_ACCEPTED (1U << 17)

struct ring_flow {
	struct flow flow;
	instant_t arrival;	/* of the last record */
	instant_t probed;	/* last */
	uint32_t next_sequence; /* to arrive */
	uint16_t unacked;	/* records, after the last that had an answer */
	uint8_t busy_code; /* on ROD, what follows a record that was refused so must not pass it */
};

static inline struct ring_flow *to_ring_flow(struct flow *flow)
{
	return container_of(flow, struct ring_flow, flow);
}

static inline struct compact_header ring_header(const struct flow *flow, enum compact_type type,
						uint16_t sequence, uint16_t value)
{
	uint8_t flags = (flow->mode == DELIVERY_ROD ? COMPACT_ORDERED : 0) |
			(flow->initiator ? 0 : COMPACT_FROM_TARGET);

	return (struct compact_header){type, flags, (uint16_t)flow->id, sequence, value};
}

/* sender.c */

bool ring_send(struct packet *packet);
void ring_probe(struct flow *flow);
/* Takes an ACK, a response, a NACK or a reset. May free @flow. */
void ring_take_answer(struct flow *flow, const struct compact_header *header,
		      const struct uet_packet *answer);

/* receiver.c */

/* Executes a record, and answers it or owes its ACK. Returns whether it may have sent anything. */
bool ring_take_data(struct flow *flow, const struct compact_header *header,
		    const struct uet_packet *packet);
void ring_acknowledge(struct flow *flow, bool forced);
bool ring_expire(struct flow *flow);

/* ring.c */

void ring_delivery_init(struct delivery_kind *kind, struct delivery *delivery);
/* Takes a datagram for which datagram_is_compact(). Returns as transport_receive() does. */
bool ring_receive(struct delivery *delivery, const struct datagram *datagram);

#endif
