/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * NSCC, network-signal congestion control: the window follows queueing delay and ECN marks.
 *
 * Software hosts add delay of their own, milliseconds of it when one is descheduled. So delay
 * alone shrinks the window only once it has stood for several rounds, and never by much.
 */
#include <math.h>

#include "transport/congestion/internal.h"

/* The gains are given for this network, and scaled to the one at hand. */
#define REFERENCE_BDP 150000.0F
#define UNKNOWN_PATH_SCALE 0.25F
#define PROPORTIONAL_GAIN 4.0F
#define FAIR_GAIN 5.0F
#define STEADY_GAIN 0.15F
#define MARKED_GAIN 0.6F
#define FAST_GAIN 0.25F
#define DECREASE_GAIN 0.8F
#define MIN_DECREASE_FACTOR 0.5F
#define QUICK_WEIGHT 0.25F
#define SLOW_WEIGHT 0.0125F
#define STALE_RTT_RATIO 16
/* Quick adapt is for a sender that gets less than this part of the largest window through. */
#define QA_GATE 8
#define QA_TARGETS 4
#define STANDING_TARGETS 8
#define STANDING_ROUNDS 4
#define DRAINED_DELAY_UNIT (32 * MICROSECOND)
#define DRAINED_MARGIN 2.5F
#define MAX_DRAINED_SHARE 0.5F

float nscc_measure(struct congestion *cc, const struct congestion_ack *ack)
{
	struct nscc *nscc = &cc->nscc;
	float rtt = (float)ack->rtt;
	float delay, entry;

	if (!ack->rtt)
		return nscc->delay;
	if (!nscc->base_rtt || rtt < nscc->base_rtt)
		nscc->base_rtt = rtt;
	delay = rtt - nscc->base_rtt;
	if (delay < nscc->min_delay)
		nscc->min_delay = delay;
	if (2 * delay < cwnd_host_delay(cc) || 2 * rtt < cwnd_rtt(cc))
		nscc->delayed_acks = 0;
	else
		nscc->delayed_acks += nscc->delayed_acks < UINT8_MAX;
	/* Below one packet, samples are so rare that an average would hold a pause for long. */
	if (unlikely(cc->window < cc->mtu) && STALE_RTT_RATIO * rtt < cwnd_rtt(cc))
		nscc->delay = delay;
	nscc->delay += QUICK_WEIGHT * (delay - nscc->delay);

	/* A long delay with no mark is one bad path or a busy host, not the state of the fabric. */
	entry = !ack->marked && delay > cwnd_target_delay(cc) ? nscc->base_rtt / 4 : delay;
	/* The slow average spans about a window, however few packets that is. */
	nscc->avg_delay +=
		(SLOW_WEIGHT + QUICK_WEIGHT * (float)cc->mtu / (float)(cc->window + cc->mtu)) *
		(entry - nscc->avg_delay);
	return delay;
}

static float nscc_gain_scale(const struct congestion *cc)
{
	float scale = (float)cwnd_max(cc) / CWND_MAX_BDPS / REFERENCE_BDP;

	return cc->config->link_rate ? scale : UNKNOWN_PATH_SCALE;
}

static void nscc_quick_adapt(struct congestion *cc)
{
	struct nscc *nscc = &cc->nscc;

	if (nscc->achieved >= min_u32(cwnd_max(cc) / QA_GATE, cc->window) || cc->window <= cc->mtu)
		return;
	cwnd_set(cc, (float)max_u32(nscc->achieved, cc->mtu / 2));
	nscc->ignore_bytes = cc->in_flight;
	nscc->growth = 0;
}

/*
 * A deep queue that neither marks nor drops would otherwise hold every sender's whole window. One
 * that does not fall with our window is filled by a sender that heeds only drops, such as TCP. To
 * yield to that would leave us nothing, so for a while we heed only drops too. A window that is too
 * small to halve the queue cannot tell, and competes as well.
 */
static void nscc_drain_queue(struct congestion *cc)
{
	struct nscc *nscc = &cc->nscc;
	uint32_t least = min_u32(cwnd_max(cc), cc->config->max_window) / QA_GATE;
	float standing = STANDING_TARGETS * cwnd_target_delay(cc);

	if (nscc->min_delay == FLT_MAX)
		return;
	if (cc->competing_rounds || nscc->min_delay < standing) {
		/* A mere dip must not start the comparison afresh, from a smaller window. */
		nscc->draining &= !cc->competing_rounds && 2 * nscc->min_delay >= standing;
		cc->competing_rounds -= !!cc->competing_rounds;
		nscc->standing_rounds = 0;
		return;
	}
	if (nscc->standing_rounds < STANDING_ROUNDS) {
		float share =
			fminf(DRAINED_MARGIN * (float)least / (float)cc->window, MAX_DRAINED_SHARE);

		if (!nscc->draining)
			cc->drained_delay =
				min_u64((uint64_t)(nscc->min_delay * share) / DRAINED_DELAY_UNIT,
					UINT16_MAX);
		nscc->standing_rounds++;
		return;
	}
	nscc->slow_start = false;
	nscc->draining = true;
	if (cc->window > least) {
		cwnd_set(cc, (float)max_u32(cc->window / 8 * 7, least));
	} else if (nscc->min_delay > (float)cc->drained_delay * DRAINED_DELAY_UNIT) {
		cc->competing_rounds = UINT8_MAX;
		cc->drops.recovery_rounds = 0;
		nscc->slow_start = true;
	}
}

static void nscc_advance_round(struct congestion *cc, instant_t now)
{
	struct nscc *nscc = &cc->nscc;

	/* A round whose length was set during a pause would otherwise outlast many windows. */
	if (now < nscc->round_end && nscc->achieved / 2 < cc->window)
		return;
	if (nscc->round_end && cc->algorithm.nscc) {
		if (nscc->trigger_qa)
			nscc_quick_adapt(cc);
		nscc_drain_queue(cc);
	}
	if (nscc->round_end)
		nscc->trigger_qa = false;
	nscc->ecn_rounds -= !!nscc->ecn_rounds;
	drops_end_round(cc);
	nscc->achieved = 0;
	nscc->min_delay = FLT_MAX;
	nscc->round_end = now + (duration_t)(cwnd_rtt(cc) + nscc->base_rtt / 2);
}

static void nscc_decrease(struct congestion *cc, float target, instant_t now)
{
	struct nscc *nscc = &cc->nscc;
	float factor;

	if (nscc->avg_delay <= target || (float)(now - nscc->last_decrease) < cwnd_rtt(cc))
		return;
	factor = 1 - DECREASE_GAIN * (nscc->avg_delay - target) / nscc->avg_delay;
	cwnd_set(cc,
		 (float)cc->window * (factor > MIN_DECREASE_FACTOR ? factor : MIN_DECREASE_FACTOR));
	nscc->last_decrease = now;
}

/* What the window gains over a round trip of ACKs like this one, in bytes. */
static float nscc_round_growth(struct congestion *cc, uint32_t bytes, float delay, float target)
{
	struct nscc *nscc = &cc->nscc;
	float window = (float)cc->window;
	float packet = (float)min_u32(cc->mtu, cc->window) * nscc_gain_scale(cc);

	if (nscc->slow_start)
		return window;
	nscc->undelayed_bytes =
		delay < target / 8 ? min_u32(nscc->undelayed_bytes + bytes, INT32_MAX) : 0;
	if (nscc->undelayed_bytes > max_u32(cc->window, 4 * cc->mtu))
		return FAST_GAIN * window;
	if (delay >= target)
		return FAIR_GAIN * packet;
	return (STEADY_GAIN + PROPORTIONAL_GAIN * (target - delay) / target) * packet;
}

static void nscc_increase(struct congestion *cc, uint32_t bytes, float delay, float target)
{
	struct nscc *nscc = &cc->nscc;
	float growth = nscc_round_growth(cc, bytes, delay, target);
	float limit = drops_growth_limit(cc);
	uint32_t whole;

	/* A window that is not being used has not been shown to be safe. */
	if (!cc->backlog && cc->in_flight + bytes < cc->window / 2)
		return;
	nscc->growth += (growth < limit ? growth : limit) * (float)min_u32(bytes, cc->window) /
			(float)cc->window;
	whole = (uint32_t)nscc->growth;
	nscc->growth -= (float)whole;
	cwnd_set(cc, (float)cc->window + (float)whole);
}

/* Where every packet is marked, this alone evens out the shares. */
static void nscc_increase_marked(struct congestion *cc, uint32_t bytes)
{
	float window = (float)cc->window;
	float growth = MARKED_GAIN * nscc_gain_scale(cc) * (float)min_u32(cc->mtu, cc->window / 4);

	cwnd_set(cc, window + growth * (float)min_u32(bytes, cc->window) / window);
}

static void nscc_record_signal(struct congestion *cc)
{
	cc->nscc.slow_start = false;
	cc->nscc.undelayed_bytes = 0;
	cc->nscc.ecn_rounds = UINT8_MAX;
	cc->drops.recovery_rounds = 0;
}

void nscc_acked(struct congestion *cc, const struct congestion_ack *ack, float delay, instant_t now)
{
	struct nscc *nscc = &cc->nscc;
	float target = cwnd_target_delay(cc);
	bool ignored = nscc->ignore_bytes;

	nscc->achieved += ack->bytes;
	nscc->ignore_bytes -= min_u32(nscc->ignore_bytes, ack->bytes);
	nscc_advance_round(cc, now);
	if (!ack->marked || !cc->algorithm.nscc) {
		if (nscc->standing_rounds < STANDING_ROUNDS)
			nscc_increase(cc, ack->bytes, delay, target);
		return;
	}
	nscc_record_signal(cc);
	if (!ignored)
		nscc_increase_marked(cc, ack->bytes);
	/* A mark with little delay is one busy path, which spraying steers around. */
	if (ignored || delay < target)
		return;
	if (delay > QA_TARGETS * target)
		nscc->trigger_qa = true;
	nscc_decrease(cc, target, now);
}

void nscc_trimmed(struct congestion *cc, uint32_t bytes, instant_t now)
{
	struct nscc *nscc = &cc->nscc;

	nscc_record_signal(cc);
	if (nscc->ignore_bytes) {
		nscc->ignore_bytes -= min_u32(nscc->ignore_bytes, bytes);
		return;
	}
	nscc->trigger_qa = true;
	nscc->avg_delay += SLOW_WEIGHT * (nscc->base_rtt - nscc->avg_delay);
	cwnd_set(cc, (float)(cc->window - min_u32(bytes, cc->window / 4)));
	nscc_advance_round(cc, now);
}
