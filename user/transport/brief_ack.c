/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A brief ACK at the sender. */
#include <stdatomic.h>

#include "transport/brief.h"
#include "transport/connection.h"
#include "transport/control.h"
#include "transport/flight.h"
#include "transport/outbound.h"
#include "transport/peer.h"
#include "transport/transmit.h"

static struct brief_ack read_ack(const struct datagram *datagram)
{
	struct brief_ack ack;

	memcpy(&ack, datagram->pieces[0].iov_base, sizeof(ack));
	atomic_signal_fence(memory_order_seq_cst);
	return ack;
}

/* Whether @packet was sent once, and is all that is left of a host's send or write. */
static bool ends_its_message(const struct packet *packet)
{
	const struct message *message = packet->message;

	return packet->state == PACKET_IN_FLIGHT && packet->transmissions == 1 && message &&
	       !packet->packed && message->operation <= OPERATION_WRITE && message->state.all_cut &&
	       message->state.unanswered == 1;
}

static void retire(struct packet *packet)
{
	struct message *message = packet->message;

	packet->connection->tx.arrived_turn = packet->turn;
	packet->message = NULL;
	message->state.unanswered = 0;
	flight_set_state(packet, PACKET_ANSWERED);
	outbound_finish(message, OUTCOME_SUCCESS, UET_RC_OK);
}

FLAT OUT_OF_LINE bool brief_take_ack(struct transport *transport, const struct datagram *datagram)
{
	struct brief_ack ack = read_ack(datagram);
	struct connection *connection = connection_by_id(transport, &datagram->route, ack.dpdcid);
	duration_t service = (duration_t)ack.service * CC_STATE_SERVICE_UNIT, took = 0;
	struct sender *tx;

	if (unlikely(!connection || !connection->peer_id || connection->peer_id != ack.spdcid ||
		     !connection_is_local(connection) ||
		     ack.psn - connection->tx.base_psn >=
			     connection->tx.next_psn - connection->tx.base_psn))
		return false;
	tx = &connection->tx;
	list_for_each (packet, &tx->packets, struct packet, in_order) {
		if (psn_diff(packet->psn, ack.psn) > 0)
			break;
		if (unlikely(!ends_its_message(packet)))
			return false;
		took = transport->now - packet->sent;
		retire(packet);
	}
	flight_advance(connection);
	if (took > service)
		peer_measure(transport, connection->peer, took - service);
	connection->heard = tx->quiet_since = transport->now;
	tx->backoff = 0;
	tx->silent = false;
	transmit_wake_if_needed(connection);
	transport->counters.rx_packets++;
	transport->counters.rx_acks++;
	return true;
}

void brief_decode_ack(const struct datagram *datagram, struct uet_packet *packet)
{
	struct brief_ack ack = read_ack(datagram);

	*packet = (struct uet_packet){
		.pds = {.type = UET_PDS_ACK_CC,
			.spdcid = ack.spdcid,
			.dpdcid = ack.dpdcid,
			.psn = ack.psn,
			.cc_state = (uint64_t)ack.service << CC_STATE_SERVICE_SHIFT},
	};
}
