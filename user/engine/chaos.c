/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Wraps a path so that it drops and delays packets, by a seeded choice. */
#include "engine/chaos.h"

#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/pool.h"
#include "wire/compact.h"

#define DROP_PERCENT 1
#define DELAY_PERCENT 25
#define MAX_DELAY (300 * MICROSECOND)
#define MAX_DELAYED 256
/* Same-host packets are far longer, and a message in one packet cannot be reordered. */
#define MAX_PAYLOAD_MTU 8192

struct chaos_path {
	struct path path;
	struct path *inner;
	struct chaos *chaos;
	struct list member;
};

struct delayed_packet {
	struct list link; /* by due time */
	struct chaos_path *path;
	instant_t due;
	struct marks marks;
	uint32_t length;
	uint8_t bytes[DATAGRAM_MAX_SIZE];
};

struct chaos {
	uint64_t random;
	instant_t now;
	void *room; /* last reserved */
	struct list paths, delayed;
	struct pool packets;
};

static struct chaos_path *to_chaos_path(struct path *path)
{
	return container_of(path, struct chaos_path, path);
}

/* The link may change its path at any time. */
static void chaos_mirror(struct chaos_path *self)
{
	self->path.payload_mtu = min_u32(self->inner->payload_mtu, MAX_PAYLOAD_MTU);
	self->path.frame_size = min_u32(path_room(self->inner), DATAGRAM_MAX_SIZE);
	self->path.lacks_standard_port = self->inner->lacks_standard_port;
	self->path.greeting = self->inner->greeting;
	self->path.error = self->inner->error;
}

static void chaos_free_packet(struct chaos *chaos, struct delayed_packet *packet)
{
	list_remove(&packet->link);
	pool_put(&chaos->packets, packet);
}

static bool chaos_delay(struct chaos_path *self, struct marks marks, size_t length)
{
	struct chaos *chaos = self->chaos;
	struct delayed_packet *packet = pool_get(&chaos->packets);
	struct list *place = &chaos->delayed;

	if (!packet)
		return false;
	packet->path = self;
	packet->due = chaos->now + random_next(&chaos->random) % MAX_DELAY;
	packet->marks = marks;
	packet->length = length;
	memcpy(packet->bytes, chaos->room, length);
	while (place->prev != &chaos->delayed &&
	       container_of(place->prev, struct delayed_packet, link)->due > packet->due)
		place = place->prev;
	list_append(place, &packet->link);
	return true;
}

static void *chaos_reserve(struct path *path, size_t length)
{
	struct chaos_path *self = to_chaos_path(path);

	self->chaos->room = self->inner->ops->reserve(self->inner, length);
	chaos_mirror(self);
	return self->chaos->room;
}

static void chaos_submit(struct path *path, struct marks marks, size_t length)
{
	struct chaos_path *self = to_chaos_path(path);
	unsigned int fate = random_next(&self->chaos->random) % 100;

	/* We send only by PDS here, but a peer that is not in chaos mode relies on its ring. */
	if (compact_has_type(self->chaos->room))
		fate = DROP_PERCENT + DELAY_PERCENT;
	if (fate < DROP_PERCENT)
		return;
	if (fate < DROP_PERCENT + DELAY_PERCENT && chaos_delay(self, marks, length))
		return;
	self->inner->ops->submit(self->inner, marks, length);
}

static void chaos_close(struct path *path)
{
	struct chaos_path *self = to_chaos_path(path);

	list_for_each (packet, &self->chaos->delayed, struct delayed_packet, link)
		if (packet->path == self)
			chaos_free_packet(self->chaos, packet);
	list_remove(&self->member);
	self->inner->ops->close(self->inner);
	free(self);
}

static const struct path_ops chaos_ops = {
	.reserve = chaos_reserve,
	.submit = chaos_submit,
	.close = chaos_close,
};

struct path *chaos_wrap(struct chaos *chaos, struct path *inner)
{
	struct chaos_path *self = malloc(sizeof(*self));

	if (!self) {
		inner->ops->close(inner);
		return NULL;
	}
	*self = (struct chaos_path){.path.ops = &chaos_ops, .inner = inner, .chaos = chaos};
	chaos_mirror(self);
	list_append(&chaos->paths, &self->member);
	return &self->path;
}

OUT_OF_LINE instant_t chaos_release(struct chaos *chaos, instant_t now)
{
	chaos->now = now;
	list_for_each (path, &chaos->paths, struct chaos_path, member)
		chaos_mirror(path);
	list_for_each (packet, &chaos->delayed, struct delayed_packet, link) {
		struct path *inner = packet->path->inner;
		void *room;

		if (packet->due > now)
			return packet->due;
		room = inner->ops->reserve(inner, packet->length);
		if (room) {
			memcpy(room, packet->bytes, packet->length);
			inner->ops->submit(inner, packet->marks, packet->length);
		}
		chaos_free_packet(chaos, packet);
	}
	return NEVER;
}

struct chaos *chaos_create(uint64_t seed)
{
	struct chaos *chaos = calloc(1, sizeof(*chaos));

	if (!chaos)
		return NULL;
	chaos->random = seed;
	list_init_all(&chaos->paths, &chaos->delayed);
	pool_init(&chaos->packets, sizeof(struct delayed_packet), MAX_DELAYED);
	return chaos;
}

void chaos_destroy(struct chaos *chaos)
{
	if (chaos)
		pool_destroy(&chaos->packets);
	free(chaos);
}
