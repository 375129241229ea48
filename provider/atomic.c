/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The calls of fi_atomic(3). Atomicity is by the element, and each is a request of its own. */
#include "mr.h"
#include "transfer.h"

#define ONE_IOC(buffer, count) (&(struct fi_ioc){(void *)(buffer), (count)})

struct array {
	const struct fi_ioc *pieces;
	size_t piece_count;
};

struct atomic {
	uint64_t family; /* 0, FI_FETCH_ATOMIC or FI_COMPARE_ATOMIC */
	enum fi_datatype type;
	enum fi_op op;
	struct array operands, comparands, results;
	struct transfer transfer;
};

static const struct {
	enum suet_atomic_type type;
	uint8_t size;
} types[] = {
	[FI_INT8] = {SUET_TYPE_INT8, 1},   [FI_UINT8] = {SUET_TYPE_UINT8, 1},
	[FI_INT16] = {SUET_TYPE_INT16, 2}, [FI_UINT16] = {SUET_TYPE_UINT16, 2},
	[FI_INT32] = {SUET_TYPE_INT32, 4}, [FI_UINT32] = {SUET_TYPE_UINT32, 4},
	[FI_INT64] = {SUET_TYPE_INT64, 8}, [FI_UINT64] = {SUET_TYPE_UINT64, 8},
	[FI_FLOAT] = {SUET_TYPE_FLOAT, 4}, [FI_DOUBLE] = {SUET_TYPE_DOUBLE, 8},
};

#define SAME_OP(name) [FI_##name] = SUET_ATOMIC_##name

static const enum suet_atomic_op ops[] = {
	SAME_OP(MIN),
	SAME_OP(MAX),
	SAME_OP(SUM),
	SAME_OP(PROD),
	SAME_OP(LOR),
	SAME_OP(LAND),
	SAME_OP(BOR),
	SAME_OP(BAND),
	SAME_OP(LXOR),
	SAME_OP(BXOR),
	SAME_OP(CSWAP),
	SAME_OP(CSWAP_NE),
	SAME_OP(CSWAP_LE),
	SAME_OP(CSWAP_LT),
	SAME_OP(CSWAP_GE),
	SAME_OP(CSWAP_GT),
	SAME_OP(MSWAP),
	[FI_ATOMIC_READ] = SUET_ATOMIC_READ,
	[FI_ATOMIC_WRITE] = SUET_ATOMIC_WRITE,
};

static int check(uint64_t family, enum fi_datatype type, enum fi_op op, size_t *count)
{
	bool bitwise = op == FI_BOR || op == FI_BAND || op == FI_BXOR || op == FI_MSWAP;

	if ((size_t)type >= ARRAY_SIZE(types) || (size_t)op >= ARRAY_SIZE(ops) ||
	    (op >= FI_CSWAP) != (family == FI_COMPARE_ATOMIC) ||
	    (op == FI_ATOMIC_READ && !family) || (bitwise && type >= FI_FLOAT))
		return -FI_EOPNOTSUPP;
	*count = MAX_ATOMIC_COUNT;
	return 0;
}

int query_atomic(struct fid_domain *domain, enum fi_datatype type, enum fi_op op,
		 struct fi_atomic_attr *attr, uint64_t flags)
{
	int error;

	if (flags & FI_TAGGED)
		return -FI_EOPNOTSUPP;
	if (flags && flags != FI_FETCH_ATOMIC && flags != FI_COMPARE_ATOMIC)
		return -FI_EBADFLAGS;
	error = check(flags, type, op, &attr->count);
	if (!error)
		attr->size = types[type].size;
	return error;
}

static size_t array_length(struct array array)
{
	size_t length = 0;

	for (size_t i = 0; i < array.piece_count; i++)
		length += min_u64(array.pieces[i].count, MAX_ATOMIC_COUNT + 1);
	return length;
}

static void *element(struct array array, size_t index, size_t size)
{
	const struct fi_ioc *piece = array.pieces;

	for (; index >= piece->count; piece++)
		index -= piece->count;
	return (char *)piece->addr + index * size;
}

static uint64_t bits_of(struct array array, size_t index, size_t size)
{
	uint64_t bits = 0;
	size_t low_end = BYTE_ORDER == BIG_ENDIAN ? sizeof(bits) - size : 0;

	memcpy((char *)&bits + low_end, element(array, index, size), size);
	return bits;
}

static void build_element(struct endpoint *endpoint, const void *what, uint32_t index)
{
	const struct atomic *atomic = what;
	uint32_t size = types[atomic->type].size;

	suet_wr_atomic(endpoint->qp, key_on_wire(atomic->transfer.key),
		       atomic->transfer.offset + (uint64_t)index * size, ops[atomic->op],
		       types[atomic->type].type,
		       atomic->op == FI_ATOMIC_READ ? 0 : bits_of(atomic->operands, index, size),
		       atomic->op >= FI_CSWAP ? bits_of(atomic->comparands, index, size) : 0);
	if (atomic->family)
		suet_wr_set_sge(endpoint->qp, endpoint->domain->local_mr->lkey,
				(uintptr_t)element(atomic->results, index, size), size);
}

static ssize_t post(struct fid_ep *ep, struct atomic *atomic)
{
	size_t count =
		array_length(atomic->op == FI_ATOMIC_READ ? atomic->results : atomic->operands);
	size_t limit;
	int error = check(atomic->family, atomic->type, atomic->op, &limit);

	if (error)
		return error;
	if (count > limit)
		return -FI_EMSGSIZE;
	if (!count || (atomic->family && array_length(atomic->results) < count) ||
	    (atomic->op >= FI_CSWAP && array_length(atomic->comparands) < count))
		return -FI_EINVAL;
	if (atomic->transfer.flags & FI_REMOTE_CQ_DATA)
		return -FI_EBADFLAGS;
	atomic->transfer.kind = FI_ATOMIC | (atomic->family ? FI_READ : FI_WRITE);
	return transmit_parts(endpoint_of(ep), &atomic->transfer, (uint32_t)count, build_element,
			      atomic);
}

static ssize_t post_message(struct fid_ep *ep, const struct fi_msg_atomic *message,
			    struct atomic *atomic, uint64_t flags)
{
	if (message->rma_iov_count != 1)
		return -FI_EINVAL;
	atomic->type = message->datatype;
	atomic->op = message->op;
	atomic->operands = (struct array){message->msg_iov, message->iov_count};
	atomic->transfer.flags = flags;
	atomic->transfer.peer = message->addr;
	atomic->transfer.context = message->context;
	atomic->transfer.offset = message->rma_iov->addr;
	atomic->transfer.key = message->rma_iov->key;
	return post(ep, atomic);
}

/* The arguments that all the vector calls share, as a message. */
#define MESSAGE(iov, count, peer, offset, key, type, op, context)                                 \
	(&(struct fi_msg_atomic){iov, NULL, count, peer, &(struct fi_rma_ioc){offset, 0, key}, 1, \
				 type, op, context, 0})

static ssize_t write_msg(struct fid_ep *ep, const struct fi_msg_atomic *message, uint64_t flags)
{
	return post_message(ep, message, &(struct atomic){0}, flags);
}

static ssize_t write_vector(struct fid_ep *ep, const struct fi_ioc *iov, void **desc, size_t count,
			    fi_addr_t peer, uint64_t offset, uint64_t key, enum fi_datatype type,
			    enum fi_op op, void *context)
{
	return write_msg(ep, MESSAGE(iov, count, peer, offset, key, type, op, context),
			 tx_flags(ep));
}

static ssize_t write_one(struct fid_ep *ep, const void *buffer, size_t count, void *desc,
			 fi_addr_t peer, uint64_t offset, uint64_t key, enum fi_datatype type,
			 enum fi_op op, void *context)
{
	return write_vector(ep, ONE_IOC(buffer, count), NULL, 1, peer, offset, key, type, op,
			    context);
}

static ssize_t inject(struct fid_ep *ep, const void *buffer, size_t count, fi_addr_t peer,
		      uint64_t offset, uint64_t key, enum fi_datatype type, enum fi_op op)
{
	return post_message(ep,
			    MESSAGE(ONE_IOC(buffer, count), 1, peer, offset, key, type, op, NULL),
			    &(struct atomic){.transfer.quiet = true}, 0);
}

static ssize_t fetch_msg(struct fid_ep *ep, const struct fi_msg_atomic *message,
			 struct fi_ioc *results, void **result_desc, size_t result_count,
			 uint64_t flags)
{
	struct atomic atomic = {.family = FI_FETCH_ATOMIC, .results = {results, result_count}};

	return post_message(ep, message, &atomic, flags);
}

static ssize_t fetch_vector(struct fid_ep *ep, const struct fi_ioc *iov, void **desc, size_t count,
			    struct fi_ioc *results, void **result_desc, size_t result_count,
			    fi_addr_t peer, uint64_t offset, uint64_t key, enum fi_datatype type,
			    enum fi_op op, void *context)
{
	return fetch_msg(ep, MESSAGE(iov, count, peer, offset, key, type, op, context), results,
			 NULL, result_count, tx_flags(ep));
}

static ssize_t fetch_one(struct fid_ep *ep, const void *buffer, size_t count, void *desc,
			 void *result, void *result_desc, fi_addr_t peer, uint64_t offset,
			 uint64_t key, enum fi_datatype type, enum fi_op op, void *context)
{
	return fetch_vector(ep, ONE_IOC(buffer, count), NULL, 1, ONE_IOC(result, count), NULL, 1,
			    peer, offset, key, type, op, context);
}

static ssize_t compare_msg(struct fid_ep *ep, const struct fi_msg_atomic *message,
			   const struct fi_ioc *comparands, void **compare_desc,
			   size_t compare_count, struct fi_ioc *results, void **result_desc,
			   size_t result_count, uint64_t flags)
{
	struct atomic atomic = {
		.family = FI_COMPARE_ATOMIC,
		.comparands = {comparands, compare_count},
		.results = {results, result_count},
	};

	return post_message(ep, message, &atomic, flags);
}

static ssize_t compare_vector(struct fid_ep *ep, const struct fi_ioc *iov, void **desc,
			      size_t count, const struct fi_ioc *comparands, void **compare_desc,
			      size_t compare_count, struct fi_ioc *results, void **result_desc,
			      size_t result_count, fi_addr_t peer, uint64_t offset, uint64_t key,
			      enum fi_datatype type, enum fi_op op, void *context)
{
	return compare_msg(ep, MESSAGE(iov, count, peer, offset, key, type, op, context),
			   comparands, NULL, compare_count, results, NULL, result_count,
			   tx_flags(ep));
}

static ssize_t compare_one(struct fid_ep *ep, const void *buffer, size_t count, void *desc,
			   const void *comparand, void *compare_desc, void *result,
			   void *result_desc, fi_addr_t peer, uint64_t offset, uint64_t key,
			   enum fi_datatype type, enum fi_op op, void *context)
{
	return compare_vector(ep, ONE_IOC(buffer, count), NULL, 1, ONE_IOC(comparand, count), NULL,
			      1, ONE_IOC(result, count), NULL, 1, peer, offset, key, type, op,
			      context);
}

static int write_valid(struct fid_ep *ep, enum fi_datatype type, enum fi_op op, size_t *count)
{
	return check(0, type, op, count);
}

static int fetch_valid(struct fid_ep *ep, enum fi_datatype type, enum fi_op op, size_t *count)
{
	return check(FI_FETCH_ATOMIC, type, op, count);
}

static int compare_valid(struct fid_ep *ep, enum fi_datatype type, enum fi_op op, size_t *count)
{
	return check(FI_COMPARE_ATOMIC, type, op, count);
}

struct fi_ops_atomic atomic_ops = {
	.size = sizeof(atomic_ops),
	.write = write_one,
	.writev = write_vector,
	.writemsg = write_msg,
	.inject = inject,
	.readwrite = fetch_one,
	.readwritev = fetch_vector,
	.readwritemsg = fetch_msg,
	.compwrite = compare_one,
	.compwritev = compare_vector,
	.compwritemsg = compare_msg,
	.writevalid = write_valid,
	.readwritevalid = fetch_valid,
	.compwritevalid = compare_valid,
};
