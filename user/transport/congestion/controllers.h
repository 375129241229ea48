/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The parts behind congestion.h. */
#ifndef TRANSPORT_CONGESTION_CONTROLLERS_H
#define TRANSPORT_CONGESTION_CONTROLLERS_H

#include "transport/congestion/congestion.h"

/* The largest window. The usual 1.5 leaves a fully loaded, sprayed fabric a little short. */
#define WINDOW_BDPS 1.625F

/* A receiver's penalty is so many parts of a full window. */
#define PENALTY_SCALE 128

/* Credit is counted on the wire in 24 bits of these. */
#define CREDIT_UNIT 256
#define CREDIT_MASK 0xffffffU

/* How far the running total @to is ahead of @from; negative if it is behind. */
static inline int32_t credit_distance(uint32_t from, uint32_t to)
{
	return (int32_t)((to - from) << 8) / 256;
}

/* The queueing delay to aim for. Anything below it may be the hosts' own. */
float window_target(const struct congestion *congestion);
/* The delay that software hosts add to a round trip by themselves. */
float window_host_delay(const struct congestion *congestion);
/* The present round trip, queues included. */
float window_rtt(const struct congestion *congestion);
uint32_t window_initial(const struct congestion *congestion);
uint32_t window_max(const struct congestion *congestion);
/* Sets the window to @bytes, or to the nearest that is allowed. */
void window_set(struct congestion *congestion, float bytes);
void window_penalise(struct congestion *congestion, const struct congestion_feedback *feedback,
		     uint32_t bytes);

/* Takes the delay from an ACK and returns it. Every controller but the fixed window needs it. */
float nscc_measure(struct congestion *congestion, const struct congestion_ack *ack);
/* @signals says whether to heed marks and delay; under RCCC alone, only drops shrink the window. */
void nscc_acked(struct congestion *congestion, const struct congestion_ack *ack, float delay,
		bool signals, instant_t now);
/* A packet was trimmed, or dropped by a queue that also marks. */
void nscc_overflowed(struct congestion *congestion, uint32_t bytes, instant_t now);

void drops_sent(struct congestion *congestion, uint32_t bytes, instant_t now);
void drops_acked(struct congestion *congestion, uint32_t bytes);
void drops_end_round(struct congestion *congestion);
void drops_lost(struct congestion *congestion, uint32_t bytes, instant_t sent, instant_t now);
/* The most that the window may grow in one round trip, in bytes. */
float drops_growth_limit(const struct congestion *congestion);

void credit_init(struct congestion *congestion);
instant_t credit_next_send(const struct congestion *congestion, instant_t now);
void credit_spend(struct congestion *congestion, uint32_t bytes);
void credit_acked(struct congestion *congestion, const struct congestion_ack *ack);

/* The packet that had @entropy has left its path, so the next may take its place. */
void spray_recycle(struct congestion *congestion, uint16_t entropy);
/* Steers away from @entropy: altogether if its packet was @lost, else a little. */
void spray_avoid(struct congestion *congestion, uint16_t entropy, bool lost, instant_t now);

#endif
