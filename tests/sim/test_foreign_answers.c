/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The engine's requests, and what it makes of another vendor's answers. */
#include "sim/foreign.h"

static struct uet_packet engine_reads_by_rudi(void)
{
	ledger_post(ledger, (struct order){.to = FOREIGN,
					   .operation = OPERATION_READ,
					   .delivery = DELIVERY_RUDI,
					   .length = 100});
	sim_run_for(sim, ROUND_TRIP);
	return hear(UET_PDS_RUDI_REQ);
}

static void the_seed_does_not_give_rudi_ids_away(void **state)
{
	uint32_t first = 0;

	(void)state;
	for (uint64_t secret = 1; secret <= 2; secret++) {
		uint32_t id;

		foreign_stop(NULL);
		foreign_start(NULL);
		sim->nodes[ENGINE].config.secret.rudi_start = secret << 32;
		node_start(&sim->nodes[ENGINE]);
		id = engine_reads_by_rudi().pds.psn;
		assert_int_not_equal(id, first);
		first = id;
	}
}

static void a_read_request_sends_no_bytes(void **state)
{
	(void)state;
	engine_reads_by_rudi();
	assert_int_equal(counters_of(ledger, ENGINE)->tx_bytes, 0);
	ledger_post(ledger, (struct order){.to = FOREIGN, .length = 100});
	sim_run_for(sim, ROUND_TRIP);
	assert_int_equal(counters_of(ledger, ENGINE)->tx_bytes, 100);
}

static void acknowledge(const struct uet_packet *request)
{
	uint8_t bytes[ENCODED_HEADERS_MAX];

	say(bytes, encode_plain_ack(bytes, request, OUR_PDCID));
}

static struct entry *engine_writes(struct uet_packet *request)
{
	struct entry *entry =
		ledger_post(ledger, (struct order){.to = FOREIGN, .operation = OPERATION_WRITE});

	sim_run_for(sim, ROUND_TRIP / 2);
	*request = hear(UET_PDS_RUD_REQ);
	return entry;
}

static struct entry *engine_connects_and_writes(struct uet_packet *request)
{
	struct entry *first = engine_writes(request);

	assert_true(request->pds.flags & UET_PDS_SYN);
	engine_pdcid = request->pds.spdcid;
	acknowledge(request);
	assert_true(first->finished && first->outcome == OUTCOME_SUCCESS);
	return engine_writes(request);
}

static struct entry *engine_is_nacked(uint8_t code, struct uet_packet *request)
{
	struct entry *entry;

	foreign_stop(NULL);
	foreign_start(NULL);
	entry = engine_connects_and_writes(request);
	say_header((struct pds_header){.type = UET_PDS_NACK,
				       .nack_code = code,
				       .psn = request->pds.psn,
				       .value = request->pds.psn,
				       .spdcid = OUR_PDCID,
				       .dpdcid = engine_pdcid});
	assert_int_equal(counters_of(ledger, ENGINE)->rx_nacks, 1);
	return entry;
}

static void retryable_nacks_draw_the_same_psn_again(void **state)
{
	static const uint8_t codes[] = {
		UET_NACK_TRIMMED,	UET_NACK_TRIMMED_LASTHOP,  UET_NACK_TRIMMED_ACK,
		UET_NACK_NO_PDC_AVAIL,	UET_NACK_NO_CCC_AVAIL,	   UET_NACK_NO_BITMAP,
		UET_NACK_NO_PKT_BUFFER, UET_NACK_NO_GTD_DEL_AVAIL, UET_NACK_NO_SES_MSG_AVAIL,
		UET_NACK_NO_RESOURCE,	UET_NACK_PSN_OOR_WINDOW,   UET_NACK_ROD_OOO,
		UET_NACK_PKT_NOT_RCVD,	UET_NACK_ACK_WITH_DATA,	   UET_NACK_RCVR_INFER_LOSS,
		UET_NACK_EXP_NORMAL,	UET_NACK_EXP_ERR,
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		struct uet_packet request, again;
		struct entry *entry = engine_is_nacked(codes[i], &request);

		while (!heard(UET_PDS_RUD_REQ, &again))
			assert_true(sim_step(sim, entry->posted + MILLISECOND));
		if (counters_of(ledger, ENGINE)->timeouts)
			fail_msg("NACK %#x was left to the timer", codes[i]);
		assert_int_equal(again.pds.psn, request.pds.psn);
		assert_true(again.pds.flags & UET_PDS_RETX);
		acknowledge(&again);
		assert_true(entry->finished && entry->outcome == OUTCOME_SUCCESS);
	}
}

static void fatal_nacks_end_the_pdc(void **state)
{
	static const uint8_t codes[] = {
		UET_NACK_INV_DPDCID,	 UET_NACK_PDC_HDR_MISMATCH, UET_NACK_CLOSING,
		UET_NACK_CLOSING_IN_ERR, UET_NACK_GTD_RESP_UNAVAIL, UET_NACK_PDC_MODE_MISMATCH,
		UET_NACK_INVALID_SYN,	 UET_NACK_UNEXP_EVENT,	    UET_NACK_EXP_FATAL,
		UET_NACK_NEW_START_PSN,
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		struct uet_packet request;
		struct entry *entry = engine_is_nacked(codes[i], &request);

		/* What cannot have been executed may start again by itself. */
		if (entry->finished) {
			assert_int_not_equal(entry->outcome, OUTCOME_SUCCESS);
			entry = engine_writes(&request);
		} else if (!heard(UET_PDS_RUD_REQ, &request)) {
			fail_msg("NACK %#x changed nothing", codes[i]);
		}
		assert_true(request.pds.flags & UET_PDS_SYN);
		acknowledge(&request);
		assert_true(entry->finished && entry->outcome == OUTCOME_SUCCESS);
	}
}

static void other_nacks_change_nothing(void **state)
{
	static const uint8_t codes[] = {UET_NACK_RCVD_SES_PROCG, 0x0c, 0x80};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		struct uet_packet request;
		struct entry *entry = engine_is_nacked(codes[i], &request);

		assert_int_equal(counters_of(ledger, ENGINE)->retransmits, 0);
		acknowledge(&request);
		assert_true(entry->finished && entry->outcome == OUTCOME_SUCCESS);
	}
}

static void an_initiator_clears_and_closes_when_asked(void **state)
{
	struct uet_packet request, control;
	uint32_t start_psn;

	(void)state;
	engine_connects_and_writes(&request);
	start_psn = request.pds.psn - 1;
	acknowledge(&request);
	say_control(UET_CONTROL_CLEAR_REQ, 0, 0, request.pds.psn);
	sim_run_for(sim, MILLISECOND);
	control = hear(UET_PDS_CONTROL);
	assert_int_equal(control.pds.next, UET_CONTROL_CLEAR_CMD);
	assert_int_equal(control.pds.value, request.pds.psn);

	say_control(UET_CONTROL_CLOSE_REQ, UET_PDS_ACK_NOW, start_psn, 0);
	control = hear(UET_PDS_CONTROL);
	assert_int_equal(control.pds.next, UET_CONTROL_CLOSE_CMD);
	assert_int_equal(control.pds.psn, request.pds.psn + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(the_seed_does_not_give_rudi_ids_away),
		CASE(a_read_request_sends_no_bytes),
		CASE(retryable_nacks_draw_the_same_psn_again),
		CASE(fatal_nacks_end_the_pdc),
		CASE(other_nacks_change_nothing),
		CASE(an_initiator_clears_and_closes_when_asked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
