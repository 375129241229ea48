/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Answers to requests for a process that nobody has claimed, as XDP gives them on a network. */
#ifndef LINK_SHM_REFUSAL_H
#define LINK_SHM_REFUSAL_H

#include <uet/ses.h>

#include "wire/datagram.h"

#define MAX_REFUSALS 64

struct refusal {
	struct route route;
	uint32_t length;
	uint8_t bytes[sizeof(struct uet_pds_ack) + sizeof(struct uet_ses_response)];
};

/* Returns false if the packet in @bytes is none that gets an answer. */
bool refusal_write(struct refusal *refusal, const struct route *route, const void *bytes,
		   size_t length);

#endif
