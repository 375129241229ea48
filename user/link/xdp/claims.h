/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What a link claims beyond its slot: PIDonFEP values, and memory that XDP serves. */
#ifndef LINK_XDP_CLAIMS_H
#define LINK_XDP_CLAIMS_H

#include "link/xdp/xdp_link.h"

int xdp_claim_process(struct link *link, uint32_t job, uint32_t process);
void xdp_release_process(struct link *link, uint32_t job, uint32_t process);
int xdp_offload_allocate(struct link *link, size_t length, struct link_memory *memory, char *why);
void xdp_offload_free(struct link *link, struct link_memory *memory);

#endif
