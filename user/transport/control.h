/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The packets that take no PSN and are never resent: ACKs, NACKs and most control packets. */
#ifndef TRANSPORT_CONTROL_H
#define TRANSPORT_CONTROL_H

#include "transport/execute.h"

/* The fields of ack_cc_state. */
#define CC_STATE_SERVICE_SHIFT 48
#define CC_STATE_SERVICE_UNIT 128
#define CC_STATE_RESTORE_SHIFT 47
#define CC_STATE_PENALTY_SHIFT 40
#define CC_STATE_PENALTY_MASK 0x7f
#define CC_STATE_BYTES_SHIFT 16
#define CC_STATE_BYTES_MASK 0xffffff
#define CC_STATE_CREDIT_SHIFT 40

/* What an answer tells its packet's sender of how the packet came. */
static inline uint8_t echoed_flags(const struct pds_header *pds, const struct datagram *datagram)
{
	return (pds->flags & UET_PDS_RETX) |
	       (datagram->marks.ecn == ECN_MARKED ? UET_PDS_MARKED : 0);
}

/* Owes an ACK for the packet @trigger of @bytes: due now if @urgent, else when enough are owed. */
void ack_owe(struct connection *connection, const struct trigger *trigger, uint32_t bytes,
	     bool urgent);
/* The same for an executed same-host packet that leaves no gap, so that only its PSN matters. */
void ack_owe_in_order(struct connection *connection, uint32_t psn, bool urgent);
/* Sends at once an ACK for the packet @trigger, with a response that cannot be inferred. */
void ack_respond(struct connection *connection, const struct trigger *trigger,
		 const struct reply *reply);
/* Sends an ACK now, owed or not. */
void ack_flush(struct connection *connection);
void ack_probe(struct connection *connection, const struct pds_header *probe, uint16_t entropy);
/* Makes an owed ACK due once packets have stopped coming. */
void ack_expire(struct connection *connection);

/* Refuses the packet @cause. @spdcid is 0 if no connection of ours is concerned. */
void nack_send(struct transport *transport, const struct datagram *datagram,
	       const struct pds_header *cause, uint16_t spdcid, uint8_t code);
void control_send(struct connection *connection, uint8_t type, uint16_t opaque, uint32_t value);

/* Sends @length bytes of headers and then @data. If the path is backed up, counts a drop instead.
 */
bool control_put(struct transport *transport, struct path *path, uint16_t entropy,
		 const uint8_t *headers, size_t length, const struct iovec *data);

#endif
