/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * The UET engine: messages (SES) over reliable delivery (PDS) and congestion control.
 *
 * It does no I/O and reads no clock. Its host hands it datagrams and the time, and it writes
 * packets into paths, so one code runs over AF_XDP, shared memory, the simulator and the fuzzer.
 * Calls on one transport must not overlap.
 */
#ifndef TRANSPORT_TRANSPORT_H
#define TRANSPORT_TRANSPORT_H

#include "transport/counters.h"
#include "transport/host.h"
#include "transport/message.h"

enum congestion_control {
	CONGESTION_NSCC,
	CONGESTION_RCCC,
	CONGESTION_NSCC_RCCC,
	CONGESTION_NONE, /* a fixed window of max_window */
};

/* Random bits for what a peer must not foresee. All zeros will do in a simulation. */
struct transport_secret {
	uint64_t hashing;
	uint64_t rudi_start, rudi_step;
};

struct transport_config {
	uint64_t seed; /* of what is sent in the clear, from which it can be worked out */
	struct transport_secret secret;
	uint8_t slot; /* goes into every id that replies are steered by */

	enum congestion_control congestion;
	uint64_t link_rate;  /* bits per second; 0 if unknown */
	duration_t base_rtt; /* of the unloaded network; 0 to learn it */
	duration_t jitter;   /* delay that says nothing about the network: hosts' own */
	uint32_t max_window; /* bytes in flight to one peer */
	uint32_t ring_bytes; /* what the receive ring can hold, for all senders together */
	uint16_t entropies;  /* how many values to spray over; 1 keeps to a single path */
	uint8_t dscp_data, dscp_retransmit, dscp_control;

	bool extensions; /* offer and use the vendor extensions */
	bool pack;	 /* let small messages share a frame */

	duration_t timeout;   /* for what has none of its own: read data, closing */
	duration_t idle;      /* an unused connection closes after this long */
	duration_t time_wait; /* how long a closed connection's packets are still recognised */
	duration_t ack_delay; /* the quiet after which an ACK that nobody asked for is sent */

	uint32_t max_connections;
	uint32_t max_half_open;
	uint32_t max_held_bytes; /* packets that wait for earlier ones */

	bool fix_start_psn; /* start every connection at start_psn, to test wrapping */
	uint32_t start_psn;
};

struct transport;

/* Fills in settings that suit a software host on any network. */
void transport_default_config(struct transport_config *config);

/* @host must outlive the transport. Returns NULL when out of memory. */
struct transport *transport_create(const struct transport_config *config,
				   struct transport_host *host);
/* Sends nothing. Landings are abandoned, and unfinished messages are simply forgotten. */
void transport_destroy(struct transport *transport);

/*
 * Queues @message, which the transport then owns until transport_finished() returns it, exactly
 * once and whatever happens. Nothing is sent before transport_transmit().
 */
void transport_post(struct transport *transport, struct message *message, instant_t now);
/*
 * Writes a small @send on RUD or ROD into its path at once, if it can, so that its receiver need
 * not wait for the host's books. Then the next call must be transport_keep_sent(), which takes the
 * place of transport_post() for the message that describes the same send. On one host, @now may be
 * stale.
 */
bool transport_send_now(struct transport *transport, const struct request *send, const void *data,
			bool awaited, instant_t now);
void transport_keep_sent(struct transport *transport, struct message *message, instant_t now);
/* Whether transport_finished() should be called. */
bool transport_has_news(const struct transport *transport);
/* Returns the next message that has ended, with its outcome set, or NULL. */
struct message *transport_finished(struct transport *transport);
/*
 * Ends a posted message at once as OUTCOME_CANCELLED, unless it has already ended. Its buffer is
 * not touched again. The target may have executed any part of it.
 */
void transport_cancel(struct message *message);

/*
 * Whether the process that @message addresses takes chains. Until it has said so the answer is no,
 * and the first call asks it. Reads only the address and the delivery mode of @message.
 */
bool transport_can_chain(struct transport *transport, const struct message *message, instant_t now);

/* Asks the sender of a deferred message to send it now, into the buffer that @landing has got. */
void transport_resume(struct receive_buffer *buffer);
/*
 * Takes back a buffer, deferred or partly filled. No callback names it again, and its sender
 * gets the uet_return_code @code.
 */
void transport_refuse(struct receive_buffer *buffer, uint8_t code);
/* Ends the loan of any region's memory to same-host readers. Call it after revoking a key. */
void transport_revoke(struct transport *transport);
/* Has the next transport_expire() end what goes by a failed path, ahead of its timers. */
void transport_review_paths(struct transport *transport);

/*
 * Takes in one packet. The datagram is not used after the call. Returns false if that can have
 * ended no message and sent or queued nothing, so that only the deadline may have changed.
 */
bool transport_receive(struct transport *transport, const struct datagram *datagram, instant_t now);
/* Runs the timers that are due. Cheap when none is. Hand over waiting datagrams first. */
void transport_expire(struct transport *transport, instant_t now);
/* Sends the data that windows and paths allow. */
void transport_transmit(struct transport *transport, instant_t now);
/*
 * Sends the ACKs that are due. It is a step of its own so that the host can let the application
 * answer a message first, which takes the ACK's frame out of the round trip.
 */
void transport_acknowledge(struct transport *transport, instant_t now);
/* When the three calls above next have work: 0 if they have now, NEVER if none is foreseen. */
instant_t transport_deadline(const struct transport *transport);
/* Whether a path was backed up at the last try. No deadline covers that: retry shortly. */
bool transport_backed_up(const struct transport *transport);

/*
 * Begins an orderly end: owed ACKs fall due and connections close as they drain. Keep the engine
 * running until transport_is_quiet(), or for as long as you care to wait.
 */
void transport_shutdown(struct transport *transport, instant_t now);
bool transport_is_quiet(const struct transport *transport);

struct peer_report {
	struct route route;
	duration_t rtt, min_rtt;
	uint32_t window, in_flight; /* bytes */
	uint32_t payload_mtu;
	uint32_t connections;
	uint64_t packets, retransmits;
};

/* Describes up to @max of the peers that have a connection, and returns how many there are. */
size_t transport_report_peers(const struct transport *transport, struct peer_report *reports,
			      size_t max);
const struct transport_counters *transport_counters(const struct transport *transport);
/* The heap memory that the transport holds. */
size_t transport_memory(const struct transport *transport);

#endif
