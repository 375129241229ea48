/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/shm/loan.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "base/clock.h"
#include "link/shm/state.h"

/* Below this, pinning pages costs more than a second copy. */
#define LEND_FROM (32 * 1024)
/* Below this, half of the copy takes less time than it does to share it. */
#define PLEAD_FROM (64 * 1024)
/* A fetch takes a millisecond at most, unless its process is stopped in the midst of it. */
#define RECALL_PATIENCE SECOND

int loan_probe(pid_t pid, uint64_t address)
{
	uint64_t word;
	struct iovec to = {.iov_base = &word, .iov_len = sizeof(word)};
	struct iovec from = bytes_at(address, sizeof(word));

	return process_vm_readv(pid, &to, 1, &from, 1, 0) < 0 ? -errno : 0;
}

void loan_configure(struct channel *channel, bool peer_fetches)
{
	channel->path.cma_mtu = LEND_MTU;
	if (channel->backend == LOCAL_CMA)
		channel->path.cma_threshold = 1;
	else
		channel->path.cma_threshold = peer_fetches ? LEND_FROM : 0;
}

void loan_write(const struct channel *channel, void *to, const struct iovec *payload,
		unsigned int count)
{
	struct loan_terms *terms = to;

	terms->seal = atomic_load_explicit(&channel->vault.seal, memory_order_relaxed);
	for (unsigned int i = 0; i < count; i++) {
		terms->pieces[i].address = (uintptr_t)payload[i].iov_base;
		terms->pieces[i].length = payload[i].iov_len;
		channel->link->report.cma_bytes += payload[i].iov_len;
	}
	channel->link->report.cma_packets++;
}

/* Only our own user's processes fetch, so no other can make us wait. */
static void await_fetch(const struct channel *channel, uint64_t seal)
{
	_Atomic uint64_t *fetching = &channel->out.memory->fetching;
	instant_t start;

	if (!seal || atomic_load(fetching) != seal || channel->peer.uid != channel->link->uid)
		return;
	start = clock_now();
	while (atomic_load(fetching) == seal && clock_now() - start < RECALL_PATIENCE &&
	       !channel_has_hung_up(channel, 0))
		sched_yield();
}

void loan_recall(struct path *path)
{
	struct channel *channel = container_of(path, struct channel, path);
	uint64_t seal = random_next(&channel->link->random);
	uint64_t old = atomic_exchange(&channel->vault.seal, seal);

	if (!channel->memory)
		return;
	atomic_store(&channel->out.memory->seal, seal);
	await_fetch(channel, old);
}

/* Describes @length lent bytes from @offset on. Returns how many pieces that takes. */
static unsigned int slice(const struct loan *loan, size_t offset, size_t length, struct iovec *from)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < loan->count && length; i++) {
		const struct loan_piece *piece = &loan->terms.pieces[i];

		if (offset >= piece->length) {
			offset -= piece->length;
			continue;
		}
		from[count] =
			bytes_at(piece->address + offset, min_u64(piece->length - offset, length));
		length -= from[count++].iov_len;
		offset = 0;
	}
	return count;
}

/* Linux finds no process once its main thread has ended. But a dead one would write no more. */
static bool lives_without_main_thread(struct channel *channel)
{
	uint64_t before = channel->produced_when_missed;

	channel->produced_when_missed = atomic_load(&channel->in.memory->produced);
	return before && before != channel->produced_when_missed;
}

static bool is_recalled(const struct loan *loan)
{
	return atomic_load(&loan->channel->in.memory->seal) != loan->terms.seal;
}

/* Reads @length lent bytes from @offset on, and the seal after them. */
static bool pull(const struct loan *loan, size_t offset, size_t length, const struct iovec *to,
		 unsigned int count)
{
	struct iovec local[PATH_MAX_CMA_PIECES + 1], remote[PATH_MAX_CMA_PIECES + 1];
	unsigned int remote_count = slice(loan, offset, length, remote);
	struct channel *channel = loan->channel;
	struct vault vault = {0};
	ssize_t copied;

	if (is_recalled(loan))
		return false;
	memcpy(local, to, count * sizeof(*to));
	local[count] = (struct iovec){.iov_base = &vault, .iov_len = sizeof(vault)};
	remote[remote_count] = bytes_at(channel->peer_vault_address, sizeof(vault));
	copied = process_vm_readv(channel->peer.pid, local, count + 1, remote, remote_count + 1, 0);
	if (copied < 0 &&
	    (errno == EPERM || (errno == ESRCH && lives_without_main_thread(channel))))
		channel->may_fetch = false;
	if (copied != (ssize_t)(length + sizeof(vault)) || vault.seal != loan->terms.seal)
		return false;
	channel->peer_key = vault.key;
	return true;
}

/* For a loan in one piece, and one place to put it. */
static bool pull_with_help(const struct loan *loan, size_t offset, struct iovec to)
{
	size_t half = to.iov_len / 2 / CACHE_LINE * CACHE_LINE;
	struct iovec ours = {to.iov_base, half};
	struct iovec theirs = {(char *)to.iov_base + half, to.iov_len - half};
	bool pulled;

	if (!plea_make(loan->channel, loan->terms.seal, loan->terms.pieces->address + offset + half,
		       theirs.iov_base, theirs.iov_len))
		return pull(loan, offset, to.iov_len, &to, 1);
	pulled = pull(loan, offset, half, &ours, 1);
	if (plea_settle(loan->channel))
		return pulled;
	return pulled && pull(loan, offset + half, theirs.iov_len, &theirs, 1);
}

static bool copy(const struct datagram *datagram, size_t offset, const struct iovec *to,
		 unsigned int count)
{
	const struct loan *loan = datagram->cma_source;
	struct channel *channel = loan->channel;
	size_t length = 0;
	bool copied;

	if (!channel->may_fetch || count > PATH_MAX_CMA_PIECES)
		return false;
	for (unsigned int i = 0; i < count; i++)
		length += to[i].iov_len;
	if (offset > datagram->cma_length || length > datagram->cma_length - offset)
		return false;
	/* Either the lender sees this and waits, or we see its recall. */
	atomic_store(&channel->in.memory->fetching, loan->terms.seal);
	if (length >= PLEAD_FROM && count == 1 && loan->count == 1)
		copied = pull_with_help(loan, offset, *to);
	else
		copied = pull(loan, offset, length, to, count);
	atomic_store_explicit(&channel->in.memory->fetching, 0, memory_order_release);
	/* Leave to read has been withdrawn. The next channel will settle for rings if it may. */
	if (!channel->may_fetch && channel->socket >= 0)
		handshake_refuse(channel, EPERM);
	return copied;
}

static bool fetch(const struct datagram *datagram, size_t offset, const struct iovec *to,
		  unsigned int count)
{
	const struct loan *loan = datagram->cma_source;

	if (likely(copy(datagram, offset, to, count)))
		return true;
	loan->channel->link->report.drop_fetch_failed++;
	return false;
}

OUT_OF_LINE bool loan_read(struct channel *channel, unsigned int count, struct loan *loan,
			   struct datagram *datagram)
{
	uint32_t size = loan_terms_size(count);
	uint64_t length = 0;

	if (count > PATH_MAX_CMA_PIECES || size > datagram->length)
		return false;
	memcpy(&loan->terms, datagram->pieces[0].iov_base, size);
	/* Checks must read our copy, which the peer cannot change. */
	atomic_signal_fence(memory_order_seq_cst);
	for (unsigned int i = 0; i < count; i++) {
		if (loan->terms.pieces[i].length > LEND_MTU - length)
			return false;
		length += loan->terms.pieces[i].length;
	}
	loan->channel = channel;
	loan->count = count;
	datagram->length -= size;
	datagram->pieces[0].iov_base = (uint8_t *)datagram->pieces[0].iov_base + size;
	datagram->pieces[0].iov_len = datagram->length;
	datagram->cma_length = length;
	datagram->fetch = fetch;
	datagram->cma_source = loan;
	return true;
}
