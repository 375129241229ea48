/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Message ids, of which a flow has 65,536. They are given out in a cycle. A message that outlasts
 * its packets (a read, a deferred send, an abort) is indexed, and the cycle steps over its id. Any
 * other has an unanswered segment, so the cycle stops short of the oldest segment's id.
 */
#include "transport/ses/sender/sender.h"

struct message *message_find(const struct ses_flow *flow, uint16_t id)
{
	return table_find_entry(&flow_ses(flow)->message_table, flow_key(&flow->base, id),
				struct message, ses.by_id);
}

bool message_assign_id(struct message *message)
{
	struct ses_flow *flow = message->ses.flow;
	const struct segment *oldest = flow_next_segment(&flow->base, NULL);

	do {
		if (unlikely(oldest && oldest->oldest_id == flow->next_id))
			return false;
		message->ses.id = flow->next_id++;
	} while (unlikely(flow->indexed) && message_find(flow, message->ses.id));
	return true;
}

void message_index(struct message *message)
{
	struct ses_message *ses = &message->ses;

	if (ses->indexed)
		return;
	ses->indexed = true;
	ses->flow->indexed++;
	table_insert(&flow_ses(ses->flow)->message_table, &ses->by_id,
		     flow_key(&ses->flow->base, ses->id));
}

void message_unindex(struct message *message)
{
	struct ses_message *ses = &message->ses;

	if (likely(!ses->indexed))
		return;
	ses->indexed = false;
	ses->flow->indexed--;
	table_remove(&flow_ses(ses->flow)->message_table, &ses->by_id);
}
