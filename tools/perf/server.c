/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "server.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "lane.h"
#include "runtime.h"

__attribute__((noreturn)) static void refuse(struct session *session, const char *reason)
{
	struct note refusal = {.kind = NOTE_REFUSAL};

	snprintf(refusal.refusal, sizeof(refusal.refusal), "%s", reason);
	complain("%s", reason);
	session_tell(session, &refusal);
	session_part(session);
	exit(EXIT_FAILURE);
}

static void count_arrival(const struct lane *lane, const struct suet_wc *arrival,
			  struct tally *tally)
{
	tally->messages++;
	if (!lane->checked)
		return;
	tally->errors += !lane_arrival_is_intact(lane, arrival);
	tally->digest += mix_u64(be32toh(arrival->imm_data));
}

/* Plays the passive part until the client's next note. */
static void follow(struct lane *lane, struct tally *tally)
{
	struct suet_wc_ex completions[POLL_BATCH];
	struct batch pong = {0}; /* has a count while it waits for room in the queue */

	while (!lane->session->has_note) {
		int count = session_poll(lane->session, completions, pong.count ? 0 : NEVER);

		for (int i = 0; i < count; i++)
			count_arrival(lane, &completions[i].wc, tally);
		if (count && lane->plan.flags & PLAN_ECHO)
			pong = (struct batch){.first = be32toh(completions[count - 1].wc.imm_data),
					      .count = 1};
		if (pong.count && lane_post(lane, &pong))
			pong.count = 0;
		if (count)
			lane_replenish(lane, completions, count);
		if (stop_requested())
			die("interrupted");
	}
}

/* Returns false after the client's last measurement. */
static bool serve_measurement(struct session *session, uint32_t own_flags, uint64_t *errors)
{
	struct note begin = session_await(session, NEVER), result = {.kind = NOTE_RESULT}, end;
	uint64_t retransmits = endpoint_counter(&session->endpoint, "retransmits");
	struct plan *plan = &begin.plan;
	const char *fault = plan_fault(plan);
	struct lane lane;

	if (plan->operation == OP_SEND || plan->qp != PLAN_RU)
		own_flags &= ~PLAN_OFFLOAD;
	plan->flags |= own_flags;
	fault = fault ?: lane_open(&lane, session, plan, true);
	if (fault)
		refuse(session, fault);
	lane_connect(&lane, begin.target);
	/* What XDP serves needs nothing of this process. */
	session->sleeps = plan->flags & (PLAN_SLEEP | PLAN_OFFLOAD);
	session_tell(session, &(struct note){.kind = NOTE_READY, .target = lane_target(&lane)});

	follow(&lane, &result.tally);

	end = session_await(session, NEVER);
	lane_close(&lane);
	result.tally.retransmits =
		endpoint_counter(&session->endpoint, "retransmits") - retransmits;
	session_tell(session, &result);
	*errors += result.tally.errors;
	return end.kind != NOTE_LAST_END;
}

int perf_serve(uint64_t qpn, uint32_t flags)
{
	struct session session = {.sleeps = true};
	struct suet_wc_ex ignored[POLL_BATCH];
	uint64_t errors = 0;

	endpoint_open(&session.endpoint, NULL);
	session_listen(&session, qpn);
	endpoint_warn_if_down(&session.endpoint);
	printf("ready qpn=0x%x", session.qp->qp_num);
	endpoint_describe(&session.endpoint);
	putchar('\n');

	while (!session.has_note && !stop_requested())
		session_poll(&session, ignored, NEVER);
	if (session.has_note) {
		while (serve_measurement(&session, flags, &errors))
			;
		session_part(&session);
	}
	endpoint_close(&session.endpoint);
	if (errors)
		die("%" PRIu64 " messages arrived damaged", errors);
	return EXIT_SUCCESS;
}
