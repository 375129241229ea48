/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * The short way for a small send on one host. While nothing is queued, held or missing, a brief
 * skips the steps that would find nothing to do. It leaves the same state as any other packet, so
 * whatever is unusual at either end takes the ordinary way from there.
 */
#ifndef TRANSPORT_BRIEF_H
#define TRANSPORT_BRIEF_H

#include "transport/engine.h"
#include "wire/brief.h"

/* Sends what will be the connection's next packet. Returns false if the path is backed up. */
bool brief_send(struct connection *connection, const struct request *send, const void *data,
		bool ack_now);
/* Delivers the brief in @datagram if all is as usual. Otherwise changes nothing. */
bool brief_take(struct transport *transport, const struct datagram *datagram);
/* As packet_decode(), into the request that the brief stands for. */
bool brief_decode(const struct datagram *datagram, struct uet_packet *packet);

/* Ends the messages that a brief ACK covers. Returns false if any is left for recovery_ack(). */
bool brief_take_ack(struct transport *transport, const struct datagram *datagram);
void brief_decode_ack(const struct datagram *datagram, struct uet_packet *packet);

#endif
