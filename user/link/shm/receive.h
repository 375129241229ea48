/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The receiving side of the same-host link: three of its link_ops. */
#ifndef LINK_SHM_RECEIVE_H
#define LINK_SHM_RECEIVE_H

#include "link/link.h"

unsigned int shm_receive(struct link *base, struct datagram *datagrams, unsigned int max);
void shm_release(struct link *base);
bool shm_sleep(struct link *base, bool asleep);

#endif
