/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "client.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

#define TABLE_MAX_BYTES (1 << 20)

static const uint32_t table_sizes[] = {8,	 64,	   256,	      1 << 10, 4 << 10,
				       16 << 10, 64 << 10, 256 << 10, 1 << 20};

struct client {
	const struct client_options *options;
	struct session session;
	duration_t timeout; /* for a control message */
	uint64_t errors;
	struct measurement measurement;
};

/* One line of results. */
struct row {
	const struct plan *plan;
	uint64_t messages, lost, retransmits, errors;
	double seconds, p50_us, p99_us, mean_us, msgs_per_s, gbit_per_s;
};

static void print_heading(const struct client *client)
{
	printf("%s peer=%s", client->options->test,
	       gid_format(&client->session.endpoint.peer).text);
	endpoint_describe(&client->session.endpoint);
	printf("\n%10s %10s %10s %10s %10s %12s %9s %11s %7s\n", "size", "messages", "p50_us",
	       "p99_us", "mean_us", "msgs_per_s", "gbit_per_s", "retransmits", "errors");
}

static void print_text(const struct row *row)
{
	printf("%10u %10" PRIu64 " %10.2f %10.2f %10.2f %12.0f %10.3f %11" PRIu64 " %7" PRIu64,
	       row->plan->size, row->messages, row->p50_us, row->p99_us, row->mean_us,
	       row->msgs_per_s, row->gbit_per_s, row->retransmits, row->errors);
	if (row->lost)
		printf("  (%" PRIu64 " lost)", row->lost);
	putchar('\n');
}

static void print_json(const char *test, const struct row *row)
{
	static const char *const qp_names[] = {"ru", "rc", "ud"};

	printf("{\"test\":\"%s\",\"qp\":\"%s\",\"size\":%u,\"pieces\":%u,\"iters\":%" PRIu64
	       ",\"seconds\":%.6f,",
	       test, qp_names[row->plan->qp], row->plan->size, row->plan->pieces, row->messages,
	       row->seconds);
	printf("\"p50_us\":%.3f,\"p99_us\":%.3f,\"mean_us\":%.3f,\"msgs_per_s\":%.1f,\"gbit_per_s\":%.6f,",
	       row->p50_us, row->p99_us, row->mean_us, row->msgs_per_s, row->gbit_per_s);
	printf("\"retransmits\":%" PRIu64 ",\"errors\":%" PRIu64 ",\"lost\":%" PRIu64 "}\n",
	       row->retransmits, row->errors, row->lost);
}

static void fill_in_figures(struct row *row, const struct measurement *measurement)
{
	const struct plan *plan = row->plan;
	const struct histogram *latency = &measurement->latency;
	bool halved = !(plan->flags & PLAN_BANDWIDTH) &&
		      (plan->operation == OP_SEND || plan->operation == OP_WRITE);
	double unit = (halved ? 2.0 : 1.0) * MICROSECOND;

	row->seconds = (double)max_u64(measurement->elapsed, 1) / SECOND;
	row->p50_us = (double)histogram_percentile(latency, 50) / unit;
	row->p99_us = (double)histogram_percentile(latency, 99) / unit;
	row->mean_us = (double)latency->sum / (double)max_u64(latency->count, 1) / unit;
	row->msgs_per_s = (double)row->messages / row->seconds;
	row->gbit_per_s =
		gbit_per_s(row->messages * plan_message_bytes(plan), measurement->elapsed);
}

static bool each_arrived_once(const struct totals *totals, uint64_t sent, bool checked)
{
	uint64_t digest = 0;

	for (uint64_t number = 0; checked && number < sent; number++)
		digest += mix_u64((uint32_t)number);
	return totals->messages == sent && totals->digest == digest;
}

/* Compares what the server received with what was sent. */
static void reconcile(struct row *row, const struct measurement *measurement,
		      const struct totals *totals)
{
	const struct plan *plan = row->plan;
	uint64_t sent = measurement->warm_up + measurement->messages;

	row->retransmits += totals->retransmits;
	row->errors += totals->errors;
	if (plan->qp == PLAN_UD && plan->flags & PLAN_BANDWIDTH) {
		row->lost = min_u64(sent - min_u64(sent, totals->messages), row->messages);
		row->messages -= row->lost;
	} else if (plan->qp != PLAN_UD && (plan->operation == OP_SEND || plan->flags & PLAN_ECHO)) {
		row->errors += !each_arrived_once(totals, sent, plan->flags & PLAN_CHECK);
	}
}

static struct control_msg run_with_server(struct client *client, const struct control_msg *msg)
{
	session_send(&client->session, msg);
	return session_receive(&client->session, client->timeout);
}

static void run_plan(struct client *client, const struct plan *plan, bool is_last)
{
	struct measurement *measurement = &client->measurement;
	struct session *session = &client->session;
	struct control_msg msg = {.kind = CONTROL_BEGIN, .plan = *plan};
	struct row row = {.plan = plan};
	struct datapath datapath;
	const char *fault = datapath_open(&datapath, session, plan, false);

	if (fault)
		die("%s", fault);
	msg.target = datapath_target(&datapath);
	datapath_connect(&datapath, session->peer ? run_with_server(client, &msg).target
						  : client->options->target);
	memset(measurement, 0, sizeof(*measurement));
	row.retransmits = endpoint_counter(&session->endpoint, "retransmits");

	measure(&datapath, &client->options->limits, measurement);

	row.retransmits = endpoint_counter(&session->endpoint, "retransmits") - row.retransmits;
	row.messages = measurement->messages;
	row.errors = measurement->errors;
	row.lost = measurement->unanswered;
	datapath_close(&datapath);
	if (session->peer) {
		msg.kind = is_last || stop_requested() ? CONTROL_LAST_END : CONTROL_END;
		msg = run_with_server(client, &msg);
		reconcile(&row, measurement, &msg.totals);
	}
	fill_in_figures(&row, measurement);
	if (client->options->json)
		print_json(client->options->test, &row);
	else
		print_text(&row);
	client->errors += row.errors;
}

static void run_table(struct client *client, uint64_t max_bytes)
{
	struct plan plan = client->options->plan;
	size_t rows = 1;

	while (rows < ARRAY_SIZE(table_sizes) &&
	       (uint64_t)table_sizes[rows] * plan.pieces <= max_bytes)
		rows++;
	for (size_t i = 0; i < rows && !stop_requested(); i++) {
		plan.size = table_sizes[i];
		run_plan(client, &plan, i + 1 == rows);
	}
}

int perf_drive(const struct client_options *options)
{
	struct client *client = allocate(1, sizeof(*client));
	struct session *session = &client->session;
	bool datagrams = options->plan.qp == PLAN_UD;
	struct suet_open_attr got;
	uint64_t errors;

	client->options = options;
	session->sleeps = options->plan.flags & PLAN_SLEEP;
	endpoint_open(&session->endpoint, &options->peer);
	got = endpoint_attr(&session->endpoint).settings;
	/* Longer than the library takes to fail a request, since that names the cause. */
	client->timeout = 2 * MILLISECOND * got.timeout_ms + 5 * SECOND;
	if (datagrams && !options->table && options->plan.size > got.payload_mtu)
		die("a UD message must fit one packet; give a --size of %u at most",
		    got.payload_mtu);
	if (!(options->plan.flags & PLAN_FOREIGN)) {
		session_listen(session, UNSET);
		session->peer = endpoint_address(&session->endpoint, options->target.qpn);
	}
	if (!options->json)
		print_heading(client);
	if (options->table)
		run_table(client, datagrams ? got.payload_mtu : TABLE_MAX_BYTES);
	else
		run_plan(client, &options->plan, true);
	endpoint_close(&session->endpoint);
	errors = client->errors;
	free(client);
	if (errors)
		die("%" PRIu64
		    " messages were damaged, missing or repeated; check that nothing else writes to the target",
		    errors);
	if (stop_requested())
		die("interrupted");
	return EXIT_SUCCESS;
}
