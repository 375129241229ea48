/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transport/held.h"

#include "transport/scratch.h"

_Static_assert(sizeof(struct held) + DATAGRAM_MAX_SIZE <= SCRATCH_MAX, "a datagram must fit");

static struct pool *pool_for(struct transport *transport, uint32_t length)
{
	return scratch_pool(transport, sizeof(struct held) + length);
}

/* The packet whose turn it is always gets room, or a full budget could never drain. */
static struct held *make(struct connection *connection, const struct uet_packet *packet,
			 uint32_t length)
{
	struct transport *transport = connection->transport;
	struct pool *pool;
	struct held *held;

	if (length > DATAGRAM_MAX_SIZE || packet->payload.lent ||
	    (transport->held_bytes >= transport->config.max_held_bytes &&
	     packet->pds.psn != connection->rx.next_psn))
		return NULL;
	pool = pool_for(transport, length);
	held = pool_get(pool);
	if (!held)
		return NULL;
	transport->held_bytes += pool->object_size;
	*held = (struct held){.packet = *packet, .piece = {held->bytes, length}};
	held->packet.payload = (struct payload){.pieces = &held->piece, .length = length};
	return held;
}

void held_free(struct connection *connection, struct held *held)
{
	struct pool *pool = pool_for(connection->transport, held->piece.iov_len);

	list_remove(&held->in_order);
	connection->transport->held_bytes -= pool->object_size;
	pool_put(pool, held);
}

static uint32_t psn_of_held(struct list *node)
{
	return container_of(node, struct held, in_order)->packet.pds.psn;
}

bool held_keep(struct connection *connection, const struct uet_packet *packet, uint8_t denied,
	       const struct trigger *trigger)
{
	struct held *held = make(connection, packet, packet->payload.length);

	if (!held)
		return false;
	held->denied = denied;
	held->trigger = *trigger;
	held->trigger.flags &= ~UET_PDS_MARKED;
	payload_copy(&packet->payload, 0, held->bytes, packet->payload.length);
	insert_by_psn(&connection->rx.held, &held->in_order, psn_of_held);
	return true;
}

struct held *held_find(const struct list *list, uint32_t psn)
{
	list_for_each (held, list, struct held, in_order)
		if (held->packet.pds.psn == psn)
			return held;
	return NULL;
}

/* The bits of the units that @length bytes at @offset touch. */
static uint32_t units(uint32_t offset, uint32_t length)
{
	uint32_t count = (length + UET_FRAGMENT_UNIT - 1) / UET_FRAGMENT_UNIT;

	return ((1U << count) - 1) << offset / UET_FRAGMENT_UNIT;
}

static struct held *find_parts(struct connection *connection, const struct uet_packet *fragment,
			       uint32_t total)
{
	struct held *held = held_find(&connection->rx.partial, fragment->pds.psn);

	if (held && held->piece.iov_len == total)
		return held;
	/* A packed packet is shorter when resent without a cancelled message. */
	if (held)
		held_free(connection, held);
	held = make(connection, fragment, total);
	if (!held)
		return NULL;
	held->missing = units(0, total);
	list_prepend(&connection->rx.partial, &held->in_order);
	return held;
}

struct held *held_assemble(struct connection *connection, const struct uet_packet *fragment)
{
	struct transport_counters *counters = &connection->transport->counters;
	struct payload payload = fragment->payload;
	struct uet_fragment header = {0};
	bool sound = !payload.lent && payload_take(&payload, &header, sizeof(header));
	uint32_t offset = be16toh(header.offset), total = be16toh(header.total);
	uint32_t end = offset + payload.length;
	struct held *held;

	if (!sound || offset % UET_FRAGMENT_UNIT || end > total || total > DATAGRAM_MAX_SIZE ||
	    (end < total && end % UET_FRAGMENT_UNIT)) {
		counters->drop_malformed++;
		return NULL;
	}
	held = find_parts(connection, fragment, total);
	if (!held) {
		counters->drop_no_resources++;
		return NULL;
	}
	payload_copy(&payload, 0, held->bytes + offset, payload.length);
	held->missing &= ~units(offset, payload.length);
	if (held->missing)
		return NULL;
	list_remove(&held->in_order);
	return held;
}

void held_prune(struct connection *connection)
{
	list_for_each (held, &connection->rx.partial, struct held, in_order)
		if (psn_diff(held->packet.pds.psn, connection->rx.next_psn) < 0)
			held_free(connection, held);
}
