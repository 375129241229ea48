/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A link's part in its counters and in captures. */
#ifndef LINK_XDP_DIAGNOSTICS_DIAGNOSTICS_H
#define LINK_XDP_DIAGNOSTICS_DIAGNOSTICS_H

#include "link/xdp/xdp_link.h"

/* Copies the sockets' counters to the statistics page. */
void xdp_stats_update(struct xdp_link *link);

/* Of link_ops and link_driver. The last two need CAP_SYS_ADMIN. */
void xdp_counters_read(struct link *link, struct link_counters *counters);
const char *xdp_inspect(const struct link_interface *interface, struct link_counters *counters);
int xdp_capture_open(const struct link_interface *interface, struct link_capture **capture,
		     char *why);

/* Call it only while link->stats->tapped is set. */
void tap_copy(struct xdp_link *link, bool outgoing, const struct iovec *pieces, unsigned int count,
	      uint32_t wire_length);

#endif
