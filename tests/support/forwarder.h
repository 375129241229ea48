/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A learning switch in a process of its own, which mistreats UET frames as a seed decides. */
#ifndef SUPPORT_FORWARDER_H
#define SUPPORT_FORWARDER_H

#include "support/peer.h"

#define FORWARDER_MAX_PORTS 8
#define FORWARDER_PORT_NAME "port%u"

/* Shares are in percent. Frames that are not UET, on its default ports or protocol, are spared. */
struct impairment {
	uint64_t seed;
	unsigned int from_ports; /* a mask of the ports whose frames suffer; 0 for all */
	double loss, duplicate;
	double corrupt; /* one bit under the CRC is flipped */
	double mark;	/* as congested, if the frame is ECN-capable */
	double trim;	/* of frames with a payload; they are cut and get trimmed_dscp */
	double reorder; /* the frame is held back for up to reorder_by */
	duration_t reorder_by;
	duration_t delay;
	uint8_t trimmed_dscp;
	unsigned int mtu;	 /* longer IP packets vanish; 0 for no limit */
	unsigned int lose_first; /* this many frames are lost before chance has its say */
};

/* UET frames since the last forwarder_impair(). */
struct forwarder_counts {
	uint64_t seen, lost, duplicated, corrupted, marked, trimmed, reordered;
	uint64_t seen_by_port[FORWARDER_MAX_PORTS];
};

struct forwarder {
	struct peer process;
};

/* Joins the first @ports interfaces named FORWARDER_PORT_NAME in the caller's namespace. */
void forwarder_start(struct forwarder *forwarder, unsigned int ports);
/* Applies to every frame that arrives after it returns. Frames held already keep their time. */
void forwarder_impair(struct forwarder *forwarder, struct impairment impairment);
struct forwarder_counts forwarder_counts(struct forwarder *forwarder);
void forwarder_stop(struct forwarder *forwarder);

#endif
