/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Briefs from a peer that does not keep to the rules. */
#include <stdlib.h>
#include <string.h>

#include "sim/expect.h"

#define SENDER 0
#define RECEIVER 1
#define ROUND_TRIP (30 * MICROSECOND)

static struct ledger *ledger;
static struct sim *sim;
static struct entry *entry;
static struct brief caught;
static struct transport_host real_host;

static bool catch_briefs(struct sim *unused, const struct frame *frame,
			 const struct uet_packet *packet)
{
	struct datagram datagram;

	(void)unused, (void)packet;
	assert_true(frame_unwrap(frame, &datagram));
	if (brief_kind_of(&datagram) != BRIEF_SEND)
		return true;
	memcpy(&caught, datagram.pieces[0].iov_base, sizeof(caught));
	return false;
}

static struct entry *send_nothing(void)
{
	return ledger_post(ledger, (struct order){.from = SENDER, .to = RECEIVER});
}

static int start(void **state)
{
	struct sim_plan plan = sim_default_plan();

	(void)state;
	plan.same_host = true;
	ledger = ledger_open(&plan);
	sim = ledger->sim;
	return 0;
}

/* Whatever a case has done, its message gets through once. */
static int stop(void **state)
{
	(void)state;
	sim->observer.tap = NULL;
	expect_settled(ledger, SECOND);
	assert_int_equal(entry->landings, 1);
	audit_and_close(ledger);
	return 0;
}

/* Warms the connection, and keeps its next brief from arriving. */
static void catch_a_brief(void)
{
	for (int i = 0; i < 2; i++) {
		send_nothing();
		expect_settled(ledger, SECOND);
	}
	sim->observer.tap = catch_briefs;
	entry = send_nothing();
	assert_int_equal(counters_of(ledger, SENDER)->tx_briefs, 2);
}

static void hand_to(uint32_t node, void *bytes, uint32_t length, uint32_t proven_job)
{
	struct datagram datagram = {
		.route = node_route(&sim->nodes[!node]),
		.proven_job = proven_job,
		.length = length,
		.piece_count = 1,
		.pieces = {{bytes, length}},
	};

	transport_receive(sim->nodes[node].transport, &datagram, sim->now);
}

static void expect_dropped(struct brief brief, uint32_t length, const uint64_t *counter)
{
	uint64_t before = *counter;

	hand_to(RECEIVER, &brief, length, SIM_JOB);
	assert_int_equal(*counter, before + 1);
	assert_int_equal(entry->landings, 0);
}

#define ALTERED(change)                      \
	({                                   \
		struct brief brief = caught; \
		brief.change;                \
		brief;                       \
	})

static void an_unsound_brief_is_dropped_and_counted(void **state)
{
	const struct transport_counters *counters = counters_of(ledger, RECEIVER);
	const uint32_t size = sizeof(caught);

	(void)state;
	catch_a_brief();
	/* The sender is not to hear the NACKs that these draw. */
	sim->nodes[SENDER].down.model.loss = 1;
	expect_dropped(caught, size - 1, &counters->drop_malformed);
	expect_dropped(ALTERED(flags |= BRIEF_IMMEDIATE), size, &counters->drop_malformed);
	expect_dropped(ALTERED(qpn |= 1 << 24), size, &counters->drop_malformed);
	expect_dropped(ALTERED(flags ^= BRIEF_ORDERED), size, &counters->drop_malformed);
	expect_dropped(ALTERED(job++), size, &counters->drop_unproven_job);
	expect_dropped(ALTERED(spdcid ^= 0x8000), size, &counters->drop_no_connection);
	expect_dropped(ALTERED(dpdcid ^= 0x8000), size, &counters->drop_no_connection);
	expect_dropped(ALTERED(psn--), size, &counters->drop_duplicate);
	expect_dropped(ALTERED(psn += 5000), size, &counters->drop_out_of_window);
	sim_run_for(sim, ROUND_TRIP);
	sim->nodes[SENDER].down.model.loss = 0;
}

static struct brief_ack ack_of_caught(void)
{
	return (struct brief_ack){BRIEF_ACK, .spdcid = caught.dpdcid, .dpdcid = caught.spdcid,
				  .psn = caught.psn};
}

static void an_unsound_brief_ack_ends_nothing(void **state)
{
	struct brief_ack acks[3];

	(void)state;
	catch_a_brief();
	acks[0] = acks[1] = acks[2] = ack_of_caught();
	acks[0].psn++;
	acks[1].spdcid ^= 0x8000;
	acks[2].dpdcid ^= 0x8000;
	for (size_t i = 0; i < ARRAY_SIZE(acks); i++)
		hand_to(SENDER, &acks[i], sizeof(acks[i]), SIM_JOB);
	assert_int_equal(counters_of(ledger, SENDER)->drop_stale, ARRAY_SIZE(acks));
	assert_false(transport_has_news(sim->nodes[SENDER].transport));
}

static void a_brief_ack_that_finds_no_room_counts_as_a_drop(void **state)
{
	const struct transport_counters *counters = counters_of(ledger, RECEIVER);
	uint64_t acks;

	(void)state;
	catch_a_brief();
	acks = counters->tx_acks;
	sim->nodes[RECEIVER].up.queued += MIB;
	hand_to(RECEIVER, &caught, sizeof(caught), SIM_JOB);
	transport_acknowledge(sim->nodes[RECEIVER].transport, sim->now);
	sim->nodes[RECEIVER].up.queued -= MIB;
	assert_int_equal(counters->drop_unsent, 1);
	assert_int_equal(counters->tx_acks, acks);
}

static struct path *open_lossy_path(struct transport_host *host, const struct route *route,
				    int *error)
{
	struct path *path = real_host.open_path(host, route, error);

	path->lossless = false;
	return path;
}

static bool catch_requests(struct sim *unused, const struct frame *frame,
			   const struct uet_packet *packet)
{
	(void)unused;
	if (frame->from->index == SENDER)
		caught = (struct brief){.spdcid = packet->pds.spdcid,
					.dpdcid = packet->pds.dpdcid,
					.psn = packet->pds.psn};
	return frame->from->index == SENDER;
}

/* A sender in chaos mode has a window even on one host, and its peer cannot know. */
static void a_brief_ack_opens_a_window(void **state)
{
	struct node *sender = &sim->nodes[SENDER];
	struct brief_ack ack;
	struct entry *blocked;

	(void)state;
	sender->config.congestion = CONGESTION_NONE;
	sender->config.max_window = 1;
	node_start(sender);
	real_host = sender->host;
	sender->host.open_path = open_lossy_path;
	send_nothing();
	expect_settled(ledger, SECOND);
	sim->observer.tap = catch_requests;
	entry = ledger_post(ledger,
			    (struct order){.to = RECEIVER, .length = sim->plan.payload_mtu});
	blocked = ledger_post(ledger, (struct order){.to = RECEIVER, .delivery = DELIVERY_ROD});
	sim_run_for(sim, ROUND_TRIP);
	assert_true(entry->landings && !blocked->landings);
	ack = ack_of_caught();
	hand_to(SENDER, &ack, sizeof(ack), SIM_JOB);
	node_wake(sender);
	sim_run_for(sim, ROUND_TRIP / 3);
	assert_int_equal(blocked->landings, 1);
}

#define CASE(function) cmocka_unit_test_setup_teardown(function, start, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(an_unsound_brief_is_dropped_and_counted),
		CASE(an_unsound_brief_ack_ends_nothing),
		CASE(a_brief_ack_that_finds_no_room_counts_as_a_drop),
		CASE(a_brief_ack_opens_a_window),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
