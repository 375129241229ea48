/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The PDS and SES codec, against bytes worked out by hand from the header layouts. */
#include "support/test.h"
#include "wire/encode.h"

/* A ROD SYN that sends "ping" to job 1, PIDonFEP 0, resource index 15, from initiator 16. */
static const uint8_t send_bytes[] = "\x19\x8c\xff\xff\x12\x34\x56\x78\x00\x01\x00\x00"
				    "\x05\x0b\x00\x00\x00\x00\x00\x01\x00\x00\x00\x0f"
				    "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x10"
				    "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
				    "\x00\x00\x00\x00\x00\x00\x00\x04"
				    "ping";
#define SEND_LENGTH (sizeof(send_bytes) - 1)
#define SEND_HEADERS (SEND_LENGTH - 4)

static const uint8_t ack_bytes[] = "\x3a\x00\x00\x00\x12\x34\x56\x78\x00\x02\x00\x01"
				   "\x00\x01\x00\x00\x00\x00\x00\x01\x00\x00\x00\x04";

static struct datagram datagram_of(const void *bytes, size_t length)
{
	return (struct datagram){
		.piece_count = 1, .length = length, .pieces = {{(void *)bytes, length}}};
}

static void a_request_decodes_and_encodes_to_the_same_bytes(void **state)
{
	struct datagram datagram = datagram_of(send_bytes, SEND_LENGTH);
	uint8_t out[ENCODED_HEADERS_MAX];
	struct uet_packet packet;

	(void)state;
	assert_true(packet_decode(&datagram, &packet));
	assert_int_equal(packet.pds.type, UET_PDS_ROD_REQ);
	assert_int_equal(packet.pds.flags, UET_PDS_SYN | UET_PDS_ACK_NOW);
	assert_int_equal(packet.pds.psn, 0x12345678);
	assert_int_equal(packet.pds.psn_offset, -1);
	assert_int_equal(packet.pds.spdcid, 1);
	assert_int_equal(packet.request.opcode, UET_OP_SEND);
	assert_int_equal(packet.request.job, 1);
	assert_int_equal(packet.request.qpn, 0xf000);
	assert_int_equal(packet.request.initiator, 16);
	assert_int_equal(packet.request.request_length, 4);
	assert_int_equal(packet.payload.length, 4);

	assert_ptr_equal(encode_request(encode_pds(out, &packet.pds), &packet.request),
			 out + SEND_HEADERS);
	assert_memory_equal(out, send_bytes, SEND_HEADERS);
}

static void an_ack_decodes_and_encodes_to_the_same_bytes(void **state)
{
	struct datagram datagram = datagram_of(ack_bytes, sizeof(ack_bytes) - 1);
	uint8_t out[ENCODED_HEADERS_MAX];
	struct uet_packet packet;

	(void)state;
	assert_true(packet_decode(&datagram, &packet));
	assert_int_equal(packet.pds.type, UET_PDS_ACK);
	assert_int_equal(packet.pds.spdcid, 2);
	assert_int_equal(packet.pds.dpdcid, 1);
	assert_int_equal(packet.response.return_code, UET_RC_OK);
	assert_int_equal(packet.response.modified_length, 4);

	assert_ptr_equal(encode_response(encode_pds(out, &packet.pds), &packet.response),
			 out + datagram.length);
	assert_memory_equal(out, ack_bytes, datagram.length);
}

static void an_ack_with_congestion_state_keeps_each_field_in_its_place(void **state)
{
	static const uint8_t expected[] = "\x40\x20\xff\xfe\x00\x00\x00\x09\x00\x02\x00\x01"
					  "\x10\x08\x00\x03\x80\x00\x00\x00\x00\x00\x00\x05"
					  "\x01\x02\x03\x04\x05\x06\x07\x08";
	struct pds_header pds = {
		.type = UET_PDS_ACK_CC,
		.flags = UET_PDS_MARKED,
		.spdcid = 2,
		.dpdcid = 1,
		.psn_offset = -2,
		.psn = 9,
		.cc_type = UET_CC_CREDIT,
		.mpr = 1024 / UET_MPR_UNIT,
		.sack_offset = 3,
		.sack = 1ULL << 63 | 5,
		.cc_state = 0x0102030405060708,
	};
	uint8_t out[ENCODED_HEADERS_MAX];

	(void)state;
	assert_ptr_equal(encode_pds(out, &pds), out + sizeof(expected) - 1);
	assert_memory_equal(out, expected, sizeof(expected) - 1);
}

static void every_split_into_two_pieces_decodes_alike(void **state)
{
	(void)state;
	for (size_t cut = 0; cut <= SEND_LENGTH; cut++) {
		struct datagram datagram = datagram_of(send_bytes, cut);
		struct uet_packet packet;
		char text[4] = {0};

		datagram.pieces[1] = (struct iovec){(void *)(send_bytes + cut), SEND_LENGTH - cut};
		datagram.piece_count = 2;
		datagram.length = SEND_LENGTH;
		assert_true(packet_decode(&datagram, &packet));
		assert_int_equal(packet.request.request_length, 4);
		assert_true(payload_take(&packet.payload, text, sizeof(text)));
		assert_memory_equal(text, "ping", sizeof(text));
		assert_false(payload_take(&packet.payload, text, 1));
	}
}

static void a_short_packet_is_refused_unless_it_was_trimmed(void **state)
{
	(void)state;
	for (size_t length = 0; length < SEND_HEADERS; length++) {
		struct datagram datagram = datagram_of(send_bytes, length);
		struct uet_packet packet;

		assert_false(packet_decode(&datagram, &packet));
		datagram.trimming = TRIM_IN_FABRIC;
		assert_int_equal(packet_decode(&datagram, &packet),
				 length >= sizeof(struct uet_pds_request));
	}
}

static void unknown_types_versions_and_combinations_are_refused(void **state)
{
	static const uint16_t prologues[] = {
		UET_PROLOGUE(0, UET_HDR_REQUEST_STD, 0),
		UET_PROLOGUE(UET_PDS_TSS, UET_HDR_REQUEST_STD, 0),
		UET_PROLOGUE(15, UET_HDR_REQUEST_STD, 0),
		UET_PROLOGUE(UET_PDS_RUD_REQ, UET_HDR_NONE, 0),
		UET_PROLOGUE(UET_PDS_RUD_REQ, 7, 0),
		UET_PROLOGUE(UET_PDS_ACK, UET_HDR_REQUEST_STD, 0),
		UET_PROLOGUE(UET_PDS_RUDI_REQ, UET_HDR_RESPONSE_DATA, 0),
	};
	uint8_t bytes[SEND_LENGTH];
	struct datagram datagram = datagram_of(bytes, sizeof(bytes));
	struct uet_packet packet;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(prologues); i++) {
		memcpy(bytes, send_bytes, sizeof(bytes));
		encode_number(bytes, prologues[i], sizeof(prologues[i]));
		assert_false(packet_decode(&datagram, &packet));
	}
	memcpy(bytes, send_bytes, sizeof(bytes));
	bytes[sizeof(struct uet_pds_request) + 1] |= 0x40;
	assert_false(packet_decode(&datagram, &packet));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_decodes_and_encodes_to_the_same_bytes),
		cmocka_unit_test(an_ack_decodes_and_encodes_to_the_same_bytes),
		cmocka_unit_test(an_ack_with_congestion_state_keeps_each_field_in_its_place),
		cmocka_unit_test(every_split_into_two_pieces_decodes_alike),
		cmocka_unit_test(a_short_packet_is_refused_unless_it_was_trimmed),
		cmocka_unit_test(unknown_types_versions_and_combinations_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
