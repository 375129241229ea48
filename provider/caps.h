/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The provider's capabilities on a device, and how hints narrow them. */
#ifndef PROVIDER_CAPS_H
#define PROVIDER_CAPS_H

#include "provider.h"

#define COMPLETION_LEVELS (FI_INJECT_COMPLETE | FI_TRANSMIT_COMPLETE | FI_DELIVERY_COMPLETE)
#define TX_OP_FLAGS (FI_COMPLETION | FI_INJECT | COMPLETION_LEVELS)
#define RX_OP_FLAGS (FI_COMPLETION | FI_MULTI_RECV)

/* A member of the variable `hints`, any part of which may be missing. */
#define HINT(group, member) (hints && hints->group ? hints->group->member : 0)

/* Fills the attributes of @info with the most that the device of @context can do. */
int caps_fill(struct suet_context *context, struct fi_info *info);
/* Returns NULL if @info meets @hints, and otherwise the attribute that does not. */
const char *caps_unmet_hint(const struct fi_info *info, const struct fi_info *hints);
/* Narrows @info to what the hints ask for. @hints may be NULL. */
void caps_apply_hints(struct fi_info *info, const struct fi_info *hints, uint32_t version);

/* From FI_ORDER_ bits to SUET_ORDER_ bits. */
uint32_t order_to_library(uint64_t order);

#endif
