/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* An interface, or the local device. */
#ifndef VERBS_DEVICE_DEVICE_H
#define VERBS_DEVICE_DEVICE_H

#include <suet/device.h>

struct xdp_interface;

struct device {
	struct suet_device public;
	__be64 guid;
};

/* A NULL @interface makes the local device. */
void device_init(struct device *device, const struct xdp_interface *interface);

#endif
