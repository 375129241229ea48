/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "sim/foreign.h"

#include <stdlib.h>

struct ledger *ledger;
struct sim *sim;
uint16_t engine_pdcid;

int foreign_start(void **state)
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
	sim->observer.received = NULL;
	node_stop(&sim->nodes[FOREIGN]);
	return 0;
}

int foreign_stop(void **state)
{
	bool failed = *sim->failure;

	(void)state;
	ledger_close(ledger);
	return failed;
}

struct frame *wrap(const uint8_t *bytes, const uint8_t *end)
{
	return frame_wrap(&sim->nodes[FOREIGN], &sim->nodes[ENGINE], (struct marks){.entropy = 9},
			  bytes, end - bytes);
}

void say(const uint8_t *bytes, const uint8_t *end)
{
	network_send(wrap(bytes, end));
	sim_run_for(sim, ROUND_TRIP);
}

void say_header(struct pds_header pds)
{
	uint8_t bytes[ENCODED_HEADERS_MAX];

	say(bytes, encode_pds(bytes, &pds));
}

bool heard(uint8_t type, struct uet_packet *packet)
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

struct uet_packet hear(uint8_t type)
{
	struct uet_packet packet;

	assert_true(heard(type, &packet));
	return packet;
}

void expect_silence(void)
{
	struct uet_packet packet;

	assert_false(heard(ANY_TYPE, &packet));
}

uint32_t acked_psn(const struct uet_packet *ack)
{
	return ack->pds.psn + ack->pds.psn_offset;
}

struct pds_header request_header(uint32_t index)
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

struct frame *write_frame(struct pds_header pds, uint64_t key, uint8_t value)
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

void say_write(struct pds_header pds, uint64_t key, uint8_t value)
{
	network_send(write_frame(pds, key, value));
	sim_run_for(sim, ROUND_TRIP);
}

bool is_written(uint8_t value)
{
	return sim->nodes[ENGINE].region[value] == value;
}

void connect_to_engine(void)
{
	struct uet_packet ack;

	say_write(request_header(0), SIM_KEY, 1);
	ack = hear(UET_PDS_ACK);
	assert_int_equal(ack.pds.psn, START_PSN);
	assert_int_equal(ack.pds.dpdcid, OUR_PDCID);
	assert_int_equal(ack.response.return_code, UET_RC_OK);
	engine_pdcid = ack.pds.spdcid;
}

void say_control(uint8_t kind, uint8_t flags, uint32_t psn, uint32_t value)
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

struct pds_header rudi_header(void)
{
	return (struct pds_header){.type = UET_PDS_RUDI_REQ, .next = UET_HDR_REQUEST_STD};
}
