/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The CRC trailer, eight bytes a step. XDP needs it only to refuse a packet or to answer one. */
#ifndef BPF_CRC_H
#define BPF_CRC_H

#include "maps.h"

struct crc_loop {
	struct xdp_packet *packet;
	const struct xdp_state *state;
};

struct trailer {
	__be32 crc;
} UET_PACKED;

static long crc_eight_bytes(__u32 turn __attribute__((unused)), struct crc_loop *loop)
{
	const __u32(*table)[256] = loop->state->crc_table;
	struct xdp_packet *packet = loop->packet;
	const __u8 *bytes = packet_at(packet, packet->cursor);
	__u32 crc = packet->crc;

	packet->crc = table[7][(__u8)(crc ^ bytes[0])] ^ table[6][(__u8)(crc >> 8 ^ bytes[1])] ^
		      table[5][(__u8)(crc >> 16 ^ bytes[2])] ^
		      table[4][(__u8)(crc >> 24 ^ bytes[3])] ^ table[3][bytes[4]] ^
		      table[2][bytes[5]] ^ table[1][bytes[6]] ^ table[0][bytes[7]];
	packet->cursor += 8;
	return 0;
}

static long crc_one_byte(__u32 turn __attribute__((unused)), struct crc_loop *loop)
{
	struct xdp_packet *packet = loop->packet;
	const __u8 *byte = packet_at(packet, packet->cursor++);

	packet->crc = loop->state->crc_table[0][(__u8)(packet->crc ^ *byte)] ^ packet->crc >> 8;
	return 0;
}

/* Returns the CRC of the copy, up to packet->end. */
__noinline __u32 packet_crc(struct xdp_packet *packet)
{
	struct crc_loop loop = {packet, entry_of(&suet_state, 0)};
	__u32 length;

	if (!packet || !loop.state)
		return 0;
	if (!packet->native)
		packet_udp(packet)->check = 0;
	packet->cursor = ETH_HLEN + (packet->ipv6 ? __builtin_offsetof(struct ipv6hdr, saddr)
						  : __builtin_offsetof(struct iphdr, saddr));
	packet->crc = ~0U;
	length = packet->end - packet->cursor;
	bpf_loop(length / 8, crc_eight_bytes, &loop, 0);
	bpf_loop(length % 8, crc_one_byte, &loop, 0);
	return ~packet->crc;
}

/* Copies the whole packet, where so far only its head was. */
static __always_inline bool load_whole(struct xdp_md *ctx, struct xdp_packet *packet)
{
	return !bpf_xdp_load_bytes(ctx, 0, packet->bytes,
				   bounded_length(packet->ip_end, PACKET_MAX_SIZE));
}

static __always_inline bool has_trailer(const struct xdp_packet *packet)
{
	return packet->end != packet->ip_end;
}

static __always_inline bool copy_is_intact(struct xdp_packet *packet)
{
	const struct trailer *trailer = packet_at(packet, packet->end);

	return !has_trailer(packet) || packet_crc(packet) == bpf_ntohl(trailer->crc);
}

__noinline int frame_is_intact(struct xdp_md *ctx, struct xdp_packet *packet)
{
	return packet &&
	       (!has_trailer(packet) || (load_whole(ctx, packet) && copy_is_intact(packet)));
}

#endif
