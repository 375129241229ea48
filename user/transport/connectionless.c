/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/connectionless.h"

#include "transport/buffer.h"
#include "transport/control.h"
#include "transport/peer.h"

static void serve_write(struct task *task)
{
	uint8_t *memory;

	if (task_fits(task, task->payload.length) &&
	    task_access(task, task->request.offset, task->request.length, &memory) &&
	    task->payload.length)
		payload_copy(&task->payload, 0, memory + task->ses->message_offset,
			     task->payload.length);
}

static void serve_read(struct task *task, struct iovec *data)
{
	const struct ses_request *ses = task->ses;
	struct path *path = peer_reply_path(task->transport, task->request.route);
	uint8_t *memory;
	uint32_t wanted;

	if (!path || !task_fits(task, 0) ||
	    !task_access(task, task->request.offset, task->request.length, &memory))
		return;
	wanted = min_u32(ses->payload_length ?: path->payload_mtu,
			 ses->request_length - ses->message_offset);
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
		.flags = (packet->pds.flags & UET_PDS_RETX) |
			 (datagram->marks.ecn == ECN_MARKED ? UET_PDS_MARKED : 0),
		.psn = packet->pds.psn,
	};
	uint8_t headers[ENCODED_HEADERS_MAX], *end;
	struct iovec data = {0};

	task_init(&task, ses, &datagram->route, DELIVERY_RUDI);
	if (datagram->denied)
		task_deny(&task, datagram->denied);
	else if (ses->opcode == UET_OP_READ)
		serve_read(&task, &data);
	else if (ses->opcode == UET_OP_WRITE && !task.request.has_immediate && !task.payload.lent)
		serve_write(&task);
	else
		reply_refuse(&reply, UET_RC_OP_VIOLATION);
	transport->counters.requests_refused += reply.response.return_code != UET_RC_OK;

	pds.next = reply.has_data ? UET_HDR_RESPONSE_DATA : UET_HDR_RESPONSE;
	end = encode_pds(headers, &pds);
	end = reply.has_data ? encode_data_response(end, &reply.response, data.iov_len)
			     : encode_response(end, &reply.response);
	control_reply(transport, &datagram->route, datagram->marks.entropy, headers, end - headers,
		      &data);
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
	struct landing *landing;

	task_init(&task, ses, &datagram->route, DELIVERY_UUD);
	if (!datagram->denied && !packet->payload.lent &&
	    (ses->opcode == UET_OP_DATAGRAM_SEND || ses->opcode == UET_OP_SEND) &&
	    packet->payload.length == ses->request_length)
		match = host->match(host, &task.request);
	if (match.kind != MATCH_TAKEN) {
		transport->counters.drop_datagram_refused++;
		return;
	}
	landing = match.landing;
	landing->inbound = NULL;
	buffer_scatter(&(struct buffer){landing->iov, NULL, &cursor}, 0, &packet->payload,
		       min_u32(packet->payload.length, landing->capacity));
	host->landed(host, landing, &task.request);
}
