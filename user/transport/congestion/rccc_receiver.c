/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* RCCC at the receiver: grants credit to its senders round robin, at the link's rate. */
#include "transport/congestion/internal.h"

/* A grant costs a frame, which is dear in software, where the link's rate is seldom known. */
#define GRANT_BYTES (16 * 1024)
#define FALLBACK_GRANT_BYTES (64 * 1024)
/* With no rate to go by, credit trickles at this one, and each arrival earns more than it took. */
#define FALLBACK_RATE (100 * 1000 * 1000)
#define ARRIVAL_CREDIT(bytes) ((bytes) + (bytes) / 4)
/* Ethernet's header, trailer, preamble and gap come on top of nominal sizes. */
#define USABLE_RATE(rate) ((rate) - (rate) / 128)

void grantor_init(struct grantor *grantor, const struct transport_config *config)
{
	*grantor = (struct grantor){.config = config};
	list_init(&grantor->active);
}

void grant_init(struct grant *grant)
{
	*grant = (struct grant){0};
	list_init(&grant->active);
}

void grant_release(struct grant *grant)
{
	list_remove(&grant->active);
}

static duration_t grantor_wire_time(const struct grantor *grantor, uint64_t bytes)
{
	uint64_t rate = grantor->config->link_rate;

	return bytes * 8 * SECOND / (rate ? USABLE_RATE(rate) : FALLBACK_RATE);
}

void grantor_arrived(struct grantor *grantor, struct grant *grant, uint32_t bytes)
{
	if (grantor->config->ring_bytes)
		ring_penalty_count(grantor, grant, bytes);
	if (grant->uses_credit && !grantor->config->link_rate)
		grantor->next_grant -= min_u64(grantor->next_grant,
					       grantor_wire_time(grantor, ARRIVAL_CREDIT(bytes)));
}

void grantor_demanded(struct grantor *grantor, struct grant *grant, uint32_t credit_target)
{
	grant->uses_credit = true;
	grant->target = credit_target & CREDIT_MASK;
	if (credit_distance(grant->total, grant->target) <= 0)
		list_remove(&grant->active);
	else if (!list_linked(&grant->active))
		list_append(&grantor->active, &grant->active);
}

void grantor_hinted(struct grantor *grantor, struct grant *grant, uint32_t credit_target)
{
	int32_t more = credit_distance(grant->target, credit_target);

	if (grant->uses_credit && more > 0)
		grantor_demanded(grantor, grant,
				 grant->target +
					 min_u32(more, grantor->config->max_window / CREDIT_UNIT));
}

struct congestion_feedback grantor_feedback(struct grantor *grantor, struct grant *grant)
{
	if (grant->uses_credit)
		return (struct congestion_feedback){.type = UET_CC_CREDIT, .credit = grant->total};
	return ring_penalty_feedback(grantor, grant);
}

struct grant *grantor_next(struct grantor *grantor, uint32_t *credit, instant_t now)
{
	const struct transport_config *config = grantor->config;
	struct grant *grant = list_first(&grantor->active, struct grant, active);
	uint32_t most = config->link_rate ? GRANT_BYTES : FALLBACK_GRANT_BYTES;
	uint32_t burst = min_u32(config->max_window, config->ring_bytes / 4 ?: UINT32_MAX);
	duration_t saved;
	uint32_t units;

	if (!grant || now < grantor->next_grant)
		return NULL;
	units = min_u32((uint32_t)credit_distance(grant->total, grant->target), most / CREDIT_UNIT);
	grant->total = (grant->total + units) & CREDIT_MASK;
	list_remove(&grant->active);
	if (grant->total != grant->target)
		list_append(&grantor->active, &grant->active);

	/* A late poll makes up for lost time, but idle time is not saved up. */
	saved = config->link_rate ? grantor_wire_time(grantor, most) + config->jitter
				  : grantor_wire_time(grantor, burst);
	grantor->next_grant = max_u64(grantor->next_grant, now - min_u64(now, saved)) +
			      grantor_wire_time(grantor, (uint64_t)units * CREDIT_UNIT);
	*credit = grant->total;
	return grant;
}

instant_t grantor_deadline(const struct grantor *grantor)
{
	return list_empty(&grantor->active) ? NEVER : grantor->next_grant;
}
