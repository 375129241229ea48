/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Two transports on fake hosts, whose paths only record packets. The test moves the clock, and
 * decides which packets arrive and when.
 */
#ifndef UNIT_PAIR_H
#define UNIT_PAIR_H

#include "support/test.h"
#include "transport/transport.h"

#define PAIR_QPN 0x3005
#define PAIR_MTU 4096U
#define PAIR_LATENCY (10 * MICROSECOND)
#define PAIR_RTT (2 * PAIR_LATENCY)
#define PAIR_MAX_MESSAGES 70000

struct recorded_packet {
	struct list queued, of_pair;
	struct fep *to;
	struct datagram datagram;
	struct uet_packet uet;
	uint8_t bytes[];
};

/* A fabric endpoint. */
struct fep {
	struct transport_host host;
	struct path path;
	struct transport *transport;
	const struct transport_counters *counters;
	struct list sent; /* and not yet taken */
	_Alignas(uint64_t) uint8_t room[DATAGRAM_MAX_SIZE];
};

/* A send at both of its ends. Its number is its key, and the seed of its bytes. */
struct send {
	struct message message;
	struct iovec source;
	bool finished;

	/* What the target's host answers. A test may change these. */
	struct match match;
	struct receive_buffer buffer;

	struct iovec destination;
	unsigned int matches, receptions, abandonments;
	unsigned int position;	/* among the sends received, from 1 */
	struct request request; /* as last shown to the host */
};

extern struct pair {
	struct transport_config config;
	struct fep initiator, target;
	instant_t now;
	/* Which packets pair_run() loses. May be NULL. */
	bool (*loses)(const struct recorded_packet *packet);
	struct send *sends[PAIR_MAX_MESSAGES];
	unsigned int posted, received;
	struct list packets;
} pair;

/* The set-up leaves pair.config with a fixed window and no packing, to be changed at will. */
int pair_set_up(void **state);
int pair_tear_down(void **state);
#define PAIR_TEST(test) cmocka_unit_test_setup_teardown(test, pair_set_up, pair_tear_down)

/* Makes the transports, and opens a PDC that knows its round trip and the peer's extensions. */
void pair_connect(enum delivery_mode mode);
/* Posts a send on that PDC, for which the target has a receive. Nothing is transmitted yet. */
struct send *pair_post(uint32_t length);
struct send *pair_post_to(uint32_t qpn, uint32_t length);
/* The same, with no receive until transport_resume(). */
struct send *pair_post_unexpected(uint32_t length);
/* Posts @count sends of 8 bytes, transmits them, and takes their packets. */
void pair_transmit(struct send **sends, struct recorded_packet **packets, unsigned int count);

/* Runs the timers, transmits, acknowledges, and collects what has finished. */
void fep_progress(struct fep *fep);
/* Makes progress, and returns the oldest packet not yet taken, or NULL. It lasts for the test. */
struct recorded_packet *fep_poll(struct fep *fep);
/* The same, where there must be one. */
struct recorded_packet *fep_take(struct fep *fep);
struct peer_report fep_peer(const struct fep *fep);

void pair_deliver(const struct recorded_packet *packet);
/* Delivers @packet, and the one answer that it draws at once, which it returns. */
struct recorded_packet *pair_exchange(const struct recorded_packet *packet);
/* Lets @span pass, over a network that takes PAIR_LATENCY and loses what pair.loses says. */
void pair_run(duration_t span);

/* Whether @packet begins @send, on its own. */
bool packet_starts(const struct recorded_packet *packet, const struct send *send);
/* Whether @send has succeeded, and was received once with the right bytes. */
bool send_succeeded(const struct send *send);

#endif
