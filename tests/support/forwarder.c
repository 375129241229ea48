/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "support/forwarder.h"

#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <uet/pds.h>
#include <uet/ports.h>
#include <unistd.h>

#define MAX_FRAME 9216
#define MAX_HELD 8192
#define SOCKET_BUFFER (16 << 20)
/* What a trimmed packet keeps of its IP payload, and the length from which one is trimmed. */
#define TRIMMED_PAYLOAD 24
#define TRIMMABLE_PAYLOAD 128

struct frame {
	instant_t due;
	unsigned int port, length;
	uint16_t padding; /* aligns the IP header */
	uint8_t bytes[MAX_FRAME];
};

struct order {
	bool impair; /* or else only count */
	struct impairment impairment;
};

struct bridge {
	unsigned int ports;
	struct pollfd sockets[FORWARDER_MAX_PORTS + 1]; /* the last one is the parent's */
	uint8_t learnt[FORWARDER_MAX_PORTS][ETH_ALEN];
	struct impairment impairment;
	struct forwarder_counts counts;
	struct frame *held[MAX_HELD]; /* the latest due first */
	unsigned int held_count;
};

static struct iphdr *ipv4_of(struct frame *frame)
{
	return frame->bytes[ETH_HLEN] >> 4 == 4 ? (void *)&frame->bytes[ETH_HLEN] : NULL;
}

static struct ip6_hdr *ipv6_of(struct frame *frame)
{
	return (void *)&frame->bytes[ETH_HLEN];
}

static unsigned int payload_offset(struct frame *frame)
{
	return ETH_HLEN + (ipv4_of(frame) ? sizeof(struct iphdr) : sizeof(struct ip6_hdr));
}

static bool is_uet(struct frame *frame)
{
	uint16_t type = frame->bytes[12] << 8 | frame->bytes[13];
	const struct udphdr *udp = (void *)&frame->bytes[payload_offset(frame)];
	uint8_t protocol = ipv4_of(frame) ? ipv4_of(frame)->protocol : ipv6_of(frame)->ip6_nxt;

	if ((type != ETH_P_IP && type != ETH_P_IPV6) ||
	    frame->length <= payload_offset(frame) + sizeof(*udp))
		return false;
	return protocol == UET_IP_PROTO ||
	       (protocol == IPPROTO_UDP &&
		(udp->dest == htons(UET_UDP_PORT) || uet_is_further_port(ntohs(udp->dest))));
}

static uint8_t traffic_class(struct frame *frame)
{
	return ipv4_of(frame) ? ipv4_of(frame)->tos : ntohl(ipv6_of(frame)->ip6_flow) >> 20;
}

/* Gives the IP header a traffic class, and the frame's present length. */
static void rewrite_header(struct frame *frame, uint8_t class)
{
	struct iphdr *ipv4 = ipv4_of(frame);
	struct ip6_hdr *ipv6 = ipv6_of(frame);
	uint32_t sum = 0;

	if (!ipv4) {
		ipv6->ip6_flow = (ipv6->ip6_flow & ~htonl(0xffU << 20)) | htonl(class << 20);
		ipv6->ip6_plen = htons(frame->length - payload_offset(frame));
		return;
	}
	ipv4->tos = class;
	ipv4->tot_len = htons(frame->length - ETH_HLEN);
	ipv4->check = 0;
	for (const uint8_t *at = (uint8_t *)ipv4; at < (uint8_t *)(ipv4 + 1); at += 2)
		sum += at[0] << 8 | at[1];
	sum = (sum & 0xffff) + (sum >> 16);
	ipv4->check = htons(~(sum + (sum >> 16)));
}

static void transmit(struct bridge *bridge, const struct frame *frame)
{
	unsigned int known = 0;

	for (unsigned int port = 0; port < bridge->ports; port++)
		known |= !memcmp(bridge->learnt[port], frame->bytes, ETH_ALEN) << port;
	for (unsigned int port = 0; port < bridge->ports; port++)
		if (port != frame->port && (!known || known >> port & 1))
			send(bridge->sockets[port].fd, frame->bytes, frame->length, MSG_DONTWAIT);
}

static void hold(struct bridge *bridge, const struct frame *frame, duration_t wait)
{
	struct frame *copy = bridge->held_count < MAX_HELD ? malloc(sizeof(*copy)) : NULL;
	unsigned int at;

	if (!copy) {
		bridge->counts.lost++;
		return;
	}
	memcpy(copy, frame, offsetof(struct frame, bytes) + frame->length);
	copy->due = test_now() + wait;
	for (at = bridge->held_count++; at && bridge->held[at - 1]->due <= copy->due; at--)
		bridge->held[at] = bridge->held[at - 1];
	bridge->held[at] = copy;
}

/* Sends the frames that are due, and returns how long it is until the next. */
static duration_t release(struct bridge *bridge)
{
	while (bridge->held_count) {
		struct frame *frame = bridge->held[bridge->held_count - 1];
		instant_t now = test_now();

		if (frame->due > now)
			return frame->due - now;
		transmit(bridge, frame);
		free(frame);
		bridge->held_count--;
	}
	return PATIENCE;
}

static bool happens(struct bridge *bridge, double percent, uint64_t *count)
{
	bool drawn = (double)(random_next(&bridge->impairment.seed) % 1000000) < percent * 10000;

	*count += drawn;
	return drawn;
}

static void damage(struct bridge *bridge, struct frame *frame)
{
	struct impairment *harm = &bridge->impairment;
	struct forwarder_counts *counts = &bridge->counts;
	unsigned int payload = payload_offset(frame), ecn = IPTOS_ECN(traffic_class(frame));

	if (ecn && happens(bridge, harm->mark, &counts->marked))
		rewrite_header(frame, traffic_class(frame) | IPTOS_ECN_CE);
	if (frame->length >= payload + TRIMMABLE_PAYLOAD &&
	    happens(bridge, harm->trim, &counts->trimmed)) {
		frame->length = payload + TRIMMED_PAYLOAD;
		rewrite_header(frame, harm->trimmed_dscp << 2 | ecn);
	} else if (happens(bridge, harm->corrupt, &counts->corrupted)) {
		unsigned int first = payload + sizeof(struct udphdr);
		uint64_t bit = random_next(&harm->seed) % (8 * (frame->length - first));

		frame->bytes[first + bit / 8] ^= 1 << bit % 8;
	}
}

static void mistreat(struct bridge *bridge, struct frame *frame)
{
	struct impairment *harm = &bridge->impairment;
	struct forwarder_counts *counts = &bridge->counts;

	if (counts->lost < harm->lose_first ||
	    (harm->mtu && frame->length > harm->mtu + ETH_HLEN)) {
		counts->lost++;
		return;
	}
	if (happens(bridge, harm->loss, &counts->lost))
		return;
	damage(bridge, frame);
	for (int left = happens(bridge, harm->duplicate, &counts->duplicated); left >= 0; left--) {
		duration_t wait = harm->delay;

		if (happens(bridge, harm->reorder, &counts->reordered))
			wait += random_next(&harm->seed) % (harm->reorder_by ?: MILLISECOND);
		if (wait)
			hold(bridge, frame, wait);
		else
			transmit(bridge, frame);
	}
}

static void serve_port(struct bridge *bridge, unsigned int port)
{
	static struct frame frame;
	unsigned int suffering = bridge->impairment.from_ports ?: ~0U;

	for (int budget = 32; budget; budget--) {
		ssize_t length =
			recv(bridge->sockets[port].fd, frame.bytes, MAX_FRAME, MSG_DONTWAIT);
		bool uet;

		if (length < ETH_HLEN)
			return;
		frame.port = port;
		frame.length = length;
		memcpy(bridge->learnt[port], &frame.bytes[ETH_ALEN], ETH_ALEN);
		uet = is_uet(&frame);
		bridge->counts.seen += uet;
		bridge->counts.seen_by_port[port] += uet;
		if (uet && suffering >> port & 1)
			mistreat(bridge, &frame);
		else
			transmit(bridge, &frame);
	}
}

static void serve_parent(struct bridge *bridge, struct peer *parent)
{
	struct order order;

	if (recv(parent->socket, &order, sizeof(order), 0) != sizeof(order))
		_exit(0);
	if (order.impair) {
		bridge->impairment = order.impairment;
		bridge->counts = (struct forwarder_counts){0};
	}
	peer_tell(parent, &bridge->counts, sizeof(bridge->counts));
}

static int open_port(unsigned int port)
{
	struct sockaddr_ll address = {.sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL)};
	int fd = socket(AF_PACKET, SOCK_RAW, 0), size = SOCKET_BUFFER, on = 1;
	char name[IF_NAMESIZE];

	snprintf(name, sizeof(name), FORWARDER_PORT_NAME, port);
	address.sll_ifindex = if_nametoindex(name);
	assert_int_not_equal(address.sll_ifindex, 0);
	assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)), 0);
	assert_int_equal(setsockopt(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, &on, sizeof(on)), 0);
	assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	return fd;
}

static void forward(struct peer *parent, void *ports)
{
	static struct bridge bridge;

	bridge.ports = *(unsigned int *)ports;
	for (unsigned int port = 0; port < bridge.ports; port++)
		bridge.sockets[port] = (struct pollfd){.fd = open_port(port), .events = POLLIN};
	bridge.sockets[bridge.ports] = (struct pollfd){.fd = parent->socket, .events = POLLIN};
	prctl(PR_SET_TIMERSLACK, 1);
	peer_meet(parent);

	for (;;) {
		duration_t wait = release(&bridge);
		struct timespec timeout = {wait / SECOND, wait % SECOND};

		if (ppoll(bridge.sockets, bridge.ports + 1, &timeout, NULL) <= 0)
			continue;
		for (unsigned int port = 0; port < bridge.ports; port++)
			if (bridge.sockets[port].revents)
				serve_port(&bridge, port);
		if (bridge.sockets[bridge.ports].revents)
			serve_parent(&bridge, parent);
	}
}

void forwarder_start(struct forwarder *forwarder, unsigned int ports)
{
	peer_start(&forwarder->process, forward, &ports);
	peer_meet(&forwarder->process);
}

static struct forwarder_counts give_order(struct forwarder *forwarder, struct order order)
{
	struct forwarder_counts counts;

	peer_tell(&forwarder->process, &order, sizeof(order));
	peer_hear(&forwarder->process, &counts, sizeof(counts));
	return counts;
}

void forwarder_impair(struct forwarder *forwarder, struct impairment impairment)
{
	give_order(forwarder, (struct order){.impair = true, .impairment = impairment});
}

struct forwarder_counts forwarder_counts(struct forwarder *forwarder)
{
	return give_order(forwarder, (struct order){.impair = false});
}

void forwarder_stop(struct forwarder *forwarder)
{
	peer_kill(&forwarder->process);
}
