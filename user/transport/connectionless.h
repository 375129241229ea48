/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The target's side of RUDI and UUD, which keep no state there. */
#ifndef TRANSPORT_CONNECTIONLESS_H
#define TRANSPORT_CONNECTIONLESS_H

#include "transport/engine.h"

void rudi_serve(struct transport *transport, const struct uet_packet *packet,
		const struct datagram *datagram);
void uud_deliver(struct transport *transport, const struct uet_packet *packet,
		 const struct datagram *datagram);

#endif
