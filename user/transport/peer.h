/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What is known of the way to each peer: its path, its round trip and the packets that it passes.
 */
#ifndef TRANSPORT_PEER_H
#define TRANSPORT_PEER_H

#include "transport/engine.h"

#define MAX_PROBE_TIMEOUT (100 * MILLISECOND)

static inline uint64_t route_hash(const struct transport *transport, const struct route *route)
{
	uint64_t halves[2];

	memcpy(halves, &route->remote, sizeof(halves));
	return mix_u64(mix_u64(halves[0] ^ transport->hash_seed) + halves[1]) + route->via;
}

static inline bool route_equal(const struct route *a, const struct route *b)
{
	return !memcmp(a, b, sizeof(*a));
}

struct peer *peer_find(const struct transport *transport, const struct route *route);
/* Finds or makes the peer. Returns NULL with *@error a positive errno. */
struct peer *peer_get(struct transport *transport, const struct route *route, int *error);
/* Frees @peer if it has no connection. */
void peer_put(struct transport *transport, struct peer *peer);

/*
 * A path for one reply, whether or not @route has a peer. It lasts until the next call. New ones
 * are rationed, unless a request has @earned its reply by being allowed. NULL counts as a drop.
 */
struct path *peer_reply_path(struct transport *transport, const struct route *route, bool earned);
void peer_close_reply_paths(struct transport *transport);

void peer_measure(const struct transport *transport, struct peer *peer, duration_t rtt);
/* The silence after which to probe, doubled @backoff times. */
duration_t peer_probe_timeout(const struct transport *transport, const struct peer *peer,
			      unsigned int backoff);

/* Lets the connections that wait for the window try again. */
static inline void peer_unblock(struct transport *transport, struct peer *peer)
{
	list_splice(&transport->ready, &peer->blocked);
}

static inline uint32_t peer_payload_mtu(const struct peer *peer)
{
	return peer->payload_limit ?: peer->path->payload_mtu;
}

/* What may follow the SES header of an extension's packet, which need not keep to a power of 2. */
static inline uint32_t peer_room(const struct peer *peer)
{
	return peer->payload_limit
		       ?: min_u32(path_room(peer->path), DATAGRAM_MAX_SIZE) - ENCODED_HEADERS_MAX;
}

/* Packets with @body bytes after their headers do not arrive: use the next size down. */
void peer_lower_mtu(struct transport *transport, struct peer *peer, uint32_t body);
/* Goes back to the path's own MTU now and then, in case the smaller hop has gone. */
void peer_review_mtu(const struct transport *transport, struct peer *peer);

#endif
