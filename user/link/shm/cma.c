/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The sender's side of cross-memory attach (CMA): choosing, describing and revoking transfers. */
#include "link/shm/cma.h"

#include <sched.h>

#include "base/clock.h"
#include "link/shm/shm_link.h"

/* Below this, pinning pages costs more than a second copy. */
#define CMA_THRESHOLD (32 * 1024)
/* A fetch takes a millisecond at most, unless its process is stopped in the midst of it. */
#define REVOKE_TIMEOUT SECOND

int cma_probe(pid_t pid, uint64_t address)
{
	uint64_t word;
	struct iovec to = {.iov_base = &word, .iov_len = sizeof(word)};
	struct iovec from = iovec_at(address, sizeof(word));

	return process_vm_readv(pid, &to, 1, &from, 1, 0) < 0 ? -errno : 0;
}

void cma_configure(struct shm_channel *channel, bool peer_fetches)
{
	channel->path.cma_mtu = CMA_MTU;
	if (channel->backend == SUET_LOCAL_CMA)
		channel->path.cma_threshold = 1;
	else
		channel->path.cma_threshold = peer_fetches ? CMA_THRESHOLD : 0;
}

void cma_write_descriptor(const struct shm_channel *channel, void *to, const struct iovec *payload,
			  unsigned int count)
{
	struct cma_descriptor *descriptor = to;

	descriptor->token = atomic_load_explicit(&channel->secret.token, memory_order_relaxed);
	for (unsigned int i = 0; i < count; i++) {
		descriptor->pieces[i].address = (uintptr_t)payload[i].iov_base;
		descriptor->pieces[i].length = payload[i].iov_len;
	}
}

/* Only our own user's processes fetch, so no other can make us wait. */
static void cma_await_fetch(const struct shm_channel *channel, uint64_t token)
{
	_Atomic uint64_t *fetching = &channel->out.memory->fetching;
	instant_t start;

	if (!token || atomic_load(fetching) != token || channel->peer.uid != channel->link->uid)
		return;
	start = clock_now();
	while (atomic_load(fetching) == token && clock_now() - start < REVOKE_TIMEOUT &&
	       !socket_has_hung_up(channel->socket, 0))
		sched_yield();
}

void cma_revoke(struct path *path)
{
	struct shm_channel *channel = container_of(path, struct shm_channel, path);
	uint64_t token = random_next(&channel->link->random);
	uint64_t old = atomic_exchange(&channel->secret.token, token);

	if (!channel->memory)
		return;
	atomic_store(&channel->out.memory->token, token);
	cma_await_fetch(channel, old);
}
