/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * The encapsulation of a UET packet in a capture. That can be more than a link ever sees: cooked
 * headers, tags, IP options and IPv6 extension headers.
 */
#ifndef TOOLS_DECODE_ENCAP_H
#define TOOLS_DECODE_ENCAP_H

#include "wire/frame.h"

/* The part of a packet that is still to be read. */
struct cursor {
	const uint8_t *bytes;
	size_t captured; /* bytes that can be read */
	size_t length;	 /* bytes that were on the wire; no fewer */
};

struct encap {
	uint16_t vlans[4];
	unsigned int vlan_count;
	struct in6_addr source, destination;
	uint8_t traffic_class;
	uint8_t protocol;
	uint16_t entropy;
	uint32_t crc; /* so far */
	bool damaged; /* the trailer was captured, and is wrong */
};

struct framing;

/* Takes one of pcap's DLT_ numbers. Returns NULL for a link that we cannot read. */
const struct framing *framing_of(int link_type);
/* Narrows @packet from a whole frame to the UET packet in it. Returns false if there is none. */
bool encap_open(struct encap *encap, const struct framing *framing,
		const struct frame_format *format, struct cursor *packet);
/* Prints each word after a space, and no newline. */
void encap_print(const struct encap *encap);

#endif
