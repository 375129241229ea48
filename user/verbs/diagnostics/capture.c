/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Frames, as the links of an interface send and receive them. */
#include <stdlib.h>

#include "verbs/context.h"

struct suet_capture {
	struct link_capture *tap;
	uint32_t snap_length;
};

struct suet_capture *suet_start_capture(const char *name, uint32_t snap_length)
{
	struct link_interface interface;
	struct suet_capture *capture;
	char why[LINK_WHY_SIZE];
	int error;

	if (device_find(name, &interface))
		return NULL;
	if (!interface.index)
		return fail_null(EOPNOTSUPP, "the local device has no frames; name an interface");
	capture = malloc(sizeof(*capture));
	if (!capture)
		return null_with_errno(fail_no_memory());
	capture->snap_length = snap_length ?: UINT32_MAX;
	error = link_capture_open(&interface, &capture->tap, why);
	if (!error)
		return capture;
	free(capture);
	return fail_null(-error, "%s", why);
}

int suet_read_capture(struct suet_capture *capture, struct suet_captured_frame *frame,
		      size_t frame_size, uint32_t timeout_ms)
{
	struct suet_captured_frame whole;
	int got = capture->tap->next(capture->tap, from_milliseconds(timeout_ms), &whole);

	if (got < 0)
		return fail(-got, "the capture stopped: %s%s", strerror(-got),
			    got == -EMFILE ? "; raise `ulimit -n`" : "");
	if (!got)
		return fail(ETIMEDOUT, "no frame came in time");
	whole.captured = min_u32(whole.captured, capture->snap_length);
	copy_out(frame, frame_size, &whole, sizeof(whole));
	return 0;
}

void suet_stop_capture(struct suet_capture *capture)
{
	capture->tap->close(capture->tap);
	free(capture);
}
