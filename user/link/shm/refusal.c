/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Writes the answer to a request for a process that nobody has claimed. */
#include "link/shm/refusal.h"

#include "wire/compact.h"
#include "wire/encode.h"

static struct pds_header answer_to(const struct pds_header *request)
{
	if (request->type == UET_PDS_RUDI_REQ)
		return (struct pds_header){
			.type = UET_PDS_RUDI_RESP, .next = UET_HDR_RESPONSE, .psn = request->psn};
	/* No PDC exists, so spdcid is 0 and nothing else is acknowledged. */
	return (struct pds_header){
		.type = UET_PDS_ACK,
		.next = UET_HDR_RESPONSE,
		.psn = request->psn + request->psn_offset,
		.psn_offset = (int16_t)-request->psn_offset,
		.dpdcid = request->spdcid,
	};
}

bool refusal_write(struct refusal *refusal, const struct route *route, const void *bytes,
		   size_t length)
{
	const struct datagram datagram = {
		.route = *route,
		.piece_count = 1,
		.length = length,
		.pieces = {{.iov_base = (void *)bytes, .iov_len = length}},
	};
	struct ses_response response;
	struct uet_packet packet;
	struct pds_header pds;

	refusal->route = *route;
	/* The sender is in the job, so the job is live here: what is missing is the process. */
	if (datagram_is_compact(&datagram)) {
		struct compact_header reset = compact_reset(bytes, UET_RC_BAD_PID);

		refusal->length = sizeof(reset);
		memcpy(refusal->bytes, &reset, sizeof(reset));
		return true;
	}
	if (!packet_decode(&datagram, &packet) || !pds_has_request(&packet.pds) ||
	    packet.pds.type == UET_PDS_UUD_REQ)
		return false;
	response = (struct ses_response){
		.opcode = UET_RESPONSE,
		.return_code = UET_RC_BAD_PID,
		.message_id = packet.request.message_id,
		.job = packet.request.job,
	};
	pds = answer_to(&packet.pds);
	refusal->length =
		encode_response(encode_pds(refusal->bytes, &pds), &response) - refusal->bytes;
	return true;
}
