/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * A packet is lost when one sent after it has arrived, and the time that reordering has been seen
 * to take has passed. A long packet that alone keeps being lost is too long for the path.
 */
#ifndef TRANSPORT_LOSS_H
#define TRANSPORT_LOSS_H

#include "transport/engine.h"

/* No path is so narrow that a packet with this much after its headers would not pass. */
#define SHORT_BODY 256

/* Queues @packet, which is in flight, to be sent again. */
void loss_declare(struct packet *packet, enum congestion_loss kind);
/* Declares the losses that are certain by now, and sets the timer for the next. */
void loss_detect(struct connection *connection);
/* A packet that was sent at @sent has arrived after a later one. */
void loss_note_lateness(struct connection *connection, instant_t sent);
/* Whether the oldest packet is long, and keeps being lost while short ones get through. */
bool loss_suspects_mtu(const struct connection *connection);

#endif
