/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Describes a UET packet in words, as far as it was captured. */
#ifndef TOOLS_DISSECT_H
#define TOOLS_DISSECT_H

#include "base/base.h"

/* The part of a packet that is still to be read. */
struct cursor {
	const uint8_t *bytes;
	size_t captured; /* bytes that can be read */
	size_t length;	 /* bytes that were on the wire; no fewer */
};

/* Steps over @size bytes. Returns NULL, and stays put, unless they were all captured. */
static inline const void *cursor_take(struct cursor *cursor, size_t size)
{
	const void *start = cursor->bytes;

	if (size > cursor->captured)
		return NULL;
	cursor->bytes += size;
	cursor->captured -= size;
	cursor->length -= size;
	return start;
}

/* Ends the packet after @length more bytes, if it is longer. */
static inline void cursor_limit(struct cursor *cursor, size_t length)
{
	cursor->length = min_u64(cursor->length, length);
	cursor->captured = min_u64(cursor->captured, length);
}

/* Prints the packet from its PDS header on, each word after a space, and no newline. */
void dissect_uet(struct cursor *packet);

#endif
