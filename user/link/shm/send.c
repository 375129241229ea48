/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A channel as a path: writes records to its ring, and tells the peer of them. */
#include "link/shm/send.h"

#include "link/shm/handshake.h"
#include "link/shm/shm_link.h"

/* Waiting would never make it fit, and the peer would take it for corruption. */
static OUT_OF_LINE void shm_path_fail_oversized(struct shm_channel *channel)
{
	shm_channel_fail(channel, EMSGSIZE,
			 "a packet was too long for the ring; report this as a bug");
}

/* Returns room in the ring, link.discard if the packet cannot be delivered, or NULL to wait. */
static OUT_OF_LINE void *shm_path_reserve_slow(struct path *path, size_t length)
{
	struct shm_channel *channel = container_of(path, struct shm_channel, path);
	struct shm_link *link = channel->link;
	enum shm_ring_status status;

	if (unlikely(length > CHANNEL_ROOM)) {
		shm_path_fail_oversized(channel);
		return NULL;
	}
	if (unlikely(channel->stage == STAGE_UNOWNED) && !path->error &&
	    (link->refusal_count == MAX_REFUSALS || handshake_connect(channel)))
		return NULL;
	if (unlikely(channel->socket < 0))
		return link->discard;
	status = shm_ring_reserve(&channel->out, length);
	if (likely(status == RING_READY))
		return shm_ring_record(&channel->out)->body;
	if (status == RING_WAIT)
		return NULL;
	shm_channel_fail_corrupt(channel);
	return link->discard;
}

static void *shm_path_reserve(struct path *path, size_t length)
{
	struct shm_channel *channel = container_of(path, struct shm_channel, path);

	if (likely(channel->socket >= 0 && length <= CHANNEL_ROOM &&
		   shm_ring_has_room(&channel->out, length)))
		return shm_ring_record(&channel->out)->body;
	return shm_path_reserve_slow(path, length);
}

static OUT_OF_LINE void shm_path_drop(struct shm_channel *channel, const void *bytes, size_t length)
{
	struct shm_link *link = channel->link;

	if (channel->stage != STAGE_UNOWNED || channel->path.error) {
		link->report.drop_local_peer_gone++;
		return;
	}
	link->report.drop_local_no_owner++;
	if (refusal_write(&link->refusals[link->refusal_count], &channel->route, bytes, length)) {
		link->refusal_count++;
		link->has_slow_work = true;
		shm_event_wake(link);
	}
}

void shm_channel_publish(struct shm_channel *channel, uint32_t length, uint32_t kind)
{
	shm_ring_publish(&channel->out, length, kind);
	if (!list_linked(&channel->unflushed))
		list_append(&channel->link->unflushed, &channel->unflushed);
}

static FLAT void shm_path_submit(struct path *path, struct marks marks, size_t length)
{
	struct shm_channel *channel = container_of(path, struct shm_channel, path);
	struct shm_link *link = channel->link;

	(void)marks;
	if (unlikely(channel->socket < 0)) {
		shm_path_drop(channel, link->discard, length);
		return;
	}
	shm_channel_publish(channel, length, 0);
	link->report.shm_packets++;
	link->report.shm_bytes += length;
}

static bool shm_path_submit_cma(struct path *path, const void *headers, size_t header_length,
				const struct iovec *payload, unsigned int count)
{
	struct shm_channel *channel = container_of(path, struct shm_channel, path);
	uint32_t descriptor_size = count ? cma_descriptor_size(count) : 0;
	size_t length = 0;
	uint8_t *room;

	for (unsigned int i = 0; i < count; i++)
		length += payload[i].iov_len;
	if (unlikely(count > PATH_MAX_CMA_PIECES || length > CMA_MTU)) {
		shm_path_fail_oversized(channel);
		return false;
	}
	room = shm_path_reserve(path, descriptor_size + header_length);
	if (!room)
		return false;
	if (unlikely(channel->socket < 0)) {
		shm_path_drop(channel, headers, header_length);
		return true;
	}
	if (count) {
		cma_write_descriptor(channel, room, payload, count);
		channel->link->report.cma_packets++;
		channel->link->report.cma_bytes += length;
	}
	memcpy(room + descriptor_size, headers, header_length);
	shm_channel_publish(channel, descriptor_size + header_length, count);
	return true;
}

const struct path_ops shm_path_ops = {
	.reserve = shm_path_reserve,
	.submit = shm_path_submit,
	.submit_cma = shm_path_submit_cma,
	.revoke = cma_revoke,
	.close = shm_channel_close_path,
};

bool shm_flush(struct link *base)
{
	struct shm_link *link = to_shm(base);

	list_for_each (channel, &link->unflushed, struct shm_channel, unflushed) {
		struct shm_ring_memory *shared = channel->out.memory;

		list_remove(&channel->unflushed);
		if (shm_channel_is_caller(channel))
			base->next_room = shm_ring_record(&channel->out);
		/* A full barrier: either the reader sees our records, or we see its flags. */
		atomic_exchange(&shared->produced, channel->out.position);
		if (unlikely(atomic_load(&shared->idle)) && channel->peer_doorbell)
			atomic_fetch_or(channel->peer_doorbell, UINT64_C(1) << channel->peer_bit);
		if (unlikely(atomic_load(&shared->asleep)) && atomic_exchange(&shared->asleep, 0))
			handshake_wake(channel);
	}
	return false;
}
