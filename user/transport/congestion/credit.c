/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Receiver-credit congestion control, at the sender. */
#include <uet/pds.h>

#include "transport/congestion/controllers.h"

/* A quarter of the number space, so that a target can always be told from a stale one. */
#define MOST_DEMAND (CREDIT_MASK / 4)
#define PATIENCE_ROUNDS 8
#define LEAST_PATIENCE (2 * MILLISECOND)

static void deposit(struct congestion *congestion, int64_t bytes)
{
	int64_t most = min_u32(congestion->config->max_window, INT32_MAX);
	int64_t balance = congestion->credit.balance + bytes;

	congestion->credit.balance = (int32_t)(balance < most ? balance : most);
}

/* A sender begins on speculative credit, so that a short message waits for nothing. */
void credit_init(struct congestion *congestion)
{
	congestion->credit.balance = 0;
	deposit(congestion, window_initial(congestion));
}

bool congestion_uses_credit(const struct congestion *congestion)
{
	return congestion->config->congestion == CONGESTION_RCCC ||
	       congestion->config->congestion == CONGESTION_NSCC_RCCC;
}

uint32_t congestion_credit_target(const struct congestion *congestion)
{
	int64_t wanted = (int64_t)congestion->backlog - congestion->credit.balance;
	uint64_t units = wanted > 0 ? ((uint64_t)wanted + CREDIT_UNIT - 1) / CREDIT_UNIT : 0;

	return (congestion->credit.total + (uint32_t)min_u64(units, MOST_DEMAND)) & CREDIT_MASK;
}

instant_t credit_next_send(const struct congestion *congestion, instant_t now)
{
	const struct credit *credit = &congestion->credit;

	if (credit->balance > 0)
		return now;
	if (congestion->in_flight)
		return NEVER;
	/* Only a request states our demand, so one goes unpaid if the receiver knows of none. */
	if (credit_distance(credit->total, credit->asked) <= 0)
		return now;
	return congestion->last_sent +
	       max_u64(LEAST_PATIENCE, (duration_t)(PATIENCE_ROUNDS * window_rtt(congestion)));
}

void credit_spend(struct congestion *congestion, uint32_t bytes)
{
	struct credit *credit = &congestion->credit;

	if (credit->balance > 0)
		credit->balance -= (int32_t)bytes;
	else
		credit->adrift = true;
	credit->asked = congestion_credit_target(congestion);
}

void congestion_credited(struct congestion *congestion, uint32_t total)
{
	struct credit *credit = &congestion->credit;
	int32_t units = credit_distance(credit->total, total);

	if (units < 0 && !credit->adrift)
		return;
	if (units > 0)
		deposit(congestion, (int64_t)units * CREDIT_UNIT);
	else if (units < 0)
		credit->asked = total;
	credit->total = total & CREDIT_MASK;
	credit->adrift = false;
}

void credit_acked(struct congestion *congestion, const struct congestion_ack *ack)
{
	if (ack->feedback && ack->feedback->type == UET_CC_CREDIT)
		congestion_credited(congestion, ack->feedback->credit);
	else /* This peer grants nothing, so its ACKs must do. */
		deposit(congestion, ack->bytes);
	if (!congestion->in_flight && !congestion->backlog)
		credit_init(congestion);
}
