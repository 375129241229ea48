/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The endpoint's tables of QPs and regions, against which XDP checks requests. */
#ifndef LINK_XDP_ATTACH_GUARD_TABLES_H
#define LINK_XDP_ATTACH_GUARD_TABLES_H

#include "link/xdp/xdp_link.h"

int guard_set_qp(struct link *link, const struct guard_qp_name *name, const struct guard_qp *qp);
int guard_set_region(struct link *link, const struct guard_region_name *name,
		     const struct guard_region *region);
/* Regions that were set before the link had its tables. */
int guard_enter_pending(struct xdp_link *link);
void guard_free_pending(struct xdp_link *link);

#endif
