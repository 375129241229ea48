/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The receiving side of the XDP link: three of its link_ops. */
#ifndef LINK_XDP_DATAPATH_RECEIVE_H
#define LINK_XDP_DATAPATH_RECEIVE_H

#include "link/link.h"

unsigned int xdp_rx_receive(struct link *link, struct datagram *datagrams, unsigned int max);
void xdp_rx_release(struct link *link);
bool xdp_rx_sleep(struct link *link, bool asleep);

#endif
