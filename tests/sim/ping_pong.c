/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Two nodes that answer each other's sends. */
#include <math.h>
#include <stdlib.h>

#include "sim/scenarios.h"

struct rally {
	uint32_t strokes, open;
	struct node *next; /* the node that owes an answer */
};

static void received(struct node *node, const struct request *request, const uint8_t *bytes)
{
	struct rally *rally = node->sim->context;

	(void)request, (void)bytes;
	rally->strokes++;
	rally->next = node;
}

static void finished(struct node *node, struct message *message)
{
	struct rally *rally = node->sim->context;

	rally->open--;
	free(message);
}

static void strike(struct rally *rally)
{
	struct message *message = sim_allocate(sizeof(*message));
	struct node *node = rally->next;

	*message = node_message(&node->sim->nodes[!node->index], OPERATION_SEND);
	message->awaited = false;
	rally->next = NULL;
	rally->open++;
	node_post(node, message);
}

double run_ping_pong(const struct sim_plan *plan, uint32_t strokes)
{
	struct sim *sim = sim_create(plan);
	struct rally rally = {.next = sim->nodes};
	instant_t start = sim->now;
	double mean;

	sim->context = &rally;
	sim->observer = (struct observer){.received = received, .finished = finished};
	do {
		if (rally.next)
			strike(&rally);
	} while (sim_step(sim, NEVER) && rally.strokes < strokes);
	mean = rally.strokes == strokes ? (double)(sim->now - start) / strokes : INFINITY;
	while (rally.open && sim_step(sim, NEVER))
		;
	sim_destroy(sim);
	return mean;
}
