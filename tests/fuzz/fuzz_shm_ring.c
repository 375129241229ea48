/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A link that calls itself, while the input scribbles on the memory that the two ends share. */
#include <string.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "link/shm/shm_link.h"

#define JOB 1
#define BATCH 32

enum step {
	STEP_SEND,
	STEP_SEND_CMA,
	STEP_FORGE,
	STEP_SCRIBBLE,
	STEP_RECEIVE,
	STEP_SLEEP,
	STEP_REVOKE,
	STEP_COUNT,
};

static const struct in6_addr loopback = IN6ADDR_LOOPBACK_INIT;
static uint8_t payload[4096];

static struct link *open_link(void)
{
	const struct link_config config = {
		.interface = &(struct link_interface){.index = 1U << 31 | getpid(),
						      .address_count = 1,
						      .addresses = {loopback}},
		.settings = &(struct suet_open_attr){0},
		.same_host = true,
		.privileged = true,
	};
	struct link *link;

	require(!link_open(&config, &link, NULL));
	require(!link->ops->claim_process(link, JOB, 0));
	return link;
}

static void send_bytes(struct path *path, size_t length)
{
	void *room = path->ops->reserve(path, length);

	if (room) {
		memset(room, 1, length);
		path->ops->submit(path, (struct marks){0}, length);
	}
}

/* A record with a good stamp, which scribbling would never hit upon. */
static void forge(struct shm_channel *channel, struct input *input)
{
	struct shm_record *record = shm_ring_record(&channel->out);
	uint64_t words[3] = {channel->secret.token, (uintptr_t)payload + take(input, 2),
			     take(input, 8)};
	uint32_t length = take(input, 4), kind = take(input, 4);

	if (channel->out.offset + shm_record_size(sizeof(words)) > RING_BYTES)
		return;
	memcpy(record->body, words, sizeof(words));
	shm_ring_stamp(&channel->out, length, kind);
	shm_ring_advance(&channel->out,
			 min_u64(shm_record_size(length), RING_BYTES - channel->out.offset));
}

static void scribble(struct shm_channel *channel, struct input *input)
{
	uint64_t offset = take(input, 3) % (sizeof(*channel->memory) / sizeof(uint64_t));

	((uint64_t *)channel->memory)[offset] = take(input, 8);
}

static void check(const struct shm_link *link, const struct datagram *datagram)
{
	const uint8_t *bytes = datagram->pieces[0].iov_base;
	static uint8_t copy[sizeof(payload)];
	bool inside = false;

	list_for_each (channel, &link->channels, struct shm_channel, of_link) {
		const uint8_t *ring = channel->memory ? channel->in.memory->records : NULL;

		inside |= ring && bytes >= ring && bytes + datagram->length <= ring + RING_BYTES;
	}
	require(inside && datagram->length <= CHANNEL_ROOM && datagram->proven_job == JOB);
	if (datagram->cma_length)
		datagram->fetch(datagram, 0,
				&(struct iovec){copy, min_u32(datagram->cma_length, sizeof(copy))},
				1);
}

static void receive(struct link *link)
{
	struct datagram datagrams[BATCH];
	unsigned int count = link->ops->receive(link, datagrams, BATCH);

	require(count <= BATCH);
	for (unsigned int i = 0; i < count; i++)
		check(to_shm(link), &datagrams[i]);
	link->ops->release(link);
}

static void step(struct link *link, struct path *path, struct input *input)
{
	struct shm_channel *channel = container_of(path, struct shm_channel, path);

	switch (take(input, 1) % STEP_COUNT) {
	case STEP_SEND:
		send_bytes(path, take(input, 2) % (CHANNEL_ROOM + 1));
		break;
	case STEP_SEND_CMA:
		path->ops->submit_cma(path, "head", 4,
				      &(struct iovec){payload, take(input, 2) % sizeof(payload)},
				      1);
		break;
	case STEP_FORGE:
		forge(channel, input);
		break;
	case STEP_SCRIBBLE:
		scribble(channel, input);
		break;
	case STEP_RECEIVE:
		receive(link);
		break;
	case STEP_SLEEP:
		link->ops->sleep(link, take(input, 1) & 1);
		break;
	default:
		path->ops->revoke(path);
	}
	link->ops->flush(link);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = {data, size};
	struct link *link = open_link();
	struct route route = link->ops->route(link, 0, &loopback, JOB, 0);
	int error;
	struct path *path = link->ops->open_path(link, &route, &error);

	require(path);
	send_bytes(path, 8);
	for (unsigned int i = 0; i < 4; i++)
		link->ops->service(link, 0);
	while (input.left && !path->error)
		step(link, path, &input);
	link->ops->close(link);
	return 0;
}
