/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "session.h"

#include <endian.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "runtime.h"

#define NOTE_MAGIC 0x7375657470657201 /* "suetper", and the version */
#define POLLS_PER_YIELD 256
#define PROBE_AFTER SECOND
#define PARTING_TIME (2 * SECOND)

static void post_inbox(struct session *session, uint64_t slot)
{
	struct suet_sge buffer = {(uintptr_t)&session->mail.in[slot], sizeof(struct wire_note),
				  session->region->lkey};
	struct suet_recv_wr receive = {SESSION_WR_ID | slot, NULL, &buffer, 1}, *bad;

	must_succeed(suet_post_recv(session->qp, &receive, &bad));
}

void session_listen(struct session *session, uint64_t qpn)
{
	struct endpoint *endpoint = &session->endpoint;

	session->qp = endpoint_create_qp(endpoint, SUET_QPT_RU, qpn, SESSION_DEPTH, SESSION_DEPTH);
	session->region = must_have(suet_reg_mr(endpoint->pd, &session->mail, sizeof(session->mail),
						SUET_ACCESS_LOCAL_WRITE));
	for (uint64_t slot = 0; slot < SESSION_DEPTH; slot++)
		post_inbox(session, slot);
}

static struct wire_note encode(const struct note *note, uint32_t session_qpn)
{
	struct wire_note wire = {
		.magic = htobe64(NOTE_MAGIC),
		.kind = htobe64(note->kind),
		.session_qpn = htobe64(session_qpn),
		.operation = htobe64(note->plan.operation),
		.qp = htobe64(note->plan.qp),
		.flags = htobe64(note->plan.flags),
		.size = htobe64(note->plan.size),
		.pieces = htobe64(note->plan.pieces),
		.qpn = htobe64(note->target.qpn),
		.rkey = htobe64(note->target.rkey),
		.messages = htobe64(note->tally.messages),
		.digest = htobe64(note->tally.digest),
		.errors = htobe64(note->tally.errors),
		.retransmits = htobe64(note->tally.retransmits),
	};

	memcpy(wire.refusal, note->refusal, sizeof(wire.refusal));
	return wire;
}

static struct note decode(const struct wire_note *wire)
{
	struct note note = {
		.kind = be64toh(wire->kind),
		.plan = {be64toh(wire->operation), be64toh(wire->qp), be64toh(wire->flags),
			 be64toh(wire->size), be64toh(wire->pieces)},
		.target = {be64toh(wire->qpn), be64toh(wire->rkey)},
		.tally = {be64toh(wire->messages), be64toh(wire->digest), be64toh(wire->errors),
			  be64toh(wire->retransmits)},
	};

	/* The text goes to a terminal, so it ends at the first control character. */
	for (size_t i = 0; i + 1 < sizeof(note.refusal) && (uint8_t)wire->refusal[i] >= ' '; i++)
		note.refusal[i] = wire->refusal[i];
	return note;
}

static int post_note(struct session *session, struct suet_ah_ex *to, const struct note *note)
{
	struct suet_qp_ex *qp = suet_qp_to_qp_ex(session->qp);
	struct wire_note *wire = &session->mail.out[note->kind];

	*wire = encode(note, session->qp->qp_num);
	suet_wr_start(qp);
	qp->wr_id = SESSION_WR_ID | (to == session->peer);
	qp->wr_flags = SUET_SEND_SIGNALED;
	suet_wr_send(qp);
	suet_wr_set_ru_addr(qp, to, 0);
	suet_wr_set_sge(qp, session->region->lkey, (uintptr_t)wire, sizeof(*wire));
	return suet_wr_complete(qp);
}

void session_tell(struct session *session, const struct note *note)
{
	must_succeed(post_note(session, session->peer, note));
	session->unacknowledged++;
}

/* The first client to say BEGIN becomes the peer, and any other is turned away. */
static bool admit(struct session *session, const struct suet_wc_ex *arrival, uint64_t qpn)
{
	static const struct note busy = {
		.kind = NOTE_REFUSAL,
		.refusal = "it is busy with another client; start one server for each",
	};
	struct endpoint towards = session->endpoint;
	struct suet_ah_ex *address;

	towards.peer = arrival->peer;
	towards.gid_index = arrival->sgid_index;
	address = endpoint_address(&towards, qpn);
	if (!session->peer) {
		session->endpoint = towards;
		session->peer = address;
		return true;
	}
	if (session->unacknowledged < SESSION_DEPTH / 2)
		post_note(session, address, &busy);
	suet_destroy_ah(&address->ah_base);
	return false;
}

static void take_note(struct session *session, const struct suet_wc_ex *arrival,
		      const struct wire_note *wire)
{
	uint64_t qpn = be64toh(wire->session_qpn);
	struct note note = decode(wire);
	bool from_peer = session->peer && session->peer->remote_qpn == qpn &&
			 !memcmp(&arrival->peer, &session->endpoint.peer, sizeof(arrival->peer));

	if (arrival->wc.status != SUET_WC_SUCCESS || arrival->wc.byte_len != sizeof(*wire) ||
	    be64toh(wire->magic) != NOTE_MAGIC || qpn_fault(qpn) || note.kind == NOTE_PROBE)
		return;
	if (!from_peer && (note.kind != NOTE_BEGIN || !admit(session, arrival, qpn)))
		return;
	session->note = note;
	session->has_note = true;
}

static void handle_own(struct session *session, const struct suet_wc_ex *completion)
{
	uint64_t index = completion->wc.wr_id & ~SESSION_WR_ID;

	if (completion->wc.opcode & SUET_WC_RECV) {
		take_note(session, completion, &session->mail.in[index]);
		post_inbox(session, index);
		return;
	}
	/* What becomes of a note to a stranger is no concern of ours. */
	if (!index)
		return;
	session->unacknowledged--;
	if (completion->wc.status == SUET_WC_SUCCESS || session->parting)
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
	uint64_t nap = wake > now ? (wake - now) / MILLISECOND : 0;
	int count;

	/* What came before the CQ was armed raises no event. */
	must_succeed(suet_req_notify_cq(endpoint->cq, 0));
	count = suet_poll_cq_ex(endpoint->cq, POLL_BATCH, completions, sizeof(*completions));
	if (!count && device_is_gone(endpoint->context, min_u64(nap, NAP_MS)))
		die("%s is gone", settings.device);
	return count;
}

static void watch_peer(struct session *session)
{
	session->now = clock_now();
	if (session->heard || !session->quiet_since)
		session->quiet_since = session->now;
	session->heard = false;
	if (session->now - session->quiet_since < PROBE_AFTER)
		return;
	if (stop_requested())
		die("interrupted");
	if (session->peer && !session->unacknowledged)
		session_tell(session, &(struct note){.kind = NOTE_PROBE});
}

static int idle(struct session *session, struct suet_wc_ex *completions, instant_t wake)
{
	if (!session->sleeps && ++session->idle_polls % POLLS_PER_YIELD)
		return 0;
	watch_peer(session);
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
	session->heard = true;
	for (int i = 0; i < count; i++) {
		const struct suet_wc *completion = &completions[i].wc;

		if (unlikely(completion->wr_id & SESSION_WR_ID))
			handle_own(session, &completions[i]);
		else if (unlikely(completion->status != SUET_WC_SUCCESS))
			die_of_completion(completion->opcode & SUET_WC_RECV ? "a receive from"
									    : "a request to",
					  &completions[i]);
		else if (kept++ != i)
			completions[kept - 1] = completions[i];
	}
	return kept;
}

struct note session_await(struct session *session, duration_t patience)
{
	instant_t deadline = instant_after(clock_now(), patience);
	struct suet_wc_ex ignored[POLL_BATCH];

	while (!session->has_note) {
		session_poll(session, ignored, deadline);
		if (session->now > deadline)
			die("%s takes our messages but does not answer; run suet perf there, or give --rkey to drive another kind of target",
			    gid_format(&session->endpoint.peer).text);
	}
	session->has_note = false;
	if (session->note.kind == NOTE_REFUSAL)
		die("%s refused: %s", gid_format(&session->endpoint.peer).text,
		    session->note.refusal);
	return session->note;
}

void session_part(struct session *session)
{
	instant_t deadline = clock_now() + PARTING_TIME;
	struct suet_wc_ex ignored[POLL_BATCH];

	session->parting = true;
	while (session->unacknowledged && session->now < deadline)
		session_poll(session, ignored, deadline);
}
