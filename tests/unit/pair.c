/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The fake hosts and paths of a pair of transports. */
#include "unit/pair.h"

#include <stdlib.h>
#include <string.h>

#define JOB 7
#define ROOM_BEYOND_PAYLOAD 96
#define WARM_UP_SENDS 32

struct pair pair;
static enum delivery_mode pdc_mode;

static void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

static void *reserve(struct path *path, size_t length)
{
	assert_in_range(length, 1, path_room(path));
	return container_of(path, struct fep, path)->room;
}

static void submit(struct path *path, struct marks marks, size_t length)
{
	struct fep *from = container_of(path, struct fep, path);
	struct recorded_packet *packet = allocate(sizeof(*packet) + length);

	memcpy(packet->bytes, from->room, length);
	packet->to = from == &pair.initiator ? &pair.target : &pair.initiator;
	packet->datagram = (struct datagram){
		.marks = marks,
		.proven_job = DATAGRAM_ANY_JOB,
		.length = length,
		.piece_count = 1,
		.pieces = {{packet->bytes, length}},
	};
	list_append(&pair.packets, &packet->of_pair);
	list_append(&from->sent, &packet->queued);
	assert_true(packet_decode(&packet->datagram, &packet->uet));
}

static void close_path(struct path *path)
{
	(void)path;
}

static struct path *open_path(struct transport_host *host, const struct route *route, int *error)
{
	(void)route;
	*error = 0;
	return &container_of(host, struct fep, host)->path;
}

static struct match match(struct transport_host *host, const struct request *request)
{
	struct send *send;

	(void)host;
	assert_in_range(request->key, 0, pair.posted - 1);
	send = pair.sends[request->key];
	send->matches++;
	send->request = *request;
	return send->match;
}

static void received(struct transport_host *host, struct receive_buffer *buffer,
		     const struct request *request)
{
	struct send *send = container_of(buffer, struct send, buffer);

	(void)host;
	send->receptions++;
	send->position = ++pair.received;
	send->request = *request;
}

static void abandoned(struct transport_host *host, struct receive_buffer *buffer)
{
	(void)host;
	container_of(buffer, struct send, buffer)->abandonments++;
}

static void fep_start(struct fep *fep)
{
	static const struct path_ops ops = {
		.reserve = reserve, .submit = submit, .close = close_path};

	fep->host = (struct transport_host){.open_path = open_path,
					    .match = match,
					    .received = received,
					    .abandoned = abandoned};
	fep->path = (struct path){
		.ops = &ops, .payload_mtu = PAIR_MTU, .frame_size = PAIR_MTU + ROOM_BEYOND_PAYLOAD};
	list_init(&fep->sent);
	pair.config.seed++;
	fep->transport = transport_create(&pair.config, &fep->host);
	assert_non_null(fep->transport);
	fep->counters = transport_counters(fep->transport);
}

int pair_set_up(void **state)
{
	(void)state;
	memset(&pair, 0, sizeof(pair));
	list_init(&pair.packets);
	pair.now = 100 * SECOND;
	transport_default_config(&pair.config);
	pair.config.congestion = CONGESTION_NONE;
	pair.config.pack = false;
	return 0;
}

int pair_tear_down(void **state)
{
	(void)state;
	transport_destroy(pair.initiator.transport);
	transport_destroy(pair.target.transport);
	list_for_each (packet, &pair.packets, struct recorded_packet, of_pair)
		free(packet);
	for (unsigned int i = 0; i < pair.posted; i++)
		free(pair.sends[i]);
	return 0;
}

void pair_connect(enum delivery_mode mode)
{
	pdc_mode = mode;
	fep_start(&pair.initiator);
	fep_start(&pair.target);
	for (int i = 0; i < WARM_UP_SENDS; i++) {
		struct send *send = pair_post(8);

		/* Asking sends the hello. */
		transport_can_chain(pair.initiator.transport, &send->message, pair.now);
		pair_run(10 * PAIR_RTT);
		assert_true(send_succeeded(send));
	}
	pair.received = 0;
}

struct send *pair_post_to(uint32_t qpn, uint32_t length)
{
	struct send *send = allocate(sizeof(*send) + 2 * (size_t)length);
	uint8_t *bytes = (uint8_t *)(send + 1);

	assert_true(pair.posted < PAIR_MAX_MESSAGES);
	pattern_fill(bytes, length, pair.posted);
	send->source = (struct iovec){bytes, length};
	send->destination = (struct iovec){bytes + length, length};
	send->buffer = (struct receive_buffer){.iov = &send->destination,
					       .iov_count = 1,
					       .capacity = length,
					       .return_code = UET_RC_OK};
	send->match = (struct match){.kind = MATCH_TAKEN, .buffer = &send->buffer};
	send->message = (struct message){
		.job = JOB,
		.qpn = qpn,
		.length = length,
		.operation = OPERATION_SEND,
		.delivery = pdc_mode,
		.awaited = true,
		.iov = &send->source,
		.iov_count = 1,
		.key = pair.posted,
		.timeout = 10 * SECOND,
		.rnr_timeout = 10 * SECOND,
	};
	pair.sends[pair.posted++] = send;
	transport_post(pair.initiator.transport, &send->message, pair.now);
	return send;
}

struct send *pair_post(uint32_t length)
{
	return pair_post_to(PAIR_QPN, length);
}

struct send *pair_post_unexpected(uint32_t length)
{
	struct send *send = pair_post(length);

	send->match.kind = MATCH_DEFERRED;
	return send;
}

void pair_transmit(struct send **sends, struct recorded_packet **packets, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		sends[i] = pair_post(8);
		packets[i] = fep_take(&pair.initiator);
		assert_true(packet_starts(packets[i], sends[i]));
	}
}

void fep_progress(struct fep *fep)
{
	struct message *message;

	transport_expire(fep->transport, pair.now);
	transport_transmit(fep->transport, pair.now);
	transport_acknowledge(fep->transport, pair.now);
	while ((message = transport_finished(fep->transport))) {
		struct send *send = container_of(message, struct send, message);

		assert_false(send->finished);
		send->finished = true;
	}
}

struct recorded_packet *fep_poll(struct fep *fep)
{
	struct recorded_packet *packet;

	fep_progress(fep);
	packet = list_first(&fep->sent, struct recorded_packet, queued);
	if (packet)
		list_remove(&packet->queued);
	return packet;
}

struct recorded_packet *fep_take(struct fep *fep)
{
	struct recorded_packet *packet = fep_poll(fep);

	assert_non_null(packet);
	return packet;
}

struct peer_report fep_peer(const struct fep *fep)
{
	struct peer_report report;

	assert_int_equal(transport_report_peers(fep->transport, &report, 1), 1);
	return report;
}

void pair_deliver(const struct recorded_packet *packet)
{
	transport_receive(packet->to->transport, &packet->datagram, pair.now);
}

struct recorded_packet *pair_exchange(const struct recorded_packet *packet)
{
	struct recorded_packet *answer;

	pair_deliver(packet);
	answer = fep_take(packet->to);
	assert_null(fep_poll(packet->to));
	pair_deliver(answer);
	return answer;
}

void pair_run(duration_t span)
{
	for (instant_t end = pair.now + span; pair.now < end;) {
		instant_t next = pair.now + PAIR_LATENCY;
		struct list in_flight;

		fep_progress(&pair.initiator);
		fep_progress(&pair.target);
		list_init(&in_flight);
		list_splice(&in_flight, &pair.initiator.sent);
		list_splice(&in_flight, &pair.target.sent);
		if (list_empty(&in_flight))
			next = max_u64(pair.now + 1,
				       min_u64(transport_deadline(pair.initiator.transport),
					       transport_deadline(pair.target.transport)));
		pair.now = min_u64(next, end);
		list_for_each (packet, &in_flight, struct recorded_packet, queued) {
			list_remove(&packet->queued);
			if (!pair.loses || !pair.loses(packet))
				pair_deliver(packet);
		}
	}
	fep_progress(&pair.initiator);
	fep_progress(&pair.target);
}

bool packet_starts(const struct recorded_packet *packet, const struct send *send)
{
	const struct uet_packet *uet = &packet->uet;

	return packet->to == &pair.target && pds_has_request(&uet->pds) &&
	       uet->request.key == send->message.key && !uet->request.message_offset;
}

bool send_succeeded(const struct send *send)
{
	size_t length = send->message.length;

	return send->finished && send->message.outcome == OUTCOME_SUCCESS &&
	       send->receptions == 1 &&
	       pattern_match(send->destination.iov_base, length, send->message.key) == length;
}
