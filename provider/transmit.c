/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* From transmit calls to requests. */
#include <endian.h>
#include <string.h>

#include "caps.h"
#include "mr.h"
#include "progress.h"
#include "transfer.h"

#define TRANSMIT_FLAGS (TX_OP_FLAGS | FI_REMOTE_CQ_DATA | FI_MORE | FI_FENCE)

struct request {
	const struct transfer *transfer;
	struct suet_sge sges[IOV_LIMIT];
};

ssize_t make_sges(const struct domain *domain, const struct iovec *iov, size_t count,
		  struct suet_sge *sges)
{
	size_t total = 0;

	if (unlikely(count > IOV_LIMIT))
		return -FI_EINVAL;
	for (size_t i = 0; i < count; i++) {
		/* The part of a buffer that no message could reach is left out. */
		size_t room = domain->max_message - min_u64(total, domain->max_message);

		sges[i].addr = (uintptr_t)iov[i].iov_base;
		sges[i].length = (uint32_t)min_u64(iov[i].iov_len, room);
		sges[i].lkey = domain->local_mr->lkey;
		total += min_u64(iov[i].iov_len, room + 1);
	}
	return (ssize_t)total;
}

static ssize_t post(struct endpoint *endpoint, const struct transfer *transfer, uint32_t parts,
		    build_fn *build, const void *what)
{
	const struct peer *peer = av_peer(endpoint->av, transfer->peer);
	bool reports = !transfer->quiet && side_reports(&endpoint->tx, transfer->flags);
	bool awaited = reports || counter_for(endpoint, transfer->kind);
	struct operation *operation = NULL;
	struct suet_qp_ex *qp = endpoint->qp;
	int error;

	if (unlikely(!peer)) {
		warn(FI_LOG_EP_DATA, "address %llu is not in the address vector",
		     (unsigned long long)transfer->peer);
		return -FI_EINVAL;
	}
	if (awaited || transfer->copy || parts > 1 || (transfer->context && !transfer->quiet)) {
		operation = operation_new(endpoint->domain, transfer->context, transfer->kind,
					  transfer->peer);
		if (unlikely(!operation))
			return -FI_ENOMEM;
		operation->report = reports;
		operation->parts = parts;
		list_append(&endpoint->tx.operations, &operation->link);
	}
	suet_wr_start(qp);
	qp->wr_id = operation ? (uintptr_t)operation : transfer->peer << WR_PEER_SHIFT | WR_SILENT;
	for (uint32_t part = 0; part < parts; part++) {
		qp->wr_flags =
			(operation ? SUET_SEND_SIGNALED : 0) | (awaited ? 0 : SUET_SEND_LAZY);
		if (!part && (transfer->flags & FI_FENCE))
			qp->wr_flags |= SUET_SEND_FENCE;
		build(endpoint, what, part);
		suet_wr_set_ru_addr(qp, peer->ah, 0);
	}
	error = suet_wr_complete(qp);
	if (likely(!error)) {
		endpoint->tx.warn_at = 0;
		if (operation)
			operation->copy = transfer->copy;
		return 0;
	}
	if (operation)
		operation_free(endpoint->domain, operation);
	if (error != ENOMEM)
		return library_failure(FI_LOG_EP_DATA, error);
	return side_is_full(endpoint, &endpoint->tx);
}

ssize_t transmit_parts(struct endpoint *endpoint, const struct transfer *transfer, uint32_t parts,
		       build_fn *build, const void *what)
{
	ssize_t result = -FI_EOPBADSTATE;

	if (unlikely(transfer->flags & ~TRANSMIT_FLAGS))
		return -FI_EBADFLAGS;
	domain_lock(endpoint->domain);
	if (likely(endpoint->enabled))
		result = post(endpoint, transfer, parts, build, what);
	domain_unlock(endpoint->domain);
	return result;
}

static void build_operation(struct suet_qp_ex *qp, const struct transfer *transfer)
{
	bool has_data = transfer->flags & FI_REMOTE_CQ_DATA;
	uint64_t key = key_on_wire(transfer->key);
	__be64 data = htobe64(transfer->data);

	if ((transfer->kind & FI_TAGGED) && has_data)
		suet_wr_send_tagged_imm64(qp, transfer->tag, data);
	else if (transfer->kind & FI_TAGGED)
		suet_wr_send_tagged(qp, transfer->tag);
	else if ((transfer->kind & FI_MSG) && has_data)
		suet_wr_send_imm64(qp, data);
	else if (transfer->kind & FI_MSG)
		suet_wr_send(qp);
	else if (transfer->kind & FI_READ)
		suet_wr_rdma_read64(qp, key, transfer->offset);
	else if (has_data)
		suet_wr_rdma_write64_imm64(qp, key, transfer->offset, data);
	else
		suet_wr_rdma_write64(qp, key, transfer->offset);
}

static bool is_copied(const struct transfer *transfer)
{
	return (transfer->flags & FI_INJECT) && !(transfer->kind & FI_READ);
}

static void build_request(struct endpoint *endpoint, const void *what, uint32_t part)
{
	const struct request *request = what;
	const struct transfer *transfer = request->transfer;
	struct suet_data_buf buffers[IOV_LIMIT];

	build_operation(endpoint->qp, transfer);
	if (!is_copied(transfer)) {
		suet_wr_set_sge_list(endpoint->qp, transfer->iov_count, request->sges);
		return;
	}
	for (size_t i = 0; i < transfer->iov_count; i++)
		buffers[i] =
			(struct suet_data_buf){transfer->iov[i].iov_base, transfer->iov[i].iov_len};
	suet_wr_set_inline_data_list(endpoint->qp, transfer->iov_count, buffers);
}

/* A send that needs no ACK to end saves a blocking MPI_Send a round trip. */
static OUT_OF_LINE ssize_t transmit_copy(struct endpoint *endpoint, const struct transfer *original,
					 size_t length)
{
	struct transfer transfer = *original;
	uint8_t *end = transfer.copy = malloc(length);
	struct request request;
	ssize_t result;

	if (!end)
		return -FI_ENOMEM;
	for (size_t i = 0; i < original->iov_count; i++)
		if (original->iov[i].iov_len)
			end = mempcpy(end, original->iov[i].iov_base, original->iov[i].iov_len);
	transfer.flags &= ~FI_INJECT;
	transfer.iov = &(struct iovec){transfer.copy, length};
	transfer.iov_count = 1;
	request.transfer = &transfer;
	make_sges(endpoint->domain, transfer.iov, 1, request.sges);
	result = transmit_parts(endpoint, &transfer, 1, build_request, &request);
	if (result)
		free(transfer.copy);
	return result;
}

ssize_t transmit(struct fid_ep *fid, const struct transfer *transfer)
{
	struct endpoint *endpoint = endpoint_of(fid);
	struct request request;
	ssize_t length =
		make_sges(endpoint->domain, transfer->iov, transfer->iov_count, request.sges);

	if (unlikely(length < 0))
		return length;
	if (unlikely(length > (is_copied(transfer) ? INJECT_SIZE : endpoint->domain->max_message)))
		return -FI_EMSGSIZE;
	if (length > INLINE_SIZE && is_copied(transfer))
		return transmit_copy(endpoint, transfer, length);
	request.transfer = transfer;
	return transmit_parts(endpoint, transfer, 1, build_request, &request);
}
