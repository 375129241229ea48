/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * CMA transfers: payloads that the receiver copies straight out of the sender's memory. CMA is
 * Linux's cross-memory attach, process_vm_readv(), and has nothing to do with the RDMA CM.
 *
 * A transfer bears the sender's token, a random word that changes at each revoke. The receiver
 * compares it with the copy in the ring before it fetches, and with the original afterwards, which
 * it reads in the same system call as the payload. So a revoke during the copy, an exec, and a new
 * process under the old pid all make the fetch fail. A revoke waits for a fetch that has begun.
 */
#ifndef LINK_SHM_CMA_H
#define LINK_SHM_CMA_H

#include "link/shm/channel.h"

#define CMA_MTU (1024 * 1024)

struct cma_piece {
	uint64_t address, length;
};

/* A record whose kind is n, not 0, starts with the token and n pieces. The headers follow. */
struct cma_descriptor {
	uint64_t token;
	struct cma_piece pieces[PATH_MAX_CMA_PIECES];
};

/* The receiver's checked copy. */
struct cma_transfer {
	struct shm_channel *channel;
	unsigned int count;
	struct cma_descriptor descriptor;
};

static inline uint32_t cma_descriptor_size(unsigned int count)
{
	return offsetof(struct cma_descriptor, pieces) + count * sizeof(struct cma_piece);
}

static inline struct iovec iovec_at(uint64_t address, size_t length)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): addresses pass between processes as numbers */
	return (struct iovec){.iov_base = (void *)(uintptr_t)address, .iov_len = length};
}

/* Returns 0 if this process can read the word at @address in @pid, or a negative errno. */
int cma_probe(pid_t pid, uint64_t address);
/* Sets the path's CMA threshold, as the two ends' settings and @peer_fetches allow. */
void cma_configure(struct shm_channel *channel, bool peer_fetches);
void cma_write_descriptor(const struct shm_channel *channel, void *to, const struct iovec *payload,
			  unsigned int count);
void cma_revoke(struct path *path);
/* Completes @datagram, whose one piece is a record of @count pieces. False if that is malformed. */
bool cma_read_descriptor(struct shm_channel *channel, unsigned int count,
			 struct cma_transfer *transfer, struct datagram *datagram);

#endif
