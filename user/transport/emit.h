/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Turns a packet's record into bytes on its path. */
#ifndef TRANSPORT_EMIT_H
#define TRANSPORT_EMIT_H

#include "transport/engine.h"

/* Sends or resends @packet, which is then in flight. Returns false if the path is backed up. */
bool emit_packet(struct packet *packet, bool ack_now);

/* Sends on a network a whole send of @data, and leaves @packet as it is. */
bool emit_unrecorded(const struct packet *packet, const void *data, bool ack_now,
		     uint16_t *entropy);
/* Puts @packet in flight, having been sent by other means. */
void emit_note_sent(struct packet *packet, bool ack_now);

/* The buffer_offset of a deferrable send. Our restart token is a mark and the message's id. */
static inline uint64_t first_attempt_token(uint16_t id)
{
	return (uint64_t)(0x10000U | id) << 32;
}

uint8_t emit_opcode(const struct message *message);
/* The bytes that emit_atomic() writes: the extension header and the operands. */
uint32_t emit_atomic_size(const struct atomic_operation *atomic);
uint8_t *emit_atomic(uint8_t *out, const struct atomic_operation *atomic);

#endif
