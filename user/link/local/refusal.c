/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/local/refusal.h"

#include <endian.h>
#include <string.h>

#include "wire/packet.h"

static uint32_t write_pds(void *to, const struct pds_header *request)
{
	if (request->type == UET_PDS_RUDI_REQ) {
		*(struct uet_pds_rudi *)to = (struct uet_pds_rudi){
			.prologue = htobe16(UET_PROLOGUE(UET_PDS_RUDI_RESP, UET_HDR_RESPONSE, 0)),
			.pkt_id = htobe32(request->psn),
		};
		return sizeof(struct uet_pds_rudi);
	}
	*(struct uet_pds_ack *)to = (struct uet_pds_ack){
		.prologue = htobe16(UET_PROLOGUE(UET_PDS_ACK, UET_HDR_RESPONSE, 0)),
		.ack_psn_offset = htobe16(-request->psn_offset),
		.cack_psn = htobe32(request->psn + request->psn_offset),
		.dpdcid = htobe16(request->spdcid),
	};
	return sizeof(struct uet_pds_ack);
}

bool refusal_write(struct refusal *refusal, const struct route *route, const void *bytes,
		   size_t length)
{
	const struct datagram datagram = {
		.piece_count = 1,
		.length = length,
		.pieces = {{.iov_base = (void *)bytes, .iov_len = length}},
	};
	struct uet_ses_response response;
	struct uet_packet packet;

	if (!packet_decode(&datagram, &packet) || !pds_has_request(&packet.pds) ||
	    packet.pds.type == UET_PDS_UUD_REQ)
		return false;
	/* The sender is in the job, so the job is live here: what is missing is the process. */
	response = (struct uet_ses_response){
		.opcode = UET_RESPONSE,
		.return_code = UET_RC_BAD_PID,
		.message_id = htobe16(packet.request.message_id),
		.job = htobe32(packet.request.job),
	};
	refusal->route = *route;
	refusal->length = write_pds(refusal->bytes, &packet.pds);
	memcpy(refusal->bytes + refusal->length, &response, sizeof(response));
	refusal->length += sizeof(response);
	return true;
}
