/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Silence proves nothing, since the peer may only be descheduled. It draws a small probe, and the
 * answer to that is the evidence of loss.
 */
#ifndef TRANSPORT_PROBE_H
#define TRANSPORT_PROBE_H

#include "transport/engine.h"

/* Sets the timer for the next probe. */
void probe_arm(struct connection *connection);
/* Probes if it is time, and sets the timer again. */
void probe_expire(struct connection *connection);

#endif
