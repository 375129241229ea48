/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The calls of fi_rma(3). Remote addresses are offsets into the region. */
#include "transfer.h"

#define ACCESS(ep, direction, vector, length, to, where, region, ...) \
	transmit(ep, &(struct transfer){.kind = FI_RMA | (direction), \
					.iov = (vector),              \
					.iov_count = (length),        \
					.peer = (to),                 \
					.offset = (where),            \
					.key = (region),              \
					__VA_ARGS__})

static ssize_t access_message(struct fid_ep *ep, const struct fi_msg_rma *message,
			      uint64_t direction, uint64_t flags)
{
	size_t length = 0;

	for (size_t i = 0; i < message->iov_count; i++)
		length += message->msg_iov[i].iov_len;
	if (message->rma_iov_count != 1 || message->rma_iov->len < length)
		return -FI_EINVAL;
	return ACCESS(ep, direction, message->msg_iov, message->iov_count, message->addr,
		      message->rma_iov->addr, message->rma_iov->key, .context = message->context,
		      .data = message->data, .flags = flags);
}

static ssize_t rma_readmsg(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags)
{
	return access_message(ep, message, FI_READ, flags);
}

static ssize_t rma_readv(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
			 fi_addr_t peer, uint64_t offset, uint64_t key, void *context)
{
	return ACCESS(ep, FI_READ, iov, count, peer, offset, key, .context = context,
		      .flags = tx_flags(ep));
}

static ssize_t rma_read(struct fid_ep *ep, void *buffer, size_t length, void *desc, fi_addr_t peer,
			uint64_t offset, uint64_t key, void *context)
{
	return rma_readv(ep, ONE_IOV(buffer, length), NULL, 1, peer, offset, key, context);
}

static ssize_t rma_writemsg(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags)
{
	return access_message(ep, message, FI_WRITE, flags);
}

static ssize_t rma_writev(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
			  fi_addr_t peer, uint64_t offset, uint64_t key, void *context)
{
	return ACCESS(ep, FI_WRITE, iov, count, peer, offset, key, .context = context,
		      .flags = tx_flags(ep));
}

static ssize_t rma_write(struct fid_ep *ep, const void *buffer, size_t length, void *desc,
			 fi_addr_t peer, uint64_t offset, uint64_t key, void *context)
{
	return rma_writev(ep, ONE_IOV(buffer, length), NULL, 1, peer, offset, key, context);
}

static ssize_t rma_writedata(struct fid_ep *ep, const void *buffer, size_t length, void *desc,
			     uint64_t data, fi_addr_t peer, uint64_t offset, uint64_t key,
			     void *context)
{
	return ACCESS(ep, FI_WRITE, ONE_IOV(buffer, length), 1, peer, offset, key,
		      .context = context, .data = data, .flags = tx_flags(ep) | FI_REMOTE_CQ_DATA);
}

static ssize_t rma_inject(struct fid_ep *ep, const void *buffer, size_t length, fi_addr_t peer,
			  uint64_t offset, uint64_t key)
{
	return ACCESS(ep, FI_WRITE, ONE_IOV(buffer, length), 1, peer, offset, key, .quiet = true,
		      .flags = FI_INJECT);
}

static ssize_t rma_injectdata(struct fid_ep *ep, const void *buffer, size_t length, uint64_t data,
			      fi_addr_t peer, uint64_t offset, uint64_t key)
{
	return ACCESS(ep, FI_WRITE, ONE_IOV(buffer, length), 1, peer, offset, key, .quiet = true,
		      .data = data, .flags = FI_INJECT | FI_REMOTE_CQ_DATA);
}

struct fi_ops_rma rma_ops = {
	.size = sizeof(rma_ops),
	.read = rma_read,
	.readv = rma_readv,
	.readmsg = rma_readmsg,
	.write = rma_write,
	.writev = rma_writev,
	.writemsg = rma_writemsg,
	.inject = rma_inject,
	.writedata = rma_writedata,
	.injectdata = rma_injectdata,
};
