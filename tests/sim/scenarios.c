/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "sim/scenarios.h"

#include <math.h>

/* All that a full packet takes on an Ethernet beyond its payload. */
#define PACKET_OVERHEAD 126
#define FABRIC_RATE (100 * GIGABIT)
#define FABRIC_RTT (10 * MICROSECOND)
#define FABRIC_BDP (FABRIC_RATE / 8 * FABRIC_RTT / SECOND)
#define RECOVERY_SHARE 0.8
#define RECOVERY_STEP 10
#define RECOVERY_HORIZON 300

struct sim_plan fabric_plan(uint32_t nodes, uint32_t nodes_per_leaf)
{
	struct sim_plan plan = sim_default_plan();

	plan.nodes = nodes;
	plan.nodes_per_leaf = plan.spines = nodes_per_leaf;
	plan.link = (struct link_model){
		.rate = FABRIC_RATE,
		.delay = MICROSECOND,
		.queue = FABRIC_BDP,
		.mark_from = FABRIC_BDP / 5,
		.mark_to = FABRIC_BDP / 5 * 4,
		.trims = true,
	};
	plan.config.link_rate = FABRIC_RATE;
	plan.config.base_rtt = FABRIC_RTT;
	plan.config.jitter = 0;
	plan.config.ring_bytes = 0;
	return plan;
}

struct sim_plan software_plan(uint32_t nodes, uint64_t rate, uint32_t queue)
{
	struct sim_plan plan = sim_default_plan();

	plan.nodes = nodes;
	plan.payload_mtu = UET_MAX_PAYLOAD_MTU;
	plan.link.rate = rate;
	plan.link.queue = queue;
	/* The switch knows no classes. */
	plan.config.dscp_control = 0;
	return plan;
}

/* Payload bytes in a nanosecond. */
static double ideal_rate(const struct sim_plan *plan)
{
	return (double)plan->link.rate / 8 / SECOND * plan->payload_mtu /
	       (plan->payload_mtu + PACKET_OVERHEAD);
}

static struct result conclude(struct traffic *traffic, struct result result)
{
	const struct sim *sim = traffic->sim;
	double packets = 0, resent = 0, sum = 0, squares = 0, senders = 0;

	for (uint32_t i = 0; i < sim->plan.nodes; i++) {
		const struct transport_counters *counters =
			transport_counters(sim->nodes[i].transport);
		double sent = (double)counters->tx_packets;

		result.ring_overflows += sim->nodes[i].ring_overflows;
		if (!traffic->flows[i].to)
			continue;
		packets += sent;
		resent += (double)counters->retransmits;
		sum += sent;
		squares += sent * sent;
		senders++;
	}
	result.resent = resent / (packets + resent);
	result.fairness = sum * sum / senders / squares;
	result.failed += traffic->failed + !!*sim->failure;
	traffic_close(traffic);
	return result;
}

/* @bytes must pass through the busiest link. */
static struct result run_to_end(struct traffic *traffic, uint64_t bytes)
{
	struct sim *sim = traffic->sim;
	double ideal = (double)bytes / ideal_rate(&sim->plan) + (double)sim->plan.config.base_rtt;
	instant_t start = sim->now;

	while (traffic->open && sim_step(sim, start + 60 * SECOND))
		;
	return conclude(traffic, (struct result){.of_ideal = ideal / (double)(sim->now - start),
						 .failed = traffic->open});
}

struct result run_permutation(const struct sim_plan *plan, uint64_t bytes)
{
	struct traffic *traffic = traffic_open(plan);
	uint32_t width = plan->nodes_per_leaf, leaves = traffic->sim->leaves;

	/* The nodes in one place of every leaf all send the same random number of leaves along. */
	for (uint32_t place = 0; place < width; place++) {
		uint32_t shift = 1 + sim_below(traffic->sim, leaves - 1);

		for (uint32_t from = place; from < plan->nodes; from += width)
			traffic_start(traffic, from, (from + shift * width) % plan->nodes, bytes);
	}
	return run_to_end(traffic, bytes);
}

struct result run_incast(const struct sim_plan *plan, uint64_t bytes)
{
	struct traffic *traffic = traffic_open(plan);

	for (uint32_t from = 1; from < plan->nodes; from++)
		traffic_start(traffic, from, 0, bytes);
	return run_to_end(traffic, bytes * (plan->nodes - 1));
}

static uint64_t bytes_placed(const struct sim *sim)
{
	uint64_t bytes = 0;

	for (uint32_t i = 0; i < sim->plan.nodes; i++) {
		const struct transport_counters *counters =
			transport_counters(sim->nodes[i].transport);

		bytes += counters->rx_bytes - counters->drop_duplicate * sim->plan.payload_mtu;
	}
	return bytes;
}

/* Runs for @span, and returns the payload bytes placed in each nanosecond of it. */
static double goodput(struct sim *sim, duration_t span)
{
	uint64_t before = bytes_placed(sim);

	sim_run_for(sim, span);
	return (double)(bytes_placed(sim) - before) / (double)span;
}

struct result run_sharing(const struct sim_plan *plan, duration_t span, duration_t wake_latency)
{
	struct traffic *traffic = traffic_open(plan);
	struct sim *sim = traffic->sim;

	for (uint32_t i = 0; i < plan->nodes; i++) {
		sim->nodes[i].wake_latency = wake_latency;
		/* A deep transmit ring covers for a host that is slow to refill it. */
		sim->nodes[i].transmit_ring = wake_latency ? 256 * KIB : 0;
		sim->nodes[i].up.model.rate = max_u64(plan->link.rate, 10 * GIGABIT);
	}
	/* A latecomer never sees the path unloaded. */
	for (uint32_t i = 1; i < plan->nodes; i++) {
		traffic_start(traffic, i, 0, ENDLESS);
		sim_run_for(sim, span / 100);
	}
	return conclude(traffic,
			(struct result){.of_ideal = goodput(sim, span) / ideal_rate(plan)});
}

struct result run_dead_path(const struct sim_plan *plan)
{
	struct traffic *traffic = traffic_open(plan);
	duration_t rtt = plan->config.base_rtt;
	struct sim *sim = traffic->sim;
	struct result result = {0};
	double before, after = 0;

	for (uint32_t from = 0; from < plan->nodes_per_leaf; from++)
		traffic_start(traffic, from, from + plan->nodes_per_leaf, ENDLESS);
	goodput(sim, 20 * rtt);
	before = goodput(sim, 30 * rtt);
	for (uint32_t leaf = 0; leaf < sim->leaves; leaf++)
		sim->downlinks[leaf].model.loss = 1;
	for (int trips = RECOVERY_STEP; trips <= RECOVERY_HORIZON; trips += RECOVERY_STEP) {
		after = goodput(sim, RECOVERY_STEP * rtt);
		if (after < RECOVERY_SHARE * before)
			result.recovery = trips < RECOVERY_HORIZON ? trips : INFINITY;
	}
	result.of_ideal = after / plan->nodes_per_leaf / ideal_rate(plan);

	for (uint32_t from = 0; from < plan->nodes_per_leaf; from++)
		traffic->flows[from].unposted = 0;
	sim_run_for(sim, 60 * SECOND);
	result.failed = traffic->open;
	return conclude(traffic, result);
}
