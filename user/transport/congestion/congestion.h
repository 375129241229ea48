/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * The one interface between reliable delivery and the congestion controllers. Sizes are nominal:
 * a datagram's length plus CONGESTION_OVERHEAD. Same-host paths use none of this.
 */
#ifndef TRANSPORT_CONGESTION_H
#define TRANSPORT_CONGESTION_H

#include "base/list.h"
#include "transport/config.h"
#include "uet/pds.h"

#define CONGESTION_OVERHEAD 52

#define SPRAY_SLOTS 64

/* Which mechanisms an algorithm runs: its row of the table in congestion.c. */
struct congestion_algorithm {
	bool adaptive : 1;	 /* cwnd grows, and answers drops and the receiver's penalty */
	bool nscc : 1;		 /* it also answers ECN marks, delay and trims in the fabric */
	bool last_hop_trims : 1; /* and trims at the last hop, which RCCC would otherwise cure */
	bool rccc : 1;		 /* sending takes the receiver's credit */
};

/* Which entropy values are in use. The peer's pool of them is taken a page at a time. */
struct spray {
	uint8_t slots[SPRAY_SLOTS]; /* offsets in the page, used round robin */
	uint32_t ordered_since;	    /* in microseconds, which wrap */
	uint16_t pool;		    /* where the pool starts in the port range */
	uint16_t page;		    /* an offset in the pool, as is the next */
	uint16_t ordered;	    /* for traffic that must keep its order */
	uint16_t avoiding;	    /* packets until spraying is oblivious again */
	uint8_t last_tried;
	uint8_t cursor;	  /* the next slot */
	uint8_t recycled; /* slots from the cursor on whose values were just acknowledged */
};

/* Delays are in nanoseconds above base_rtt. */
struct nscc {
	instant_t round_end;
	instant_t last_decrease;
	float base_rtt;		  /* 0 until known */
	float delay;		  /* a quick average, which shows a full queue */
	float avg_delay;	  /* a slow one, which sizes a decrease */
	float min_delay;	  /* in this round */
	float growth;		  /* bytes not yet added to the window */
	uint32_t achieved;	  /* bytes acknowledged in this round */
	uint32_t ignore_bytes;	  /* whose signals predate the last quick adapt */
	uint32_t undelayed_bytes; /* acknowledged in a row; they start fast increase */
	uint32_t burst;		  /* bytes sent ahead of the pace */
	uint8_t standing_rounds;  /* in a row with a long queue throughout */
	uint8_t delayed_acks;	  /* in a row that show much the same queue */
	uint8_t ecn_rounds;	  /* for which switches are still taken to mark or trim */
	bool draining : 1;   /* the window has been cut for a queue that has yet to fall by half */
	bool slow_start : 1; /* no congestion has been seen yet */
	bool trigger_qa : 1; /* quick adapt runs at the end of this round */
};

/* What is known of packets that were dropped, as opposed to trimmed. */
struct drops {
	float rate;		  /* the share of recent bytes that were lost */
	float background;	  /* the share that is lost however little is sent */
	uint16_t recovery_rounds; /* since a queue last overflowed, plus one; 0 for long ago */
	uint8_t floor_losses;	  /* that found the window already at its floor */
	uint8_t batch_peak;	  /* the highest recent batch_cost */
};

/* The sender's half of RCCC. */
struct credit {
	int32_t balance;	   /* bytes */
	uint32_t total;		   /* the receiver's running total, as last heard */
	uint32_t last_target : 24; /* the last credit_target sent */
	uint32_t resync : 1;	   /* accept a lower total: the receiver may have restarted */
};

/* The sender's state for one peer (UET's CCC), shared by all PDCs to it. Keep it small. */
struct congestion {
	const struct transport_config *config;
	uint32_t window;    /* cwnd: what the controller allows in flight */
	uint32_t in_flight; /* kept by the caller, and already changed when an event is reported */
	uint16_t mtu;	    /* the nominal size of a full packet; the caller keeps it current */
	uint16_t drained_delay;	  /* a standing queue of our own would fall below it */
	uint8_t competing_rounds; /* for which a standing queue is taken to be another protocol's */
	uint8_t batch_cost;	  /* this host's time to send the current batch; see drops_sent() */
	uint8_t dither;		  /* in 256ths of a packet; makes a fraction of a window count */
	struct congestion_algorithm algorithm;
	uint64_t backlog; /* bytes waiting to be sent or resent; kept by the caller */

	instant_t last_sent;
	uint32_t penalty_cwnd; /* our share of the receiver's ring, by its penalty; 0 for none */
	uint32_t saved_cwnd;   /* the window before that */
	struct nscc nscc;
	struct drops drops;
	struct credit credit;
	struct spray spray;
};

/* The congestion fields of an ACK_CC. */
struct congestion_feedback {
	uint8_t type;	 /* enum uet_cc_type */
	uint8_t penalty; /* NSCC: rcv_cwnd_pend */
	bool restore;	 /* NSCC: rc */
	uint32_t credit; /* CREDIT: the running total, in 24 bits */
};

struct congestion_ack {
	uint32_t bytes;	  /* newly known to have arrived */
	duration_t rtt;	  /* less the receiver's service time; 0 when there is no valid sample */
	instant_t sent;	  /* of the packet that drew the ACK; 0 if unknown */
	uint16_t entropy; /* of that packet */
	uint16_t found;	  /* packets that were taken for lost, and arrived without being resent */
	bool marked;
	const struct congestion_feedback *feedback; /* NULL from a plain ACK and for RUDI */
};

enum congestion_loss {
	LOSS_INFERRED, /* later packets arrived */
	LOSS_TIMEOUT,  /* silence; the packet may well be alive, and is probed for */
	LOSS_TRIMMED,
	LOSS_TRIMMED_LAST_HOP,
	LOSS_RECEIVER_BUSY,
};

void congestion_init(struct congestion *cc, const struct transport_config *config, uint32_t mtu,
		     instant_t now);
/*
 * Returns @now or earlier if a packet may go, the time at which to ask again, or NEVER to wait for
 * an ACK or a credit. With nothing in flight it must not return NEVER.
 */
instant_t congestion_next_send(struct congestion *cc, instant_t now);
void congestion_sent(struct congestion *cc, uint32_t bytes, instant_t now);
void congestion_acked(struct congestion *cc, const struct congestion_ack *ack, instant_t now);
void congestion_lost(struct congestion *cc, enum congestion_loss kind, uint32_t bytes,
		     uint16_t entropy, instant_t sent, instant_t now);
/* How many times a short path's round trip this one has, from 1 to a limit. */
uint32_t congestion_path_scale(const struct congestion *cc);
/* Chooses the entropy values. @host stands for the peer's address, the same in every process. */
void congestion_place_entropies(struct congestion *cc, uint64_t host, uint64_t random);
/* The entropy value for the next packet: one of many if @spray, else the peer's ordered one. */
uint16_t congestion_entropy(struct congestion *cc, bool spray);

/* Whether requests state their demand, and if so the credit_target for the next. */
bool congestion_uses_credit(const struct congestion *cc);
uint32_t congestion_credit_target(const struct congestion *cc);
/* A CREDIT control packet has come. */
void congestion_credited(struct congestion *cc, uint32_t total);

/* The receiver's state for one sender. */
struct grant {
	struct list active;  /* while it wants credit */
	uint32_t total : 24; /* granted so far, in the wire's units */
	uint32_t uses_credit : 1;
	uint32_t penalised : 1;
	uint32_t target;
	uint32_t epoch;
	uint32_t arrived; /* bytes in that epoch */
};

/* The receiver's state for all senders: it shares out its link and its ring. */
struct grantor {
	const struct transport_config *config;
	struct list active;
	instant_t next_grant;
	uint32_t epoch; /* ends with each ringful of arrivals */
	uint32_t arrived;
	uint32_t senders, senders_before; /* of bulk data, in this epoch and the last */
};

void grantor_init(struct grantor *grantor, const struct transport_config *config);
void grant_init(struct grant *grant);
void grant_release(struct grant *grant);
/* A request of @bytes has arrived, whole or trimmed. */
void grantor_arrived(struct grantor *grantor, struct grant *grant, uint32_t bytes);
/* The sender has stated its demand, in a request or a CREDIT_REQ. */
void grantor_demanded(struct grantor *grantor, struct grant *grant, uint32_t credit_target);
/* The same in a header with no CRC. It can only add to a known demand, and a window at most. */
void grantor_hinted(struct grantor *grantor, struct grant *grant, uint32_t credit_target);
/* What the next ACK to this sender should say. */
struct congestion_feedback grantor_feedback(struct grantor *grantor, struct grant *grant);
/* Returns a sender that is owed a CREDIT packet of *@credit now, or NULL. */
struct grant *grantor_next(struct grantor *grantor, uint32_t *credit, instant_t now);
/* When grantor_next() will next return one, or NEVER. Called on every poll, so it is cheap. */
instant_t grantor_deadline(const struct grantor *grantor);

#endif
