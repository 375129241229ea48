/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * The control channel between a client and a server, on a QP of its own, and the one loop in which
 * both wait. For each measurement the client says BEGIN and gets READY, runs it, then says END and
 * gets RESULT. An end that hears nothing probes the other, so neither outlives it for long.
 */
#ifndef PERF_SESSION_H
#define PERF_SESSION_H

#include "endpoint.h"
#include "plan.h"

#define PERF_QPN 0xffe
#define SESSION_DEPTH 16
#define POLL_BATCH 64
/* The top bit of a wr_id marks the session's own work. */
#define SESSION_WR_ID (UINT64_C(1) << 63)

enum msg_kind {
	CONTROL_BEGIN,
	CONTROL_READY,
	CONTROL_END,
	CONTROL_LAST_END,
	CONTROL_RESULT,
	CONTROL_REFUSAL,
	CONTROL_PROBE,
	CONTROL_KINDS,
};

/* Where one end takes the data of a measurement. */
struct target {
	uint64_t qpn, rkey;
};

struct totals {
	uint64_t messages;
	uint64_t digest; /* of their numbers, to show that each came once */
	uint64_t errors, retransmits;
};

struct control_msg {
	enum msg_kind kind;
	struct plan plan;
	struct target target;
	struct totals totals;
	char refusal[128];
};

/* A control message on the wire: big-endian words, then the text. */
struct wire_msg {
	__be64 magic, kind, session_qpn;
	__be64 operation, qp, flags, size, pieces;
	__be64 qpn, rkey;
	__be64 messages, digest, errors, retransmits;
	char refusal[128];
};

struct session {
	struct endpoint endpoint;
	bool sleeps;   /* for events, when there is nothing to poll */
	instant_t now; /* as of the last look at the clock, which is taken only when idle */
	bool has_msg;  /* until session_receive() takes it */

	struct suet_qp *qp; /* NULL against a foreign target */
	struct suet_mr *region;
	struct suet_ah_ex *peer; /* NULL until a client has come */
	struct {
		struct wire_msg in[SESSION_DEPTH];
		struct wire_msg
			out[CONTROL_KINDS]; /* each has arrived before the next of its kind */
	} buffers;
	struct control_msg msg;
	unsigned int unacknowledged, idle_polls;
	bool peer_active, closing;
	instant_t quiet_since;
};

/* Makes the session's QP on its open endpoint. A @qpn of UNSET lets the library pick. */
void session_listen(struct session *session, uint64_t qpn);
void session_send(struct session *session, const struct control_msg *msg);
/* Returns the next control message. Dies on a refusal, or after @timeout, which may be NEVER. */
struct control_msg session_receive(struct session *session, duration_t timeout);
/* Waits briefly for the last control message to be acknowledged. */
void session_linger(struct session *session);

/*
 * Takes up to POLL_BATCH completions of the measurement, all successful. If there are none it may
 * yield the CPU or sleep, though not past @wake.
 */
int session_poll(struct session *session, struct suet_wc_ex *completions, instant_t wake);

#endif
