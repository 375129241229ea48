/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Cables, queues and switches. */
#include <stdlib.h>

#include "sim/sim.h"

/* Ethernet's trailer, preamble and gap. */
#define WIRE_OVERHEAD 24
#define TRIMMED_LENGTH (FRAME_MAX_HEADERS + 24)

static void port_init(struct port *port, const struct link_model *model)
{
	port->model = *model;
	list_init(&port->urgent);
	list_init(&port->ordinary);
}

static void port_free(struct port *port)
{
	frames_free(&port->urgent);
	frames_free(&port->ordinary);
}

static uint32_t leaf_of(const struct sim *sim, uint32_t node)
{
	return sim->plan.spines ? node / sim->plan.nodes_per_leaf : 0;
}

void network_build(struct sim *sim)
{
	const struct sim_plan *plan = &sim->plan;
	/* An interface holds its sender back, where a switch would drop. */
	struct link_model interface = {.rate = plan->link.rate, .delay = plan->link.delay};

	for (uint32_t i = 0; i < plan->nodes; i++) {
		struct node *node = &sim->nodes[i];

		port_init(&node->up, &interface);
		node->up.leaf = leaf_of(sim, i);
		node->up.owner = node;
		port_init(&node->down, &plan->link);
		node->down.node = node;
	}
	sim->leaves = leaf_of(sim, plan->nodes - 1) + 1;
	sim->uplinks = sim_allocate(sizeof(struct port) * sim->leaves * plan->spines);
	sim->downlinks = sim_allocate(sizeof(struct port) * sim->leaves * plan->spines);
	for (uint32_t i = 0; i < sim->leaves * plan->spines; i++) {
		port_init(&sim->uplinks[i], &plan->link);
		sim->uplinks[i].spine = &sim->downlinks[i % plan->spines * sim->leaves];
		port_init(&sim->downlinks[i], &plan->link);
		sim->downlinks[i].leaf = i % sim->leaves;
	}
}

void network_free(struct sim *sim)
{
	for (uint32_t i = 0; i < sim->plan.nodes; i++) {
		port_free(&sim->nodes[i].up);
		port_free(&sim->nodes[i].down);
	}
	for (uint32_t i = 0; i < sim->leaves * sim->plan.spines; i++) {
		port_free(&sim->uplinks[i]);
		port_free(&sim->downlinks[i]);
	}
	free(sim->uplinks);
	free(sim->downlinks);
}

static void enqueue(struct sim *sim, struct port *port, struct frame *frame);

static struct port *next_port(struct sim *sim, const struct port *port, const struct frame *frame)
{
	uint32_t leaf = leaf_of(sim, frame->to->index);
	uint64_t flow = (uint64_t)frame->from->index << 40 | (uint64_t)frame->to->index << 16 |
			frame->marks.entropy;

	if (port->spine)
		return &port->spine[leaf];
	if (port->leaf == leaf)
		return &frame->to->down;
	return &sim->uplinks[port->leaf * sim->plan.spines + mix_u64(flow) % sim->plan.spines];
}

static void reach_far_end(struct sim *sim, void *subject, struct frame *frame)
{
	struct port *port = subject;

	if (port->node)
		node_deliver(port->node, frame);
	else
		enqueue(sim, next_port(sim, port, frame), frame);
}

static void lose(struct sim *sim, struct frame *frame)
{
	frame_trace(sim, "lost", frame);
	free(frame);
}

static void cross_cable(struct sim *sim, struct port *port, struct frame *frame)
{
	const struct link_model *model = &port->model;
	instant_t arrives_at = sim->now + model->delay;

	if (sim_chance(sim, model->loss) || (model->mtu && frame->length - ETH_HLEN > model->mtu)) {
		lose(sim, frame);
		return;
	}
	if (sim_chance(sim, model->duplication))
		sim_schedule(sim, arrives_at + sim_below(sim, model->max_extra_delay),
			     reach_far_end, port, frame_copy(frame));
	if (sim_chance(sim, model->corruption)) {
		frame->bytes[ETH_HLEN + sim_below(sim, frame->length - ETH_HLEN)] ^=
			1 + sim_below(sim, UINT8_MAX);
		frame->corrupted = true;
	}
	if (sim_chance(sim, model->reordering))
		arrives_at += sim_below(sim, model->max_extra_delay);
	sim_schedule(sim, arrives_at, reach_far_end, port, frame);
}

static void mark_if_congested(struct sim *sim, const struct port *port, struct frame *frame)
{
	const struct link_model *model = &port->model;

	if (model->mark_to && frame->marks.ecn && port->queued > model->mark_from &&
	    sim_below(sim, model->mark_to - model->mark_from) < port->queued - model->mark_from)
		frame->marks.ecn = ECN_MARKED;
}

static void serve_queue(struct sim *sim, void *subject, struct frame *sent)
{
	struct port *port = subject;
	struct frame *frame = list_first(&port->urgent, struct frame, queue);

	if (sent)
		cross_cable(sim, port, sent);
	if (frame) {
		port->queued_urgent -= frame->length;
	} else if ((frame = list_first(&port->ordinary, struct frame, queue))) {
		port->queued -= frame->length;
		mark_if_congested(sim, port, frame);
	}
	port->busy = frame;
	if (port->owner && port->owner->transport && transport_backed_up(port->owner->transport))
		node_wake(port->owner);
	if (!frame)
		return;
	list_remove(&frame->queue);
	sim_schedule(sim,
		     sim->now +
			     ((frame->length + WIRE_OVERHEAD) * 8 * SECOND + port->model.rate / 2) /
				     port->model.rate,
		     serve_queue, port, frame);
}

static void enqueue(struct sim *sim, struct port *port, struct frame *frame)
{
	const struct link_model *model = &port->model;
	bool urgent = frame->marks.dscp == SIM_DSCP_CONTROL || frame->trimming;

	if (model->queue &&
	    (urgent ? port->queued_urgent : port->queued) + frame->length > model->queue) {
		if (urgent || !model->trims) {
			lose(sim, frame);
			return;
		}
		frame->trimming = port->node ? TRIM_LAST_HOP : TRIM_IN_FABRIC;
		frame->length = min_u32(frame->length, TRIMMED_LENGTH);
		urgent = true;
	}
	*(urgent ? &port->queued_urgent : &port->queued) += frame->length;
	list_append(urgent ? &port->urgent : &port->ordinary, &frame->queue);
	if (!port->busy)
		serve_queue(sim, port, NULL);
}

void network_send(struct frame *frame)
{
	frame_trace(frame->from->sim, "sent", frame);
	enqueue(frame->from->sim, &frame->from->up, frame);
}
