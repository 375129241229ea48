/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Copies short payloads. */
#ifndef BASE_COPY_H
#define BASE_COPY_H

#include <stdint.h>
#include <string.h>

/* memcpy(), with no call for a payload of one or two words. */
static inline void copy_bytes(void *to, const void *from, size_t length)
{
	const size_t word = sizeof(uint64_t);

	if (length < word || length > 2 * word) {
		memcpy(to, from, length);
		return;
	}
	memcpy(to, from, word);
	memcpy((char *)to + length - word, (const char *)from + length - word, word);
}

#endif
