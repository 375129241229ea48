/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The calls of fi_msg(3) and fi_tagged(3). */
#include "transfer.h"

#define UNTAGGED (FI_MSG | FI_SEND)
#define TAGGED (FI_TAGGED | FI_SEND)

#define SEND(ep, what, vector, length, to, ...)                \
	transmit(ep, &(struct transfer){.kind = (what),        \
					.iov = (vector),       \
					.iov_count = (length), \
					.peer = (to),          \
					__VA_ARGS__})

static ssize_t message_recvmsg(struct fid_ep *ep, const struct fi_msg *message, uint64_t flags)
{
	const struct fi_msg_tagged untagged = {
		.msg_iov = message->msg_iov,
		.iov_count = message->iov_count,
		.addr = message->addr,
		.context = message->context,
	};

	return receive(ep, &untagged, FI_MSG, flags);
}

static ssize_t message_recvv(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
			     fi_addr_t peer, void *context)
{
	return message_recvmsg(ep, &(struct fi_msg){iov, NULL, count, peer, context, 0},
			       rx_flags(ep));
}

static ssize_t message_recv(struct fid_ep *ep, void *buffer, size_t length, void *desc,
			    fi_addr_t peer, void *context)
{
	return message_recvv(ep, ONE_IOV(buffer, length), NULL, 1, peer, context);
}

static ssize_t message_sendmsg(struct fid_ep *ep, const struct fi_msg *message, uint64_t flags)
{
	return SEND(ep, UNTAGGED, message->msg_iov, message->iov_count, message->addr,
		    .context = message->context, .data = message->data, .flags = flags);
}

static ssize_t message_sendv(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
			     fi_addr_t peer, void *context)
{
	return SEND(ep, UNTAGGED, iov, count, peer, .context = context, .flags = tx_flags(ep));
}

static ssize_t message_send(struct fid_ep *ep, const void *buffer, size_t length, void *desc,
			    fi_addr_t peer, void *context)
{
	return message_sendv(ep, ONE_IOV(buffer, length), NULL, 1, peer, context);
}

static ssize_t message_senddata(struct fid_ep *ep, const void *buffer, size_t length, void *desc,
				uint64_t data, fi_addr_t peer, void *context)
{
	return SEND(ep, UNTAGGED, ONE_IOV(buffer, length), 1, peer, .context = context,
		    .data = data, .flags = tx_flags(ep) | FI_REMOTE_CQ_DATA);
}

static ssize_t message_inject(struct fid_ep *ep, const void *buffer, size_t length, fi_addr_t peer)
{
	return SEND(ep, UNTAGGED, ONE_IOV(buffer, length), 1, peer, .quiet = true,
		    .flags = FI_INJECT);
}

static ssize_t message_injectdata(struct fid_ep *ep, const void *buffer, size_t length,
				  uint64_t data, fi_addr_t peer)
{
	return SEND(ep, UNTAGGED, ONE_IOV(buffer, length), 1, peer, .quiet = true, .data = data,
		    .flags = FI_INJECT | FI_REMOTE_CQ_DATA);
}

struct fi_ops_msg message_ops = {
	.size = sizeof(message_ops),
	.recv = message_recv,
	.recvv = message_recvv,
	.recvmsg = message_recvmsg,
	.send = message_send,
	.sendv = message_sendv,
	.sendmsg = message_sendmsg,
	.inject = message_inject,
	.senddata = message_senddata,
	.injectdata = message_injectdata,
};

static ssize_t tagged_recvmsg(struct fid_ep *ep, const struct fi_msg_tagged *message,
			      uint64_t flags)
{
	return receive(ep, message, FI_TAGGED, flags);
}

static ssize_t tagged_recvv(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
			    fi_addr_t peer, uint64_t tag, uint64_t ignore, void *context)
{
	return receive(ep, &(struct fi_msg_tagged){iov, NULL, count, peer, tag, ignore, context, 0},
		       FI_TAGGED, rx_flags(ep) & ~FI_MULTI_RECV);
}

static ssize_t tagged_recv(struct fid_ep *ep, void *buffer, size_t length, void *desc,
			   fi_addr_t peer, uint64_t tag, uint64_t ignore, void *context)
{
	return tagged_recvv(ep, ONE_IOV(buffer, length), NULL, 1, peer, tag, ignore, context);
}

static ssize_t tagged_sendmsg(struct fid_ep *ep, const struct fi_msg_tagged *message,
			      uint64_t flags)
{
	return SEND(ep, TAGGED, message->msg_iov, message->iov_count, message->addr,
		    .tag = message->tag, .context = message->context, .data = message->data,
		    .flags = flags);
}

static ssize_t tagged_sendv(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
			    fi_addr_t peer, uint64_t tag, void *context)
{
	return SEND(ep, TAGGED, iov, count, peer, .tag = tag, .context = context,
		    .flags = tx_flags(ep));
}

static ssize_t tagged_send(struct fid_ep *ep, const void *buffer, size_t length, void *desc,
			   fi_addr_t peer, uint64_t tag, void *context)
{
	return tagged_sendv(ep, ONE_IOV(buffer, length), NULL, 1, peer, tag, context);
}

static ssize_t tagged_senddata(struct fid_ep *ep, const void *buffer, size_t length, void *desc,
			       uint64_t data, fi_addr_t peer, uint64_t tag, void *context)
{
	return SEND(ep, TAGGED, ONE_IOV(buffer, length), 1, peer, .tag = tag, .context = context,
		    .data = data, .flags = tx_flags(ep) | FI_REMOTE_CQ_DATA);
}

static ssize_t tagged_inject(struct fid_ep *ep, const void *buffer, size_t length, fi_addr_t peer,
			     uint64_t tag)
{
	return SEND(ep, TAGGED, ONE_IOV(buffer, length), 1, peer, .tag = tag, .quiet = true,
		    .flags = FI_INJECT);
}

static ssize_t tagged_injectdata(struct fid_ep *ep, const void *buffer, size_t length,
				 uint64_t data, fi_addr_t peer, uint64_t tag)
{
	return SEND(ep, TAGGED, ONE_IOV(buffer, length), 1, peer, .tag = tag, .quiet = true,
		    .data = data, .flags = FI_INJECT | FI_REMOTE_CQ_DATA);
}

struct fi_ops_tagged tagged_ops = {
	.size = sizeof(tagged_ops),
	.recv = tagged_recv,
	.recvv = tagged_recvv,
	.recvmsg = tagged_recvmsg,
	.send = tagged_send,
	.sendv = tagged_sendv,
	.sendmsg = tagged_sendmsg,
	.inject = tagged_inject,
	.senddata = tagged_senddata,
	.injectdata = tagged_injectdata,
};
