/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The receiver's side of CMA: checks a transfer's descriptor, and copies its payload. */
#include "link/shm/handshake.h"
#include "link/shm/shm_link.h"

/* Below this, half of the copy takes less time than it does to share it. */
#define ASSIST_THRESHOLD (64 * 1024)

/* Describes @length CMA bytes from @offset on. Returns how many pieces that takes. */
static unsigned int cma_slice(const struct cma_transfer *transfer, size_t offset, size_t length,
			      struct iovec *from)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < transfer->count && length; i++) {
		const struct cma_piece *piece = &transfer->descriptor.pieces[i];

		if (offset >= piece->length) {
			offset -= piece->length;
			continue;
		}
		from[count] =
			iovec_at(piece->address + offset, min_u64(piece->length - offset, length));
		length -= from[count++].iov_len;
		offset = 0;
	}
	return count;
}

/* Linux finds no process once its main thread has ended. But a dead one would write no more. */
static bool cma_sender_lacks_main_thread(struct shm_channel *channel)
{
	uint64_t before = channel->produced_when_missed;

	channel->produced_when_missed = atomic_load(&channel->in.memory->produced);
	return before && before != channel->produced_when_missed;
}

/* Reads @length CMA bytes from @offset on, and the token after them. */
static bool cma_read(const struct cma_transfer *transfer, size_t offset, size_t length,
		     const struct iovec *to, unsigned int count)
{
	struct iovec local[PATH_MAX_CMA_PIECES + 1], remote[PATH_MAX_CMA_PIECES + 1];
	unsigned int remote_count = cma_slice(transfer, offset, length, remote);
	struct shm_channel *channel = transfer->channel;
	struct cma_secret secret = {0};
	ssize_t copied;

	if (atomic_load(&channel->in.memory->token) != transfer->descriptor.token)
		return false; /* revoked */
	memcpy(local, to, count * sizeof(*to));
	local[count] = (struct iovec){.iov_base = &secret, .iov_len = sizeof(secret)};
	remote[remote_count] = iovec_at(channel->peer_secret_address, sizeof(secret));
	copied = process_vm_readv(channel->peer.pid, local, count + 1, remote, remote_count + 1, 0);
	if (copied < 0 &&
	    (errno == EPERM || (errno == ESRCH && cma_sender_lacks_main_thread(channel))))
		channel->may_fetch = false;
	if (copied != (ssize_t)(length + sizeof(secret)) ||
	    secret.token != transfer->descriptor.token)
		return false;
	channel->peer_key = secret.key;
	return true;
}

/* For a transfer in one piece, and one place to put it. */
static bool cma_read_assisted(const struct cma_transfer *transfer, size_t offset, struct iovec to)
{
	size_t half = to.iov_len / 2 / CACHE_LINE * CACHE_LINE;
	struct iovec ours = {to.iov_base, half};
	struct iovec theirs = {(char *)to.iov_base + half, to.iov_len - half};
	bool copied;

	if (!assist_start(transfer->channel, transfer->descriptor.token,
			  transfer->descriptor.pieces->address + offset + half, theirs.iov_base,
			  theirs.iov_len))
		return cma_read(transfer, offset, to.iov_len, &to, 1);
	copied = cma_read(transfer, offset, half, &ours, 1);
	if (assist_finish(transfer->channel))
		return copied;
	return copied && cma_read(transfer, offset + half, theirs.iov_len, &theirs, 1);
}

static bool cma_copy(const struct datagram *datagram, size_t offset, const struct iovec *to,
		     unsigned int count)
{
	const struct cma_transfer *transfer = datagram->cma_source;
	struct shm_channel *channel = transfer->channel;
	size_t length = 0;
	bool copied;

	if (!channel->may_fetch || count > PATH_MAX_CMA_PIECES)
		return false;
	for (unsigned int i = 0; i < count; i++)
		length += to[i].iov_len;
	if (offset > datagram->cma_length || length > datagram->cma_length - offset)
		return false;
	/* Either the sender sees this and waits, or we see its revoke. */
	atomic_store(&channel->in.memory->fetching, transfer->descriptor.token);
	if (length >= ASSIST_THRESHOLD && count == 1 && transfer->count == 1)
		copied = cma_read_assisted(transfer, offset, *to);
	else
		copied = cma_read(transfer, offset, length, to, count);
	atomic_store_explicit(&channel->in.memory->fetching, 0, memory_order_release);
	/* Permission to read has been withdrawn. The next channel will use rings if it may. */
	if (!channel->may_fetch && channel->socket >= 0)
		handshake_reject(channel, EPERM);
	return copied;
}

static bool cma_fetch(const struct datagram *datagram, size_t offset, const struct iovec *to,
		      unsigned int count)
{
	const struct cma_transfer *transfer = datagram->cma_source;

	if (likely(cma_copy(datagram, offset, to, count)))
		return true;
	transfer->channel->link->report.drop_fetch_failed++;
	return false;
}

OUT_OF_LINE bool cma_read_descriptor(struct shm_channel *channel, unsigned int count,
				     struct cma_transfer *transfer, struct datagram *datagram)
{
	uint32_t size = cma_descriptor_size(count);
	uint64_t length = 0;

	if (count > PATH_MAX_CMA_PIECES || size > datagram->length)
		return false;
	memcpy(&transfer->descriptor, datagram->pieces[0].iov_base, size);
	/* Checks must read our copy, which the peer cannot change. */
	atomic_signal_fence(memory_order_seq_cst);
	for (unsigned int i = 0; i < count; i++) {
		if (transfer->descriptor.pieces[i].length > CMA_MTU - length)
			return false;
		length += transfer->descriptor.pieces[i].length;
	}
	transfer->channel = channel;
	transfer->count = count;
	datagram->length -= size;
	datagram->pieces[0].iov_base = (uint8_t *)datagram->pieces[0].iov_base + size;
	datagram->pieces[0].iov_len = datagram->length;
	datagram->cma_length = length;
	datagram->fetch = cma_fetch;
	datagram->cma_source = transfer;
	return true;
}
