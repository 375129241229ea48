/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Atomic operations, done with the CPU's own so that the target's threads can join in. */
#include "transport/ses/receiver/receiver.h"
#include "wire/encode.h"

enum order {
	LESS = 1,
	EQUAL = 2,
	GREATER = 4,
	UNORDERED = 8,
};

static bool is_real(uint8_t type)
{
	return type >= UET_TYPE_FLOAT;
}

static double to_real(uint64_t bits, uint8_t type)
{
	union {
		uint32_t bits;
		float value;
	} narrow = {(uint32_t)bits};
	union {
		uint64_t bits;
		double value;
	} wide = {bits};

	return type == UET_TYPE_FLOAT ? narrow.value : wide.value;
}

/* A double holds the sum or product of two floats well enough to round to the right float. */
static uint64_t from_real(double value, uint8_t type)
{
	union {
		float value;
		uint32_t bits;
	} narrow = {(float)value};
	union {
		double value;
		uint64_t bits;
	} wide = {value};

	return type == UET_TYPE_FLOAT ? narrow.bits : wide.bits;
}

static enum order atomic_compare(uint64_t a, uint64_t b, uint8_t type)
{
	if (is_real(type)) {
		double x = to_real(a, type), y = to_real(b, type);

		if (x == y)
			return EQUAL;
		if (x < y)
			return LESS;
		return x > y ? GREATER : UNORDERED;
	}
	/* The signed types have even numbers. With the sign bit flipped they sort as unsigned. */
	if (!(type & 1)) {
		uint64_t sign = 1ULL << ((8U << (type >> 1)) - 1);

		a ^= sign;
		b ^= sign;
	}
	if (a == b)
		return EQUAL;
	return a < b ? LESS : GREATER;
}

static uint64_t atomic_arithmetic(const struct atomic_operation *atomic, uint64_t old)
{
	uint64_t operand = atomic->operand;
	double x, y;

	if (!is_real(atomic->type)) {
		if (atomic->op == UET_AMO_PROD)
			return old * operand;
		return atomic->op == UET_AMO_SUM ? old + operand : old - operand;
	}
	x = to_real(old, atomic->type);
	y = to_real(operand, atomic->type);
	if (atomic->op == UET_AMO_PROD)
		return from_real(x * y, atomic->type);
	return from_real(atomic->op == UET_AMO_SUM ? x + y : x - y, atomic->type);
}

static uint64_t atomic_logic(const struct atomic_operation *atomic, uint64_t old)
{
	bool a = atomic_compare(old, 0, atomic->type) != EQUAL;
	bool b = atomic_compare(atomic->operand, 0, atomic->type) != EQUAL;
	bool result = a != b;

	if (atomic->op == UET_AMO_LOR)
		result = a || b;
	else if (atomic->op == UET_AMO_LAND)
		result = a && b;
	return is_real(atomic->type) ? from_real(result, atomic->type) : result;
}

static uint64_t atomic_combine(const struct atomic_operation *atomic, uint64_t old)
{
	/* How the compare value must stand to the old one for a swap. */
	static const uint8_t swaps_if[] = {
		[UET_AMO_CSWAP] = EQUAL,
		[UET_AMO_CSWAP_NE] = LESS | GREATER | UNORDERED,
		[UET_AMO_CSWAP_LE] = LESS | EQUAL,
		[UET_AMO_CSWAP_LT] = LESS,
		[UET_AMO_CSWAP_GE] = GREATER | EQUAL,
		[UET_AMO_CSWAP_GT] = GREATER,
	};
	uint64_t operand = atomic->operand;

	switch (atomic->op) {
	case UET_AMO_MIN:
		return atomic_compare(operand, old, atomic->type) == LESS ? operand : old;
	case UET_AMO_MAX:
		return atomic_compare(operand, old, atomic->type) == GREATER ? operand : old;
	case UET_AMO_SUM:
	case UET_AMO_DIFF:
	case UET_AMO_PROD:
		return atomic_arithmetic(atomic, old);
	case UET_AMO_LOR:
	case UET_AMO_LAND:
	case UET_AMO_LXOR:
		return atomic_logic(atomic, old);
	case UET_AMO_BOR:
		return old | operand;
	case UET_AMO_BAND:
		return old & operand;
	case UET_AMO_BXOR:
		return old ^ operand;
	case UET_AMO_READ:
		return old;
	case UET_AMO_WRITE:
		return operand;
	case UET_AMO_MSWAP:
		return (operand & atomic->compare) | (old & ~atomic->compare);
	default:
		return atomic_compare(atomic->compare, old, atomic->type) & swaps_if[atomic->op]
			       ? operand
			       : old;
	}
}

#define DEFINE_APPLY(bits)                                                                      \
	static uint64_t atomic_apply##bits(const struct atomic_operation *atomic, void *memory) \
	{                                                                                       \
		uint##bits##_t *element = memory, new;                                          \
		uint##bits##_t old = __atomic_load_n(element, __ATOMIC_SEQ_CST);                \
                                                                                                \
		do                                                                              \
			new = atomic_combine(atomic, old);                                      \
		while (new != old &&                                                            \
		       !__atomic_compare_exchange_n(element, &old, new, true, __ATOMIC_SEQ_CST, \
						    __ATOMIC_SEQ_CST));                         \
		return old;                                                                     \
	}
DEFINE_APPLY(8)
DEFINE_APPLY(16)
DEFINE_APPLY(32)
DEFINE_APPLY(64)

static uint64_t atomic_apply(const struct atomic_operation *atomic, void *memory, uint32_t width)
{
	switch (width) {
	case 1:
		return atomic_apply8(atomic, memory);
	case 2:
		return atomic_apply16(atomic, memory);
	case 4:
		return atomic_apply32(atomic, memory);
	default:
		return atomic_apply64(atomic, memory);
	}
}

static uint8_t atomic_check(const struct task *task, const struct uet_ses_atomic *header)
{
	uint32_t width = uet_atomic_width(header->datatype), length = task->payload.length;
	uint8_t op = header->opcode;
	bool bitwise = op == UET_AMO_BOR || op == UET_AMO_BAND || op == UET_AMO_BXOR ||
		       op == UET_AMO_MSWAP;
	bool compares = uet_atomic_compares(op);

	if (!width)
		return UET_RC_AMO_UNSUPPORTED_DT;
	if (op > UET_AMO_MSWAP || (bitwise && is_real(header->datatype)))
		return UET_RC_AMO_UNSUPPORTED_OP;
	if (compares || task->header->opcode == UET_OP_FETCHING_ATOMIC) {
		if (length != (compares ? 2 * UET_ATOMIC_SLOT_SIZE : width) ||
		    length != task->request.length)
			return UET_RC_AMO_UNSUPPORTED_SIZE;
	}
	return length % width ? UET_RC_AMO_UNSUPPORTED_SIZE : UET_RC_OK;
}

/* Takes the next operand, from the end of a slot that is @slot bytes long. */
static uint64_t take_operand(struct payload *payload, uint32_t slot, uint32_t width)
{
	uint8_t bytes[UET_ATOMIC_SLOT_SIZE] = {0};

	payload_take(payload, bytes, slot);
	return decode_number(bytes + slot - width, width);
}

OUT_OF_LINE void atomic_execute(struct task *task)
{
	struct reply *reply = task->reply;
	struct atomic_operation atomic = {0};
	struct uet_ses_atomic header;
	uint8_t code = UET_RC_AMO_UNSUPPORTED_SIZE, *memory;
	uint32_t width, slot;
	uint64_t old = 0;

	if (!task->payload.cma && payload_take(&task->payload, &header, sizeof(header)))
		code = atomic_check(task, &header);
	if (code != UET_RC_OK) {
		task_refuse(task, code);
		return;
	}
	if (!task_fits(task, task->payload.length) ||
	    !task_access(task, task->request.offset, uet_atomic_span(&header, task->request.length),
			 &memory))
		return;
	width = uet_atomic_width(header.datatype);
	if (((uintptr_t)memory + task->header->message_offset) & (width - 1)) {
		task_refuse(task, UET_RC_AMO_UNALIGNED);
		return;
	}

	atomic.op = header.opcode;
	atomic.type = header.datatype;
	slot = uet_atomic_compares(atomic.op) ? UET_ATOMIC_SLOT_SIZE : width;
	if (uet_atomic_compares(atomic.op))
		atomic.compare = take_operand(&task->payload, slot, width);
	for (uint32_t at = task->header->message_offset; task->payload.length; at += width) {
		atomic.operand = take_operand(&task->payload, slot, width);
		old = atomic_apply(&atomic, memory + at, width);
	}
	if (task->header->opcode == UET_OP_FETCHING_ATOMIC) {
		task_respond(task, UET_RESPONSE_WITH_DATA);
		reply->has_data = true;
		reply->data_length = width;
		encode_number(reply->data, old, width);
	}
}
