/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A channel as a path. */
#include <string.h>

#include "link/shm/state.h"

/* Returns room in the ring, link.nowhere if the packet cannot be delivered, or NULL to wait. */
static OUT_OF_LINE void *reserve_slowly(struct path *path, size_t length)
{
	struct channel *channel = container_of(path, struct channel, path);
	struct local_link *link = channel->link;
	enum ring_status status;

	if (unlikely(channel->stage == STAGE_UNOWNED) && !path->error &&
	    (link->refusal_count == MAX_REFUSALS || handshake_call(channel)))
		return NULL;
	if (unlikely(channel->socket < 0))
		return link->nowhere;
	status = ring_reserve(&channel->out, length);
	if (likely(status == RING_READY))
		return ring_record(&channel->out)->body;
	if (status == RING_WAIT)
		return NULL;
	channel_fail_corrupt(channel);
	return link->nowhere;
}

static void *reserve(struct path *path, size_t length)
{
	struct channel *channel = container_of(path, struct channel, path);

	if (likely(channel->socket >= 0 && ring_has_room(&channel->out, length)))
		return ring_record(&channel->out)->body;
	return reserve_slowly(path, length);
}

static OUT_OF_LINE void lose(struct channel *channel, const void *bytes, size_t length)
{
	struct local_link *link = channel->link;

	if (channel->stage != STAGE_UNOWNED || channel->path.error) {
		link->report.drop_peer_gone++;
		return;
	}
	link->report.drop_no_owner++;
	if (refusal_write(&link->refusals[link->refusal_count], &channel->route, bytes, length)) {
		link->refusal_count++;
		link->has_chores = true;
		link_kick(link);
	}
}

void channel_publish(struct channel *channel, uint32_t length, uint32_t kind)
{
	ring_publish(&channel->out, length, kind);
	if (!list_linked(&channel->unflushed))
		list_append(&channel->link->unflushed, &channel->unflushed);
}

static FLAT void submit(struct path *path, struct marks marks, size_t length)
{
	struct channel *channel = container_of(path, struct channel, path);
	struct local_link *link = channel->link;

	(void)marks;
	if (unlikely(channel->socket < 0)) {
		lose(channel, link->nowhere, length);
		return;
	}
	channel_publish(channel, length, 0);
	link->report.shm_packets++;
	link->report.shm_bytes += length;
}

static bool lend(struct path *path, const void *headers, size_t header_length,
		 const struct iovec *payload, unsigned int count)
{
	struct channel *channel = container_of(path, struct channel, path);
	uint32_t terms_size = count ? loan_terms_size(count) : 0;
	uint8_t *room = reserve(path, terms_size + header_length);

	if (!room)
		return false;
	if (unlikely(channel->socket < 0)) {
		lose(channel, headers, header_length);
		return true;
	}
	if (count)
		loan_write(channel, room, payload, count);
	memcpy(room + terms_size, headers, header_length);
	channel_publish(channel, terms_size + header_length, count);
	return true;
}

const struct path_ops channel_path_ops = {
	.reserve = reserve,
	.submit = submit,
	.submit_cma = lend,
	.revoke = loan_recall,
	.close = channel_close_path,
};

bool channels_flush(struct link *base)
{
	struct local_link *link = local_link(base);

	list_for_each (channel, &link->unflushed, struct channel, unflushed) {
		struct ring_memory *shared = channel->out.memory;

		list_remove(&channel->unflushed);
		if (channel_is_caller(channel))
			base->next_room = ring_record(&channel->out);
		/* A full barrier: either the reader sees our records, or we see its flags. */
		atomic_exchange(&shared->produced, channel->out.position);
		if (unlikely(atomic_load(&shared->dozing)) && channel->peer_bell)
			atomic_fetch_or(channel->peer_bell, UINT64_C(1) << channel->peer_bit);
		if (unlikely(atomic_load(&shared->asleep)) && atomic_exchange(&shared->asleep, 0))
			handshake_wake(channel);
	}
	return false;
}
