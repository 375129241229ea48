/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/control.h"

#include "transport/peer.h"
#include "transport/window.h"
#include "wire/brief.h"

/* An ACK costs a frame, so a stream gets one for this much. Its sender asks for more if need be. */
#define ACK_PACKETS 16
#define ACK_BYTES (64 * 1024)
/* Few enough for their sender to retire while it waits for an answer. */
#define ACK_BRIEFS 4

bool control_put(struct transport *transport, struct path *path, uint16_t entropy,
		 const uint8_t *headers, size_t length, const struct iovec *data)
{
	size_t data_length = data ? data->iov_len : 0;
	uint8_t *out = path->ops->reserve(path, length + data_length);

	if (unlikely(!out)) {
		transport->counters.drop_unsent++;
		return false;
	}
	memcpy(out, headers, length);
	if (data_length)
		memcpy(out + length, data->iov_base, data_length);
	path->ops->submit(path, (struct marks){entropy, transport->config.dscp_control, 0},
			  length + data_length);
	return true;
}

static bool put_header(struct transport *transport, struct path *path, uint16_t entropy,
		       const struct pds_header *pds)
{
	uint8_t headers[ENCODED_HEADERS_MAX];

	return control_put(transport, path, entropy, headers, encode_pds(headers, pds) - headers,
			   NULL);
}

/* 0 would mean that it is not provided. */
static uint16_t service_time(const struct transport *transport, instant_t arrival)
{
	return min_u64(max_u64((transport->now - arrival) / CC_STATE_SERVICE_UNIT, 1), UINT16_MAX);
}

static uint64_t cc_state(struct connection *connection, instant_t arrival, uint8_t *type)
{
	struct transport *transport = connection->transport;
	const struct receiver *rx = &connection->rx;
	struct congestion_feedback feedback = {0};
	uint64_t out_of_order = rx->end_psn - rx->next_psn;

	if (!connection_is_local(connection))
		feedback = grantor_feedback(&transport->grantor, &connection->peer->grant);
	*type = feedback.type;
	if (feedback.type == UET_CC_CREDIT)
		return (uint64_t)feedback.credit << CC_STATE_CREDIT_SHIFT | out_of_order;
	return (uint64_t)service_time(transport, arrival) << CC_STATE_SERVICE_SHIFT |
	       (uint64_t)feedback.restore << CC_STATE_RESTORE_SHIFT |
	       (uint64_t)(feedback.penalty & CC_STATE_PENALTY_MASK) << CC_STATE_PENALTY_SHIFT |
	       ((rx->nominal_bytes + 255) / 256 & CC_STATE_BYTES_MASK) << CC_STATE_BYTES_SHIFT |
	       out_of_order;
}

static struct pds_header ack_header(struct connection *connection, uint32_t sack_base,
				    instant_t arrival)
{
	uint32_t cack = window_cack(connection);
	struct pds_header pds = {
		.type = UET_PDS_ACK_CC,
		.psn = cack,
		.spdcid = connection->id,
		.dpdcid = connection->peer_id,
		.mpr = PSN_WINDOW / UET_MPR_UNIT,
	};

	if (psn_diff(sack_base, cack) <= 0 || psn_diff(sack_base, connection->rx.end_psn) > 0)
		sack_base = cack + 1;
	pds.sack_offset = (int16_t)(sack_base - cack);
	pds.sack = window_sack(connection, sack_base);
	pds.cc_state = cc_state(connection, arrival, &pds.cc_type);
	if (connection->transport->shutting_down && !connection->initiator)
		pds.flags = UET_ACK_REQUEST_CLOSE;
	else if (!list_empty(&connection->rx.responses))
		pds.flags = UET_ACK_REQUEST_CLEAR;
	return pds;
}

static void note_acked(struct connection *connection)
{
	struct receiver *rx = &connection->rx;

	rx->unacked_packets = 0;
	rx->unacked_bytes = 0;
	rx->trigger.flags &= ~UET_PDS_MARKED;
	list_remove(&connection->ack_due);
}

static OUT_OF_LINE void send_ack(struct connection *connection, const struct reply *reply)
{
	struct transport *transport = connection->transport;
	struct receiver *rx = &connection->rx;
	const struct trigger *trigger = &rx->trigger;
	struct pds_header pds =
		ack_header(connection, rx->unacked_high - (SACK_BITS - 1), trigger->arrival);
	int32_t distance = psn_diff(trigger->psn, pds.psn);
	uint8_t headers[ENCODED_HEADERS_MAX], *end;
	struct iovec data = {0};

	pds.flags |= trigger->flags;
	pds.psn_offset = (int16_t)(distance == (int16_t)distance ? distance : 0);
	if (reply && reply->has_data) {
		pds.next = UET_HDR_RESPONSE_DATA;
		data = (struct iovec){reply->data, reply->data_length};
		end = encode_data_response(encode_pds(headers, &pds), &reply->response,
					   data.iov_len);
	} else if (reply || trigger->executed) {
		struct ses_response by_default = {
			.return_code = UET_RC_OK,
			.message_id = trigger->message_id,
			.job = trigger->job,
			.modified_length = trigger->length,
		};

		pds.next = UET_HDR_RESPONSE;
		end = encode_response(encode_pds(headers, &pds),
				      reply ? &reply->response : &by_default);
	} else {
		end = encode_pds(headers, &pds);
	}
	if (likely(control_put(transport, connection->peer->path, trigger->entropy, headers,
			       end - headers, &data)))
		transport->counters.tx_acks++;
	note_acked(connection);
}

/* The initiator must know our id, and there must be no gap, response or request to tell it of. */
static bool brief_ack_suffices(const struct connection *connection)
{
	const struct receiver *rx = &connection->rx;

	return connection_is_local(connection) && !connection->initiator &&
	       !list_linked(&connection->half_open) && !rx->arrived && !rx->trigger.flags &&
	       !rx->trigger.executed && list_empty(&rx->responses) &&
	       !connection->transport->shutting_down;
}

static void send_brief_ack(struct connection *connection)
{
	struct path *path = connection->peer->path;
	struct brief_ack *ack = path->ops->reserve(path, sizeof(*ack));

	if (likely(ack)) {
		*ack = (struct brief_ack){
			.kind = BRIEF_ACK,
			.service =
				service_time(connection->transport, connection->rx.trigger.arrival),
			.spdcid = connection->id,
			.dpdcid = connection->peer_id,
			.psn = connection->rx.next_psn - 1,
		};
		path->ops->submit(path, (struct marks){0}, sizeof(*ack));
		connection->transport->counters.tx_acks++;
	} else {
		connection->transport->counters.drop_unsent++;
	}
	note_acked(connection);
}

void ack_flush(struct connection *connection)
{
	if (brief_ack_suffices(connection))
		send_brief_ack(connection);
	else
		send_ack(connection, NULL);
}

/* One bitmap must cover all that is owed, or the sender would take the rest for lost. */
static void cover(struct connection *connection, const struct trigger *trigger)
{
	struct receiver *rx = &connection->rx;
	uint32_t psn = trigger->psn;

	if (rx->unacked_packets && (psn_diff(psn, rx->unacked_low) >= SACK_BITS ||
				    psn_diff(rx->unacked_high, psn) >= SACK_BITS))
		ack_flush(connection);
	if (!rx->unacked_packets || psn_diff(psn, rx->unacked_low) < 0)
		rx->unacked_low = psn;
	if (!rx->unacked_packets || psn_diff(psn, rx->unacked_high) > 0)
		rx->unacked_high = psn;
	rx->unacked_packets++;
	rx->trigger = *trigger;
}

static void make_due(struct connection *connection)
{
	if (!list_linked(&connection->ack_due))
		list_append(&connection->transport->acks_due, &connection->ack_due);
}

void ack_owe(struct connection *connection, const struct trigger *trigger, uint32_t bytes,
	     bool urgent)
{
	struct transport *transport = connection->transport;
	struct receiver *rx = &connection->rx;

	cover(connection, trigger);
	rx->unacked_bytes += bytes;
	/* A mark belongs to one packet's path, so it cannot wait to share an ACK. */
	if (unlikely(trigger->flags & UET_PDS_MARKED))
		ack_flush(connection);
	else if (urgent || rx->unacked_packets >= ACK_PACKETS || rx->unacked_bytes >= ACK_BYTES)
		make_due(connection);
	else
		connection_arm(connection, transport->now + transport->config.ack_delay);
}

void ack_owe_in_order(struct connection *connection, uint32_t psn, bool urgent)
{
	struct transport *transport = connection->transport;
	struct receiver *rx = &connection->rx;

	rx->trigger = (struct trigger){.arrival = transport->now, .psn = psn};
	rx->unacked_high = psn;
	if (!rx->unacked_packets++) {
		rx->unacked_low = psn;
		connection_arm(connection, transport->now + transport->config.ack_delay);
	}
	if (urgent || rx->unacked_packets >= ACK_BRIEFS)
		make_due(connection);
}

void ack_respond(struct connection *connection, const struct trigger *trigger,
		 const struct reply *reply)
{
	cover(connection, trigger);
	/* No later ACK may give the default response for this packet. */
	connection->rx.trigger.executed = false;
	send_ack(connection, reply);
}

void ack_probe(struct connection *connection, const struct pds_header *probe, uint16_t entropy)
{
	struct transport *transport = connection->transport;
	struct pds_header pds;

	if (connection->rx.unacked_packets)
		ack_flush(connection);
	pds = ack_header(connection, probe->value, transport->now);
	pds.flags |= UET_ACK_PROBE;
	pds.psn_offset = probe->psn_offset;
	transport->counters.tx_acks += put_header(transport, connection->peer->path, entropy, &pds);
}

void ack_expire(struct connection *connection)
{
	const struct transport *transport = connection->transport;
	instant_t due = connection->rx.trigger.arrival + transport->config.ack_delay;

	if (!connection->rx.unacked_packets)
		return;
	if (due <= transport->now)
		make_due(connection);
	else
		connection_arm(connection, due);
}

void nack_send(struct transport *transport, const struct datagram *datagram,
	       const struct pds_header *cause, uint16_t spdcid, uint8_t code)
{
	struct path *path = peer_reply_path(transport, &datagram->route, false);
	struct pds_header pds = {
		.type = UET_PDS_NACK,
		.flags = echoed_flags(cause, datagram) |
			 (cause->type == UET_PDS_RUDI_REQ ? UET_NACK_RUDI : 0),
		.nack_code = code,
		.psn = cause->psn,
		.spdcid = spdcid,
		.dpdcid = cause->spdcid,
	};

	if (path && put_header(transport, path, datagram->marks.entropy, &pds))
		transport->counters.tx_nacks++;
}

void control_send(struct connection *connection, uint8_t type, uint16_t opaque, uint32_t value)
{
	struct transport *transport = connection->transport;
	struct pds_header pds = {
		.type = UET_PDS_CONTROL,
		.next = type,
		.flags = type == UET_CONTROL_PROBE ? UET_PDS_ACK_NOW : 0,
		.psn_offset = (int16_t)opaque,
		.spdcid = connection->id,
		.dpdcid = connection->peer_id,
		.value = value,
	};
	uint16_t entropy = 0;

	if (!connection_is_local(connection))
		entropy = congestion_entropy(&connection->peer->congestion, true,
					     &transport->random, transport->now);
	put_header(transport, connection->peer->path, entropy, &pds);
}
