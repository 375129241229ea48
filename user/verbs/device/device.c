/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Lists the devices: the interfaces, and the local one. */
#include "verbs/device/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "verbs/error.h"

#define RANKS 4

static const struct link_interface local_device = {
	.name = SUET_LOCAL_DEVICE,
	.up = true,
	.payload_mtu = UET_MAX_PAYLOAD_MTU,
	.address_count = 2,
	.addresses = {{.s6_addr = {[10] = 0xff, 0xff, 127, 0, 0, 1}}, IN6ADDR_LOOPBACK_INIT},
};

int device_find(const char *name, struct link_interface *interface)
{
	char why[LINK_WHY_SIZE];

	*interface = local_device;
	if (!strcmp(name, SUET_LOCAL_DEVICE))
		return 0;
	return fail_if_negative(link_find_interface(name, interface, why), why);
}

void device_init(struct device *device, const struct link_interface *interface)
{
	const uint8_t *mac = interface->mac;
	const uint8_t eui64[] = {mac[0] ^ 2, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5]};

	*device = (struct device){
		.public.node_type = SUET_NODE_CA,
		.public.transport_type = SUET_TRANSPORT_IB,
		.public.ifindex = interface->index,
	};
	snprintf(device->public.name, sizeof(device->public.name), "%s", interface->name);
	if (interface->ethernet)
		memcpy(&device->guid, eui64, sizeof(eui64));
}

static int interface_rank(const struct link_interface *interface)
{
	return 2 * !(interface->up && interface->address_count) +
	       (!interface->ethernet || interface->dummy);
}

struct suet_device **suet_get_device_list(int *num_devices)
{
	struct link_interface *interfaces;
	struct suet_device **list;
	struct device *devices;
	size_t count, filled = 0;
	int error = link_list_interfaces(&interfaces, &count);

	if (error)
		return fail_null(-error, "cannot list the interfaces: %s", strerror(-error));
	/* One block: the pointers, with the local device's and a NULL, and then the devices. */
	list = calloc(1, (count + 2) * sizeof(*list) + (count + 1) * sizeof(*devices));
	if (!list) {
		free(interfaces);
		return null_with_errno(fail_no_memory());
	}
	devices = (struct device *)(list + count + 2);
	for (int rank = 0; rank < RANKS; rank++)
		for (size_t i = 0; i < count; i++)
			if (interface_rank(&interfaces[i]) == rank)
				device_init(&devices[filled++], &interfaces[i]);
	device_init(&devices[filled++], &local_device);
	for (size_t i = 0; i < filled; i++)
		list[i] = &devices[i].public;
	free(interfaces);
	if (num_devices)
		*num_devices = (int)filled;
	return list;
}

void suet_free_device_list(struct suet_device **list)
{
	free(list);
}

const char *suet_get_device_name(struct suet_device *device)
{
	return device->name;
}

__be64 suet_get_device_guid(struct suet_device *device)
{
	return container_of(device, struct device, public)->guid;
}

int suet_get_device_index(struct suet_device *device)
{
	return (int)device->ifindex;
}
