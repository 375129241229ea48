/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "verbs/world.h"

const struct medium over_veth = {.name = "veth", .layout = PAIR};

const struct medium over_functions = {
	.name = "functions, native IPv6, MTU 9000",
	.layout = PAIR,
	.shape.mtu = 9000,
	.ipv6 = true,
	.native = true,
	.near.attach = SUET_ATTACH_FUNCTION,
	.far.attach = SUET_ATTACH_FUNCTION,
};

#define OTHER_SETTINGS                                                    \
	{                                                                 \
		.flags = SUET_OPEN_NO_CRC, .xdp_mode = SUET_XDP_GENERIC,  \
		.congestion = SUET_CC_RCCC, .delivery = SUET_DELIVERY_ROD \
	}

const struct medium over_other_settings = {
	.name = "generic XDP, four queues, credits, ROD, no CRC",
	.layout = PAIR,
	.shape.queues = 4,
	.near = OTHER_SETTINGS,
	.far = OTHER_SETTINGS,
};

#define BAD_PATH                                                                 \
	{                                                                        \
		.seed = 1, .loss = 3, .duplicate = 3, .corrupt = 1, .reorder = 5 \
	}

const struct medium over_bad_path = {
	.name = "bad path",
	.layout = PATH,
	.lossy = true,
	.impairment = BAD_PATH,
};

const struct medium over_shm = {
	.name = "shm",
	.layout = ONE_HOST,
	.near.local = SUET_LOCAL_SHM,
	.far.local = SUET_LOCAL_SHM,
};

const struct medium over_cma = {
	.name = "cma",
	.layout = ONE_HOST,
	.near.local = SUET_LOCAL_CMA,
	.far.local = SUET_LOCAL_CMA,
};

const struct medium within_context = {.name = "one context", .layout = ONE_CONTEXT};

const struct medium over_local = {.name = "local", .layout = LOCAL_DEVICE};

const struct medium to_itself = {.name = "one QP", .layout = ONE_QP};

const struct medium without_extensions = {
	.name = "target without extensions",
	.layout = PAIR,
	.far.flags = SUET_OPEN_NO_EXTENSIONS,
};

const struct medium under_chaos = {
	.name = "chaos",
	.layout = LOCAL_DEVICE,
	.lossy = true,
	.near = {.flags = SUET_OPEN_CHAOS, .chaos_seed = 1},
	.far = {.flags = SUET_OPEN_CHAOS, .chaos_seed = 2},
};

const struct medium as_nobody = {
	.name = "local, unprivileged",
	.layout = LOCAL_DEVICE,
	.unprivileged = true,
};

const struct medium over_sockets = {
	.name = "sockets",
	.layout = PAIR,
	.near.attach = SUET_ATTACH_SOCKET,
	.far.attach = SUET_ATTACH_SOCKET,
};

const struct medium over_further_ports = {
	.name = "sockets, further ports, IPv6, MTU 9000",
	.layout = PAIR,
	.shape.mtu = 9000,
	.ipv6 = true,
	.crowded = true,
	.near.attach = SUET_ATTACH_SOCKET,
	.far.attach = SUET_ATTACH_SOCKET,
};

const struct medium over_bad_path_by_sockets = {
	.name = "sockets, bad path",
	.layout = PATH,
	.lossy = true,
	.crowded = true,
	.near.attach = SUET_ATTACH_SOCKET,
	.far.attach = SUET_ATTACH_SOCKET,
	.impairment = BAD_PATH,
};

const struct medium from_socket_to_xdp = {
	.name = "socket to generic XDP",
	.layout = PAIR,
	.near.attach = SUET_ATTACH_SOCKET,
	.far.xdp_mode = SUET_XDP_GENERIC,
};

const struct medium from_xdp_to_socket = {
	.name = "function to socket, further ports",
	.layout = PAIR,
	.crowded = true,
	.near.attach = SUET_ATTACH_FUNCTION,
	.far.attach = SUET_ATTACH_SOCKET,
};
