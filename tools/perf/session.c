/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "session.h"

#include <endian.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "runtime.h"

#define CONTROL_MAGIC 0x7375657470657201 /* "suetper", and the version */
#define POLLS_PER_YIELD 256
#define PROBE_AFTER SECOND
#define PARTING_TIME (2 * SECOND)

static void post_control_receive(struct session *session, uint64_t slot)
{
	struct suet_sge buffer = {(uintptr_t)&session->buffers.in[slot], sizeof(struct wire_msg),
				  session->region->lkey};
	struct suet_recv_wr receive = {SESSION_WR_ID | slot, NULL, &buffer, 1}, *bad;

	must_succeed(suet_post_recv(session->qp, &receive, &bad));
}

void session_listen(struct session *session, uint64_t qpn)
{
	struct endpoint *endpoint = &session->endpoint;

	session->qp = endpoint_create_qp(endpoint, SUET_QPT_RU, qpn, SESSION_DEPTH, SESSION_DEPTH);
	session->region = must_have(suet_reg_mr(endpoint->pd, &session->buffers,
						sizeof(session->buffers), SUET_ACCESS_LOCAL_WRITE));
	for (uint64_t slot = 0; slot < SESSION_DEPTH; slot++)
		post_control_receive(session, slot);
}

static struct wire_msg encode(const struct control_msg *msg, uint32_t session_qpn)
{
	struct wire_msg wire = {
		.magic = htobe64(CONTROL_MAGIC),
		.kind = htobe64(msg->kind),
		.session_qpn = htobe64(session_qpn),
		.operation = htobe64(msg->plan.operation),
		.qp = htobe64(msg->plan.qp),
		.flags = htobe64(msg->plan.flags),
		.size = htobe64(msg->plan.size),
		.pieces = htobe64(msg->plan.pieces),
		.qpn = htobe64(msg->target.qpn),
		.rkey = htobe64(msg->target.rkey),
		.messages = htobe64(msg->totals.messages),
		.digest = htobe64(msg->totals.digest),
		.errors = htobe64(msg->totals.errors),
		.retransmits = htobe64(msg->totals.retransmits),
	};

	memcpy(wire.refusal, msg->refusal, sizeof(wire.refusal));
	return wire;
}

static struct control_msg decode(const struct wire_msg *wire)
{
	struct control_msg msg = {
		.kind = be64toh(wire->kind),
		.plan = {be64toh(wire->operation), be64toh(wire->qp), be64toh(wire->flags),
			 be64toh(wire->size), be64toh(wire->pieces)},
		.target = {be64toh(wire->qpn), be64toh(wire->rkey)},
		.totals = {be64toh(wire->messages), be64toh(wire->digest), be64toh(wire->errors),
			   be64toh(wire->retransmits)},
	};

	/* The text goes to a terminal, so it ends at the first control character. */
	for (size_t i = 0; i + 1 < sizeof(msg.refusal) && (uint8_t)wire->refusal[i] >= ' '; i++)
		msg.refusal[i] = wire->refusal[i];
	return msg;
}

static int post_msg(struct session *session, struct suet_ah_ex *to, const struct control_msg *msg)
{
	struct suet_qp_ex *qp = suet_qp_to_qp_ex(session->qp);
	struct wire_msg *wire = &session->buffers.out[msg->kind];

	*wire = encode(msg, session->qp->qp_num);
	suet_wr_start(qp);
	qp->wr_id = SESSION_WR_ID | (to == session->peer);
	qp->wr_flags = SUET_SEND_SIGNALED;
	suet_wr_send(qp);
	suet_wr_set_ru_addr(qp, to, 0);
	suet_wr_set_sge(qp, session->region->lkey, (uintptr_t)wire, sizeof(*wire));
	return suet_wr_complete(qp);
}

void session_send(struct session *session, const struct control_msg *msg)
{
	must_succeed(post_msg(session, session->peer, msg));
	session->unacknowledged++;
}

/* The first client to say BEGIN becomes the peer, and any other is turned away. */
static bool admit(struct session *session, const struct suet_wc_ex *received, uint64_t qpn)
{
	static const struct control_msg busy = {
		.kind = CONTROL_REFUSAL,
		.refusal = "it is busy with another client; start one server for each",
	};
	struct endpoint towards = session->endpoint;
	struct suet_ah_ex *address;

	towards.peer = received->peer;
	towards.gid_index = received->sgid_index;
	address = endpoint_address(&towards, qpn);
	if (!session->peer) {
		session->endpoint = towards;
		session->peer = address;
		return true;
	}
	if (session->unacknowledged < SESSION_DEPTH / 2)
		post_msg(session, address, &busy);
	suet_destroy_ah(&address->ah_base);
	return false;
}

static void take_msg(struct session *session, const struct suet_wc_ex *received,
		     const struct wire_msg *wire)
{
	uint64_t qpn = be64toh(wire->session_qpn);
	struct control_msg msg = decode(wire);
	bool from_peer = session->peer && session->peer->remote_qpn == qpn &&
			 !memcmp(&received->peer, &session->endpoint.peer, sizeof(received->peer));

	if (received->wc.status != SUET_WC_SUCCESS || received->wc.byte_len != sizeof(*wire) ||
	    be64toh(wire->magic) != CONTROL_MAGIC || qpn_fault(qpn) || msg.kind == CONTROL_PROBE)
		return;
	if (!from_peer && (msg.kind != CONTROL_BEGIN || !admit(session, received, qpn)))
		return;
	session->msg = msg;
	session->has_msg = true;
}

static void handle_control_completion(struct session *session, const struct suet_wc_ex *completion)
{
	uint64_t index = completion->wc.wr_id & ~SESSION_WR_ID;

	if (completion->wc.opcode & SUET_WC_RECV) {
		take_msg(session, completion, &session->buffers.in[index]);
		post_control_receive(session, index);
		return;
	}
	/* A refusal to another client may fail without harm. */
	if (!index)
		return;
	session->unacknowledged--;
	if (completion->wc.status == SUET_WC_SUCCESS || session->closing)
		return;
	if (completion->wc.vendor_err == SUET_CAUSE_NO_SUCH_QP)
		die("suet perf is not running on %s in job %u (no such QP); start it there, with the same --job",
		    gid_format(&completion->peer).text, session->endpoint.job_id);
	die_of_completion("reaching suet perf on", completion);
}

/* Returns how many completions there are, which may be none. */
static int sleep_for_completions(struct session *session, struct suet_wc_ex *completions,
				 instant_t wake)
{
	struct endpoint *endpoint = &session->endpoint;
	instant_t now = clock_now();
	uint64_t sleep_ms = wake > now ? (wake - now) / MILLISECOND : 0;
	int count;

	/* What came before the CQ was armed raises no event. */
	must_succeed(suet_req_notify_cq(endpoint->cq, 0));
	count = suet_poll_cq_ex(endpoint->cq, POLL_BATCH, completions, sizeof(*completions));
	if (!count && device_is_gone(endpoint->context, min_u64(sleep_ms, NAP_MS)))
		die("%s is gone", settings.device);
	return count;
}

static void probe_if_silent(struct session *session)
{
	session->now = clock_now();
	if (session->peer_active || !session->quiet_since)
		session->quiet_since = session->now;
	session->peer_active = false;
	if (session->now - session->quiet_since < PROBE_AFTER)
		return;
	if (stop_requested())
		die("interrupted");
	if (session->peer && !session->unacknowledged)
		session_send(session, &(struct control_msg){.kind = CONTROL_PROBE});
}

static int idle(struct session *session, struct suet_wc_ex *completions, instant_t wake)
{
	if (!session->sleeps && ++session->idle_polls % POLLS_PER_YIELD)
		return 0;
	probe_if_silent(session);
	if (session->sleeps)
		return sleep_for_completions(session, completions, wake);
	/* The peer may be waiting for this very CPU. */
	sched_yield();
	return 0;
}

int session_poll(struct session *session, struct suet_wc_ex *completions, instant_t wake)
{
	int count = suet_poll_cq_ex(session->endpoint.cq, POLL_BATCH, completions,
				    sizeof(*completions));
	int kept = 0;

	if (!count)
		count = idle(session, completions, wake);
	if (!count)
		return 0;
	must_succeed(count < 0);
	session->idle_polls = 0;
	session->peer_active = true;
	for (int i = 0; i < count; i++) {
		const struct suet_wc *completion = &completions[i].wc;

		if (unlikely(completion->wr_id & SESSION_WR_ID))
			handle_control_completion(session, &completions[i]);
		else if (unlikely(completion->status != SUET_WC_SUCCESS))
			die_of_completion(completion->opcode & SUET_WC_RECV ? "a receive from"
									    : "a request to",
					  &completions[i]);
		else if (kept++ != i)
			completions[kept - 1] = completions[i];
	}
	return kept;
}

struct control_msg session_receive(struct session *session, duration_t timeout)
{
	instant_t deadline = instant_after(clock_now(), timeout);
	struct suet_wc_ex ignored[POLL_BATCH];

	while (!session->has_msg) {
		session_poll(session, ignored, deadline);
		if (session->now > deadline)
			die("%s takes our messages but does not answer; run suet perf there, or give --rkey to drive another kind of target",
			    gid_format(&session->endpoint.peer).text);
	}
	session->has_msg = false;
	if (session->msg.kind == CONTROL_REFUSAL)
		die("%s refused: %s", gid_format(&session->endpoint.peer).text,
		    session->msg.refusal);
	return session->msg;
}

void session_linger(struct session *session)
{
	instant_t deadline = clock_now() + PARTING_TIME;
	struct suet_wc_ex ignored[POLL_BATCH];

	session->closing = true;
	while (session->unacknowledged && session->now < deadline)
		session_poll(session, ignored, deadline);
}
