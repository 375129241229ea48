/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Delivery over a same-host ring: busy receivers, lost flows, and peers that break the rules. */
#include <string.h>

#include "sim/expect.h"

#define SENDER 0
#define RECEIVER 1
#define ROUND_TRIP (30 * MICROSECOND)

struct record {
	struct compact_header header;
	struct compact_send send;
};

static struct ledger *ledger;
static struct sim *sim;
static struct entry *entry;
static struct record caught;
static struct transport_host real_host;
static unsigned int busy_answers;

static bool catch_sends(struct sim *unused, const struct frame *frame,
			const struct uet_packet *packet)
{
	struct datagram datagram;

	(void)unused, (void)packet;
	assert_true(frame_unwrap(frame, &datagram));
	if (datagram.length != sizeof(caught))
		return true;
	compact_read(&caught, &datagram, 0, sizeof(caught));
	assert_int_equal(caught.header.value, COMPACT_HDR_SEND);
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
	plan.same_host = plan.lossless = plan.sends_at_post = true;
	ledger = ledger_open(&plan);
	sim = ledger->sim;
	real_host = sim->nodes[RECEIVER].host;
	return 0;
}

/* Whatever a case has done, its message gets through once. */
static int stop(void **state)
{
	(void)state;
	sim->observer.tap = NULL;
	expect_settled(ledger, SECOND);
	assert_int_equal(entry->deliveries, 1);
	audit_and_close(ledger);
	return 0;
}

static void open_flow(void)
{
	send_nothing();
	expect_settled(ledger, SECOND);
}

/* Keeps a send on an open flow from arriving, until the case hands it over. */
static void catch_a_send(void)
{
	open_flow();
	sim->observer.tap = catch_sends;
	entry = send_nothing();
	assert_int_equal(counters_of(ledger, SENDER)->tx_briefs, 2);
}

static void hand_to(uint32_t node, void *bytes, uint32_t length)
{
	struct datagram datagram = {
		.route = node_route(&sim->nodes[!node]),
		.proven_job = SIM_JOB,
		.length = length,
		.piece_count = 1,
		.pieces = {{bytes, length}},
	};

	transport_receive(sim->nodes[node].transport, &datagram, sim->now);
	node_wake(&sim->nodes[node]);
}

static void expect_dropped(struct record record, uint32_t length, const uint64_t *counter)
{
	uint64_t before = *counter;

	hand_to(RECEIVER, &record, length);
	assert_int_equal(*counter, before + 1);
	assert_int_equal(entry->deliveries, 0);
}

#define ALTERED(change)                        \
	({                                     \
		struct record record = caught; \
		record.change;                 \
		record;                        \
	})

static void an_unsound_record_is_dropped_and_counted(void **state)
{
	const struct transport_counters *counters = counters_of(ledger, RECEIVER);
	const uint64_t *malformed = &counters->drop_malformed;
	const uint32_t size = sizeof(caught);

	(void)state;
	catch_a_send();
	expect_dropped(caught, size - 1, malformed);
	expect_dropped(ALTERED(send.flags |= UET_SES_HEADER_DATA), size, malformed);
	expect_dropped(ALTERED(send.qpn |= 1 << 24), size, malformed);
	expect_dropped(ALTERED(send.opcode = UET_OP_WRITE), size, malformed);
	expect_dropped(ALTERED(header.flags ^= COMPACT_ORDERED), size, malformed);
	expect_dropped(ALTERED(header.type = UINT8_MAX), size, malformed);
	expect_dropped(ALTERED(header.value = UET_HDR_REQUEST_STD), size, malformed);
	expect_dropped(ALTERED(header.value = UET_HDR_NONE), size, malformed);
	expect_dropped(ALTERED(send.job++), size, &counters->drop_unproven_job);
	expect_dropped(ALTERED(header.flow ^= 0x8000), size, &counters->drop_no_connection);
	expect_dropped(ALTERED(header.flags ^= COMPACT_FROM_TARGET), size,
		       &counters->drop_no_connection);
	expect_dropped(ALTERED(header.sequence--), size, &counters->drop_duplicate);
	expect_dropped(ALTERED(header.sequence += 5000), size, &counters->drop_out_of_window);
	hand_to(RECEIVER, &caught, size);
}

static void an_unsound_ack_ends_nothing(void **state)
{
	struct compact_header acks[3];

	(void)state;
	catch_a_send();
	acks[0] = acks[1] = acks[2] = (struct compact_header){
		COMPACT_ACK, COMPACT_FROM_TARGET, caught.header.flow, caught.header.sequence, 0};
	acks[0].sequence++;
	acks[1].flow ^= 0x8000;
	acks[2].flags = 0;
	for (size_t i = 0; i < ARRAY_SIZE(acks); i++)
		hand_to(SENDER, &acks[i], sizeof(acks[i]));
	assert_int_equal(counters_of(ledger, SENDER)->drop_stale, ARRAY_SIZE(acks));
	assert_false(transport_has_finished(sim->nodes[SENDER].transport));
	hand_to(RECEIVER, &caught, sizeof(caught));
}

/* An error, a fetched value and an ACK, none of which its request would ever draw again. */
static void answers_that_find_the_ring_full_wait_in_order(void **state)
{
	const struct transport_counters *counters = counters_of(ledger, RECEIVER);
	struct order refused = {.to = RECEIVER, .operation = OPERATION_WRITE, .length = 8};
	uint64_t acks;

	(void)state;
	open_flow();
	acks = counters->tx_acks;
	sim->nodes[RECEIVER].up.queued += MIB;
	refused.refusal = UET_RC_BAD_MKEY;
	ledger_post(ledger, refused);
	ledger_post(ledger, (struct order){.to = RECEIVER, .operation = OPERATION_ATOMIC});
	entry = send_nothing();
	sim_run_for(sim, 10 * ROUND_TRIP);
	assert_int_equal(entry->deliveries, 1);
	assert_int_equal(ledger->open, 3);
	assert_int_equal(counters->tx_acks, acks);

	sim->nodes[RECEIVER].up.queued -= MIB;
	expect_settled(ledger, 10 * ROUND_TRIP);
	assert_int_equal(counters->drop_unsent, 0);
	assert_int_equal(counters_of(ledger, SENDER)->retransmits, 0);
}

static struct match match_unless_busy(struct transport_host *host, const struct request *request)
{
	if (!busy_answers)
		return real_host.match(host, request);
	busy_answers--;
	return (struct match){.kind = MATCH_BUSY};
}

/* The ledger fails the run if an ordered send overtakes another. */
static void a_busy_receiver_gets_the_record_again(void **state)
{
	struct order order = {.to = RECEIVER, .delivery = (uintptr_t)*state};
	struct entry *behind = NULL;

	sim->nodes[RECEIVER].host.match = match_unless_busy;
	busy_answers = 1;
	entry = ledger_post(ledger, order);
	for (int i = 0; i < 4; i++)
		behind = ledger_post(ledger, order);
	sim_run_for(sim, 10 * ROUND_TRIP);
	assert_int_equal(entry->deliveries, 0);
	assert_int_equal(behind->deliveries, order.delivery == DELIVERY_RUD);

	busy_answers = 2;
	expect_settled(ledger, SECOND);
	assert_int_equal(counters_of(ledger, SENDER)->retransmits,
			 order.delivery == DELIVERY_RUD ? 3 : 15);
}

static void what_a_restarted_peer_cannot_have_seen_starts_again(void **state)
{
	(void)state;
	open_flow();
	node_start(&sim->nodes[RECEIVER]);
	send_nothing();
	entry = send_nothing();
	expect_settled(ledger, 10 * ROUND_TRIP);
	assert_int_equal(counters_of(ledger, SENDER)->connections_failed, 1);
}

/* The peer has lost the flow, and most of the burst waits for room in the ring. */
static void a_burst_on_a_lost_flow_starts_again(void **state)
{
	struct node *sender = &sim->nodes[SENDER];

	(void)state;
	open_flow();
	sender->transmit_ring = 8 * KIB;
	node_start(&sim->nodes[RECEIVER]);
	for (int i = 0; i < 60; i++)
		entry = ledger_post(ledger, (struct order){.to = RECEIVER, .length = 2 * KIB});
	expect_settled(ledger, SECOND);
	assert_int_equal(counters_of(ledger, SENDER)->connections_failed, 1);
}

static void an_answer_that_the_peer_has_lost_fails_its_request(void **state)
{
	struct node *receiver = &sim->nodes[RECEIVER];

	(void)state;
	open_flow();
	receiver->up.queued += MIB;
	entry = ledger_post(ledger, (struct order){.to = RECEIVER, .timeout = NEVER});
	sim_run_for(sim, 10 * ROUND_TRIP);
	ledger->may_fail = true;
	ledger_restart(ledger, RECEIVER);
	receiver->up.queued -= MIB;
	expect_settled(ledger, 10 * SECOND);
	assert_int_equal(entry->outcome, OUTCOME_PEER_RESET);
}

static void a_response_gives_a_round_trip_time(void **state)
{
	struct peer_report report;

	(void)state;
	ledger_post(ledger, (struct order){.to = RECEIVER, .operation = OPERATION_ATOMIC});
	expect_settled(ledger, SECOND);
	assert_int_equal(transport_report_peers(sim->nodes[SENDER].transport, &report, 1), 1);
	assert_in_range(report.rtt, 1, ROUND_TRIP);
	entry = send_nothing();
}

static void a_peer_with_no_flow_to_spare_is_tried_again(void **state)
{
	struct entry *first;

	(void)state;
	sim->nodes[RECEIVER].config.max_flows = 1;
	node_start(&sim->nodes[RECEIVER]);
	open_flow();
	first = ledger_post(ledger, (struct order){.to = RECEIVER, .delivery = DELIVERY_ROD});
	entry = ledger_post(ledger, (struct order){.to = RECEIVER, .delivery = DELIVERY_ROD});
	sim_run_for(sim, SECOND);
	assert_false(first->deliveries || first->finished);
	/* The first flow closes when it has been idle. */
	expect_settled(ledger, 2 * SECOND);
}

static struct path *open_lossy_path(struct transport_host *host, const struct route *route,
				    int *error)
{
	struct path *path = real_host.open_path(host, route, error);

	path->lossless = false;
	return path;
}

/* A sender in chaos mode uses PDS and has a window even on one host, and its peer cannot know. */
static void a_peer_answers_pds_with_pds(void **state)
{
	struct node *sender = &sim->nodes[SENDER];
	struct entry *blocked;

	(void)state;
	sender->config.congestion = CONGESTION_NONE;
	sender->config.max_window = 1;
	node_start(sender);
	sender->host.open_path = open_lossy_path;
	open_flow();

	entry = ledger_post(ledger,
			    (struct order){.to = RECEIVER, .length = sim->plan.payload_mtu});
	blocked = ledger_post(ledger, (struct order){.to = RECEIVER, .delivery = DELIVERY_ROD});
	sim_run_for(sim, ROUND_TRIP / 2);
	assert_true(entry->deliveries && !blocked->deliveries);
	sim_run_for(sim, ROUND_TRIP);
	assert_int_equal(blocked->deliveries, 1);
	assert_int_equal(counters_of(ledger, SENDER)->tx_briefs, 0);
}

#define CASE(function) cmocka_unit_test_setup_teardown(function, start, stop)
#define CASE_IN(mode, function)                                                                   \
	{                                                                                         \
#function " on " #mode, function, start, stop, (void *)(uintptr_t)DELIVERY_##mode \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(an_unsound_record_is_dropped_and_counted),
		CASE(an_unsound_ack_ends_nothing),
		CASE(answers_that_find_the_ring_full_wait_in_order),
		CASE_IN(RUD, a_busy_receiver_gets_the_record_again),
		CASE_IN(ROD, a_busy_receiver_gets_the_record_again),
		CASE(what_a_restarted_peer_cannot_have_seen_starts_again),
		CASE(a_burst_on_a_lost_flow_starts_again),
		CASE(an_answer_that_the_peer_has_lost_fails_its_request),
		CASE(a_response_gives_a_round_trip_time),
		CASE(a_peer_with_no_flow_to_spare_is_tried_again),
		CASE(a_peer_answers_pds_with_pds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
