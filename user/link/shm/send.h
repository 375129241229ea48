/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The sending side of the same-host link. */
#ifndef LINK_SHM_SEND_H
#define LINK_SHM_SEND_H

#include "link/shm/channel.h"

extern const struct path_ops shm_path_ops;

/* Publishes the record last reserved. The next flush tells the peer, if it is not polling. */
void shm_channel_publish(struct shm_channel *channel, uint32_t length, uint32_t kind);
bool shm_flush(struct link *base);

#endif
