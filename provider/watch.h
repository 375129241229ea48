/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Finding out that the peer of a directed receive has died. A receive sends nothing, so it would
 * wait for ever. One that has waited for a tick makes us probe its peer, with an empty write.
 * These need the domain's lock.
 */
#ifndef PROVIDER_WATCH_H
#define PROVIDER_WATCH_H

#include "endpoint.h"

void watch_start(struct endpoint *endpoint);
void watch_peers(struct domain *domain);
/* If @cause means that @peer is gone, fails its receives. Returns whether there are any. */
bool watch_failure(struct endpoint *endpoint, fi_addr_t peer, uint32_t cause);

#endif
