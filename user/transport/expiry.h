/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What a connection does when its timer runs out, and the limits on how long anything may take. */
#ifndef TRANSPORT_EXPIRY_H
#define TRANSPORT_EXPIRY_H

#include "transport/engine.h"

/* Does what is due, and sets the timer again or frees the connection. */
void expiry_run(struct connection *connection);

#endif
