/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Copies out of a payload that spans several pieces, or is still in its sender's memory. */
#include "wire/payload.h"

bool payload_copy_slowly(const struct payload *payload, uint32_t offset, void *to, uint32_t length)
{
	size_t from = (size_t)payload->start + offset;
	uint8_t *out = to;

	if (payload->cma)
		return payload->cma->fetch(payload->cma, from, &(struct iovec){to, length}, 1);
	for (const struct iovec *piece = payload->pieces; length; piece++) {
		size_t run;

		if (from >= piece->iov_len) {
			from -= piece->iov_len;
			continue;
		}
		run = min_u64(length, piece->iov_len - from);
		memcpy(out, (const uint8_t *)piece->iov_base + from, run);
		out += run;
		length -= run;
		from = 0;
	}
	return true;
}
