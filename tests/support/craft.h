/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Packets made by hand, for tests of what lies below the engine. */
#ifndef SUPPORT_CRAFT_H
#define SUPPORT_CRAFT_H

#include "wire/encode.h"
#include "wire/frame.h"

#define CRAFT_MAX_FRAME (FRAME_MAX_HEADERS + DATAGRAM_MAX_SIZE + UET_CRC_SIZE)

/* pds.next says which SES header is written, and in which size. */
struct craft {
	struct pds_header pds;
	struct ses_request request;
	struct ses_response response;
	struct marks marks;
	const void *payload;
	size_t length;
};

/* The first packet of a RUD connection, with a whole message of @length bytes. */
struct craft craft_request(uint8_t opcode, uint32_t job, uint32_t qpn, const void *payload,
			   size_t length);
/* A PDCID that an endpoint in @slot might choose. */
uint16_t craft_pdcid(uint8_t slot);

/* Writes a record of a packed packet, with a key and an offset. Returns the address after it. */
uint8_t *craft_record(uint8_t *out, uint8_t opcode, uint64_t key, uint64_t offset,
		      const void *payload, uint16_t length);

/* Both return the length of what they wrote. */
size_t craft_datagram(const struct craft *craft, uint8_t *out);
size_t craft_frame(const struct craft *craft, const struct frame_ends *ends,
		   uint8_t out[CRAFT_MAX_FRAME]);

#endif
