/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Hands each event to the controllers that the configuration names. */
#include <uet/pds.h>

#include "transport/congestion/controllers.h"

/* About 256 over the golden ratio: successive values spread evenly. */
#define DITHER_STEP 159

static bool is_fixed(const struct congestion *congestion)
{
	return congestion->config->congestion == CONGESTION_NONE;
}

void congestion_init(struct congestion *congestion, const struct transport_config *config,
		     uint32_t mtu, instant_t now)
{
	*congestion = (struct congestion){
		.config = config,
		.mtu = mtu,
		.last_sent = now,
		.nscc = {.base_rtt = (float)config->base_rtt, .starting = true},
	};
	congestion->window = is_fixed(congestion) ? config->max_window : window_initial(congestion);
	credit_init(congestion);
}

static instant_t window_next_send(const struct congestion *congestion, instant_t now)
{
	uint32_t mtu = congestion->mtu;
	uint32_t next = min_u64(congestion->backlog, mtu);

	if (congestion->in_flight)
		return congestion->in_flight + mtu - mtu * congestion->dither / 256 <=
				       congestion->window
			       ? now
			       : NEVER;
	if (congestion->window >= next || is_fixed(congestion))
		return now;
	return congestion->last_sent +
	       (duration_t)(window_rtt(congestion) * (float)next / (float)congestion->window);
}

instant_t congestion_next_send(struct congestion *congestion, instant_t now)
{
	instant_t when = window_next_send(congestion, now);

	if (unlikely(congestion_uses_credit(congestion)))
		return max_u64(when, credit_next_send(congestion, now));
	return when;
}

void congestion_sent(struct congestion *congestion, uint32_t bytes, instant_t now)
{
	drops_sent(congestion, bytes, now);
	congestion->last_sent = now;
	if (unlikely(congestion_uses_credit(congestion)))
		credit_spend(congestion, bytes);
}

void congestion_acked(struct congestion *congestion, const struct congestion_ack *ack,
		      instant_t now)
{
	float usual = congestion->nscc.delay;
	float delay = nscc_measure(congestion, ack);

	if (ack->sent && (ack->marked || delay > 2 * usual + window_target(congestion)))
		spray_avoid(congestion, ack->entropy, false, now);
	else if (ack->sent)
		spray_recycle(congestion, ack->entropy);
	if (is_fixed(congestion))
		return;
	if (congestion_uses_credit(congestion))
		credit_acked(congestion, ack);
	if (ack->feedback && ack->feedback->type == UET_CC_NSCC)
		window_penalise(congestion, ack->feedback, ack->bytes);
	congestion->dither += DITHER_STEP;
	drops_acked(congestion, ack->bytes);
	nscc_acked(congestion, ack, delay, congestion->config->congestion != CONGESTION_RCCC, now);
}

void congestion_lost(struct congestion *congestion, enum congestion_loss kind, uint32_t bytes,
		     uint16_t entropy, instant_t sent, instant_t now)
{
	enum congestion_control control = congestion->config->congestion;

	/* Every path shares the last hop and the receiver. */
	if (kind != LOSS_TRIMMED_LAST_HOP && kind != LOSS_RECEIVER_BUSY)
		spray_avoid(congestion, entropy, kind != LOSS_TRIMMED, now);
	if (control == CONGESTION_NONE)
		return;

	switch (kind) {
	case LOSS_TIMEOUT: /* The probe will tell. */
		break;
	case LOSS_INFERRED:
		drops_lost(congestion, bytes, sent, now);
		break;
	case LOSS_TRIMMED:
		if (control != CONGESTION_RCCC)
			nscc_overflowed(congestion, bytes, now);
		break;
	case LOSS_TRIMMED_LAST_HOP:
		if (control == CONGESTION_NSCC)
			nscc_overflowed(congestion, bytes, now);
		break;
	case LOSS_RECEIVER_BUSY:
		window_set(congestion,
			   (float)max_u32(congestion->window - min_u32(bytes, congestion->window),
					  congestion->mtu));
		break;
	}
}
