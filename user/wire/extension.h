/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Reads the bodies of the vendor opcodes: a packed packet's records, and a chain's descriptors. */
#ifndef WIRE_EXTENSION_H
#define WIRE_EXTENSION_H

#include <endian.h>

#include "wire/packet.h"

/* A word that is not @present is 0. */
static inline bool payload_take_word(struct payload *payload, bool present, uint64_t *word)
{
	__be64 big = 0;

	if (present && !payload_take(payload, &big, sizeof(big)))
		return false;
	*word = be64toh(big);
	return true;
}

/*
 * Turns the head of the next record into the request that it stands for, and leaves the other
 * members of @ses alone. Its payload, of request_length bytes, is then the next of @records.
 */
static inline bool record_take(struct payload *records, struct ses_request *ses, uint8_t *denied)
{
	struct uet_record record;

	if (!payload_take(records, &record, sizeof(record)) ||
	    !payload_take_word(records, record.flags & UET_RECORD_KEY, &ses->key) ||
	    !payload_take_word(records, record.flags & UET_RECORD_OFFSET, &ses->buffer_offset) ||
	    !payload_take_word(records, record.flags & UET_RECORD_IMMEDIATE, &ses->header_data))
		return false;
	ses->opcode = record.opcode;
	ses->flags = UET_SES_SOM | UET_SES_EOM |
		     (record.flags & UET_RECORD_IMMEDIATE ? UET_SES_HEADER_DATA : 0);
	ses->message_id = be16toh(record.message_id);
	ses->request_length = be16toh(record.length);
	*denied = record.denied & UET_RC_MASK;
	return true;
}

static inline bool descriptor_take(struct payload *descriptors, uint64_t *offset, uint32_t *length)
{
	uint64_t descriptor;

	if (!payload_take_word(descriptors, true, &descriptor))
		return false;
	*offset = descriptor >> UET_PIECE_LENGTH_BITS;
	*length = descriptor & UET_PIECE_MAX_LENGTH;
	return true;
}

#endif
