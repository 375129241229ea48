/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What the consortium's reference provider, by its source, does and needs of a peer. */
#include "sim/foreign.h"

#define SECOND_PDCID 0x52
#define LONG_SEND (400 * KIB)

static void say_request(struct pds_header pds, struct ses_request request)
{
	uint8_t bytes[ENCODED_HEADERS_MAX] = {0};

	request.job = SIM_JOB;
	say(bytes, encode_request(encode_pds(bytes, &pds), &request));
}

/* Answers @request alone, and with every packet before @first acknowledged. */
static void respond(const struct uet_packet *request, uint32_t first, struct ses_response response)
{
	uint8_t bytes[ENCODED_HEADERS_MAX] = {0};
	struct pds_header ack = {
		.type = UET_PDS_ACK,
		.next = UET_HDR_RESPONSE,
		.flags = UET_ACK_REQUEST_CLEAR,
		.psn = first - 1,
		.psn_offset = (int16_t)(request->pds.psn - first + 1),
		.spdcid = OUR_PDCID,
		.dpdcid = request->pds.spdcid,
	};

	response.opcode = UET_RESPONSE;
	response.message_id = request->request.message_id;
	say(bytes, encode_response(encode_pds(bytes, &ack), &response));
}

static void acknowledge(const struct uet_packet *request)
{
	uint8_t bytes[ENCODED_HEADERS_MAX];

	say(bytes, encode_plain_ack(bytes, request, OUR_PDCID));
}

static void a_target_asks_to_close_an_idle_pdc(void **state)
{
	struct uet_packet request;

	(void)state;
	connect_to_engine();
	say_write(request_header(1), SIM_KEY, 2);
	sim_run_for(sim, 5 * SECOND);
	request = hear(UET_PDS_CONTROL);
	assert_int_equal(request.pds.next, UET_CONTROL_CLOSE_REQ);
	assert_int_equal(request.pds.psn, START_PSN);
	assert_int_equal(request.pds.dpdcid, OUR_PDCID);
	acknowledge(&request);

	/* It stays until the initiator closes it. */
	say_write(request_header(2), SIM_KEY, 3);
	assert_true(is_written(3));
	say_control(UET_CONTROL_CLOSE_CMD, UET_PDS_ACK_NOW, START_PSN + 3, 0);
	assert_int_equal(counters_of(ledger, ENGINE)->connections_closed, 1);
	assert_int_equal(counters_of(ledger, ENGINE)->connections_failed, 0);
}

static struct pds_header ordered_header(uint32_t index)
{
	struct pds_header pds = request_header(index);

	pds.type = UET_PDS_ROD_REQ;
	return pds;
}

static void an_ack_names_no_packet_that_waits_for_its_turn(void **state)
{
	struct uet_packet ack;

	(void)state;
	say_write(ordered_header(0), SIM_KEY, 1);
	engine_pdcid = hear(UET_PDS_ACK).pds.spdcid;
	say_write(ordered_header(2), SIM_KEY + 1, 3);
	ack = hear(UET_PDS_ACK);
	assert_int_equal(ack.pds.next, UET_HDR_RESPONSE);
	assert_int_equal(acked_psn(&ack), START_PSN);
	assert_true(ack.pds.sack >> (2 - ack.pds.sack_offset) & 1);

	say_write(ordered_header(1), SIM_KEY, 2);
	do
		ack = hear(UET_PDS_ACK);
	while (acked_psn(&ack) != START_PSN + 2);
	assert_int_equal(ack.response.return_code, UET_RC_BAD_MKEY);
}

static void the_ack_after_a_clear_has_a_response(void **state)
{
	struct pds_header behind;
	struct uet_packet ack;

	(void)state;
	connect_to_engine();
	say_write(request_header(1), SIM_KEY + 1, 2);
	behind = request_header(2);
	say_write(behind, SIM_KEY, 3);
	frames_free(&sim->nodes[FOREIGN].inbox);
	say_control(UET_CONTROL_CLEAR_CMD, 0, 0, START_PSN + 1);
	ack = hear(UET_PDS_ACK);
	assert_int_equal(acked_psn(&ack), behind.psn);
	assert_int_equal(ack.pds.next, UET_HDR_RESPONSE);
	assert_int_equal(ack.response.return_code, UET_RC_OK);
}

static void a_syn_is_acknowledged_before_its_read_data(void **state)
{
	(void)state;
	say_request(request_header(0), (struct ses_request){.opcode = UET_OP_READ,
							    .flags = UET_SES_SOM | UET_SES_EOM,
							    .qpn = SIM_QPN,
							    .key = SIM_KEY,
							    .request_length = 100});
	assert_int_equal(hear(ANY_TYPE).pds.type, UET_PDS_ACK_CC);
	assert_int_equal(hear(ANY_TYPE).pds.next, UET_HDR_RESPONSE_DATA);
}

static void read_data_may_come_in_the_other_mode(void **state)
{
	struct entry *read = ledger_post(ledger, (struct order){.to = FOREIGN,
								.operation = OPERATION_READ,
								.delivery = DELIVERY_ROD,
								.length = 20});
	uint8_t bytes[ENCODED_HEADERS_MAX + 20], *data;
	struct uet_packet request;

	(void)state;
	sim_run_for(sim, ROUND_TRIP);
	request = hear(UET_PDS_ROD_REQ);
	acknowledge(&request);
	data = encode_data_response(
		encode_pds(bytes, &(struct pds_header){.type = UET_PDS_RUD_REQ,
						       .next = UET_HDR_RESPONSE_DATA,
						       .psn = request.pds.psn,
						       .spdcid = OUR_PDCID,
						       .dpdcid = request.pds.spdcid}),
		&(struct ses_response){.opcode = UET_RESPONSE_WITH_DATA,
				       .return_code = UET_RC_OK,
				       .message_id = request.request.message_id,
				       .job = SIM_JOB,
				       .modified_length = 20},
		20);
	say(bytes, mempcpy(data, sim->nodes[FOREIGN].region + read->offset, 20));
	assert_true(read->finished && read->outcome == OUTCOME_SUCCESS);
}

/* Acknowledges all that comes, and returns how many packets end a message. The last is *@end. */
static unsigned int count_ends(struct uet_packet *end)
{
	unsigned int ends = 0;
	struct uet_packet packet;

	for (int round = 0; round < 10; round++) {
		while (heard(UET_PDS_RUD_REQ, &packet)) {
			if (packet.request.flags & UET_SES_EOM &&
			    !(packet.pds.flags & UET_PDS_RETX) &&
			    packet.request.opcode == UET_OP_DEFERRABLE_SEND) {
				*end = packet;
				ends++;
			}
			acknowledge(&packet);
		}
		sim_run_for(sim, ROUND_TRIP);
	}
	return ends;
}

static struct uet_packet defer_send(uint32_t length)
{
	struct uet_packet first;

	ledger_post(ledger, (struct order){.to = FOREIGN, .length = length});
	sim_run_for(sim, ROUND_TRIP);
	first = hear(UET_PDS_RUD_REQ);
	respond(&first, first.pds.psn,
		(struct ses_response){.list = UET_LIST_OVERFLOW, .return_code = UET_RC_OK});
	return first;
}

static void a_deferred_send_ends_and_restarts_by_the_targets_own_pdc(void **state)
{
	struct uet_packet first = defer_send(LONG_SEND), end = {0};
	struct pds_header own = request_header(0);

	(void)state;
	assert_int_equal(count_ends(&end), 1);
	assert_int_equal(end.request.message_id, first.request.message_id);
	assert_int_equal(end.request.request_length, LONG_SEND);
	assert_in_range(end.request.message_offset, 1, LONG_SEND - 1);
	assert_int_equal(end.payload.length, 0);

	own.spdcid = SECOND_PDCID;
	ledger->entries[0].deliveries = 1;
	say_request(own,
		    (struct ses_request){.opcode = UET_OP_DEFERRABLE_RTR,
					 .flags = UET_SES_SOM | UET_SES_EOM,
					 .key = 77ULL << 32 | first.request.buffer_offset >> 32});
	assert_int_equal(count_ends(&end), 1);
	assert_int_equal((uint32_t)end.request.buffer_offset, 77);
	assert_int_equal(end.request.message_offset + end.payload.length, LONG_SEND);
	assert_true(ledger->entries[0].finished && ledger->entries[0].outcome == OUTCOME_SUCCESS);
}

static void a_lost_end_of_a_deferred_send_still_ends_it(void **state)
{
	uint32_t last = defer_send(2 * sim->plan.payload_mtu).pds.psn + 1;
	struct uet_packet again;

	(void)state;
	frames_free(&sim->nodes[FOREIGN].inbox);
	sim_run_for(sim, 10 * MILLISECOND);
	again = hear(UET_PDS_RUD_REQ);
	assert_int_equal(again.pds.psn, last);
	assert_int_equal(again.request.opcode, UET_OP_DEFERRABLE_SEND);
	assert_true(again.request.flags & UET_SES_EOM);
	assert_int_equal(again.payload.length, 0);
}

static void a_late_end_of_an_attempt_takes_no_receive(void **state)
{
	(void)state;
	sim->nodes[ENGINE].receives = 1;
	say_request(request_header(0), (struct ses_request){.opcode = UET_OP_DEFERRABLE_SEND,
							    .flags = UET_SES_EOM,
							    .qpn = SIM_QPN,
							    .message_offset = KIB,
							    .request_length = 8 * KIB});
	assert_int_equal(hear(UET_PDS_ACK).response.return_code, UET_RC_OK);
	assert_int_equal(sim->nodes[ENGINE].receives, 1);
}

static void the_refusal_of_our_hello_is_cleared(void **state)
{
	struct uet_packet hello, read, clear;

	(void)state;
	sim->nodes[ENGINE].config.extensions = true;
	node_start(&sim->nodes[ENGINE]);
	ledger_post(ledger,
		    (struct order){.to = FOREIGN, .operation = OPERATION_READ, .length = 2 * KIB});
	sim_run_for(sim, ROUND_TRIP);
	hello = hear(UET_PDS_RUD_REQ);
	read = hear(UET_PDS_RUD_REQ);
	assert_int_equal(hello.request.opcode, UET_OP_NO_OP);
	respond(&hello, hello.pds.psn, (struct ses_response){.return_code = UET_RC_BAD_INDEX});
	respond(&read, hello.pds.psn, (struct ses_response){.return_code = UET_RC_OK});
	sim_run_for(sim, 10 * MILLISECOND);
	clear = hear(UET_PDS_CONTROL);
	assert_int_equal(clear.pds.next, UET_CONTROL_CLEAR_CMD);
	assert_in_range(clear.pds.value - hello.pds.psn, 0, 1);
	assert_false(ledger->entries[0].finished);
}

static void a_rendezvous_is_read_without_extensions(void **state)
{
	struct ses_request send = {.opcode = UET_OP_RENDEZVOUS_SEND,
				   .flags = UET_SES_SOM | UET_SES_EOM,
				   .job = SIM_JOB,
				   .qpn = SIM_QPN,
				   .request_length = 8 * KIB};
	struct ses_rendezvous source = {.qpn = SIM_QPN, .key = SIM_KEY};
	struct pds_header pds = request_header(0);
	uint8_t bytes[ENCODED_HEADERS_MAX + sizeof(struct uet_ses_rendezvous)] = {0};
	struct uet_packet request;

	(void)state;
	sim->nodes[ENGINE].receives = 1;
	say(bytes, encode_rendezvous(encode_request(encode_pds(bytes, &pds), &send), &source));
	request = hear(UET_PDS_RUD_REQ);
	assert_int_equal(request.request.opcode, UET_OP_READ);
	assert_int_equal(request.request.key, SIM_KEY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_target_asks_to_close_an_idle_pdc),
		CASE(an_ack_names_no_packet_that_waits_for_its_turn),
		CASE(the_ack_after_a_clear_has_a_response),
		CASE(a_syn_is_acknowledged_before_its_read_data),
		CASE(read_data_may_come_in_the_other_mode),
		CASE(a_deferred_send_ends_and_restarts_by_the_targets_own_pdc),
		CASE(a_lost_end_of_a_deferred_send_still_ends_it),
		CASE(a_late_end_of_an_attempt_takes_no_receive),
		CASE(the_refusal_of_our_hello_is_cleared),
		CASE(a_rendezvous_is_read_without_extensions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
