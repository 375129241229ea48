/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/brief.h"

#include <stdatomic.h>

#include "base/copy.h"
#include "transport/connection.h"
#include "transport/control.h"
#include "transport/emit.h"

#define QPN_BITS (UET_QPN_PROCESS_MASK | UET_RI_MASK << UET_QPN_RI_SHIFT)

static uint8_t flags_for(const struct request *send, bool ack_now)
{
	return (send->delivery == DELIVERY_ROD ? BRIEF_ORDERED : 0) |
	       (send->operation == OPERATION_TAGGED_SEND ? BRIEF_TAGGED : 0) |
	       (send->has_immediate ? BRIEF_IMMEDIATE : 0) | (ack_now ? BRIEF_ACK_NOW : 0);
}

static void write_header(struct brief *brief, const struct connection *connection,
			 const struct request *send, bool ack_now)
{
	const struct sender *tx = &connection->tx;

	*brief = (struct brief){
		.kind = BRIEF_SEND,
		.flags = flags_for(send, ack_now),
		.message_id = tx->next_id,
		.spdcid = connection->id,
		.dpdcid = connection->peer_id,
		.psn = tx->next_psn,
		.job = send->job,
		.behind = tx->next_psn - tx->base_psn,
		.qpn = send->qpn,
		.initiator = send->initiator,
		.key = send->key,
	};
	if (send->has_immediate)
		memcpy(brief + 1, &send->immediate, sizeof(send->immediate));
}

bool brief_send(struct connection *connection, const struct request *send, const void *data,
		bool ack_now)
{
	uint32_t size = brief_header_size(send->has_immediate);
	struct path *path = connection->peer->path;
	uint8_t *out = path->ops->reserve(path, size + send->length);

	if (unlikely(!out))
		return false;
	write_header((struct brief *)out, connection, send, ack_now);
	copy_bytes(out + size, data, send->length);
	path->ops->submit(path, (struct marks){0}, size + send->length);
	connection->transport->counters.tx_briefs++;
	return true;
}

/* Takes a private copy, since the sender can go on changing the original. */
static bool read_brief(const struct datagram *datagram, struct brief *brief, uint64_t *immediate,
		       struct iovec *data)
{
	const struct iovec *whole = &datagram->pieces[0];
	uint32_t size;

	memcpy(brief, whole->iov_base, sizeof(*brief));
	atomic_signal_fence(memory_order_seq_cst);
	size = brief_header_size(brief->flags & BRIEF_IMMEDIATE);
	if (unlikely(size > whole->iov_len || brief->qpn & ~QPN_BITS))
		return false;
	*immediate = 0;
	if (brief->flags & BRIEF_IMMEDIATE)
		memcpy(immediate, (const struct brief *)whole->iov_base + 1, sizeof(*immediate));
	*data = (struct iovec){(uint8_t *)whole->iov_base + size, whole->iov_len - size};
	return true;
}

static enum delivery delivery_of(const struct brief *brief)
{
	return brief->flags & BRIEF_ORDERED ? DELIVERY_ROD : DELIVERY_RUD;
}

/* Whether @brief is the next packet of a connection that has nothing else in hand. */
static bool is_expected(const struct connection *connection, const struct brief *brief)
{
	const struct receiver *rx = &connection->rx;

	return !connection->initiator && !list_linked(&connection->half_open) &&
	       connection->peer_id == brief->spdcid && connection->delivery == delivery_of(brief) &&
	       rx->next_psn == brief->psn && !rx->arrived && list_empty(&rx->responses) &&
	       list_empty(&rx->inbounds) && list_empty(&rx->partial);
}

static void note_executed(struct connection *connection, const struct brief *brief, uint32_t length)
{
	struct transport *transport = connection->transport;
	struct receiver *rx = &connection->rx;

	transport->counters.rx_packets++;
	transport->counters.rx_briefs++;
	transport->counters.rx_bytes += length;
	connection->heard = rx->progress = transport->now;
	rx->end_psn = ++rx->next_psn;
	ack_owe_in_order(connection, brief->psn, brief->flags & BRIEF_ACK_NOW);
}

bool brief_take(struct transport *transport, const struct datagram *datagram)
{
	struct transport_host *host = transport->host;
	struct connection *connection;
	struct request request;
	struct brief brief;
	struct iovec data;
	uint64_t immediate;

	if (unlikely(!read_brief(datagram, &brief, &immediate, &data) ||
		     !datagram_may_use_job(datagram, brief.job)))
		return false;
	connection = connection_by_id(transport, &datagram->route, brief.dpdcid);
	if (unlikely(!connection || !is_expected(connection, &brief)))
		return false;
	request = (struct request){
		.route = &datagram->route,
		.job = brief.job,
		.qpn = brief.qpn,
		.initiator = brief.initiator,
		.length = data.iov_len,
		.operation = brief.flags & BRIEF_TAGGED ? OPERATION_TAGGED_SEND : OPERATION_SEND,
		.delivery = connection->delivery,
		.has_immediate = brief.flags & BRIEF_IMMEDIATE,
		.key = brief.key,
		.immediate = immediate,
	};
	if (unlikely(!host->deliver || !host->deliver(host, &request, data.iov_base)))
		return false;
	note_executed(connection, &brief, data.iov_len);
	return true;
}

bool brief_decode(const struct datagram *datagram, struct uet_packet *packet)
{
	struct brief brief;
	struct iovec data;
	uint64_t immediate;

	if (!read_brief(datagram, &brief, &immediate, &data))
		return false;
	packet->pds = (struct pds_header){
		.type = delivery_of(&brief) == DELIVERY_ROD ? UET_PDS_ROD_REQ : UET_PDS_RUD_REQ,
		.next = UET_HDR_REQUEST_STD,
		.flags = brief.flags & BRIEF_ACK_NOW ? UET_PDS_ACK_NOW : 0,
		.spdcid = brief.spdcid,
		.dpdcid = brief.dpdcid,
		.psn_offset = (int16_t)(-1 - brief.behind),
		.psn = brief.psn,
	};
	packet->request = (struct ses_request){
		.opcode = brief.flags & BRIEF_TAGGED ? UET_OP_DEFERRABLE_TSEND
						     : UET_OP_DEFERRABLE_SEND,
		.flags = UET_SES_SOM | UET_SES_EOM |
			 (brief.flags & BRIEF_IMMEDIATE ? UET_SES_HEADER_DATA : 0),
		.message_id = brief.message_id,
		.job = brief.job,
		.qpn = brief.qpn,
		.initiator = brief.initiator,
		.request_length = data.iov_len,
		.buffer_offset = first_attempt_token(brief.message_id),
		.key = brief.key,
		.header_data = immediate,
	};
	packet->payload = (struct payload){datagram->pieces, NULL,
					   datagram->pieces->iov_len - data.iov_len, data.iov_len};
	return true;
}
