/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Decodes an arriving packet, finds its connection, and hands it to the part that it is for. */
#include "transport/brief.h"
#include "transport/connection.h"
#include "transport/connectionless.h"
#include "transport/control.h"
#include "transport/flight.h"
#include "transport/nack.h"
#include "transport/peer.h"
#include "transport/recovery.h"
#include "transport/window.h"

static bool takes_psn(const struct pds_header *pds)
{
	return pds->type != UET_PDS_CONTROL || pds->next == UET_CONTROL_NOOP ||
	       pds->next == UET_CONTROL_CLOSE_CMD || pds->next == UET_CONTROL_CLOSE_REQ ||
	       pds->next == UET_CONTROL_NEGOTIATION;
}

static bool may_open(const struct pds_header *pds)
{
	if (pds->type == UET_PDS_CONTROL)
		return pds->next == UET_CONTROL_NOOP || pds->next == UET_CONTROL_NEGOTIATION;
	return pds_has_request(pds);
}

static bool states_demand(const struct pds_header *pds)
{
	return pds->type == UET_PDS_RUD_CC_REQ || pds->type == UET_PDS_ROD_CC_REQ;
}

static enum delivery delivery_of(const struct pds_header *pds)
{
	if (pds->type == UET_PDS_CONTROL)
		return pds->flags & UET_CONTROL_IS_ROD ? DELIVERY_ROD : DELIVERY_RUD;
	return pds->type == UET_PDS_ROD_REQ || pds->type == UET_PDS_ROD_CC_REQ ? DELIVERY_ROD
									       : DELIVERY_RUD;
}

static struct connection *find_by_id(struct transport *transport, const struct datagram *datagram,
				     const struct pds_header *pds)
{
	struct connection *connection = connection_by_id(transport, &datagram->route, pds->dpdcid);

	return connection && connection_is_reliable(connection) ? connection : NULL;
}

static struct connection *open_by_syn(struct transport *transport, const struct datagram *datagram,
				      const struct pds_header *pds)
{
	struct connection *connection = connection_by_syn(transport, &datagram->route, pds);
	uint64_t *counter = &transport->counters.drop_no_connection;
	uint8_t code;

	if ((pds->dpdcid & UET_SYN_OFFSET_MASK) >= PSN_WINDOW) {
		code = UET_NACK_INVALID_SYN;
	} else if (connection) {
		return connection;
	} else if (!may_open(pds)) {
		code = UET_NACK_INV_DPDCID;
	} else if (connection_was_closed(transport, &datagram->route, pds)) {
		code = UET_NACK_CLOSING;
		counter = &transport->counters.drop_stale;
	} else {
		connection = connection_accept(transport, &datagram->route, pds, delivery_of(pds));
		if (connection)
			return connection;
		code = UET_NACK_NO_PDC_AVAIL;
		counter = &transport->counters.drop_no_resources;
	}
	++*counter;
	nack_send(transport, datagram, pds, 0, code);
	return NULL;
}

/* Finds or opens the connection of a request or control packet, or refuses the packet. */
static struct connection *connection_of(struct transport *transport,
					const struct datagram *datagram,
					const struct pds_header *pds)
{
	struct connection *connection;

	if (unlikely(pds->flags & UET_PDS_SYN))
		return open_by_syn(transport, datagram, pds);
	connection = find_by_id(transport, datagram, pds);
	/* Read data can overtake the first ACK. */
	if (connection && unlikely(!connection->peer_id) && takes_psn(pds) &&
	    pds->psn - connection->start_psn < PSN_WINDOW)
		connection->peer_id = pds->spdcid;
	if (likely(connection && connection->peer_id == pds->spdcid)) {
		connection_confirm(connection);
		return connection;
	}
	transport->counters.drop_no_connection++;
	/* A connection that has yet to learn its peer cannot tell whether this is it. */
	if (!connection || connection->peer_id || takes_psn(pds))
		nack_send(transport, datagram, pds, pds->dpdcid,
			  connection ? UET_NACK_PDC_HDR_MISMATCH : UET_NACK_INV_DPDCID);
	return NULL;
}

static void take_control(struct connection *connection, const struct uet_packet *packet,
			 const struct datagram *datagram)
{
	struct transport *transport = connection->transport;
	const struct pds_header *pds = &packet->pds;
	struct peer *peer = connection->peer;

	connection->heard = transport->now;
	switch (pds->next) {
	case UET_CONTROL_ACK_REQ:
		window_query(connection, packet, datagram);
		break;
	case UET_CONTROL_CLEAR_CMD:
		window_clear(connection, pds->value);
		break;
	case UET_CONTROL_CLEAR_REQ:
		control_send(connection, UET_CONTROL_CLEAR_CMD, 0, connection->tx.base_psn - 1);
		break;
	case UET_CONTROL_PROBE:
		ack_probe(connection, pds, datagram->marks.entropy);
		break;
	case UET_CONTROL_CREDIT:
		congestion_credited(&peer->congestion, pds->value >> 8);
		peer_unblock(transport, peer);
		break;
	case UET_CONTROL_CREDIT_REQ:
		grantor_demanded(&transport->grantor, &peer->grant, pds->value & 0xffffff);
		break;
	default:
		transport->counters.drop_malformed++;
		break;
	}
}

static void count_arrival(struct connection *connection, const struct datagram *datagram)
{
	grantor_arrived(&connection->transport->grantor, &connection->peer->grant,
			datagram->length + CONGESTION_OVERHEAD);
}

static void count_for_credit(struct connection *connection, const struct pds_header *pds,
			     const struct datagram *datagram)
{
	if (connection_is_local(connection))
		return;
	count_arrival(connection, datagram);
	if (unlikely(states_demand(pds)))
		grantor_demanded(&connection->transport->grantor, &connection->peer->grant,
				 pds->value);
}

static void take_connected(struct transport *transport, const struct uet_packet *packet,
			   const struct datagram *datagram)
{
	const struct pds_header *pds = &packet->pds;
	struct connection *connection;

	if (unlikely(!pds->spdcid)) {
		transport->counters.drop_malformed++;
		return;
	}
	connection = connection_of(transport, datagram, pds);
	if (unlikely(!connection))
		return;
	if (likely(pds->type != UET_PDS_CONTROL)) {
		if (unlikely(delivery_of(pds) != connection->delivery)) {
			transport->counters.drop_malformed++;
			nack_send(transport, datagram, pds, connection->id,
				  UET_NACK_PDC_MODE_MISMATCH);
			return;
		}
		count_for_credit(connection, pds, datagram);
	}
	if (likely(takes_psn(pds)))
		window_receive(connection, packet, datagram);
	else
		take_control(connection, packet, datagram);
	if (unlikely(connection->ended) && !connection->initiator) {
		ack_flush(connection);
		connection_free(connection);
	}
}

static void take_rudi_answer(struct transport *transport, const struct uet_packet *answer,
			     const struct datagram *datagram)
{
	struct packet *packet = flight_lookup(transport, answer->pds.psn);

	if (!packet || !packet->transmissions || packet->state == PACKET_ANSWERED ||
	    !route_equal(&packet->connection->peer->route, &datagram->route))
		transport->counters.drop_stale++;
	else if (answer->pds.type == UET_PDS_RUDI_RESP)
		recovery_rudi(packet, answer);
	else
		nack_take_rudi(packet, &answer->pds);
}

static void take_answer(struct transport *transport, const struct uet_packet *packet,
			const struct datagram *datagram, bool is_nack)
{
	struct connection *connection = find_by_id(transport, datagram, &packet->pds);

	if (unlikely(!connection))
		transport->counters.drop_stale++;
	else if (is_nack)
		nack_take(connection, &packet->pds);
	else
		recovery_ack(connection, packet);
}

/* A trimmed header has no CRC, so it is only a hint of load. Its sender is told to resend. */
static void take_trimmed(struct transport *transport, const struct pds_header *pds,
			 const struct datagram *datagram)
{
	struct connection *connection = NULL;

	transport->counters.drop_trimmed++;
	if (pds->type != UET_PDS_RUDI_REQ) {
		if (pds->type != UET_PDS_RUD_REQ && pds->type != UET_PDS_ROD_REQ &&
		    !states_demand(pds))
			return;
		connection = pds->flags & UET_PDS_SYN
				     ? connection_by_syn(transport, &datagram->route, pds)
				     : find_by_id(transport, datagram, pds);
	}
	if (connection && connection->peer_id == pds->spdcid) {
		count_arrival(connection, datagram);
		if (states_demand(pds))
			grantor_hinted(&transport->grantor, &connection->peer->grant, pds->value);
	}
	nack_send(transport, datagram, pds, connection ? connection->id : 0,
		  datagram->trimming == TRIM_LAST_HOP ? UET_NACK_TRIMMED_LASTHOP
						      : UET_NACK_TRIMMED);
}

/* A NO_OP and a resume touch no QP, and may come from the owner of one in another job. */
static bool job_is_proven(const struct uet_packet *packet, const struct datagram *datagram)
{
	const struct ses_request *request = &packet->request;

	return !pds_has_request(&packet->pds) || datagram_may_use_job(datagram, request->job) ||
	       request->opcode == UET_OP_NO_OP || request->opcode == UET_OP_DEFERRABLE_RTR;
}

static bool decode(const struct datagram *datagram, enum brief_kind brief,
		   struct uet_packet *packet)
{
	if (brief == BRIEF_NONE)
		return packet_decode(datagram, packet);
	if (brief == BRIEF_SEND)
		return brief_decode(datagram, packet);
	brief_decode_ack(datagram, packet);
	return true;
}

static OUT_OF_LINE void take_packet(struct transport *transport, const struct datagram *datagram,
				    enum brief_kind brief)
{
	struct transport_counters *counters = &transport->counters;
	struct uet_packet packet;

	if (unlikely(!decode(datagram, brief, &packet))) {
		counters->drop_malformed++;
		return;
	}
	if (unlikely(datagram->trimming)) {
		take_trimmed(transport, &packet.pds, datagram);
		return;
	}
	if (unlikely(!job_is_proven(&packet, datagram))) {
		counters->drop_unproven_job++;
		return;
	}
	counters->rx_packets++;
	counters->rx_bytes += packet.payload.length;
	switch (packet.pds.type) {
	case UET_PDS_ACK:
	case UET_PDS_ACK_CC:
	case UET_PDS_ACK_CCX:
		counters->rx_acks++;
		take_answer(transport, &packet, datagram, false);
		break;
	case UET_PDS_NACK:
	case UET_PDS_NACK_CCX:
		counters->rx_nacks++;
		if (packet.pds.flags & UET_NACK_RUDI)
			take_rudi_answer(transport, &packet, datagram);
		else
			take_answer(transport, &packet, datagram, true);
		break;
	case UET_PDS_RUDI_REQ:
		rudi_serve(transport, &packet, datagram);
		break;
	case UET_PDS_RUDI_RESP:
		take_rudi_answer(transport, &packet, datagram);
		break;
	case UET_PDS_UUD_REQ:
		uud_deliver(transport, &packet, datagram);
		break;
	default:
		take_connected(transport, &packet, datagram);
		break;
	}
}

bool transport_receive(struct transport *transport, const struct datagram *datagram, instant_t now)
{
	enum brief_kind brief = brief_kind_of(datagram);

	transport->now = now;
	if (brief == BRIEF_SEND && likely(brief_take(transport, datagram)))
		return false;
	if (brief != BRIEF_ACK || unlikely(!brief_take_ack(transport, datagram)))
		take_packet(transport, datagram, brief);
	return true;
}
