/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The receiver's side: RCCC credit in turn to each sender, and NSCC's penalty to spare the ring. */
#include <uet/pds.h>

#include "transport/congestion/controllers.h"

/* A grant costs a frame, which is dear in software, where the link's rate is seldom known. */
#define GRANT_BYTES (16 * 1024)
#define BLIND_GRANT_BYTES (64 * 1024)
/* With no rate to go by, credit trickles at this one, and each arrival earns more than it took. */
#define BLIND_RATE (100 * 1000 * 1000)
#define BLIND_EARNING(bytes) ((bytes) + (bytes) / 4)
/* Ethernet's header, trailer, preamble and gap come on top of nominal sizes. */
#define USABLE_RATE(rate) ((rate) - (rate) / 128)
#define BULK_BYTES (16 * 1024)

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

static duration_t time_to_receive(const struct grantor *grantor, uint64_t bytes)
{
	uint64_t rate = grantor->config->link_rate;

	return bytes * 8 * SECOND / (rate ? USABLE_RATE(rate) : BLIND_RATE);
}

static void count_sender(struct grantor *grantor, struct grant *grant, uint32_t bytes)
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

void grantor_arrived(struct grantor *grantor, struct grant *grant, uint32_t bytes)
{
	if (grantor->config->ring_bytes)
		count_sender(grantor, grant, bytes);
	if (grant->credited && !grantor->config->link_rate)
		grantor->next_grant -= min_u64(grantor->next_grant,
					       time_to_receive(grantor, BLIND_EARNING(bytes)));
}

void grantor_demanded(struct grantor *grantor, struct grant *grant, uint32_t credit_target)
{
	grant->credited = true;
	grant->target = credit_target & CREDIT_MASK;
	if (credit_distance(grant->total, grant->target) <= 0)
		list_remove(&grant->active);
	else if (!list_linked(&grant->active))
		list_append(&grantor->active, &grant->active);
}

void grantor_hinted(struct grantor *grantor, struct grant *grant, uint32_t credit_target)
{
	int32_t more = credit_distance(grant->target, credit_target);

	if (grant->credited && more > 0)
		grantor_demanded(grantor, grant,
				 grant->target +
					 min_u32(more, grantor->config->max_window / CREDIT_UNIT));
}

/* The part of a full window, in 128ths, that each sender must give up for all to fit the ring. */
static uint8_t ring_penalty(const struct grantor *grantor)
{
	const struct transport_config *config = grantor->config;
	uint64_t senders = max_u32(grantor->senders, grantor->senders_before);
	uint64_t offered = senders * config->max_window;

	if (offered <= config->ring_bytes)
		return 0;
	return PENALTY_SCALE - max_u64((uint64_t)PENALTY_SCALE * config->ring_bytes / offered, 1);
}

struct congestion_feedback grantor_feedback(struct grantor *grantor, struct grant *grant)
{
	struct congestion_feedback feedback = {.type = UET_CC_NSCC};

	if (grant->credited)
		return (struct congestion_feedback){.type = UET_CC_CREDIT, .credit = grant->total};
	feedback.penalty = ring_penalty(grantor);
	feedback.restore = grant->penalised && !feedback.penalty;
	grant->penalised = feedback.penalty > 0;
	return feedback;
}

static uint32_t blind_burst(const struct transport_config *config)
{
	return min_u32(config->max_window, config->ring_bytes / 4 ?: UINT32_MAX);
}

struct grant *grantor_next(struct grantor *grantor, uint32_t *credit, instant_t now)
{
	struct grant *grant = list_first(&grantor->active, struct grant, active);
	bool blind = !grantor->config->link_rate;
	uint32_t most = blind ? BLIND_GRANT_BYTES : GRANT_BYTES;
	duration_t saved;
	uint32_t units;

	if (!grant || now < grantor->next_grant)
		return NULL;
	units = min_u32((uint32_t)credit_distance(grant->total, grant->target), most / CREDIT_UNIT);
	grant->total = (grant->total + units) & CREDIT_MASK;
	list_remove(&grant->active);
	if (grant->total != grant->target)
		list_append(&grantor->active, &grant->active);

	/* A late poll makes up for lost time, but an idle spell is not saved up. */
	saved = blind ? time_to_receive(grantor, blind_burst(grantor->config))
		      : time_to_receive(grantor, most) + grantor->config->jitter;
	grantor->next_grant = max_u64(grantor->next_grant, now - min_u64(now, saved)) +
			      time_to_receive(grantor, (uint64_t)units * CREDIT_UNIT);
	*credit = grant->total;
	return grant;
}

instant_t grantor_deadline(const struct grantor *grantor)
{
	return list_empty(&grantor->active) ? NEVER : grantor->next_grant;
}
