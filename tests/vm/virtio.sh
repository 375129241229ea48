# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# A NET_RIG for the guest: net_pair joins its hosts by the two virtio-net devices. A case that needs
# any other network is skipped, since it has run over veth.

# Prints the devices that are in this namespace. They return there once a session has closed.
virtio_devices() {
	local path

	for path in /sys/class/net/*; do
		[[ $(readlink "$path/device/driver") != */virtio_net ]] || echo "${path##*/}"
	done
}

virtio_is_free() {
	(($(virtio_devices | wc -l) == 2))
}

# virtio_plug HOST DEVICE MTU
virtio_plug() {
	ip link set dev "$2" xdpdrv off && ip link set dev "$2" xdpgeneric off && net_host "$1" &&
		ip link set dev "$2" netns "$(namespace "$1")" name "$DEV" mtu "$3" && net_configure "$1"
}

net_pair() {
	local devices

	((${2:-1} == 1)) || skip "the virtio-net devices have one queue"
	eventually virtio_is_free
	mapfile -t devices < <(virtio_devices)
	virtio_plug a "${devices[0]}" "${1:-1500}" && virtio_plug b "${devices[1]}" "${1:-1500}" &&
		eventually net_is_up a && eventually net_is_up b
}

# The driver lets go of the devices and finds them again, as new ones in this namespace.
net_unplug() {
	local driver=/sys/bus/virtio/drivers/virtio_net device

	for device in "$driver"/virtio[0-9]*; do
		echo "${device##*/}" >$driver/unbind
		echo "${device##*/}" >$driver/bind
	done
}

net_cable() {
	skip "needs more than two devices"
}
