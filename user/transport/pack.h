/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Small messages that are queued together for one QP share a packet, a record each. */
#ifndef TRANSPORT_PACK_H
#define TRANSPORT_PACK_H

#include "transport/execute.h"

/* Makes one packet of @first and the messages behind it. Returns NULL unless two go together. */
struct packet *pack_cut(struct connection *connection, struct message *first);
/* Writes the SES header and the records of the messages that the packet still has. */
uint8_t *pack_encode(uint8_t *out, const struct packet *packet);
void pack_execute(struct task *task);

#endif
