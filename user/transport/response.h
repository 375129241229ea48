/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What a target's answers mean for the messages that we sent. */
#ifndef TRANSPORT_RESPONSE_H
#define TRANSPORT_RESPONSE_H

#include "transport/engine.h"

/* Marks @packet answered by the response in @answer, or by the default one if that is NULL. */
void response_apply(struct packet *packet, const struct uet_packet *answer);
/* Places read data that came in the return direction. Fails only if a loan cannot be fetched. */
bool response_take_data(struct connection *connection, const struct uet_packet *packet);

#endif
