/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Which address and which job to use on a device. */
#ifndef PROVIDER_DEVICE_H
#define PROVIDER_DEVICE_H

#include "name.h"

/* Finds the GID that has the address of @source, or without one the best to reach @peer from. */
int select_source(struct suet_context *context, const struct name *source, const struct name *peer,
		  struct suet_gid_entry *entry);
/* Gives the JobID to use on @device, and returns whether that job was prepared for this process. */
bool select_job(const char *device, uint32_t *id);

#endif
