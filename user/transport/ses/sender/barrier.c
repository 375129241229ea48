/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Ordering barriers. On ROD a target that defers a send refuses what follows it to the same QP.
 * Those messages, and new ones, wait behind a barrier to be sent in their order.
 */
#include "transport/ses/sender/sender.h"

struct barrier *barrier_find(const struct ses_flow *flow, uint32_t qpn)
{
	list_for_each (barrier, &flow->barriers, struct barrier, of_flow)
		if (barrier->qpn == qpn)
			return barrier;
	return NULL;
}

bool barrier_raise(struct ses_flow *flow, uint32_t qpn)
{
	struct barrier *barrier;

	if (barrier_find(flow, qpn))
		return true;
	barrier = pool_get(&flow_ses(flow)->barrier_pool);
	if (!barrier)
		return false;
	*barrier = (struct barrier){.qpn = qpn, .psn = flow_next_psn(&flow->base), .changed = true};
	list_append(&flow->barriers, &barrier->of_flow);
	return true;
}

OUT_OF_LINE void barrier_wake(struct ses_flow *flow, uint32_t qpn)
{
	struct barrier *barrier = barrier_find(flow, qpn);

	if (barrier)
		barrier->changed = true;
	flow_wake(&flow->base);
}

void barrier_remove(struct ses_flow *flow, struct barrier *barrier)
{
	list_remove(&barrier->of_flow);
	pool_put(&flow_ses(flow)->barrier_pool, barrier);
}

bool barrier_orders(const struct message *message)
{
	const struct ses_message *ses = &message->ses;

	return message_is_paused(message) && ses->flow->base.mode == DELIVERY_ROD &&
	       !(ses->overtakable && ses->state & (MESSAGE_DEFERRED | MESSAGE_RESUMED));
}
