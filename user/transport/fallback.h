/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Moves messages from RUDI, when that does not get through, to RUD. */
#ifndef TRANSPORT_FALLBACK_H
#define TRANSPORT_FALLBACK_H

#include "transport/engine.h"

void fallback_begin(struct connection *connection);
/* Falls back if @connection is for RUDI, and its oldest packet has been tried enough. */
void fallback_review(struct connection *connection);

#endif
