/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* One engine and its cost, among peers that do nothing but acknowledge. */
#include <math.h>

#include "sim/scenarios.h"
#include "wire/encode.h"

#define MESSAGES_IN_FLIGHT 16

struct tour {
	struct message messages[MESSAGES_IN_FLIGHT];
	uint32_t posted, finished, end;
};

static void visit_next(struct node *node, struct message *message)
{
	static uint64_t word;
	static const struct iovec iov = {&word, sizeof(word)};
	struct sim *sim = node->sim;
	struct tour *tour = sim->context;

	if (tour->posted == tour->end)
		return;
	*message = node_message(&sim->nodes[1 + tour->posted++ % (sim->plan.nodes - 1)],
				OPERATION_WRITE);
	message->iov = &iov;
	message->iov_count = 1;
	message->length = sizeof(word);
	node_post(node, message);
}

static void visited(struct node *node, struct message *message)
{
	struct tour *tour = node->sim->context;

	tour->finished += message->outcome == OUTCOME_SUCCESS;
	visit_next(node, message);
}

static bool run_tour(struct sim *sim, uint32_t messages)
{
	struct tour *tour = sim->context;

	tour->end += messages;
	for (unsigned int i = 0; i < MESSAGES_IN_FLIGHT; i++)
		visit_next(sim->nodes, &tour->messages[i]);
	while (tour->finished < tour->end && sim_step(sim, NEVER))
		;
	return tour->finished == tour->end;
}

static bool answer(struct sim *sim, const struct frame *frame, const struct uet_packet *request)
{
	uint8_t bytes[ENCODED_HEADERS_MAX];

	(void)sim;
	network_send(frame_wrap(frame->to, frame->from, frame->marks, bytes,
				encode_plain_ack(bytes, request, 1) - bytes));
	return false;
}

struct peer_cost run_many_peers(uint32_t peers, uint32_t messages)
{
	struct sim_plan plan = sim_default_plan();
	struct peer_cost cost = {INFINITY, INFINITY};
	struct tour tour = {0};
	struct node *node;
	struct sim *sim;
	size_t empty;

	plan.nodes = 1 + peers;
	plan.region_size = sizeof(uint64_t);
	plan.config.extensions = false;
	sim = sim_create(&plan);
	sim->context = &tour;
	sim->observer = (struct observer){.tap = answer, .finished = visited};
	/* Thousands of engines in this process would push the sender's state out of every cache. */
	for (uint32_t i = 1; i <= peers; i++)
		node_stop(&sim->nodes[i]);
	node = sim->nodes;
	empty = transport_memory(node->transport);
	if (run_tour(sim, peers)) {
		sim_run_for(sim, plan.config.idle / 4);
		cost.idle_bytes = (double)(transport_memory(node->transport) - empty) / peers;
	}
	node->engine_time = 0;
	node->metered = true;
	if (run_tour(sim, messages))
		cost.nanoseconds = (double)node->engine_time / messages;
	sim_destroy(sim);
	return cost;
}
