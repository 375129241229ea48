/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* RCCC, receiver-credit congestion control, at the sender: states demand and spends credit. */
#include "transport/congestion/internal.h"

/* A quarter of the number space, so that a target can always be told from a stale one. */
#define MAX_DEMAND (CREDIT_MASK / 4)
#define CREDIT_TIMEOUT_ROUNDS 8
#define MIN_CREDIT_TIMEOUT (2 * MILLISECOND)

static void rccc_add_credit(struct congestion *cc, int64_t bytes)
{
	int64_t most = min_u32(cc->config->max_window, INT32_MAX);
	int64_t balance = cc->credit.balance + bytes;

	cc->credit.balance = (int32_t)(balance < most ? balance : most);
}

/* A sender begins on speculative credit, so that a short message waits for nothing. */
void rccc_init(struct congestion *cc)
{
	cc->credit.balance = 0;
	rccc_add_credit(cc, cwnd_initial(cc));
}

uint32_t congestion_credit_target(const struct congestion *cc)
{
	int64_t wanted = (int64_t)cc->backlog - cc->credit.balance;
	uint64_t units = wanted > 0 ? ((uint64_t)wanted + CREDIT_UNIT - 1) / CREDIT_UNIT : 0;

	return (cc->credit.total + (uint32_t)min_u64(units, MAX_DEMAND)) & CREDIT_MASK;
}

instant_t rccc_next_send(const struct congestion *cc, instant_t now)
{
	const struct credit *credit = &cc->credit;

	if (credit->balance > 0)
		return now;
	if (cc->in_flight)
		return NEVER;
	/* Only a request states our demand, so one goes unpaid if the receiver knows of none. */
	if (credit_distance(credit->total, credit->last_target) <= 0)
		return now;
	return cc->last_sent +
	       max_u64(MIN_CREDIT_TIMEOUT, (duration_t)(CREDIT_TIMEOUT_ROUNDS * cwnd_rtt(cc)));
}

void rccc_sent(struct congestion *cc, uint32_t bytes)
{
	struct credit *credit = &cc->credit;

	if (credit->balance > 0)
		credit->balance -= (int32_t)bytes;
	else
		credit->resync = true;
	credit->last_target = congestion_credit_target(cc);
}

void congestion_credited(struct congestion *cc, uint32_t total)
{
	struct credit *credit = &cc->credit;
	int32_t units = credit_distance(credit->total, total);

	if (units < 0 && !credit->resync)
		return;
	if (units > 0)
		rccc_add_credit(cc, (int64_t)units * CREDIT_UNIT);
	else if (units < 0)
		credit->last_target = total;
	credit->total = total & CREDIT_MASK;
	credit->resync = false;
}

void rccc_acked(struct congestion *cc, const struct congestion_ack *ack)
{
	if (ack->feedback && ack->feedback->type == UET_CC_CREDIT)
		congestion_credited(cc, ack->feedback->credit);
	else /* This peer grants nothing, so its ACKs must do. */
		rccc_add_credit(cc, ack->bytes);
	if (!cc->in_flight && !cc->backlog)
		rccc_init(cc);
}
