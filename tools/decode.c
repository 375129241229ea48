/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* suet decode: finds the UET packets in a capture, whoever made it. */
#include <errno.h>
#include <inttypes.h>
#include <isa-l/crc.h>
#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <pcap/pcap.h>
#include <pcap/sll.h>
#include <pcap/vlan.h>
#include <stdlib.h>
#include <string.h>

#include <uet/pds.h>

#include "address.h"
#include "commands.h"
#include "dissect.h"

static uint64_t udp_port = UET_UDP_PORT, ip_protocol = UET_IP_PROTO;
static bool no_crc;

static const struct flag flags[] = {
	{"udp-port", "N", FLAG_NUMBER, &udp_port, 1, UINT16_MAX, "UET's UDP port (4793)"},
	{"ip-proto", "N", FLAG_NUMBER, &ip_protocol, 1, 254, "UET's IP protocol number (253)"},
	{"no-crc", NULL, FLAG_SWITCH, &no_crc, .help = "the packets have no CRC trailer"},
	{0},
};

/* What lies around the UET headers. */
struct envelope {
	uint16_t vlans[4];
	unsigned int vlan_count;
	struct in6_addr source, destination;
	uint8_t traffic_class;
	uint8_t protocol;
	uint16_t entropy;
	uint32_t crc; /* so far */
};

static uint16_t read_be16(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

/* Headers in a capture are not aligned. */
static bool take_copy(struct cursor *packet, void *header, size_t size)
{
	const void *bytes = cursor_take(packet, size);

	if (bytes)
		memcpy(header, bytes, size);
	return bytes;
}

static void add_to_crc(struct envelope *envelope, const void *bytes, size_t size)
{
	envelope->crc = crc32_iscsi((unsigned char *)bytes, (int)size, envelope->crc);
}

static const struct framing {
	int link_type;
	size_t size; /* 0 for bare IP */
	size_t protocol_offset;
} framings[] = {
	{DLT_EN10MB, ETHER_HDR_LEN, offsetof(struct ether_header, ether_type)},
	{DLT_LINUX_SLL, SLL_HDR_LEN, offsetof(struct sll_header, sll_protocol)},
	{DLT_LINUX_SLL2, SLL2_HDR_LEN, offsetof(struct sll2_header, sll2_protocol)},
	{.link_type = DLT_RAW},
	{.link_type = DLT_IPV4},
	{.link_type = DLT_IPV6},
};

/* Steps over the link header and any tags. Returns the EtherType of what follows, or 0. */
static uint16_t take_link(struct cursor *packet, const struct framing *framing,
			  struct envelope *envelope)
{
	const uint8_t *header = cursor_take(packet, framing->size);
	uint16_t type;

	if (!header || !packet->captured)
		return 0;
	if (!framing->size)
		return header[0] >> 4 == 6 ? ETH_P_IPV6 : ETH_P_IP;
	type = read_be16(header + framing->protocol_offset);
	while (type == ETH_P_8021Q || type == ETH_P_8021AD || type == ETH_P_QINQ1) {
		header = cursor_take(packet, VLAN_TAG_LEN);
		if (!header || envelope->vlan_count == ARRAY_SIZE(envelope->vlans))
			return 0;
		envelope->vlans[envelope->vlan_count++] = read_be16(header) & 0xfff;
		type = read_be16(header + 2);
	}
	return type;
}

static bool take_ipv4(struct cursor *packet, struct envelope *envelope)
{
	struct iphdr ip;

	if (!take_copy(packet, &ip, sizeof(ip)) || ip.version != 4 || ip.ihl * 4U < sizeof(ip) ||
	    ntohs(ip.tot_len) < ip.ihl * 4 || ntohs(ip.frag_off) & IP_OFFMASK ||
	    !cursor_take(packet, ip.ihl * 4U - sizeof(ip)))
		return false;
	cursor_limit(packet, ntohs(ip.tot_len) - ip.ihl * 4U);
	envelope->source = address_from_ipv4(&ip.saddr);
	envelope->destination = address_from_ipv4(&ip.daddr);
	envelope->traffic_class = ip.tos;
	envelope->protocol = ip.protocol;
	add_to_crc(envelope, &ip.saddr, sizeof(ip.saddr));
	add_to_crc(envelope, &ip.daddr, sizeof(ip.daddr));
	return true;
}

static bool take_ipv6(struct cursor *packet, struct envelope *envelope)
{
	struct ip6_hdr ip;
	struct ip6_ext extension;

	if (!take_copy(packet, &ip, sizeof(ip)) || ip.ip6_vfc >> 4 != 6)
		return false;
	cursor_limit(packet, ntohs(ip.ip6_plen));
	while (ip.ip6_nxt == IPPROTO_HOPOPTS || ip.ip6_nxt == IPPROTO_ROUTING ||
	       ip.ip6_nxt == IPPROTO_DSTOPTS) {
		if (!take_copy(packet, &extension, sizeof(extension)) ||
		    !cursor_take(packet, (extension.ip6e_len + 1U) * 8 - sizeof(extension)))
			return false;
		ip.ip6_nxt = extension.ip6e_nxt;
	}
	envelope->source = ip.ip6_src;
	envelope->destination = ip.ip6_dst;
	envelope->traffic_class = ntohl(ip.ip6_flow) >> 20;
	envelope->protocol = ip.ip6_nxt;
	add_to_crc(envelope, &ip.ip6_src, sizeof(ip.ip6_src));
	add_to_crc(envelope, &ip.ip6_dst, sizeof(ip.ip6_dst));
	return true;
}

/* Returns false unless UET follows. */
static bool take_encapsulation(struct cursor *packet, struct envelope *envelope)
{
	struct uet_entropy entropy;
	struct udphdr udp;

	if (envelope->protocol == ip_protocol && take_copy(packet, &entropy, sizeof(entropy))) {
		envelope->entropy = ntohs(entropy.entropy);
		add_to_crc(envelope, &entropy, sizeof(entropy));
		return true;
	}
	if (envelope->protocol != IPPROTO_UDP || !take_copy(packet, &udp, sizeof(udp)) ||
	    ntohs(udp.dest) != udp_port)
		return false;
	envelope->entropy = ntohs(udp.source);
	udp.check = 0;
	add_to_crc(envelope, &udp, sizeof(udp));
	return true;
}

/* Takes the trailer off @packet. Returns false only if it was captured and is wrong. */
static bool strip_crc(struct cursor *packet, struct envelope *envelope)
{
	bool whole = packet->captured == packet->length;
	uint32_t trailer;

	if (no_crc || packet->length < UET_CRC_SIZE)
		return true;
	cursor_limit(packet, packet->length - UET_CRC_SIZE);
	if (!whole)
		return true;
	add_to_crc(envelope, packet->bytes, packet->length);
	memcpy(&trailer, packet->bytes + packet->length, sizeof(trailer));
	return ntohl(trailer) == ~envelope->crc;
}

static void print_envelope(const struct envelope *envelope)
{
	for (unsigned int i = 0; i < envelope->vlan_count; i++)
		printf(" vlan=%u", envelope->vlans[i]);
	printf(" %s > %s %s ev=%u", address_format(&envelope->source).text,
	       address_format(&envelope->destination).text,
	       envelope->protocol == IPPROTO_UDP ? "udp" : "ip", envelope->entropy);
	if (envelope->traffic_class >> 2)
		printf(" dscp=%u", envelope->traffic_class >> 2);
	if (IPTOS_ECN(envelope->traffic_class) == IPTOS_ECN_CE)
		printf(" CE");
}

/* Returns whether the frame was UET. */
static bool decode_frame(const struct framing *framing, uint64_t number,
			 const struct pcap_pkthdr *record, const uint8_t *bytes)
{
	struct cursor packet = {bytes, record->caplen, max_u32(record->caplen, record->len)};
	struct envelope envelope = {.crc = UINT32_MAX};
	uint16_t type = take_link(&packet, framing, &envelope);
	bool intact;

	if (!(type == ETH_P_IP && take_ipv4(&packet, &envelope)) &&
	    !(type == ETH_P_IPV6 && take_ipv6(&packet, &envelope)))
		return false;
	if (!take_encapsulation(&packet, &envelope))
		return false;
	intact = strip_crc(&packet, &envelope);
	printf("%" PRIu64 " %lld.%06ld", number, (long long)record->ts.tv_sec,
	       (long)record->ts.tv_usec);
	print_envelope(&envelope);
	printf(" |");
	dissect_uet(&packet);
	puts(intact ? "" : " [bad CRC, or trimmed]");
	return true;
}

static const struct framing *framing_of(pcap_t *capture, const char *path)
{
	int link_type = pcap_datalink(capture);

	for (size_t i = 0; i < ARRAY_SIZE(framings); i++)
		if (framings[i].link_type == link_type)
			return &framings[i];
	die("%s holds %s frames; capture on an Ethernet interface or on 'any'", path,
	    pcap_datalink_val_to_description_or_dlt(link_type));
}

static int decode(char **operands)
{
	const char *path = operands[0];
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	char error[PCAP_ERRBUF_SIZE];
	const struct framing *framing;
	uint64_t frames = 0, found = 0;
	struct pcap_pkthdr *record;
	const uint8_t *bytes;
	pcap_t *capture;
	int result;

	if (!file)
		die("cannot open %s: %s", path, strerror(errno));
	capture = pcap_fopen_offline(file, error);
	if (!capture)
		die("%s is not a pcap or pcapng file (%s); unpack it first if it is compressed",
		    path, error);
	framing = framing_of(capture, path);
	while ((result = pcap_next_ex(capture, &record, &bytes)) == 1)
		found += decode_frame(framing, ++frames, record, bytes);
	/* A capture whose writer was killed ends inside a frame, and is good up to there. */
	if (result == PCAP_ERROR && feof(file))
		complain("%s is cut short after frame %" PRIu64, path, frames);
	else if (result == PCAP_ERROR)
		die("cannot read %s after frame %" PRIu64 ": %s", path, frames,
		    pcap_geterr(capture));
	if (!found)
		complain("none of %" PRIu64 " frames is UET on UDP port %" PRIu64
			 " or IP protocol %" PRIu64 "; see --udp-port and --ip-proto",
			 frames, udp_port, ip_protocol);
	pcap_close(capture);
	return EXIT_SUCCESS;
}

const struct command decode_command = {
	.name = "decode",
	.synopsis = "FILE",
	.summary = "Print the UET packets of a pcap or pcapng file",
	.details = "A FILE of - is standard input.\n",
	.flags = {flags},
	.min_operands = 1,
	.max_operands = 1,
	.run = decode,
};
