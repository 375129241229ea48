/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Frames, as the links of an interface send and receive them. */
#include <stdlib.h>
#include <string.h>

#include "link/xdp/xdp.h"
#include "verbs/context.h"

struct suet_capture {
	struct xdp_tap *tap;
	uint32_t snap_length;
};

struct suet_capture *suet_start_capture(const char *name, uint32_t snap_length)
{
	struct suet_capture *capture;
	char why[WHY_SIZE];
	int error;

	if (!strcmp(name, SUET_LOCAL_DEVICE))
		return fail_null(EOPNOTSUPP, "the local device has no frames; name an interface");
	capture = malloc(sizeof(*capture));
	if (!capture)
		return null_with_errno(fail_no_memory());
	capture->snap_length = snap_length ?: UINT32_MAX;
	error = xdp_tap_open(name, &capture->tap, why);
	if (!error)
		return capture;
	free(capture);
	return fail_null(-error, "%s", why);
}

int suet_read_capture(struct suet_capture *capture, struct suet_captured_frame *frame,
		      size_t frame_size, uint32_t timeout_ms)
{
	struct xdp_tapped tapped;
	int got = xdp_tap_next(capture->tap, from_milliseconds(timeout_ms), &tapped);
	struct suet_captured_frame whole;

	if (got < 0)
		return fail(-got, "the capture stopped: %s%s", strerror(-got),
			    got == -EMFILE ? "; raise `ulimit -n`" : "");
	if (!got)
		return fail(ETIMEDOUT, "no frame came in time");
	whole = (struct suet_captured_frame){
		.time_ns = tapped.time.tv_sec * SECOND + tapped.time.tv_nsec,
		.data = tapped.bytes,
		.captured = min_u32(tapped.length, capture->snap_length),
		.length = tapped.wire_length,
		.slot = tapped.slot,
		.outbound = tapped.outgoing,
		.missed = tapped.missed,
	};
	copy_out(frame, frame_size, &whole, sizeof(whole));
	return 0;
}

void suet_stop_capture(struct suet_capture *capture)
{
	xdp_tap_close(capture->tap);
	free(capture);
}
