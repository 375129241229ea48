/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Runs one scenario of the simulator with the given seed, and prints its figures as JSON. */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/scenarios.h"

#define LONG_FLOW_BYTES (16 * MIB)
#define SHORT_FLOW_BYTES (2 * MIB)
#define INCAST_BYTES (512 * KIB)
#define TOUR_MESSAGES 100000
#define WINDOW_SENDERS 4
#define WINDOW_STEP (10 * MICROSECOND)
#define STEPS_BETWEEN_SENDERS 50

static void print_result(struct result result)
{
	printf("{\"of_ideal\":%f,\"resent\":%f,\"recovery\":%.0f,\"failed\":%u}\n", result.of_ideal,
	       result.resent, fmin(result.recovery, 1e9), result.failed);
}

static void print_cost(struct peer_cost cost)
{
	if (isinf(cost.nanoseconds))
		errx(1, "a request failed");
	printf("{\"idle_bytes\":%f,\"ns\":%f}\n", cost.idle_bytes, cost.nanoseconds);
}

/* Senders join one by one and then leave. Prints rows of sender, milliseconds and window in KiB. */
static void print_windows(const struct sim_plan *plan)
{
	struct traffic *traffic = traffic_open(plan);

	for (uint32_t step = 0; step < 2 * WINDOW_SENDERS * STEPS_BETWEEN_SENDERS; step++) {
		uint32_t stage = step / STEPS_BETWEEN_SENDERS;

		if (step % STEPS_BETWEEN_SENDERS == 0 && stage < WINDOW_SENDERS)
			traffic_start(traffic, plan->nodes_per_leaf + stage, 0, ENDLESS);
		if (stage > WINDOW_SENDERS)
			traffic->flows[plan->nodes_per_leaf + stage - WINDOW_SENDERS - 1].unposted =
				0;
		sim_run_for(traffic->sim, WINDOW_STEP);
		for (uint32_t i = 0; i < WINDOW_SENDERS; i++)
			if (traffic->flows[plan->nodes_per_leaf + i].unposted)
				printf("sender %u\t%.3f\t%u\n", i + 1,
				       (double)(step * WINDOW_STEP) / MILLISECOND,
				       traffic_window(traffic, plan->nodes_per_leaf + i) / KIB);
	}
	traffic_close(traffic);
}

static struct sim_plan plan_for(uint32_t nodes, uint32_t nodes_per_leaf, char **arguments)
{
	struct sim_plan plan = fabric_plan(nodes, nodes_per_leaf);
	const char *variant = arguments[2];

	plan.seed = strtoull(arguments[3], NULL, 0);
	if (!strcmp(variant, "one-path"))
		plan.config.entropies = 1;
	else if (!strcmp(variant, "rccc"))
		plan.config.congestion = CONGESTION_RCCC;
	else if (!strcmp(variant, "both"))
		plan.config.congestion = CONGESTION_NSCC_RCCC;
	else if (!strcmp(variant, "no-trimming"))
		plan.link.trims = false;
	else if (strcmp(variant, "nscc"))
		errx(2, "no such variant: %s", variant);
	return plan;
}

int main(int argc, char **argv)
{
	struct sim_plan plan;

	if (argc == 3 && !strcmp(argv[1], "peers")) {
		print_cost(run_many_peers(max_u32(strtoul(argv[2], NULL, 0), 1), TOUR_MESSAGES));
	} else if (argc == 4 && (!strcmp(argv[1], "long") || !strcmp(argv[1], "short"))) {
		plan = plan_for(128, 16, argv);
		print_result(run_permutation(&plan,
					     *argv[1] == 'l' ? LONG_FLOW_BYTES : SHORT_FLOW_BYTES));
	} else if (argc == 4 && !strcmp(argv[1], "incast")) {
		plan = plan_for(257, 16, argv);
		print_result(run_incast(&plan, INCAST_BYTES));
	} else if (argc == 4 && !strcmp(argv[1], "dead-path")) {
		plan = plan_for(16, 8, argv);
		print_result(run_dead_path(&plan));
	} else if (argc == 4 && !strcmp(argv[1], "windows")) {
		plan = plan_for(16, 8, argv);
		print_windows(&plan);
	} else {
		errx(2,
		     "usage: simulate peers COUNT, or simulate long|short|incast|dead-path|windows "
		     "nscc|rccc|both|one-path|no-trimming SEED");
	}
	return 0;
}
