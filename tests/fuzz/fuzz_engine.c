/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Two whole engines, between which the input posts and cancels messages, passes time, and loses,
 * alters, replays and invents packets. An engine may be misled, but it stays within its memory,
 * and finishes each message once and in time.
 */
#include <string.h>

#include "fuzz/fuzz.h"
#include "sim/sim.h"

#define MOST_MESSAGES 32
#define MOST_STEPS 128
#define RECENT_FRAMES 8
#define MOST_LENGTH 6000
#define TIMEOUT (20 * MILLISECOND)

struct posted {
	struct message message;
	struct iovec iov;
	struct chain chain;
	struct node *node;
	unsigned int slot;
	uint8_t bytes[];
};

struct script {
	struct input input;
	struct posted *open[MOST_MESSAGES];
	struct frame *recent[RECENT_FRAMES];
	unsigned int frames;
	uint8_t losses; /* a bit for each of the next packets */
};

static bool tap(struct sim *sim, const struct frame *frame, const struct uet_packet *packet)
{
	struct script *script = sim->context;
	struct frame **slot = &script->recent[script->frames++ % RECENT_FRAMES];
	bool lost = script->losses & 1;

	(void)packet;
	free(*slot);
	*slot = frame_copy(frame);
	script->losses >>= 1;
	return !lost;
}

static void finished(struct node *node, struct message *message)
{
	struct posted *posted = container_of(message, struct posted, message);
	struct script *script = node->sim->context;

	require(script->open[posted->slot] == posted);
	script->open[posted->slot] = NULL;
	free(posted);
}

static void post(struct sim *sim, struct script *script, unsigned int slot)
{
	uint8_t kind = take(&script->input, 1), flags = take(&script->input, 1);
	uint32_t length = take(&script->input, 2) % (flags & 1 ? MOST_LENGTH : 40);
	struct posted *posted = script->open[slot] = sim_allocate(sizeof(*posted) + length);
	struct message *message = &posted->message;
	enum operation operation = kind % (OPERATION_ATOMIC + 1);
	bool moves_memory = operation == OPERATION_WRITE || operation == OPERATION_READ;

	posted->slot = slot;
	posted->node = &sim->nodes[slot & 1];
	posted->iov = (struct iovec){posted->bytes, length};
	*message = node_message(&sim->nodes[~slot & 1], operation);
	message->delivery = flags & 2 ? DELIVERY_ROD : DELIVERY_RUD;
	message->has_immediate = flags & 4 && operation <= OPERATION_WRITE;
	if (flags & 8 && moves_memory && !message->has_immediate)
		message->delivery = DELIVERY_RUDI;
	if (flags & 8 && operation == OPERATION_SEND && length <= KIB)
		message->delivery = DELIVERY_UUD;
	message->key += !!(flags & 16);
	message->awaited = flags & 32;
	message->length = operation == OPERATION_ATOMIC ? 0 : length;
	message->atomic = (struct atomic_operation){UET_AMO_SUM, UET_TYPE_UINT64, 1, 0};
	message->timeout = message->rnr_timeout = TIMEOUT;
	if (flags & 64 && moves_memory && length % 4 == 0 &&
	    transport_can_chain(posted->node->transport, message, sim->now)) {
		posted->chain =
			(struct chain){.first = {(uintptr_t)posted->bytes, 0, length / 4, 0},
				       .local_stride = length / 4,
				       .remote_stride = length / 2,
				       .count = 4};
		message->chain = &posted->chain;
	} else {
		message->iov = &posted->iov;
		message->iov_count = 1;
	}
	node_post(posted->node, message);
}

/* Sends a recent packet again with some bytes changed, under a good CRC. */
static void forge(struct sim *sim, struct script *script)
{
	struct input *input = &script->input;
	uint8_t choice = take(input, 1), bytes[DATAGRAM_MAX_SIZE] = {0};
	const struct frame *model = script->recent[choice % RECENT_FRAMES];
	struct node *from = model ? model->from : sim->nodes;
	struct datagram datagram = {0};
	struct frame *frame;

	if (model && frame_unwrap(model, &datagram))
		memcpy(bytes, datagram.pieces[0].iov_base, datagram.length);
	if (choice & 8 || !model)
		datagram.length = take(input, 2) % (2 * KIB);
	for (uint64_t edits = take(input, 1) % 8; edits; edits--) {
		uint8_t *byte = &bytes[take(input, 1) % 160];

		*byte = (choice & 16 ? *byte : 0) + take(input, 1);
	}
	frame = frame_wrap(from, &sim->nodes[!from->index], datagram.marks, bytes, datagram.length);
	if (choice >> 5 == 7 && datagram.length >= sizeof(struct uet_pds_control))
		frame->trimming = TRIM_IN_FABRIC;
	if (choice >> 5 == 6)
		frame->denied = UET_RC_BAD_MKEY;
	network_send(frame);
}

static void refuse_deferred(struct node *node)
{
	struct rx_entry *rx = list_first(&node->deferred, struct rx_entry, waiting);

	if (!rx)
		return;
	transport_refuse(&rx->buffer, UET_RC_CANCELLED);
	node->host.abandoned(&node->host, &rx->buffer);
	node_wake(node);
}

static void play_step(struct sim *sim, struct script *script)
{
	uint8_t step = take(&script->input, 1);
	unsigned int operand = step / 8;
	struct posted *posted = script->open[operand];

	switch (step % 8) {
	case 0:
	case 1:
		if (!posted) {
			post(sim, script, operand);
			break;
		}
		transport_cancel(&posted->message);
		node_wake(posted->node);
		break;
	case 2:
	case 3:
		forge(sim, script);
		break;
	case 4:
		script->losses = take(&script->input, 1);
		break;
	case 5:
		if (operand & 2)
			refuse_deferred(&sim->nodes[operand & 1]);
		else
			node_post_receives(&sim->nodes[operand & 1], 1 + operand / 4);
		break;
	default:
		sim_run_for(sim, MICROSECOND << operand % 14);
	}
}

static struct sim_plan plan_from(uint8_t settings)
{
	struct sim_plan plan = sim_default_plan();

	plan.payload_mtu = settings & 1 ? KIB : 2 * KIB;
	plan.link.mtu = settings & 2 ? 1500 : 0;
	plan.region_size = 4 * MOST_LENGTH;
	plan.config.extensions = !(settings & 4);
	plan.config.congestion = settings >> 3 & 3;
	plan.config.fix_start_psn = settings & 32;
	plan.config.start_psn = UINT32_MAX - 3;
	plan.config.timeout = plan.config.time_wait = TIMEOUT;
	plan.config.idle = TIMEOUT / 8;
	plan.config.max_half_open = 4;
	plan.config.max_flows = settings & 64 ? 3 : 64;
	plan.same_host = plan.lossless = settings & 128;
	return plan;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct script script = {.input = {data, size}};
	struct sim_plan plan = plan_from(take(&script.input, 1));
	struct sim *sim = sim_create(&plan);

	sim->context = &script;
	sim->observer = (struct observer){.tap = tap, .finished = finished};
	sim->nodes[0].receives = sim->nodes[1].receives = 1;
	for (int steps = 0; script.input.left && steps < MOST_STEPS; steps++)
		play_step(sim, &script);
	/* A message's time may begin only when those before it have had theirs. */
	sim_run_for(sim, 4 * MOST_MESSAGES * TIMEOUT);

	fuzz_require(!*sim->failure, sim->failure);
	for (int i = 0; i < MOST_MESSAGES; i++)
		fuzz_require(!script.open[i], "a message has not finished");
	sim_destroy(sim);
	for (int i = 0; i < RECENT_FRAMES; i++)
		free(script.recent[i]);
	return 0;
}
