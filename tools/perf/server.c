/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "server.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "datapath.h"
#include "runtime.h"

__attribute__((noreturn)) static void refuse(struct session *session, const char *reason)
{
	struct control_msg refusal = {.kind = CONTROL_REFUSAL};

	snprintf(refusal.refusal, sizeof(refusal.refusal), "%s", reason);
	complain("%s", reason);
	session_send(session, &refusal);
	session_linger(session);
	exit(EXIT_FAILURE);
}

static void count_received(const struct datapath *datapath, const struct suet_wc *received,
			   struct totals *totals)
{
	totals->messages++;
	if (!datapath->checked)
		return;
	totals->errors += !datapath_receive_is_intact(datapath, received);
	totals->digest += mix_u64(be32toh(received->imm_data));
}

/* Receives, and echoes if asked, until the client's next control message. */
static void run_passive_side(struct datapath *datapath, struct totals *totals)
{
	struct suet_wc_ex completions[POLL_BATCH];
	struct batch pong = {0}; /* has a count while it waits for room in the queue */

	while (!datapath->session->has_msg) {
		int count = session_poll(datapath->session, completions, pong.count ? 0 : NEVER);

		for (int i = 0; i < count; i++)
			count_received(datapath, &completions[i].wc, totals);
		if (count && datapath->plan.flags & PLAN_ECHO)
			pong = (struct batch){.first = be32toh(completions[count - 1].wc.imm_data),
					      .count = 1};
		if (pong.count && datapath_post(datapath, &pong))
			pong.count = 0;
		if (count)
			datapath_replenish(datapath, completions, count);
		if (stop_requested())
			die("interrupted");
	}
}

/* Returns false after the client's last measurement. */
static bool serve_measurement(struct session *session, uint32_t own_flags, uint64_t *errors)
{
	struct control_msg begin = session_receive(session, NEVER),
			   result = {.kind = CONTROL_RESULT}, end;
	uint64_t retransmits = endpoint_counter(&session->endpoint, "retransmits");
	struct plan *plan = &begin.plan;
	const char *fault = plan_error(plan);
	struct datapath datapath;

	if (plan->operation == OP_SEND || plan->qp != PLAN_RU)
		own_flags &= ~PLAN_OFFLOAD;
	plan->flags |= own_flags;
	fault = fault ?: datapath_open(&datapath, session, plan, true);
	if (fault)
		refuse(session, fault);
	datapath_connect(&datapath, begin.target);
	/* What XDP serves needs nothing of this process. */
	session->sleeps = plan->flags & (PLAN_SLEEP | PLAN_OFFLOAD);
	session_send(session, &(struct control_msg){.kind = CONTROL_READY,
						    .target = datapath_target(&datapath)});

	run_passive_side(&datapath, &result.totals);

	end = session_receive(session, NEVER);
	datapath_close(&datapath);
	result.totals.retransmits =
		endpoint_counter(&session->endpoint, "retransmits") - retransmits;
	session_send(session, &result);
	*errors += result.totals.errors;
	return end.kind != CONTROL_LAST_END;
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

	while (!session.has_msg && !stop_requested())
		session_poll(&session, ignored, NEVER);
	if (session.has_msg) {
		while (serve_measurement(&session, flags, &errors))
			;
		session_linger(&session);
	}
	endpoint_close(&session.endpoint);
	if (errors)
		die("%" PRIu64 " messages arrived damaged", errors);
	return EXIT_SUCCESS;
}
