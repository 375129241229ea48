/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/response.h"

#include "transport/buffer.h"
#include "transport/flight.h"
#include "transport/hold.h"
#include "transport/outbound.h"

/* After this many, a disabled QP is not merely waiting for an earlier message of ours. */
#define MAX_PROMPT_RETRIES 3

static bool is_success(uint8_t code)
{
	return code <= UET_RC_OK;
}

static void refused(struct message *message, const struct ses_response *response)
{
	struct connection *connection = message->state.connection;
	uint8_t code = response->return_code;
	bool ordered = connection->delivery == DELIVERY_ROD;

	if (code == UET_RC_BAD_GENERATION)
		connection->tx.generation = response->generation;
	if (code >= UET_RC_BAD_GENERATION && code <= UET_RC_DISABLED_GEN &&
	    connection_is_reliable(connection)) {
		hold_message(message, ordered && message->state.refusals < MAX_PROMPT_RETRIES
					      ? HOLD_BEHIND
					      : HOLD_RETRY);
		return;
	}
	if (code == UET_RC_NO_MATCH && message_is_send(message)) {
		hold_message(message, HOLD_RETRY);
		return;
	}
	/* Some other endpoint may take the job or process later, and only a new SYN finds it. */
	if (code == UET_RC_BAD_JOB_ID || code == UET_RC_BAD_PID)
		connection->close_wanted = true;
	outbound_finish(message, OUTCOME_REFUSED, code);
}

static void finish_if_done(struct message *message)
{
	struct message_state *state = &message->state;

	if (!state->all_cut)
		return;
	if (message->operation != OPERATION_READ) {
		if (!state->unanswered)
			outbound_finish(message, OUTCOME_SUCCESS, UET_RC_OK);
	} else if (state->arrived >= message->length) {
		outbound_finish(message, OUTCOME_SUCCESS, UET_RC_OK);
	} else if (!state->unanswered) {
		/* From now on it waits for data, not for ACKs. */
		state->since = state->connection->transport->now;
	}
}

/* Returns false if the message has been held or has failed. */
static bool accept_response(struct message *message, const struct ses_response *response)
{
	if (unlikely(!is_success(response->return_code))) {
		refused(message, response);
		return false;
	}
	if (unlikely(response->list == UET_LIST_OVERFLOW) && !response->modified_length &&
	    message_is_send(message)) {
		message->state.overtakable = response->generation & DEFERRAL_OVERTAKABLE;
		hold_message(message, HOLD_DEFERRED);
		return false;
	}
	return true;
}

/* Returns false if the data cannot be fetched. The message may have ended either way. */
static bool place_read_data(struct message *message, uint32_t offset, const struct payload *data)
{
	struct buffer buffer = message_buffer(message);

	if (unlikely((uint64_t)offset + data->length > message->length)) {
		outbound_finish(message, OUTCOME_BAD_RESPONSE, 0);
		return true;
	}
	if (unlikely(!buffer_scatter(&buffer, offset, data, data->length)))
		return false;
	message->state.arrived += data->length;
	finish_if_done(message);
	return true;
}

static void take_fetched(struct message *message, const struct payload *data)
{
	uint32_t width = uet_atomic_width(message->atomic.type);
	uint8_t bytes[sizeof(uint64_t)];

	if (!data || data->length != width || !payload_copy(data, 0, bytes, width)) {
		outbound_finish(message, OUTCOME_BAD_RESPONSE, 0);
		return;
	}
	message->fetched = decode_number(bytes, width);
	outbound_finish(message, OUTCOME_SUCCESS, UET_RC_OK);
}

static void settle_own(struct message *message, const struct uet_packet *answer)
{
	struct connection *connection = message->state.connection;

	if (message->operation == OPERATION_HELLO && message->key && answer &&
	    answer->response.opcode == UET_RESPONSE_HELLO)
		connection->features = answer->response.modified_length & OUR_FEATURES;
	finish_if_done(message);
}

static void settle(const struct packet *packet, struct message *message,
		   const struct uet_packet *answer)
{
	const struct payload *data = NULL;

	if (unlikely(message_is_own(message))) {
		settle_own(message, answer);
		return;
	}
	if (answer) {
		if (!accept_response(message, &answer->response))
			return;
		if (answer->pds.next != UET_HDR_RESPONSE)
			data = &answer->payload;
	}
	if (unlikely(message->operation == OPERATION_ATOMIC))
		take_fetched(message, data);
	else if (message->operation != OPERATION_READ ||
		 (!data && message->delivery != DELIVERY_RUDI))
		finish_if_done(message);
	else if (!data || data->length != packet->length ||
		 !place_read_data(message, packet->offset, data))
		outbound_finish(message, OUTCOME_BAD_RESPONSE, 0);
}

/* Results are in the order of the records, some of which may have lost their message since. */
static bool take_result(struct payload *results, uint16_t id, struct uet_record_result *result)
{
	struct payload rest = *results;

	while (payload_take(&rest, result, sizeof(*result))) {
		if (be16toh(result->message_id) == id) {
			*results = rest;
			return true;
		}
	}
	return false;
}

static void settle_record(const struct packet *packet, struct message *message,
			  struct payload *results)
{
	struct uet_record_result result;
	struct ses_response response;

	if (!take_result(results, message->state.id, &result)) {
		settle(packet, message, NULL);
		return;
	}
	response = (struct ses_response){
		.list = result.list,
		.return_code = result.return_code & UET_RC_MASK,
		.generation = (uint8_t)be64toh(result.value),
	};
	if (!accept_response(message, &response))
		return;
	message->fetched = be64toh(result.value);
	outbound_finish(message, OUTCOME_SUCCESS, UET_RC_OK);
}

void response_apply(struct packet *packet, const struct uet_packet *answer)
{
	bool has_results =
		packet->packed && answer && answer->response.opcode == UET_RESPONSE_PACKED;
	struct payload results = has_results ? answer->payload : (struct payload){0};

	flight_set_state(packet, PACKET_ANSWERED);
	while (packet->message) {
		struct message *message = packet->message;

		packet->message = message->state.next_packed;
		message->state.next_packed = NULL;
		message->state.unanswered--;
		if (has_results)
			settle_record(packet, message, &results);
		else
			settle(packet, message, answer);
	}
}

/* The small form names the request's PSN, and we know that only while it has no answer. */
static struct message *find_read(const struct connection *connection,
				 const struct uet_packet *packet, uint32_t *offset)
{
	const struct packet *request;

	*offset = packet->response.message_offset;
	if (packet->pds.next == UET_HDR_RESPONSE_DATA)
		return outbound_find(connection, packet->response.message_id);
	request = flight_find(connection, packet->response.modified_length);
	if (!request)
		return NULL;
	*offset = request->offset;
	return request->message;
}

bool response_take_data(struct connection *connection, const struct uet_packet *packet)
{
	uint32_t offset;
	struct message *read = find_read(connection, packet, &offset);

	if (!read || read->operation != OPERATION_READ)
		return true;
	if (unlikely(!is_success(packet->response.return_code))) {
		/* The target may have much more to send for it, and must be told to stop. */
		outbound_unindex(read);
		outbound_abort(read);
		outbound_rewind(read);
		outbound_finish(read, OUTCOME_REFUSED, packet->response.return_code);
		return true;
	}
	return place_read_data(read, offset, &packet->payload);
}
