/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Memory regions. Only those that peers may reach need to be known to the library. */
#ifndef PROVIDER_MR_H
#define PROVIDER_MR_H

#include "provider.h"

extern struct fi_ops_mr mr_ops;

/* Keys that do not fit get one that no region has. */
static inline uint64_t key_on_wire(uint64_t key)
{
	uint64_t marker = UINT64_C(1) << 8 * KEY_BYTES;

	return key < marker ? key | marker : marker << 1;
}

#endif
