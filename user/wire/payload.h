/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The bytes of a datagram that follow its headers, wherever they lie. */
#ifndef WIRE_PAYLOAD_H
#define WIRE_PAYLOAD_H

#include <string.h>

#include "base/copy.h"
#include "wire/datagram.h"

struct payload {
	const struct iovec *pieces;
	const struct datagram *cma; /* if set, the bytes are in the sender's memory instead */
	uint32_t start;		    /* within the pieces, or the CMA payload */
	uint32_t length;
};

bool payload_copy_slowly(const struct payload *payload, uint32_t offset, void *to, uint32_t length);

/* Copies out bytes that the caller has checked to exist. Only CMA can fail. */
static inline bool payload_copy(const struct payload *payload, uint32_t offset, void *to,
				uint32_t length)
{
	size_t from = (size_t)payload->start + offset;

	if (!length)
		return true;
	if (unlikely(payload->cma || from + length > payload->pieces->iov_len))
		return payload_copy_slowly(payload, offset, to, length);
	copy_bytes(to, (const uint8_t *)payload->pieces->iov_base + from, length);
	return true;
}

/* Moves the first @length bytes into @part. Returns false if there are not that many. */
static inline bool payload_split(struct payload *payload, uint32_t length, struct payload *part)
{
	if (length > payload->length)
		return false;
	*part = *payload;
	part->length = length;
	payload->start += length;
	payload->length -= length;
	return true;
}

/* Copies out the first @length bytes and steps over them. Returns false if they cannot be had. */
static inline bool payload_take(struct payload *payload, void *to, uint32_t length)
{
	struct payload part;

	return payload_split(payload, length, &part) && payload_copy(&part, 0, to, length);
}

#endif
