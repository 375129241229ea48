/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A path that leads nowhere, and keeps the last datagram that an engine sent on it. */
#ifndef SUPPORT_RECORDER_H
#define SUPPORT_RECORDER_H

#include "wire/datagram.h"

struct recorder {
	struct path path;
	size_t length;
	uint8_t bytes[DATAGRAM_MAX_SIZE];
};

/* Any number of peers may share the path. */
struct path *recorder_open(struct recorder *recorder);

#endif
