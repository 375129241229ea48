/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/connectionless.h"

#include "transport/buffer.h"
#include "transport/control.h"
#include "transport/peer.h"

/* Checks a read or a write, and performs a write. Returns false if it has been refused. */
static bool admit(struct task *task, uint8_t denied, uint8_t **memory)
{
	uint8_t opcode = task->ses->opcode;

	if (denied) {
		task_deny(task, denied);
		return false;
	}
	if (opcode == UET_OP_READ)
		return task_access_all(task, 0, memory);
	if (opcode != UET_OP_WRITE || task->request.has_immediate || task->payload.lent) {
		reply_refuse(task->reply, UET_RC_OP_VIOLATION);
		return false;
	}
	return task_access_all(task, task->payload.length, memory) && task_place(task, *memory);
}

static void serve_read(struct task *task, const struct path *path, uint8_t *memory,
		       struct iovec *data)
{
	const struct ses_request *ses = task->ses;
	uint32_t wanted = task_read_length(task, path);

	if (wanted > path->payload_mtu) {
		reply_refuse(task->reply, UET_RC_UNSUPPORTED_SIZE);
		return;
	}
	task->reply->has_data = true;
	task->reply->response.opcode = UET_RESPONSE_WITH_DATA;
	task->reply->response.message_offset = ses->message_offset;
	if (wanted)
		*data = (struct iovec){memory + ses->message_offset, wanted};
}

void rudi_serve(struct transport *transport, const struct uet_packet *packet,
		const struct datagram *datagram)
{
	const struct ses_request *ses = &packet->request;
	struct reply reply;
	struct task task = {transport, .payload = packet->payload, .reply = &reply};
	struct pds_header pds = {
		.type = UET_PDS_RUDI_RESP,
		.flags = echoed_flags(&packet->pds, datagram),
		.psn = packet->pds.psn,
	};
	uint8_t headers[ENCODED_HEADERS_MAX], *end;
	struct iovec data = {0};
	struct path *path;
	uint8_t *memory;
	bool admitted;

	task_init(&task, ses, &datagram->route, DELIVERY_RUDI);
	admitted = admit(&task, datagram->denied, &memory);
	path = peer_reply_path(transport, &datagram->route, admitted);
	if (admitted && path && ses->opcode == UET_OP_READ)
		serve_read(&task, path, memory, &data);
	transport->counters.requests_refused += reply.response.return_code != UET_RC_OK;
	if (unlikely(!path))
		return;

	pds.next = reply.has_data ? UET_HDR_RESPONSE_DATA : UET_HDR_RESPONSE;
	end = encode_pds(headers, &pds);
	end = reply.has_data ? encode_data_response(end, &reply.response, data.iov_len)
			     : encode_response(end, &reply.response);
	control_put(transport, path, datagram->marks.entropy, headers, end - headers, &data);
}

void uud_deliver(struct transport *transport, const struct uet_packet *packet,
		 const struct datagram *datagram)
{
	const struct ses_request *ses = &packet->request;
	struct transport_host *host = transport->host;
	struct reply unsent;
	struct task task = {transport, .reply = &unsent};
	struct chain_cursor cursor = {0};
	struct match match = {.kind = MATCH_REFUSED};
	struct receive_buffer *buffer;

	task_init(&task, ses, &datagram->route, DELIVERY_UUD);
	if (!datagram->denied && !packet->payload.lent &&
	    (ses->opcode == UET_OP_DATAGRAM_SEND || ses->opcode == UET_OP_SEND) &&
	    packet->payload.length == ses->request_length)
		match = host->match(host, &task.request);
	if (match.kind != MATCH_TAKEN) {
		/* XDP has counted what it denied. */
		transport->counters.drop_datagram_refused += !datagram->denied;
		return;
	}
	buffer = match.buffer;
	buffer->inbound = NULL;
	buffer_scatter(&(struct buffer){buffer->iov, NULL, &cursor}, 0, &packet->payload,
		       min_u32(packet->payload.length, buffer->capacity));
	host->received(host, buffer, &task.request);
}
