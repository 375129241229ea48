/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Devices, the settings that they are opened with, and the list of open contexts. */
#ifndef VERBS_DEVICE_DEVICE_H
#define VERBS_DEVICE_DEVICE_H

#include "link/link.h"

struct context;
struct transport_config;

/* An interface, or the local device. */
struct device {
	struct suet_device public;
	__be64 guid;
};

int device_find(const char *name, struct link_interface *interface);
void device_init(struct device *device, const struct link_interface *interface);

/* Sets the context's settings and caps from @attr, which may be NULL, and the environment. */
int settings_adopt(struct context *context, const struct suet_open_attr *attr, size_t size);
/* The transport's configuration for those settings, over the context's links if it has any. */
void settings_to_config(const struct context *context, struct transport_config *config);

/* While this is held no fork can happen, so no child gets half of a context. */
void contexts_lock(void);
void contexts_unlock(void);
/* Needs the lock. The context leaves by list_remove() of its member, also under the lock. */
int contexts_add(struct context *context);

#endif
