/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/buffer.h"

static inline struct iovec piece_at(const struct buffer *buffer, uint32_t index)
{
	struct piece piece;

	if (!buffer->chain)
		return buffer->iov[index];
	piece = chain_piece(buffer->chain, index);
	return (struct iovec){(void *)(uintptr_t)piece.local, piece.length};
}

struct iovec buffer_run(const struct buffer *buffer, uint32_t offset)
{
	struct chain_cursor *cursor = buffer->cursor;
	struct iovec piece;

	while (offset < cursor->start)
		cursor->start -= piece_at(buffer, --cursor->index).iov_len;
	for (piece = piece_at(buffer, cursor->index); offset - cursor->start >= piece.iov_len;) {
		cursor->start += piece.iov_len;
		piece = piece_at(buffer, ++cursor->index);
	}
	offset -= cursor->start;
	return (struct iovec){(void *)((uintptr_t)piece.iov_base + offset), piece.iov_len - offset};
}

unsigned int buffer_slice(const struct buffer *buffer, uint32_t offset, uint32_t *length,
			  struct iovec *runs, unsigned int max)
{
	unsigned int count = 0;
	uint32_t done = 0;

	for (; done < *length && count < max; count++) {
		runs[count] = buffer_run(buffer, offset + done);
		runs[count].iov_len = min_u64(runs[count].iov_len, *length - done);
		done += runs[count].iov_len;
	}
	*length = done;
	return count;
}

void buffer_gather(const struct buffer *buffer, uint32_t offset, uint8_t *to, uint32_t length)
{
	for (uint32_t done = 0; done < length;) {
		struct iovec run = buffer_run(buffer, offset + done);
		size_t part = min_u64(run.iov_len, length - done);

		memcpy(to + done, run.iov_base, part);
		done += part;
	}
}

/* Fetching costs a system call, so it takes as many runs at once as it can. */
static bool fetch(const struct buffer *buffer, uint32_t offset, const struct payload *payload,
		  uint32_t length)
{
	for (uint32_t done = 0, part; done < length; done += part) {
		struct iovec runs[PATH_MAX_CMA_PIECES];
		unsigned int count;

		part = length - done;
		count = buffer_slice(buffer, offset + done, &part, runs, ARRAY_SIZE(runs));
		if (!payload->lent->fetch(payload->lent, payload->start + done, runs, count))
			return false;
	}
	return true;
}

bool buffer_scatter(const struct buffer *buffer, uint32_t offset, const struct payload *payload,
		    uint32_t length)
{
	if (unlikely(payload->lent))
		return fetch(buffer, offset, payload, length);
	for (uint32_t done = 0; done < length;) {
		struct iovec run = buffer_run(buffer, offset + done);
		size_t part = min_u64(run.iov_len, length - done);

		payload_copy(payload, done, run.iov_base, part);
		done += part;
	}
	return true;
}
