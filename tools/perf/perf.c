/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* suet perf: turns the command line into options for a client, or starts a server. */
#include <string.h>

#include "client.h"
#include "commands.h"
#include "runtime.h"
#include "server.h"

#define DEFAULT_PIECES 128
#define DEFAULT_DURATION SECOND
#define TABLE_ROW_DURATION (200 * MILLISECOND)

static const struct test {
	const char *name;
	enum operation operation;
	uint32_t flags;
} tests[] = {
	{"send-lat", OP_SEND, PLAN_ECHO},
	{"write-lat", OP_WRITE, PLAN_ECHO},
	{"read-lat", OP_READ, 0},
	{"atomic-lat", OP_ATOMIC, 0},
	{"chain-lat", OP_CHAIN, 0},
	{"send-bw", OP_SEND, PLAN_BANDWIDTH},
	{"write-bw", OP_WRITE, PLAN_BANDWIDTH},
	{"read-bw", OP_READ, PLAN_BANDWIDTH},
	{"chain-bw", OP_CHAIN, PLAN_BANDWIDTH},
};

static uint64_t size = UNSET, iterations = UNSET, qpn = UNSET;
static uint64_t rkey, rate, pieces, qp_type, waits_for_events;
static duration_t duration = NEVER;
static bool check, json, unchained, offload;

static const struct flag flags[] = {
	{"size", "N", FLAG_SIZE, &size, 0, MAX_MESSAGE_SIZE,
	 "bytes in a message, or in a piece (a table over sizes)"},
	{"iters", "N", FLAG_SIZE, &iterations, 1, INT64_MAX, "how many messages"},
	{"seconds", "S", FLAG_SECONDS, &duration, .help = "how long (1, or 0.2 a row in a table)"},
	{"check", NULL, FLAG_SWITCH, &check, .help = "verify every byte, which takes time"},
	{"json", NULL, FLAG_SWITCH, &json, .help = "print an object a line"},
	{"qp", "ru|rc|ud", FLAG_CHOICE, &qp_type, .help = "the type of QP (ru)"},
	{"wait", "poll|event", FLAG_CHOICE, &waits_for_events, .help = "spin, or sleep (poll)"},
	{"rate", "BITS", FLAG_RATE, &rate, .help = "payload bits per second, such as 500M"},
	{"pieces", "N", FLAG_SIZE, &pieces, 1, SUET_MAX_PIECES, "pieces in a chain (128)"},
	{"unchained", NULL, FLAG_SWITCH, &unchained,
	 .help = "post the pieces as ordinary, unpacked writes"},
	{"offload", NULL, FLAG_SWITCH, &offload, .help = "let the server's XDP program serve"},
	{"qpn", "Q", FLAG_NUMBER, &qpn, 0, UINT32_MAX, "the QP of the server (0xffe) or target"},
	{"rkey", "K", FLAG_NUMBER, &rkey, 1, UINT64_MAX, "with --qpn, drive any UET target"},
	{0},
};

static const struct test *find_test(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++)
		if (!strcmp(tests[i].name, name))
			return &tests[i];
	die_of_usage("there is no test '%s'; try send-lat or write-bw", name);
}

static uint32_t flags_of_both_ends(void)
{
	return (waits_for_events ? PLAN_SLEEP : 0) | (offload ? PLAN_OFFLOAD : 0);
}

static struct plan make_plan(const struct test *test)
{
	bool rudi = settings.delivery == SUET_DELIVERY_RUDI && qp_type == PLAN_RU;
	struct plan plan = {
		.operation = test->operation,
		.qp = qp_type,
		.flags = test->flags | flags_of_both_ends() | (check ? PLAN_CHECK : 0) |
			 (unchained ? PLAN_UNCHAINED : 0) | (rudi ? PLAN_IDEMPOTENT : 0) |
			 (rkey ? PLAN_FOREIGN : 0),
		.size = size == UNSET ? sizeof(uint64_t) : size,
		.pieces = pieces ?: (test->operation == OP_CHAIN ? DEFAULT_PIECES : 1),
	};
	const char *fault = plan_error(&plan);

	if (fault)
		die_of_usage("%s", fault);
	/* Where nobody could answer, or RUDI would be bypassed, the acknowledgement is the pong. */
	if (rkey || (test->operation == OP_WRITE && (offload || rudi)))
		plan.flags &= ~PLAN_ECHO;
	return plan;
}

static int drive(const char *test, const char *peer)
{
	struct client_options options = {
		.test = test,
		.plan = make_plan(find_test(test)),
		.limits = {.messages = iterations, .duration = duration, .rate = rate},
		.target = {qpn == UNSET ? PERF_QPN : qpn, rkey},
		.json = json,
	};

	if (!peer)
		die_of_usage("name the PEER to run %s against", test);
	if (iterations != UNSET && duration != NEVER)
		die_of_usage("give --iters or --seconds, not both");
	if (rkey && qpn == UNSET)
		die_of_usage("--rkey needs the target's --qpn too");
	options.peer = resolve_peer(peer);
	options.table = size == UNSET && options.plan.operation != OP_ATOMIC;
	if (iterations == UNSET && duration == NEVER)
		options.limits.duration = options.table ? TABLE_ROW_DURATION : DEFAULT_DURATION;
	/* A line each second would only repeat the result of a run no longer than that. */
	if (options.limits.duration > SECOND || rkey)
		options.limits.ticker = json ? stderr : stdout;
	settings.no_pack |= unchained;
	return perf_drive(&options);
}

static int perf(char **operands)
{
	check_qpn_flag(qpn);
	catch_stop_signals();
	if (operands[0])
		return drive(operands[0], operands[1]);
	return perf_serve(qpn == UNSET ? PERF_QPN : qpn, flags_of_both_ends());
}

const struct command perf_command = {
	.name = "perf",
	.synopsis = "[TEST PEER] [--size N] [--iters N | --seconds S] [--check] [--json]",
	.summary = "Measure latency or bandwidth; without TEST, serve one client",
	.details = "TEST is one of\n"
		   "  send-lat, write-lat                     half round trips\n"
		   "  read-lat, atomic-lat, chain-lat         whole round trips\n"
		   "  send-bw, write-bw, read-bw, chain-bw    a stream of requests\n",
	.flags = {flags, job_flags, transport_flags},
	.max_operands = 2,
	.run = perf,
};
