/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The state that the transport's parts share. Nothing outside user/transport includes this. */
#ifndef TRANSPORT_ENGINE_H
#define TRANSPORT_ENGINE_H

#include "base/pool.h"
#include "transport/congestion/congestion.h"
#include "transport/timers.h"
#include "wire/encode.h"

/* How many PSNs a receiver tracks, and so how far a sender may run ahead. */
#define PSN_WINDOW 1024
#define SACK_BITS 64
/* Read data up to this long travels in the ACK. */
#define ACK_DATA_MAX 16
/* In the ri_generation of a response that defers a send: later messages may pass it. */
#define DEFERRAL_OVERTAKABLE 0x80
#define OUR_FEATURES                                                              \
	(UET_FEATURE_PACKED_V1 | UET_FEATURE_CHAIN_V1 | UET_FEATURE_FRAGMENT_V1 | \
	 UET_FEATURE_LONG_READ_V1)

/* What a request counts for in congestion control, beyond its body. */
#define NOMINAL_HEADERS \
	(sizeof(struct uet_pds_request) + sizeof(struct uet_ses_standard) + CONGESTION_OVERHEAD)

/* The distance from @b to @a, across the wrap. */
static inline int32_t psn_diff(uint32_t a, uint32_t b)
{
	return (int32_t)(a - b);
}

/* Puts @node into a list that is in the order of PSNs and mostly grows at its end. */
static inline void insert_by_psn(struct list *list, struct list *node,
				 uint32_t (*psn_of)(struct list *))
{
	struct list *after = list->prev;

	while (after != list && psn_diff(psn_of(after), psn_of(node)) > 0)
		after = after->prev;
	list_prepend(after, node);
}

/* A host that we have connections with, by one route. */
struct peer {
	struct table_node by_route; /* its key is the route's hash */
	struct list of_transport;
	struct list connections;
	struct list blocked; /* connections that wait for the window */
	struct route route;
	struct path *path;
	struct congestion congestion;
	struct grant grant;
	duration_t rtt, rtt_variance, min_rtt; /* 0 before the first sample */
	duration_t reordering;		       /* how late a packet has been seen to arrive */
	uint64_t packets, retransmits;
	instant_t payload_retry; /* when to try the path's own MTU again */
	uint16_t payload_limit;	 /* 0, or what a smaller hop has been found to pass */
	uint16_t payload_proven; /* the most that has arrived in one packet */
	uint8_t payload_retries;
	bool lossy; /* a packet has been shown lost, not merely slow */
	uint16_t connection_count;
};

enum packet_state {
	PACKET_WAITING, /* to be sent, or sent again */
	PACKET_IN_FLIGHT,
	PACKET_ARRIVED, /* but its response is not known */
	PACKET_ANSWERED,
};

/* A packet that may have to be sent again. It is rebuilt from its message each time. */
struct packet {
	struct table_node by_psn;
	struct list in_order;
	struct list in_state; /* on the waiting or the flight list */
	struct connection *connection;
	struct message *message; /* the first, if packed; NULL once nobody wants it delivered */
	instant_t sent, first_sent;
	uint32_t psn;
	uint32_t offset, length; /* within the message */
	uint32_t body;		 /* bytes after the SES header */
	uint32_t charge;	 /* the nominal bytes that it now counts for, by its state */
	uint32_t turn;		 /* its place among the connection's transmissions */
	uint16_t pieces;	 /* of a chain */
	uint16_t entropy;
	uint16_t next_fragment; /* the offset to go on from, after the path backed up */
	uint16_t longest_body;	/* as last sent, which may have been in fragments */
	uint8_t state;
	uint8_t transmissions;
	bool packed;
	bool fetches; /* its response holds data, so mere arrival is not enough */
};

/* The sending half of a connection. */
struct sender {
	struct list open;    /* messages, in posting order */
	struct list queue;   /* those with packets still to make */
	struct list paused;  /* those put on hold, and now free to start again */
	struct list gates;   /* QPs whose ordered messages are held back */
	struct list packets; /* from base_psn on */
	struct list waiting;
	struct list flight; /* by turn */
	uint32_t base_psn;  /* the oldest without an answer */
	uint32_t next_psn;
	uint32_t told_psn;	/* the base_psn that the peer last heard */
	uint32_t host_messages; /* of the open ones */
	uint32_t replies;	/* likewise */
	uint32_t indexed;	/* likewise */
	uint32_t unasked_bytes; /* sent since an ACK was last asked for */
	uint32_t turn, arrived_turn, probe_turn;
	uint16_t range; /* the peer's PSN window */
	uint16_t next_id;
	duration_t arrived_rtt; /* of the packet that had arrived_turn */
	instant_t progress;	/* base_psn last moved, or began to wait */
	instant_t quiet_since;	/* what the probe timer counts from */
	instant_t resend_at;	/* a busy receiver's respite */
	instant_t review_at;	/* when a message may next run out of time */
	instant_t clear_at;
	instant_t probe_sent;
	uint8_t backoff;
	uint8_t busy_nacks;
	uint8_t busy_code;
	uint8_t head_losses; /* of a long oldest packet, while nothing as long has arrived */
	uint8_t generation;
	bool ack_wanted; /* by a message sent since one was last asked for */
	bool can_probe;
	bool silent; /* probes go unanswered, so new data is kept back */
};

/* The packet that an ACK is about. */
struct trigger {
	instant_t arrival;
	uint32_t psn;
	uint32_t job, length;
	uint16_t message_id;
	uint16_t entropy;
	uint8_t flags; /* MARKED and RETX, to echo */
	bool executed;
};

/* The receiving half of a connection. */
struct receiver {
	uint64_t *arrived; /* a ring of PSN_WINDOW bits from next_psn on; NULL while there is no gap
			    */
	struct list held;  /* arrived and not executed, by PSN */
	struct list partial;   /* arriving in fragments */
	struct list responses; /* guaranteed and not cleared, by PSN */
	struct list inbounds;  /* those that block come first */
	uint32_t next_psn;     /* all before it have been executed */
	uint32_t end_psn;      /* one past the highest that has arrived */
	uint32_t response_count;
	uint32_t unacked_low, unacked_high;
	uint32_t unacked_packets, unacked_bytes;
	uint64_t nominal_bytes;
	struct trigger trigger;
	instant_t progress; /* next_psn last moved */
};

/* A packet delivery context. RUDI and UUD have none on the wire, but queue through one here. */
struct connection {
	struct table_node by_id, by_name;
	struct list of_peer;
	struct list runnable; /* on the ready, the backed-up or the peer's blocked list */
	struct list ack_due;
	struct list half_open;
	struct timer timer;
	struct transport *transport;
	struct peer *peer;
	uint32_t serial; /* tells its entries in the shared tables from others' */
	uint32_t start_psn;
	uint32_t job, process; /* whom an initiator talks to */
	uint32_t features;     /* the peer's, that we have too */
	instant_t heard;
	union {
		instant_t used;	       /* an initiator's: a host's message last ended */
		instant_t farewell_at; /* a target's: when it may next ask to close */
	};
	uint16_t id, peer_id;
	uint8_t delivery;
	uint8_t farewells; /* close requests sent while shutting down */
	bool initiator;
	bool named; /* in the by_name table; an initiator leaves it when it starts to close */
	bool greeted;
	bool close_wanted;
	bool rudi_works;
	bool falls_back; /* RUDI does not get through */
	bool ended;	 /* to be freed when the call in hand is done with it */
	struct sender tx;
	struct receiver rx;
};

/* Buffers come in a few sizes, so that small ones do not waste large. */
#define BUFFER_CLASSES 4

#define RECENT_CONNECTIONS 16

/* RUDI responses and some NACKs go to hosts that we keep no other state for. */
#define REPLY_PATHS 64

struct reply_path {
	struct route route;
	struct path *path;
};

/* How a packet went that transport_keep_sent() has yet to record. */
struct hasty {
	uint16_t entropy;
	bool ack_now;
};

struct transport {
	struct transport_config config;
	struct transport_host *host;
	instant_t now;
	uint64_t random;
	uint64_t hash_seed;
	uint64_t rudi_state, rudi_step;

	struct list ready, backed_up, acks_due, finished;
	struct list peers, half_open, tombstones;
	struct connection *last_used; /* saves the lookup for a run of posts to one process */
	struct connection *recent[RECENT_CONNECTIONS]; /* by the low bits of their ids, likewise */
	struct hasty hasty;
	struct timers timers;
	struct grantor grantor;
	/* Each has a name for its use, and a place in an array for set-up and tear-down. */
	union {
		struct {
			struct table peer_table, by_id, by_name, tombstone_table;
			struct table packet_table, message_table, inbound_table;
		};
		struct table tables[7];
	};
	union {
		struct {
			struct pool peer_pool, connection_pool, tombstone_pool, packet_pool;
			struct pool own_pool, inbound_pool, gate_pool, bitmap_pool;
			struct pool buffer_pools[BUFFER_CLASSES];
		};
		struct pool pools[8 + BUFFER_CLASSES];
	};
	size_t held_bytes, response_bytes;
	uint32_t half_open_count, reply_count;
	uint32_t next_serial;
	uint16_t next_id;
	bool failure_unseen; /* the host has yet to collect a failed message */
	bool shutting_down;

	struct transport_counters counters;
	struct reply_path reply_paths[REPLY_PATHS];
	instant_t reply_paths_spent; /* the ration of new ones is used up to then */
};

/* The key of a PSN or message id of @connection, in a table that all connections share. */
static inline uint64_t connection_key(const struct connection *connection, uint32_t number)
{
	return (uint64_t)connection->serial << 32 | number;
}

static inline void connection_arm(struct connection *connection, instant_t when)
{
	if (when < connection->timer.due)
		timers_set(&connection->transport->timers, &connection->timer, when);
}

/* Has the open messages looked at no later than @when. The timer always covers review_at. */
static inline void connection_review_by(struct connection *connection, instant_t when)
{
	if (when < connection->tx.review_at) {
		connection->tx.review_at = when;
		connection_arm(connection, when);
	}
}

/* Has the next transport_transmit() look at @connection. */
static inline void connection_wake(struct connection *connection)
{
	if (!list_linked(&connection->runnable))
		list_append(&connection->transport->ready, &connection->runnable);
}

static inline bool connection_is_local(const struct connection *connection)
{
	return connection->peer->path->lossless;
}

static inline bool connection_is_reliable(const struct connection *connection)
{
	return connection->delivery <= DELIVERY_ROD;
}

#endif
