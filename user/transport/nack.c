/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/nack.h"

#include "transport/connection.h"
#include "transport/fallback.h"
#include "transport/flight.h"
#include "transport/loss.h"
#include "transport/peer.h"

static void back_off(struct connection *connection, uint8_t code)
{
	struct transport *transport = connection->transport;
	struct sender *tx = &connection->tx;

	tx->busy_code = code;
	if (transport->now < tx->resend_at)
		return;
	tx->resend_at =
		transport->now + peer_probe_timeout(transport, connection->peer, tx->busy_nacks);
	tx->busy_nacks += tx->busy_nacks < UINT8_MAX;
}

/* A NACK of an earlier copy says nothing of the one that is in flight now. */
static bool is_nacked_copy(const struct packet *packet, const struct pds_header *nack)
{
	return packet && packet->state == PACKET_IN_FLIGHT &&
	       (packet->transmissions == 1 || (nack->flags & UET_PDS_RETX));
}

static void take_retryable(struct connection *connection, struct packet *packet,
			   const struct pds_header *nack)
{
	struct packet *expected;

	switch (nack->nack_code) {
	case UET_NACK_TRIMMED:
	case UET_NACK_TRIMMED_LASTHOP:
	case UET_NACK_TRIMMED_ACK:
		connection->transport->counters.trims++;
		loss_declare(packet, nack->nack_code == UET_NACK_TRIMMED_LASTHOP
					     ? LOSS_TRIMMED_LAST_HOP
					     : LOSS_TRIMMED);
		break;
	case UET_NACK_ROD_OOO:
		expected = flight_find(connection, nack->value);
		if (expected && expected->state == PACKET_IN_FLIGHT &&
		    psn_diff(expected->turn, packet->turn) < 0)
			loss_declare(expected, LOSS_INFERRED);
		/* fallthrough */
	case UET_NACK_PKT_NOT_RCVD:
	case UET_NACK_ACK_WITH_DATA:
	case UET_NACK_RCVR_INFER_LOSS:
		loss_declare(packet, LOSS_INFERRED);
		break;
	case UET_NACK_NO_PDC_AVAIL ... UET_NACK_PSN_OOR_WINDOW:
	case UET_NACK_EXP_NORMAL:
	case UET_NACK_EXP_ERR:
		loss_declare(packet, LOSS_RECEIVER_BUSY);
		back_off(connection, nack->nack_code);
		break;
	default:
		break;
	}
}

static bool is_fatal(uint8_t code)
{
	switch (code) {
	case UET_NACK_INV_DPDCID ... UET_NACK_CLOSING_IN_ERR:
	case UET_NACK_GTD_RESP_UNAVAIL:
	case UET_NACK_INVALID_SYN ... UET_NACK_NEW_START_PSN:
	case UET_NACK_UNEXP_EVENT:
	case UET_NACK_EXP_FATAL:
		return true;
	default:
		return false;
	}
}

static void take_fatal(struct connection *connection, const struct packet *packet,
		       const struct pds_header *nack)
{
	uint32_t unseen = connection->tx.next_psn;

	if (!connection->named) {
		connection_free(connection);
		return;
	}
	/* A new connection could draw these again, for ever. */
	if (!connection->peer_id || nack->nack_code > UET_NACK_CLOSING_IN_ERR) {
		connection_fail(connection, OUTCOME_PEER_RESET, 0);
		return;
	}
	/* If the first copy found no connection, so did everything that was sent after it. */
	if (packet && nack->nack_code <= UET_NACK_PDC_HDR_MISMATCH &&
	    !(nack->flags & UET_PDS_RETX) && packet->state < PACKET_ARRIVED &&
	    psn_diff(packet->turn, connection->tx.arrived_turn) > 0)
		unseen = packet->psn;
	connection_reset(connection, unseen);
}

void nack_take(struct connection *connection, const struct pds_header *nack)
{
	struct packet *packet = flight_find(connection, nack->psn);
	bool from_peer = nack->spdcid && nack->spdcid == connection->peer_id;

	if (!from_peer && (!packet || (nack->spdcid && connection->peer_id))) {
		connection->transport->counters.drop_stale++;
		return;
	}
	if (is_fatal(nack->nack_code)) {
		take_fatal(connection, packet, nack);
		return;
	}
	connection->heard = connection->transport->now;
	connection->tx.silent = false;
	if (nack->nack_code == UET_NACK_RCVD_SES_PROCG) {
		connection->tx.busy_code = UET_NACK_NO_SES_MSG_AVAIL;
		connection->tx.busy_nacks = max_u32(connection->tx.busy_nacks, 1);
	} else if (is_nacked_copy(packet, nack)) {
		connection->tx.backoff = 0;
		take_retryable(connection, packet, nack);
	}
}

void nack_take_rudi(struct packet *packet, const struct pds_header *nack)
{
	if (is_fatal(nack->nack_code))
		fallback_begin(packet->connection);
	else if (is_nacked_copy(packet, nack))
		take_retryable(packet->connection, packet, nack);
}
