/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "plan.h"

#include <suet/send.h>

#define MAX_WINDOW 1024
#define WINDOW_BYTES (8 << 20)
#define OFFLOAD_BYTES (256 << 10)

const char *plan_error(const struct plan *plan)
{
	bool chain = plan->operation == OP_CHAIN;

	if (plan->operation > OP_CHAIN || plan->qp > PLAN_UD || !plan->pieces ||
	    plan->pieces > SUET_MAX_PIECES)
		return "the test is unknown; run the same release at both ends";
	if (!chain && (plan->pieces > 1 || plan->flags & PLAN_UNCHAINED))
		return "--pieces and --unchained are for chain-lat and chain-bw";
	if (chain && !plan->size)
		return "the pieces of a chain need a --size of 1 at least";
	if (plan_message_bytes(plan) > MAX_MESSAGE_SIZE)
		return "a message may have 1G at most; lower --size or --pieces";
	if (plan->operation == OP_ATOMIC && plan->size != 4 && plan->size != 8)
		return "an atomic has a --size of 4 or 8";
	if (plan->qp == PLAN_UD && plan->operation != OP_SEND)
		return "a UD QP can only send; run send-lat or send-bw, or use --qp ru or rc";
	if (plan->flags & PLAN_OFFLOAD && (plan->qp != PLAN_RU || plan->operation == OP_SEND))
		return "--offload is for RDMA tests on --qp ru";
	if (!(plan->flags & PLAN_FOREIGN))
		return NULL;
	if (plan->qp != PLAN_RU)
		return "without a perf server only --qp ru needs no set-up; leave out --qp or --rkey";
	if (plan->flags & PLAN_CHECK && (plan->operation == OP_SEND || plan->operation == OP_READ))
		return "only a perf server can --check sends and reads; leave out --check or --rkey";
	return NULL;
}

size_t plan_span(const struct plan *plan)
{
	return plan_message_bytes(plan) * (plan->operation == OP_CHAIN ? 2 : 1);
}

uint32_t plan_window(const struct plan *plan)
{
	uint64_t by_bytes = WINDOW_BYTES / max_u64(plan_message_bytes(plan), 1);

	if (!(plan->flags & PLAN_BANDWIDTH))
		return 1;
	return max_u64(min_u64(by_bytes, MAX_WINDOW / plan->pieces), 2);
}

uint32_t plan_slots(const struct plan *plan)
{
	uint32_t window = plan_window(plan);

	if (!(plan->flags & PLAN_CHECK) || plan->flags & PLAN_FOREIGN ||
	    plan->operation == OP_CHAIN)
		return 1;
	/* A receive owns its slot, and a second stands ready while the first is being checked. */
	if (plan->operation == OP_SEND)
		return 2 * window;
	if (plan->flags & PLAN_OFFLOAD)
		window = min_u32(window, max_u32(OFFLOAD_BYTES / max_u32(plan->size, 1), 1));
	return min_u32(window, MAX_BATCH);
}

bool plan_is_numbered(const struct plan *plan)
{
	if (plan->operation == OP_SEND)
		return plan->flags & PLAN_CHECK || plan->qp == PLAN_UD;
	return plan->flags & PLAN_ECHO;
}
