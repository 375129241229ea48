/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Payloads that the receiver copies straight out of the sender's memory.
 *
 * A loan bears the sender's seal, a random word that changes at each recall. The receiver compares
 * it with the copy in the ring before it fetches, and with the original afterwards, which it reads
 * in the same system call as the payload. So a recall during the copy, an exec, and a new process
 * under the old pid all make the fetch fail. A recall waits for a fetch that has begun.
 */
#ifndef LINK_SHM_LOAN_H
#define LINK_SHM_LOAN_H

#include "link/shm/channel.h"

#define LEND_MTU (1024 * 1024)

struct loan_piece {
	uint64_t address, length;
};

/* A record whose kind is n, not 0, starts with the seal and n pieces. The headers follow. */
struct loan_terms {
	uint64_t seal;
	struct loan_piece pieces[PATH_MAX_CMA_PIECES];
};

/* The receiver's checked copy. */
struct loan {
	struct channel *channel;
	unsigned int count;
	struct loan_terms terms;
};

static inline uint32_t loan_terms_size(unsigned int count)
{
	return offsetof(struct loan_terms, pieces) + count * sizeof(struct loan_piece);
}

static inline struct iovec bytes_at(uint64_t address, size_t length)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): addresses pass between processes as numbers */
	return (struct iovec){.iov_base = (void *)(uintptr_t)address, .iov_len = length};
}

/* Returns 0 if this process can read the word at @address in @pid, or a negative errno. */
int loan_probe(pid_t pid, uint64_t address);
/* Lends or not, as the two ends' wishes and @peer_fetches allow. */
void loan_configure(struct channel *channel, bool peer_fetches);
void loan_write(const struct channel *channel, void *to, const struct iovec *payload,
		unsigned int count);
void loan_recall(struct path *path);
/* Completes @datagram, whose one piece is a record of @count pieces. False if that is malformed. */
bool loan_read(struct channel *channel, unsigned int count, struct loan *loan,
	       struct datagram *datagram);

#endif
