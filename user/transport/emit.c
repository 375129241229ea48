/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/emit.h"

#include "base/copy.h"
#include "transport/buffer.h"
#include "transport/chain.h"
#include "transport/flight.h"
#include "transport/outbound.h"
#include "transport/pack.h"
#include "transport/peer.h"

/* A datagram being written. Its payload is either copied after the headers, or lent. */
struct draft {
	uint8_t *start, *body, *end;
	struct iovec loan[PATH_MAX_CMA_PIECES];
	unsigned int loan_count;
};

uint8_t emit_opcode(const struct message *message)
{
	static const uint8_t opcodes[] = {
		[OPERATION_SEND] = UET_OP_DEFERRABLE_SEND,
		[OPERATION_TAGGED_SEND] = UET_OP_DEFERRABLE_TSEND,
		[OPERATION_WRITE] = UET_OP_WRITE,
		[OPERATION_READ] = UET_OP_READ,
		[OPERATION_ATOMIC] = UET_OP_FETCHING_ATOMIC,
		[OPERATION_HELLO] = UET_OP_NO_OP,
		[OPERATION_ABORT] = UET_OP_MSG_ERROR,
		[OPERATION_RESUME] = UET_OP_DEFERRABLE_RTR,
	};

	if (unlikely(message->delivery == DELIVERY_UUD))
		return UET_OP_DATAGRAM_SEND;
	if (unlikely(message_is_chained(message)))
		return message->operation == OPERATION_READ ? UET_OP_CHAIN_READ
							    : UET_OP_CHAIN_WRITE;
	return opcodes[message->operation];
}

uint32_t emit_atomic_size(const struct atomic_operation *atomic)
{
	return sizeof(struct uet_ses_atomic) + (uet_atomic_compares(atomic->op)
							? 2 * UET_ATOMIC_SLOT_SIZE
							: uet_atomic_width(atomic->type));
}

uint8_t *emit_atomic(uint8_t *out, const struct atomic_operation *atomic)
{
	uint32_t width = uet_atomic_width(atomic->type);

	*(struct uet_ses_atomic *)out =
		(struct uet_ses_atomic){atomic->op, atomic->type, UET_ATOMIC_CPU_COHERENT, 0};
	out += sizeof(struct uet_ses_atomic);
	if (!uet_atomic_compares(atomic->op))
		return encode_number(out, atomic->operand, width);
	memset(out, 0, (size_t)2 * UET_ATOMIC_SLOT_SIZE);
	out = encode_number(out + UET_ATOMIC_SLOT_SIZE - width, atomic->compare, width);
	return encode_number(out + UET_ATOMIC_SLOT_SIZE - width, atomic->operand, width);
}

static struct pds_header pds_for(const struct packet *packet, bool ack_now)
{
	const struct connection *connection = packet->connection;
	const struct congestion *congestion = &connection->peer->congestion;
	bool ordered = connection->delivery == DELIVERY_ROD;
	struct pds_header pds = {
		.type = ordered ? UET_PDS_ROD_REQ : UET_PDS_RUD_REQ,
		.next = UET_HDR_REQUEST_STD,
		.flags = packet->transmissions ? UET_PDS_RETX : 0,
		.psn = packet->psn,
	};

	if (unlikely(!connection_is_reliable(connection))) {
		pds.type =
			connection->delivery == DELIVERY_UUD ? UET_PDS_UUD_REQ : UET_PDS_RUDI_REQ;
		pds.psn = packet_rudi_id(packet);
		return pds;
	}
	pds.flags |= ack_now ? UET_PDS_ACK_NOW : 0;
	pds.psn_offset = (int16_t)(connection->tx.base_psn - 1 - packet->psn);
	pds.spdcid = connection->id;
	pds.dpdcid = connection->peer_id;
	if (unlikely(!connection->peer_id)) {
		pds.flags |= UET_PDS_SYN;
		pds.dpdcid = packet->psn - connection->start_psn;
	}
	if (!connection_is_local(connection) && unlikely(congestion_uses_credit(congestion))) {
		pds.type = ordered ? UET_PDS_ROD_CC_REQ : UET_PDS_RUD_CC_REQ;
		pds.value = congestion_credit_target(congestion);
	}
	return pds;
}

static struct ses_request request_for(const struct packet *packet)
{
	const struct message *message = packet->message;
	bool first = !packet->offset, last = packet->offset + packet->length == message->length;
	bool immediate = first && message->has_immediate;
	struct ses_request request = {
		.opcode = emit_opcode(message),
		.flags = (first ? UET_SES_SOM : 0) | (last ? UET_SES_EOM : 0) |
			 (immediate ? UET_SES_HEADER_DATA : 0),
		.generation = packet->connection->tx.generation,
		.message_id = message->state.id,
		.job = message->job,
		.qpn = message->qpn,
		.initiator = message->initiator,
		.request_length = message->length,
		.message_offset = packet->offset,
		.payload_length =
			first && message->operation != OPERATION_READ ? 0 : packet->length,
		.buffer_offset = message->offset,
		.key = message->key,
		.header_data = message->immediate,
	};

	if (message_is_send(message)) {
		request.buffer_offset =
			first_attempt_token(message->state.id) | message->state.restart_token;
		if (unlikely(message->delivery == DELIVERY_UUD)) {
			request.message_id = 0;
			request.buffer_offset = 0;
		}
	} else if (unlikely(message->operation == OPERATION_ATOMIC)) {
		request.flags = UET_SES_SOM | UET_SES_EOM;
		request.request_length = packet->body - sizeof(struct uet_ses_atomic);
	} else if (unlikely(message_is_chained(message))) {
		request.buffer_offset = packet->pieces;
	}
	return request;
}

/* XDP cannot grow a frame, so a read that it serves comes with room for the reply. */
static uint8_t *pad_read(uint8_t *out, const struct packet *packet)
{
	uint32_t spare = sizeof(struct uet_ses_standard) - sizeof(struct uet_ses_data_response);
	uint32_t padding = packet->length > spare ? packet->length - spare : 0;

	memset(out, 0, padding);
	return out + padding;
}

static void write_request(struct draft *draft, const struct packet *packet,
			  const struct pds_header *pds)
{
	struct message *message = packet->message;
	struct ses_request request = request_for(packet);
	struct buffer buffer = message_buffer(message);
	uint32_t length = packet->length;

	draft->body = encode_request(encode_pds(draft->start, pds), &request);
	draft->end = draft->body;
	if (unlikely(message_is_chained(message))) {
		draft->end = chain_encode(draft->body, packet);
	} else if (unlikely(message->operation == OPERATION_ATOMIC)) {
		draft->end = emit_atomic(draft->body, &message->atomic);
	} else if (message->operation == OPERATION_READ) {
		if (message->delivery == DELIVERY_RUDI && (message->key & UET_KEY_PAD_READS))
			draft->end = pad_read(draft->body, packet);
	} else if (unlikely(message->state.lent)) {
		draft->loan_count = buffer_slice(&buffer, packet->offset, &length, draft->loan,
						 ARRAY_SIZE(draft->loan));
	} else {
		buffer_gather(&buffer, packet->offset, draft->body, length);
		draft->end += length;
	}
}

/* The region is looked up afresh for every copy, so no byte is read after its key has gone. */
static uint8_t fetch_reply_data(struct draft *draft, const struct packet *packet)
{
	struct connection *connection = packet->connection;
	struct transport_host *host = connection->transport->host;
	struct message *reply = packet->message;
	struct buffer places = message_buffer(reply);
	struct request request = {
		.route = &connection->peer->route,
		.job = reply->job,
		.qpn = reply->qpn,
		.initiator = reply->initiator,
		.length = own_message(reply)->read_length,
		.operation = OPERATION_READ,
		.delivery = connection->delivery,
		.key = reply->key,
		.offset = reply->offset,
	};

	for (uint32_t done = 0; done < packet->length;) {
		struct iovec run = buffer_run(&places, packet->offset + done);
		uint32_t length = min_u64(run.iov_len, packet->length - done);
		void *memory;
		uint8_t code =
			host->access(host, &request, (uintptr_t)run.iov_base, length, &memory);

		if (code != UET_RC_OK)
			return code;
		if (reply->state.lent)
			draft->loan[draft->loan_count++] = (struct iovec){memory, length};
		else
			memcpy(draft->body + done, memory, length);
		done += length;
	}
	draft->end = draft->body + (reply->state.lent ? 0 : packet->length);
	return UET_RC_OK;
}

static void write_read_reply(struct draft *draft, const struct packet *packet,
			     struct pds_header *pds)
{
	const struct own_message *reply = own_message(packet->message);
	struct ses_response response = {
		.opcode = UET_RESPONSE_WITH_DATA,
		.message_id = reply->message.state.id,
		.job = reply->message.job,
		.modified_length = reply->read_length,
		.message_offset = reply->read_offset + packet->offset,
	};
	uint8_t *ses;

	pds->next = UET_HDR_RESPONSE_DATA;
	ses = encode_pds(draft->start, pds);
	draft->body = ses + sizeof(struct uet_ses_data_response);
	draft->end = draft->body;
	response.return_code = fetch_reply_data(draft, packet);
	encode_data_response(ses, &response,
			     response.return_code == UET_RC_OK ? packet->length : 0);
}

/* Its message is gone, but the PSN must still arrive. */
static void write_filler(struct draft *draft, const struct packet *packet,
			 const struct pds_header *pds)
{
	struct ses_request request = {
		.opcode = UET_OP_NO_OP,
		.flags = UET_SES_SOM | UET_SES_EOM,
		.job = packet->connection->job,
		.qpn = packet->connection->process,
	};

	draft->body = encode_request(encode_pds(draft->start, pds), &request);
	draft->end = draft->body;
}

static void write_close(struct draft *draft, struct pds_header *pds)
{
	pds->type = UET_PDS_CONTROL;
	pds->next = UET_CONTROL_CLOSE_CMD;
	pds->psn_offset = 0;
	pds->value = 0;
	draft->body = encode_pds(draft->start, pds);
	draft->end = draft->body;
}

static void write_packet(struct draft *draft, uint8_t *out, const struct packet *packet,
			 bool ack_now)
{
	struct pds_header pds = pds_for(packet, ack_now);

	draft->start = out;
	draft->loan_count = 0;
	if (unlikely(!packet->message)) {
		write_filler(draft, packet, &pds);
	} else if (packet->packed) {
		uint8_t *ses = encode_pds(out, &pds);

		draft->body = ses + sizeof(struct uet_ses_standard);
		draft->end = pack_encode(ses, packet);
	} else if (packet->message->operation == OPERATION_READ_REPLY) {
		write_read_reply(draft, packet, &pds);
	} else if (unlikely(packet->message->operation == OPERATION_CLOSE)) {
		write_close(draft, &pds);
	} else {
		write_request(draft, packet, &pds);
	}
}

static bool send_whole(struct packet *packet, struct marks marks, bool ack_now)
{
	struct path *path = packet->connection->peer->path;
	uint32_t body = packet->message ? packet->body : 0;
	uint8_t *out = path->ops->reserve(path, ENCODED_HEADERS_MAX + body);
	struct draft draft;

	if (unlikely(!out))
		return false;
	write_packet(&draft, out, packet, ack_now);
	path->ops->submit(path, marks, draft.end - out);
	packet->longest_body = min_u64(draft.end - draft.body, UINT16_MAX);
	return true;
}

static bool send_lent(struct packet *packet, bool ack_now)
{
	struct path *path = packet->connection->peer->path;
	uint8_t headers[ENCODED_HEADERS_MAX];
	struct draft draft;
	uint8_t *out;

	write_packet(&draft, headers, packet, ack_now);
	if (draft.loan_count)
		return path->ops->submit_cma(path, headers, draft.end - headers, draft.loan,
					     draft.loan_count);
	out = path->ops->reserve(path, sizeof(headers));
	if (!out)
		return false;
	memcpy(out, headers, draft.end - headers);
	path->ops->submit(path, (struct marks){0}, draft.end - headers);
	return true;
}

static bool send_fragments(struct packet *packet, struct marks marks, uint32_t limit)
{
	struct path *path = packet->connection->peer->path;
	uint8_t whole[DATAGRAM_MAX_SIZE];
	uint32_t headers, total;
	struct draft draft;

	write_packet(&draft, whole, packet, true);
	headers = draft.body - whole;
	total = draft.end - draft.body;
	if (total <= limit)
		return send_whole(packet, marks, true);
	whole[1] |= UET_PDS_FRAGMENT;
	for (uint32_t offset = packet->next_fragment; offset < total; offset += limit) {
		struct uet_fragment fragment = {htobe16(offset), htobe16(total)};
		uint32_t length = min_u32(limit, total - offset);
		uint8_t *out = path->ops->reserve(path, headers + sizeof(fragment) + length);

		packet->next_fragment = offset;
		if (!out)
			return false;
		memcpy(out, whole, headers);
		memcpy(out + headers, &fragment, sizeof(fragment));
		memcpy(out + headers + sizeof(fragment), draft.body + offset, length);
		path->ops->submit(path, marks, headers + sizeof(fragment) + length);
		packet->connection->transport->counters.tx_fragments++;
	}
	packet->next_fragment = 0;
	packet->longest_body = limit;
	return true;
}

/* Of an ordered send only the first packet has to keep its place. */
static bool may_spray(const struct packet *packet)
{
	const struct message *message = packet->message;

	return packet->connection->delivery != DELIVERY_ROD || !packet->connection->initiator ||
	       (message && packet->offset &&
		(message->operation == OPERATION_TAGGED_SEND ||
		 (message->operation == OPERATION_SEND && message->sprayed)));
}

static struct marks marks_for(const struct packet *packet)
{
	struct connection *connection = packet->connection;
	struct transport *transport = connection->transport;
	const struct transport_config *config = &transport->config;
	bool controlled =
		connection->delivery != DELIVERY_UUD && config->congestion != CONGESTION_NONE;

	return (struct marks){
		.entropy = congestion_entropy(&connection->peer->congestion, may_spray(packet),
					      &transport->random, transport->now),
		.dscp = packet->transmissions ? config->dscp_retransmit : config->dscp_data,
		.ecn = controlled ? ECN_CAPABLE : ECN_NOT_CAPABLE,
	};
}

bool emit_unrecorded(const struct packet *packet, const void *data, bool ack_now, uint16_t *entropy)
{
	struct path *path = packet->connection->peer->path;
	uint8_t *out = path->ops->reserve(path, ENCODED_HEADERS_MAX + packet->length), *body;
	struct pds_header pds = pds_for(packet, ack_now);
	struct ses_request request = request_for(packet);
	struct marks marks;

	if (unlikely(!out))
		return false;
	body = encode_request(encode_pds(out, &pds), &request);
	copy_bytes(body, data, packet->length);
	marks = marks_for(packet);
	*entropy = marks.entropy;
	path->ops->submit(path, marks, body + packet->length - out);
	return true;
}

static bool send_on_network(struct packet *packet, bool ack_now)
{
	const struct connection *connection = packet->connection;
	const struct peer *peer = connection->peer;
	struct marks marks = marks_for(packet);

	packet->entropy = marks.entropy;
	if (unlikely(peer->payload_limit) && packet->body > peer->payload_limit &&
	    (connection->features & UET_FEATURE_FRAGMENT_V1))
		return send_fragments(packet, marks, peer->payload_limit);
	return send_whole(packet, marks, ack_now);
}

void emit_note_sent(struct packet *packet, bool ack_now)
{
	struct connection *connection = packet->connection;
	struct transport *transport = connection->transport;
	struct sender *tx = &connection->tx;
	instant_t now = transport->now;

	flight_set_state(packet, PACKET_IN_FLIGHT);
	packet->sent = now;
	packet->turn = ++tx->turn;
	if (likely(!packet->transmissions)) {
		packet->first_sent = now;
		transport->counters.tx_packets++;
		connection->peer->packets++;
	} else {
		transport->counters.retransmits++;
		connection->peer->retransmits++;
	}
	packet->transmissions += packet->transmissions < UINT8_MAX;
	tx->unasked_bytes = ack_now ? 0 : tx->unasked_bytes + packet->charge;
	tx->told_psn = tx->base_psn;
	if (!tx->backoff)
		tx->quiet_since = now;
	if (!connection_is_local(connection) && connection->delivery != DELIVERY_UUD)
		congestion_sent(&connection->peer->congestion, packet->charge, now);
}

bool emit_packet(struct packet *packet, bool ack_now)
{
	bool sent;

	if (!connection_is_local(packet->connection))
		sent = send_on_network(packet, ack_now);
	else if (packet->message && packet->message->state.lent)
		sent = send_lent(packet, ack_now);
	else
		sent = send_whole(packet, (struct marks){0}, ack_now);
	if (likely(sent))
		emit_note_sent(packet, ack_now);
	return sent;
}
