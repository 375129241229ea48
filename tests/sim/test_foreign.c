/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The test plays another vendor's UET, packet by packet, against one engine. */
#include <stdlib.h>

#include "sim/expect.h"
#include "wire/encode.h"

#define ENGINE 0
#define FOREIGN 1
#define OUR_PDCID 0x51
#define START_PSN 5000
#define ROUND_TRIP (30 * MICROSECOND)
#define ANY_TYPE 0

static struct ledger *ledger;
static struct sim *sim;
static uint16_t engine_pdcid;

static int start(void **state)
{
	struct sim_plan plan = sim_default_plan();

	(void)state;
	plan.nodes = 3;
	plan.config.extensions = false;
	plan.config.max_half_open = 64;
	ledger = ledger_open(&plan);
	ledger->may_fail = true;
	sim = ledger->sim;
	sim->observer.matched = NULL;
	sim->observer.landed = NULL;
	node_stop(&sim->nodes[FOREIGN]);
	return 0;
}

static int stop(void **state)
{
	bool failed = *sim->failure;

	(void)state;
	ledger_close(ledger);
	return failed;
}

static struct frame *wrap(const uint8_t *bytes, const uint8_t *end)
{
	return frame_wrap(&sim->nodes[FOREIGN], &sim->nodes[ENGINE], (struct marks){.entropy = 9},
			  bytes, end - bytes);
}

static void say(const uint8_t *bytes, const uint8_t *end)
{
	network_send(wrap(bytes, end));
	sim_run_for(sim, ROUND_TRIP);
}

static void say_header(struct pds_header pds)
{
	uint8_t bytes[ENCODED_HEADERS_MAX];

	say(bytes, encode_pds(bytes, &pds));
}

/* Takes packets from the inbox up to the first of @type. Any ACK counts as UET_PDS_ACK. */
static bool heard(uint8_t type, struct uet_packet *packet)
{
	list_for_each (frame, &sim->nodes[FOREIGN].inbox, struct frame, queue) {
		struct datagram datagram;
		uint8_t got;

		assert_true(frame_unwrap(frame, &datagram) && packet_decode(&datagram, packet));
		list_remove(&frame->queue);
		free(frame);
		got = packet->pds.type == UET_PDS_ACK_CC ? UET_PDS_ACK : packet->pds.type;
		if (type == ANY_TYPE || got == type)
			return true;
	}
	return false;
}

static struct uet_packet hear(uint8_t type)
{
	struct uet_packet packet;

	assert_true(heard(type, &packet));
	return packet;
}

static void expect_silence(void)
{
	struct uet_packet packet;

	assert_false(heard(ANY_TYPE, &packet));
}

static uint32_t acked_psn(const struct uet_packet *ack)
{
	return ack->pds.psn + ack->pds.psn_offset;
}

/* The request with the @index-th PSN. The first opens the connection. */
static struct pds_header request_header(uint32_t index)
{
	return (struct pds_header){
		.type = UET_PDS_RUD_REQ,
		.next = UET_HDR_REQUEST_STD,
		.flags = UET_PDS_ACK_NOW | (index ? 0 : UET_PDS_SYN),
		.psn = START_PSN + index,
		.psn_offset = (int16_t)(-1 - index),
		.spdcid = OUR_PDCID,
		.dpdcid = index ? engine_pdcid : 0,
	};
}

/* Writes the byte @value at offset @value. Shorter SES headers begin as the standard one does. */
static struct frame *write_frame(struct pds_header pds, uint64_t key, uint8_t value)
{
	uint8_t bytes[ENCODED_HEADERS_MAX + 1], *ses = encode_pds(bytes, &pds);
	uint8_t *payload = ses + uet_ses_size(pds.next);

	encode_request(ses, &(struct ses_request){
				    .opcode = UET_OP_WRITE,
				    .flags = UET_SES_SOM | UET_SES_EOM,
				    .message_id = pds.next == UET_HDR_REQUEST_STD ? value : 1,
				    .job = SIM_JOB,
				    .qpn = SIM_QPN,
				    .key = key,
				    .buffer_offset = value,
				    .request_length = 1,
			    });
	*payload = value;
	return wrap(bytes, payload + 1);
}

static void say_write(struct pds_header pds, uint64_t key, uint8_t value)
{
	network_send(write_frame(pds, key, value));
	sim_run_for(sim, ROUND_TRIP);
}

static bool is_written(uint8_t value)
{
	return sim->nodes[ENGINE].region[value] == value;
}

static void connect_to_engine(void)
{
	struct uet_packet ack;

	say_write(request_header(0), SIM_KEY, 1);
	ack = hear(UET_PDS_ACK);
	assert_int_equal(ack.pds.psn, START_PSN);
	assert_int_equal(ack.pds.dpdcid, OUR_PDCID);
	assert_int_equal(ack.response.return_code, UET_RC_OK);
	engine_pdcid = ack.pds.spdcid;
}

static void say_control(uint8_t kind, uint8_t flags, uint32_t psn, uint32_t value)
{
	say_header((struct pds_header){.type = UET_PDS_CONTROL,
				       .next = kind,
				       .flags = flags,
				       .psn_offset = kind == UET_CONTROL_PROBE ? 0x1234 : 0,
				       .psn = psn,
				       .value = value,
				       .spdcid = OUR_PDCID,
				       .dpdcid = engine_pdcid});
}

static uint64_t key_seen;

static uint8_t access_by_any_key(struct transport_host *host, const struct request *request,
				 uint64_t offset, uint64_t length, void **memory)
{
	(void)host, (void)length;
	key_seen = request->key;
	*memory = sim->nodes[ENGINE].region + offset;
	return UET_RC_OK;
}

static void every_request_header_is_accepted(void **state)
{
	(void)state;
	connect_to_engine();
	sim->nodes[ENGINE].host.access = access_by_any_key;
	for (int size = UET_HDR_REQUEST_SMALL; size <= UET_HDR_REQUEST_STD; size++) {
		struct pds_header pds = request_header(size);

		pds.next = size;
		say_write(pds, SIM_KEY, 10 + size);
		assert_true(is_written(10 + size));
		assert_int_equal(hear(UET_PDS_ACK).pds.psn, START_PSN + size);
		/* The small header has no key: its resource index names the region. */
		assert_int_equal(key_seen == SIM_KEY, size != UET_HDR_REQUEST_SMALL);
	}
}

static void an_error_is_kept_until_it_is_cleared(void **state)
{
	struct pds_header again;
	struct uet_packet ack;

	(void)state;
	connect_to_engine();
	say_write(request_header(1), SIM_KEY + 1, 2);
	ack = hear(UET_PDS_ACK);
	assert_int_equal(ack.response.return_code, UET_RC_BAD_MKEY);
	assert_int_equal(ack.pds.flags & UET_ACK_REQUEST_MASK, UET_ACK_REQUEST_CLEAR);
	assert_int_equal(ack.pds.psn, START_PSN);
	assert_int_equal(acked_psn(&ack), START_PSN + 1);

	again = request_header(1);
	again.flags |= UET_PDS_RETX;
	say_write(again, SIM_KEY, 2);
	assert_int_equal(hear(UET_PDS_ACK).response.return_code, UET_RC_BAD_MKEY);
	assert_false(is_written(2));
	say_control(UET_CONTROL_ACK_REQ, UET_PDS_ACK_NOW, START_PSN + 1, 0);
	assert_int_equal(hear(UET_PDS_ACK).response.return_code, UET_RC_BAD_MKEY);

	say_control(UET_CONTROL_CLEAR_CMD, 0, 0, START_PSN + 1);
	expect_silence();
	say_write(request_header(2), SIM_KEY, 3);
	assert_int_equal(hear(UET_PDS_ACK).pds.psn, START_PSN + 2);
}

static void only_a_plausible_clear_erases_an_error(void **state)
{
	static const struct {
		uint32_t index;
		int16_t clear;
	} strays[] = {{100000, -1}, {2000, -1999}, {500, -1}};

	(void)state;
	connect_to_engine();
	say_write(request_header(1), SIM_KEY + 1, 2);
	for (size_t i = 0; i < ARRAY_SIZE(strays); i++) {
		struct pds_header stray = request_header(strays[i].index);

		stray.psn_offset = strays[i].clear;
		say_write(stray, SIM_KEY, 3);
	}
	say_control(UET_CONTROL_CLEAR_CMD, 0, 0, START_PSN + 2);
	assert_int_equal(counters_of(ledger, ENGINE)->drop_out_of_window, 3);
	frames_free(&sim->nodes[FOREIGN].inbox);
	say_control(UET_CONTROL_ACK_REQ, UET_PDS_ACK_NOW, START_PSN + 1, 0);
	assert_int_equal(hear(UET_PDS_ACK).response.return_code, UET_RC_BAD_MKEY);
}

static struct pds_header rudi_header(void)
{
	return (struct pds_header){.type = UET_PDS_RUDI_REQ, .next = UET_HDR_REQUEST_STD};
}

static void replies_that_find_no_room_count_as_drops(void **state)
{
	const struct transport_counters *counters = counters_of(ledger, ENGINE);

	(void)state;
	connect_to_engine();
	sim->nodes[ENGINE].up.queued += MIB;
	say_write(request_header(1), SIM_KEY, 2);
	say_control(UET_CONTROL_PROBE, UET_PDS_ACK_NOW, 0, START_PSN);
	say_control(UET_CONTROL_ACK_REQ, UET_PDS_ACK_NOW, START_PSN + 2, 0);
	say_write(rudi_header(), SIM_KEY, 3);
	expect_silence();
	assert_int_equal(counters->drop_unsent, 4);
	assert_int_equal(counters->tx_acks, 1);
	assert_int_equal(counters->tx_nacks, 0);
}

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

		stop(NULL);
		start(NULL);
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

static void asking_after_a_missing_packet_draws_a_nack(void **state)
{
	(void)state;
	connect_to_engine();
	say_control(UET_CONTROL_ACK_REQ, UET_PDS_ACK_NOW, START_PSN + 1, 0);
	assert_int_equal(hear(UET_PDS_NACK).pds.nack_code, UET_NACK_PKT_NOT_RCVD);
}

static void a_probe_draws_a_sack(void **state)
{
	struct uet_packet ack;
	uint32_t base;

	(void)state;
	connect_to_engine();
	say_write(request_header(3), SIM_KEY, 4);
	hear(UET_PDS_ACK);
	say_control(UET_CONTROL_PROBE, UET_PDS_ACK_NOW, 0, START_PSN + 1);
	ack = hear(UET_PDS_ACK);
	assert_true(ack.pds.flags & UET_ACK_PROBE);
	assert_int_equal(ack.pds.psn_offset, 0x1234);
	base = ack.pds.psn + ack.pds.sack_offset;
	assert_int_equal(ack.pds.sack >> (START_PSN + 1 - base), 4);
}

static void a_control_packet_takes_a_psn(void **state)
{
	connect_to_engine();
	say_control((uintptr_t)*state, UET_PDS_ACK_NOW, START_PSN + 1, 0);
	assert_int_equal(hear(UET_PDS_ACK).pds.psn, START_PSN + 1);
}

static void a_closed_connection_is_gone(void **state)
{
	a_control_packet_takes_a_psn(state);
	say_write(request_header(2), SIM_KEY, 3);
	assert_int_equal(hear(UET_PDS_NACK).pds.nack_code, UET_NACK_INV_DPDCID);
	assert_false(is_written(3));
}

static void a_request_for_credit_is_granted(void **state)
{
	struct uet_packet credit;

	(void)state;
	connect_to_engine();
	say_control(UET_CONTROL_CREDIT_REQ, 0, 0, 40);
	credit = hear(UET_PDS_CONTROL);
	assert_int_equal(credit.pds.next, UET_CONTROL_CREDIT);
	assert_int_equal(credit.pds.value >> 8, 40);
}

static void a_request_that_does_not_fit_its_connection_is_named(void **state)
{
	uint8_t code = (uintptr_t)*state;
	struct pds_header pds;

	connect_to_engine();
	pds = request_header(1);
	pds.dpdcid ^= code == UET_NACK_INV_DPDCID;
	pds.spdcid ^= code == UET_NACK_PDC_HDR_MISMATCH;
	if (code == UET_NACK_PDC_MODE_MISMATCH)
		pds.type = UET_PDS_ROD_REQ;
	if (code == UET_NACK_INVALID_SYN) {
		pds.flags |= UET_PDS_SYN;
		pds.dpdcid = UET_SYN_OFFSET_MASK;
		pds.psn = START_PSN + UET_SYN_OFFSET_MASK;
	}
	say_write(pds, SIM_KEY, 2);
	assert_int_equal(hear(UET_PDS_NACK).pds.nack_code, code);
	assert_int_equal(transport_counters(sim->nodes[ENGINE].transport)->drop_no_connection,
			 code != UET_NACK_PDC_MODE_MISMATCH);
	assert_false(is_written(2));
	say_write(request_header(1), SIM_KEY, 2);
	assert_true(is_written(2));
}

static void a_trimmed_request_opens_nothing(void **state)
{
	(void)state;
	for (int trimming = TRIM_IN_FABRIC; trimming <= TRIM_LAST_HOP; trimming++) {
		struct frame *frame = write_frame(request_header(0), SIM_KEY, 1);
		struct uet_packet nack;

		frame->trimming = trimming;
		network_send(frame);
		sim_run_for(sim, ROUND_TRIP);
		nack = hear(UET_PDS_NACK);
		assert_int_equal(nack.pds.nack_code, trimming == TRIM_LAST_HOP
							     ? UET_NACK_TRIMMED_LASTHOP
							     : UET_NACK_TRIMMED);
		assert_int_equal(nack.pds.psn, START_PSN);
		assert_int_equal(nack.pds.spdcid, 0);
	}
	assert_false(is_written(1));
	assert_int_equal(counters_of(ledger, ENGINE)->connections_opened, 0);
}

/* Returns all the credit that the engine has granted by the end, if it grants any more. */
static uint32_t credit_after_trimmed(uint32_t demand)
{
	struct pds_header pds = request_header(1);
	struct uet_packet credit;
	struct frame *frame;
	uint32_t total = 0;

	pds.type = UET_PDS_RUD_CC_REQ;
	pds.value = demand;
	frame = write_frame(pds, SIM_KEY, 2);
	frame->trimming = TRIM_LAST_HOP;
	network_send(frame);
	sim_run_for(sim, SECOND);
	while (heard(UET_PDS_CONTROL, &credit))
		total = credit.pds.value >> 8;
	return total;
}

static void a_trimmed_request_is_only_a_hint_of_demand(void **state)
{
	(void)state;
	connect_to_engine();
	assert_int_equal(credit_after_trimmed(40), 0);
	say_control(UET_CONTROL_CREDIT_REQ, 0, 0, 40);
	assert_int_equal(credit_after_trimmed(50), 50);
	assert_in_range(credit_after_trimmed(1 << 22), 51, 50 + sim->plan.config.max_window / 256);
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

/* Sends the first byte of a two-byte write under every message id of a new connection. */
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

	stop(NULL);
	start(NULL);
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

static void fatal_nacks_end_the_connection(void **state)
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

#define CASE_WITH(title, function, value)                                    \
	{                                                                    \
		(title), (function), start, stop, (void *)(uintptr_t)(value) \
	}
#define CASE(function) CASE_WITH(#function, function, 0)
#define MISFIT(code) CASE_WITH(#code, a_request_that_does_not_fit_its_connection_is_named, code)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(every_request_header_is_accepted),
		CASE(an_error_is_kept_until_it_is_cleared),
		CASE(only_a_plausible_clear_erases_an_error),
		CASE(replies_that_find_no_room_count_as_drops),
		CASE(strays_get_a_ration_of_paths),
		CASE(the_seed_does_not_give_rudi_ids_away),
		CASE(a_read_request_sends_no_bytes),
		CASE(asking_after_a_missing_packet_draws_a_nack),
		CASE(a_probe_draws_a_sack),
		CASE_WITH("NOOP is acknowledged", a_control_packet_takes_a_psn, UET_CONTROL_NOOP),
		CASE_WITH("NEGOTIATION is acknowledged", a_control_packet_takes_a_psn,
			  UET_CONTROL_NEGOTIATION),
		CASE_WITH("CLOSE_CMD closes", a_closed_connection_is_gone, UET_CONTROL_CLOSE_CMD),
		CASE(a_request_for_credit_is_granted),
		MISFIT(UET_NACK_INV_DPDCID),
		MISFIT(UET_NACK_PDC_HDR_MISMATCH),
		MISFIT(UET_NACK_PDC_MODE_MISMATCH),
		MISFIT(UET_NACK_INVALID_SYN),
		CASE(a_trimmed_request_opens_nothing),
		CASE(a_trimmed_request_is_only_a_hint_of_demand),
		CASE(a_syn_flood_leaves_memory_flat_and_traffic_flowing),
		CASE(unfinished_messages_do_not_shut_out_another_peer),
		CASE(retryable_nacks_draw_the_same_psn_again),
		CASE(fatal_nacks_end_the_connection),
		CASE(other_nacks_change_nothing),
		CASE(an_initiator_clears_and_closes_when_asked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
