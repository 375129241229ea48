/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "support/recorder.h"

#include <uet/pds.h>

static void *reserve(struct path *path, size_t length)
{
	(void)length;
	return container_of(path, struct recorder, path)->bytes;
}

static void submit(struct path *path, struct marks marks, size_t length)
{
	(void)marks;
	container_of(path, struct recorder, path)->length = length;
}

static void close_path(struct path *path)
{
	(void)path;
}

struct path *recorder_open(struct recorder *recorder)
{
	static const struct path_ops ops = {
		.reserve = reserve, .submit = submit, .close = close_path};

	recorder->path = (struct path){
		.ops = &ops, .payload_mtu = UET_MAX_PAYLOAD_MTU, .frame_size = DATAGRAM_MAX_SIZE};
	return &recorder->path;
}
