/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What a context is opened with. */
#ifndef VERBS_DEVICE_SETTINGS_H
#define VERBS_DEVICE_SETTINGS_H

#include "verbs/context.h"

/* Sets the context's settings and offer from @attr, which may be NULL, and the environment. */
int settings_adopt(struct context *context, const struct suet_open_attr *attr, size_t size);
/* The transport's configuration for those settings, over the context's links if it has any. */
void settings_to_config(const struct context *context, struct transport_config *config);

#endif
