/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* NSCC at the receiver: the window penalty that keeps bulk senders from overflowing its ring. */
#include "transport/congestion/internal.h"

#define BULK_BYTES (16 * 1024)

void ring_penalty_count(struct grantor *grantor, struct grant *grant, uint32_t bytes)
{
	if (grant->epoch != grantor->epoch) {
		grant->epoch = grantor->epoch;
		grant->arrived = 0;
	}
	if (grant->arrived < BULK_BYTES && grant->arrived + bytes >= BULK_BYTES)
		grantor->senders++;
	grant->arrived += bytes;
	grantor->arrived += bytes;
	if (grantor->arrived / 2 < grantor->config->ring_bytes)
		return;
	grantor->epoch++;
	grantor->arrived = 0;
	grantor->senders_before = grantor->senders;
	grantor->senders = 0;
}

/* The penalty is the part of a full window that each sender must give up for all to fit. */
struct congestion_feedback ring_penalty_feedback(const struct grantor *grantor, struct grant *grant)
{
	uint64_t ring = grantor->config->ring_bytes;
	uint64_t senders = max_u32(grantor->senders, grantor->senders_before);
	uint64_t offered = senders * grantor->config->max_window;
	struct congestion_feedback feedback = {.type = UET_CC_NSCC};

	if (offered > ring)
		feedback.penalty = PENALTY_SCALE - max_u64(PENALTY_SCALE * ring / offered, 1);
	feedback.restore = grant->penalised && !feedback.penalty;
	grant->penalised = feedback.penalty > 0;
	return feedback;
}
