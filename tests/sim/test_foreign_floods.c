/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What a peer that means harm can cost the engine. */
#include <stdlib.h>

#include "sim/foreign.h"

static struct transport_host real_host;
static unsigned int paths_tried;

static struct path *count_path(struct transport_host *host, const struct route *route, int *error)
{
	paths_tried++;
	return real_host.open_path(host, route, error);
}

/* Hands the engine a write from the @number-th of many addresses that no path leads to. */
static void write_from_nowhere(struct pds_header pds, uint32_t number)
{
	struct frame *frame = write_frame(pds, SIM_KEY, 1);
	struct datagram datagram;

	assert_true(frame_unwrap(frame, &datagram));
	datagram.route.remote.s6_addr32[2] = number;
	datagram.route.remote.s6_addr32[3] = 0;
	transport_receive(sim->nodes[ENGINE].transport, &datagram, sim->now);
	free(frame);
}

static void strays_get_a_ration_of_paths(void **state)
{
	(void)state;
	real_host = sim->nodes[ENGINE].host;
	sim->nodes[ENGINE].host.open_path = count_path;
	for (uint32_t i = 0; i < 2000; i++) {
		write_from_nowhere(rudi_header(), 0);
		write_from_nowhere(request_header(1), 1 + i);
	}
	assert_in_range(paths_tried, 100, 300);
	assert_int_equal(counters_of(ledger, ENGINE)->drop_unsent, 4000);
	assert_int_equal(counters_of(ledger, ENGINE)->tx_nacks, 0);

	say_write(rudi_header(), SIM_KEY, 2);
	assert_int_equal(hear(UET_PDS_RUDI_RESP).response.return_code, UET_RC_OK);
	paths_tried = 0;
	sim_run_for(sim, MILLISECOND);
	write_from_nowhere(request_header(1), 1);
	assert_int_equal(paths_tried, 1);
}

static void flood_with_syns(uint32_t first, uint32_t count)
{
	for (uint32_t i = first; i < first + count; i++) {
		struct pds_header pds = request_header(0);

		pds.spdcid = 1 + i % UINT16_MAX;
		pds.psn = mix_u64(i);
		network_send(write_frame(pds, SIM_KEY + (i & 1), 1));
		sim_run_for(sim, MICROSECOND);
		frames_free(&sim->nodes[FOREIGN].inbox);
	}
}

static void a_syn_flood_leaves_memory_flat_and_traffic_flowing(void **state)
{
	struct order order = {
		.from = 2, .to = ENGINE, .operation = OPERATION_READ, .length = 200 * KIB};
	struct transport *engine = sim->nodes[ENGINE].transport;
	struct entry *during;
	size_t memory;

	(void)state;
	ledger->may_fail = false;
	for (int i = 0; i < 2; i++) {
		ledger_post(ledger, order);
		expect_settled(ledger, SECOND);
	}
	flood_with_syns(0, 50000);
	memory = transport_memory(engine);
	during = ledger_post(ledger, order);
	flood_with_syns(50000, 50000);
	assert_true(during->finished);
	expect_at_most(transport_memory(engine), memory + 64 * KIB);
}

/* Sends the first byte of a two-byte write under every message id of a new PDC. */
static void leave_writes_unfinished(uint16_t spdcid)
{
	for (uint32_t i = 0; i <= UINT16_MAX; i++) {
		uint8_t bytes[ENCODED_HEADERS_MAX + 1] = {0};
		struct pds_header pds = request_header(i);
		struct ses_request write = {UET_OP_WRITE,   UET_SES_SOM,    .message_id = i,
					    .job = SIM_JOB, .qpn = SIM_QPN, .request_length = 2,
					    .key = SIM_KEY};

		pds.spdcid = spdcid;
		pds.psn_offset = -1;
		network_send(wrap(bytes, encode_request(encode_pds(bytes, &pds), &write) + 1));
		sim_run_for(sim, i ? 2 * MICROSECOND : ROUND_TRIP);
		if (!i)
			engine_pdcid = hear(UET_PDS_ACK).pds.spdcid;
		frames_free(&sim->nodes[FOREIGN].inbox);
	}
	sim_run_for(sim, ROUND_TRIP);
	frames_free(&sim->nodes[FOREIGN].inbox);
	sim->nodes[FOREIGN].inbox_bytes = 0;
}

static void unfinished_messages_do_not_shut_out_another_peer(void **state)
{
	(void)state;
	ledger->may_fail = false;
	leave_writes_unfinished(OUR_PDCID);
	leave_writes_unfinished(OUR_PDCID + 1);
	ledger_post(ledger, (struct order){.from = 2,
					   .to = ENGINE,
					   .operation = OPERATION_WRITE,
					   .length = 100 * KIB});
	expect_settled(ledger, SECOND);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(strays_get_a_ration_of_paths),
		CASE(a_syn_flood_leaves_memory_flat_and_traffic_flowing),
		CASE(unfinished_messages_do_not_shut_out_another_peer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
