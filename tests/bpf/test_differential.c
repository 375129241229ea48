/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Each generated packet goes to two targets: the engine alone, and XDP with the engine behind it.
 * They must refuse the same packets for the same cause, leave the same memory, and where XDP serves
 * a request itself, send the same reply.
 */
#include <stdlib.h>
#include <string.h>

#include "probe.h"
#include "support/recorder.h"
#include "transport/transport.h"

#define PACKETS 15000
#define MEMORY_SIZE 20000
#define FIRST_KEY 0x100
#define QP_BY_ADDRESS (UET_QPN_ABSOLUTE | 0x1001)
#define BASE_ADDRESS 4096

static const struct guard_qp qps[] = {
	{STATION_PD, QPN, STATION_ALL_RIGHTS, false},
	{STATION_PD, QP_BY_ADDRESS, STATION_ALL_RIGHTS & ~GUARD_ATOMIC, true},
};

/* Under keys from FIRST_KEY on. XDP serves the first two. */
static struct guard_region regions[] = {
	{BASE_ADDRESS, MEMORY_SIZE, GUARD_ANY_JOB, GUARD_ANY_QP, STATION_ALL_RIGHTS, 0, 0},
	{BASE_ADDRESS, 9000, JOB, GUARD_ANY_QP, GUARD_READ | GUARD_IDEMPOTENT, 0, 4088},
	{BASE_ADDRESS, MEMORY_SIZE, GUARD_ANY_JOB, GUARD_ANY_QP, STATION_ALL_RIGHTS, 0, 0},
	{BASE_ADDRESS, 512, GUARD_ANY_JOB, QPN, GUARD_WRITE | GUARD_ATOMIC, 0, 64},
};

struct target {
	struct transport_host host;
	struct receive_buffer buffer;
	uint8_t *memory;

	/* Of the last packet. */
	uint8_t refusal; /* the first that the access rules gave, or that XDP did */
	unsigned int landings;
	struct recorder reply;
};

static uint8_t note(struct transport_host *host, uint8_t code)
{
	struct target *target = container_of(host, struct target, host);

	/* XDP tells more ways apart of having no such QP. */
	if (code == UET_RC_BAD_PID)
		code = UET_RC_BAD_INDEX;
	if (code != UET_RC_OK && !target->refusal)
		target->refusal = code;
	return code;
}

static const struct guard_qp *find_qp(const struct request *request)
{
	if (request->qpn == QP_BY_ADDRESS)
		return &qps[1];
	return request->qpn == QPN && request->job == JOB ? &qps[0] : NULL;
}

static uint8_t why_no_qp(const struct request *request)
{
	return request->job == JOB || (request->qpn & UET_QPN_ABSOLUTE) ? UET_RC_BAD_INDEX
									: UET_RC_BAD_JOB_ID;
}

static uint8_t access_memory(struct transport_host *host, const struct request *request,
			     uint64_t offset, uint64_t length, void **memory)
{
	struct target *target = container_of(host, struct target, host);
	const struct guard_qp *qp = find_qp(request);
	uint64_t index = request->key - FIRST_KEY;
	const struct guard_region *region = index < ARRAY_SIZE(regions) ? &regions[index] : NULL;
	uint32_t rights = request->operation == OPERATION_ATOMIC ? GUARD_ATOMIC
			  : request->operation == OPERATION_READ ? GUARD_READ
								 : GUARD_WRITE;
	uint8_t code;

	if (!qp)
		return note(host, why_no_qp(request));
	if (guard_needs_no_region(request->key, length))
		return UET_RC_OK;
	rights |= request->delivery == DELIVERY_RUDI ? GUARD_IDEMPOTENT : 0;
	code = guard_check(qp, region, request->job, rights, offset, length);
	if (region && code == UET_RC_OK)
		*memory = target->memory + region->arena_offset + guard_offset(qp, region, offset);
	return note(host, code);
}

static void note_denial(struct transport_host *host, const struct request *request, uint8_t code)
{
	(void)request;
	/* A sender can mark its own record with anything. */
	if (code >= UET_RC_PERM_VIOLATION && code <= UET_RC_BAD_ADDR)
		note(host, code);
}

static struct match match(struct transport_host *host, const struct request *request)
{
	struct target *target = container_of(host, struct target, host);

	if (!find_qp(request))
		return (struct match){.kind = MATCH_REFUSED,
				      .return_code = note(host, why_no_qp(request))};
	target->buffer = (struct receive_buffer){.return_code = UET_RC_OK};
	return (struct match){.kind = MATCH_TAKEN, .buffer = &target->buffer};
}

static void landed(struct transport_host *host, struct receive_buffer *buffer,
		   const struct request *request)
{
	(void)buffer, (void)request;
	container_of(host, struct target, host)->landings++;
}

static void abandoned(struct transport_host *host, struct receive_buffer *buffer)
{
	(void)host, (void)buffer;
}

static struct path *open_path(struct transport_host *host, const struct route *route, int *error)
{
	(void)route, (void)error;
	return recorder_open(&container_of(host, struct target, host)->reply);
}

/* A new engine takes each packet, so that none is a duplicate of another. NULL for no packet. */
static void feed(struct target *target, const struct datagram *datagram)
{
	struct transport_config config;
	struct transport *transport;

	target->host = (struct transport_host){
		.open_path = open_path,
		.access = access_memory,
		.denied = note_denial,
		.match = match,
		.received = landed,
		.abandoned = abandoned,
	};
	target->refusal = target->landings = target->reply.length = 0;
	if (!datagram)
		return;
	transport_default_config(&config);
	transport = transport_create(&config, &target->host);
	assert_non_null(transport);
	transport_receive(transport, datagram, SECOND);
	transport_destroy(transport);
}

static uint64_t random_state = 1;

static uint64_t below(uint64_t limit)
{
	return random_next(&random_state) % limit;
}

#define one_of(...)          \
	((const uint64_t[]){ \
		__VA_ARGS__}[below(sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))])

static uint64_t some_key(void)
{
	return below(8) ? FIRST_KEY + below(ARRAY_SIZE(regions)) : one_of(0, 0x999);
}

static uint64_t some_offset(void)
{
	return one_of(0, 0, BASE_ADDRESS, 504, 8992, MEMORY_SIZE - 64, UINT64_MAX - 64) +
	       below(10) * one_of(1, 8, 8);
}

static size_t make_atomic(uint8_t *out)
{
	out[0] = one_of(UET_AMO_SUM, UET_AMO_CSWAP);
	out[1] = one_of(UET_TYPE_UINT32, UET_TYPE_UINT64);
	return sizeof(struct uet_ses_atomic) +
	       (out[0] == UET_AMO_CSWAP ? 2 * UET_ATOMIC_SLOT_SIZE : uet_atomic_width(out[1]));
}

static void make_records(struct craft *craft, uint8_t *body)
{
	uint8_t *end = body, payload[40];

	craft->request.buffer_offset = 1 + below(6);
	for (uint64_t i = 0; i < craft->request.buffer_offset; i++) {
		uint8_t opcode =
			one_of(UET_OP_WRITE, UET_OP_FETCHING_ATOMIC, UET_OP_DEFERRABLE_SEND);

		pattern_fill(payload, sizeof(payload), random_state);
		end = craft_record(end, opcode, some_key(), some_offset(), payload,
				   opcode == UET_OP_FETCHING_ATOMIC ? make_atomic(payload)
								    : below(sizeof(payload)));
	}
	craft->length = craft->request.request_length = end - body;
}

static void make_chain(struct craft *craft, uint8_t *body)
{
	craft->request.buffer_offset = 1 + below(3);
	craft->request.request_length = 0;
	for (uint64_t i = 0; i < craft->request.buffer_offset; i++) {
		uint32_t length = below(20);

		encode_number(body + 8 * i, some_offset() << UET_PIECE_LENGTH_BITS | length, 8);
		craft->request.request_length += length;
	}
	craft->length =
		8 * craft->request.buffer_offset +
		(craft->request.opcode == UET_OP_CHAIN_WRITE ? craft->request.request_length : 0);
}

static struct craft generate(uint8_t *body)
{
	uint8_t opcode = one_of(UET_OP_WRITE, UET_OP_WRITE, UET_OP_READ, UET_OP_READ, UET_OP_SEND,
				UET_OP_FETCHING_ATOMIC, UET_OP_PACKED, UET_OP_CHAIN_WRITE,
				UET_OP_CHAIN_READ, below(64));
	size_t length = one_of(0, 8, below(300), below(UET_MAX_PAYLOAD_MTU + 1));
	struct craft craft = craft_request(
		opcode, below(8) ? JOB : OTHER_JOB,
		one_of(QPN, QPN, QPN, QP_BY_ADDRESS, QPN + below(2) + (below(2) << 12)), body,
		length);

	pattern_fill(body, max_u64(length, 256), random_state);
	craft.pds.type = one_of(UET_PDS_RUD_REQ, UET_PDS_ROD_REQ, UET_PDS_RUD_CC_REQ,
				UET_PDS_RUDI_REQ, UET_PDS_RUDI_REQ);
	craft.pds.next = below(8) ? UET_HDR_REQUEST_STD
				  : one_of(UET_HDR_REQUEST_SMALL, UET_HDR_REQUEST_MEDIUM);
	craft.marks.ecn = below(4);
	craft.request.key = some_key();
	craft.request.buffer_offset = some_offset();
	if (opcode == UET_OP_PACKED) {
		make_records(&craft, body);
	} else if (opcode == UET_OP_CHAIN_WRITE || opcode == UET_OP_CHAIN_READ) {
		make_chain(&craft, body);
	} else if (opcode == UET_OP_FETCHING_ATOMIC) {
		craft.length = make_atomic(body);
		craft.request.request_length = craft.length - sizeof(struct uet_ses_atomic);
	} else if (!below(3)) {
		craft.request.flags = UET_SES_EOM;
		craft.request.message_offset = below(3000);
		craft.request.request_length += craft.request.message_offset;
	}
	if (opcode == UET_OP_READ && below(2))
		craft.length = 0;
	craft.request.payload_length = below(2) || craft.request.message_offset ? length : 0;
	return craft;
}

struct tally {
	unsigned int allowed, denied, blanked, served, malformed;
};

/* XDP drops a packed packet whole if any of it is malformed. The engine stops at the bad record. */
static void excuse_malformed(struct target *alone, const struct target *guarded,
			     const struct datagram *datagram)
{
	struct uet_packet packet;

	if (!packet_decode(datagram, &packet) || packet.request.opcode != UET_OP_PACKED)
		return;
	memcpy(alone->memory, guarded->memory, MEMORY_SIZE);
	alone->landings = 0;
}

static void compare(struct target *alone, struct target *guarded, struct tally *tally)
{
	bool denied = outcome.verdict.denied || (outcome.verdict.flags & VERDICT_BLANKED);

	assert_memory_equal(alone->memory, guarded->memory, MEMORY_SIZE);
	assert_int_equal(alone->landings, guarded->landings);
	if (outcome.action == XDP_TX) {
		assert_int_equal(outcome.datagram.length, alone->reply.length);
		assert_memory_equal(outcome.datagram.pieces[0].iov_base, alone->reply.bytes,
				    alone->reply.length);
		tally->served++;
	} else if (outcome.action == XDP_DROP) {
		assert_int_equal(outcome.counter, COUNT_drop_malformed);
		tally->malformed++;
	} else if (!denied) {
		/* Whatever the rules forbid, XDP has stopped. */
		assert_int_equal(alone->refusal, 0);
		tally->allowed++;
	} else {
		/* The engine may have refused it for its form, before it came to the rules. */
		if (alone->refusal && guarded->refusal)
			assert_int_equal(alone->refusal, guarded->refusal);
		tally->denied += outcome.verdict.denied != 0;
		tally->blanked += outcome.verdict.denied == 0;
	}
}

static void try_one(struct target *alone, struct target *guarded, struct tally *tally)
{
	static uint8_t body[UET_MAX_PAYLOAD_MTU], frame[CRAFT_MAX_FRAME];
	struct frame_ends ends = probe_ends(below(4));
	struct craft craft = generate(body);
	struct datagram datagram = {.route.remote = ends.source,
				    .marks = craft.marks,
				    .piece_count = 1,
				    .proven_job = DATAGRAM_ANY_JOB};
	struct frame_template headers;
	uint8_t *bytes;

	frame_template_init(&headers, &FRAME_DEFAULT_FORMAT, &ends);
	bytes = frame + headers.length;
	datagram.length = craft_datagram(&craft, bytes);
	/* Some are damaged under a good CRC, anywhere past the PDS header. */
	if (!below(4))
		bytes[16 + below(min_u32(datagram.length - 16, 80))] ^= 1 << below(8);
	if (!below(16))
		datagram.length = below(datagram.length);
	datagram.pieces[0] = (struct iovec){bytes, datagram.length};

	feed(alone, &datagram);
	probe_frame(frame, frame_encode(&headers, craft.marks, frame, datagram.length));
	feed(guarded, outcome.action == XDP_REDIRECT ? &outcome.datagram : NULL);
	if (outcome.action == XDP_DROP)
		excuse_malformed(alone, guarded, &datagram);
	compare(alone, guarded, tally);
}

static void xdp_and_the_engine_agree(void **state)
{
	static struct target alone, guarded;
	static _Alignas(8) uint8_t plain_memory[MEMORY_SIZE];
	struct link *link = probe_link();
	struct link_job *job = station_allocate_job(link, JOB);
	struct tally tally = {};
	struct link_memory memory;

	(void)state;
	assert_int_equal(link->ops->offload_allocate(link, MEMORY_SIZE, &memory, NULL), 0);
	alone.memory = plain_memory;
	guarded.memory = memory.base;
	regions[0].served = regions[1].served = memory.id;
	for (size_t i = 0; i < ARRAY_SIZE(regions); i++)
		station_set_region(link, FIRST_KEY + i, regions[i]);
	station_add_qp(link, JOB, QP_BY_ADDRESS);
	assert_int_equal(link->ops->set_qp(link,
					   &(struct guard_qp_name){GUARD_ANY_JOB, QP_BY_ADDRESS},
					   &qps[1]),
			 0);

	for (int i = 0; i < PACKETS; i++)
		try_one(&alone, &guarded, &tally);
	print_message("%u allowed, %u denied, %u blanked, %u served, %u malformed\n", tally.allowed,
		      tally.denied, tally.blanked, tally.served, tally.malformed);
	assert_true(tally.allowed > 100 && tally.denied > 100 && tally.blanked > 100 &&
		    tally.served > 100 && tally.malformed > 100);
	link->ops->offload_free(link, &memory);
	job->ops->close(job);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(xdp_and_the_engine_agree)};

	return cmocka_run_group_tests(tests, NULL, probe_close);
}
