/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The sending side of the XDP link. */
#ifndef LINK_XDP_DATAPATH_TRANSMIT_H
#define LINK_XDP_DATAPATH_TRANSMIT_H

#include "link/link.h"

#define NO_FRAME UINT16_MAX
#define MAX_WAITING_FRAMES 16

struct xdp_link;

/* A frame that waits for its next hop's MAC. */
struct waiting_frame {
	struct xdp_path *path;
	instant_t since;
	uint16_t frame, length;
};

/* Everything leaves through the first socket. */
struct xdp_tx {
	uint8_t *frames;
	uint16_t *free; /* a stack, so that warm frames are used again first */
	uint8_t *parts; /* by frame: the descriptors that the kernel still has */
	uint32_t free_count;
	uint32_t since_doorbell; /* descriptors since the last doorbell */
	uint16_t reserved;	 /* the frame that the next datagram goes into, or NO_FRAME */
	unsigned int waiting_count;
	struct waiting_frame waiting[MAX_WAITING_FRAMES];
};

int xdp_tx_init(struct xdp_link *link);
void xdp_tx_destroy(struct xdp_tx *tx);
void *xdp_tx_reserve(struct path *path, size_t length);
void xdp_tx_submit(struct path *path, struct marks marks, size_t length);
bool xdp_tx_flush(struct link *link);
/* Sends the waiting frames whose paths are resolved. Drops @closing's, and those from @before. */
void xdp_tx_review_waiting(struct xdp_link *link, const struct xdp_path *closing, instant_t before);

#endif
