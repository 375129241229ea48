/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The reorder buffer, for packets that came too early, and the reassembly of fragments. */
#include "transport/pds/pds.h"

_Static_assert(sizeof(struct buffered_packet) <= SCRATCH_MAX - DATAGRAM_MAX_SIZE,
	       "a datagram must fit");

static struct pool *reorder_pool(const struct pdc *pdc, uint32_t length)
{
	return delivery_scratch(pdc->flow.delivery, sizeof(struct buffered_packet) + length);
}

/* The packet that is next in order always gets room, or a full buffer could never drain. */
static struct buffered_packet *reorder_allocate(struct pdc *pdc, const struct uet_packet *packet,
						uint32_t length)
{
	struct pds *pds = pdc_pds(pdc);
	struct buffered_packet *buffered;
	struct pool *pool;

	if (length > DATAGRAM_MAX_SIZE ||
	    (pds->reorder_bytes >= pdc->flow.delivery->config.max_reorder_bytes &&
	     packet->pds.psn != pdc->window.next_psn))
		return NULL;
	pool = reorder_pool(pdc, length);
	buffered = pool_get(pool);
	if (!buffered)
		return NULL;
	pds->reorder_bytes += pool->object_size;
	*buffered = (struct buffered_packet){.packet = *packet, .piece = {buffered->bytes, length}};
	buffered->packet.payload = (struct payload){.pieces = &buffered->piece, .length = length};
	return buffered;
}

void reorder_free(struct pdc *pdc, struct buffered_packet *buffered)
{
	struct pool *pool = reorder_pool(pdc, buffered->piece.iov_len);

	list_remove(&buffered->in_order);
	pdc_pds(pdc)->reorder_bytes -= pool->object_size;
	pool_put(pool, buffered);
}

static uint32_t buffered_psn(struct list *node)
{
	return container_of(node, struct buffered_packet, in_order)->packet.pds.psn;
}

bool reorder_add(struct pdc *pdc, const struct uet_packet *packet, uint8_t denied,
		 const struct ack_trigger *trigger)
{
	struct buffered_packet *buffered = reorder_allocate(pdc, packet, packet->payload.length);

	if (!buffered)
		return false;
	buffered->denied = denied;
	buffered->trigger = *trigger;
	buffered->trigger.flags &= ~UET_PDS_MARKED;
	payload_copy(&packet->payload, 0, buffered->bytes, packet->payload.length);
	insert_by_psn(&pdc->reorder, &buffered->in_order, buffered_psn);
	return true;
}

struct buffered_packet *reorder_find(const struct list *list, uint32_t psn)
{
	list_for_each (buffered, list, struct buffered_packet, in_order)
		if (buffered->packet.pds.psn == psn)
			return buffered;
	return NULL;
}

/* The bits of the units that @length bytes at @offset touch. */
static uint32_t fragment_units(uint32_t offset, uint32_t length)
{
	uint32_t count = (length + UET_FRAGMENT_UNIT - 1) / UET_FRAGMENT_UNIT;

	return ((1U << count) - 1) << offset / UET_FRAGMENT_UNIT;
}

static struct buffered_packet *fragment_packet(struct pdc *pdc, const struct uet_packet *fragment,
					       uint32_t total)
{
	struct buffered_packet *buffered = reorder_find(&pdc->partial, fragment->pds.psn);

	if (buffered && buffered->piece.iov_len == total)
		return buffered;
	/* A packed packet is shorter when resent without a cancelled message. */
	if (buffered)
		reorder_free(pdc, buffered);
	buffered = reorder_allocate(pdc, fragment, total);
	if (!buffered)
		return NULL;
	buffered->missing = fragment_units(0, total);
	list_prepend(&pdc->partial, &buffered->in_order);
	return buffered;
}

struct buffered_packet *reorder_reassemble(struct pdc *pdc, const struct uet_packet *fragment)
{
	struct transport_counters *counters = &pdc->flow.delivery->counters;
	struct payload payload = fragment->payload;
	struct uet_fragment header = {0};
	bool has_header = payload_take(&payload, &header, sizeof(header));
	uint32_t offset = be16toh(header.offset), total = be16toh(header.total);
	uint32_t end = offset + payload.length;
	struct buffered_packet *buffered;

	if (!has_header || offset % UET_FRAGMENT_UNIT || end > total || total > DATAGRAM_MAX_SIZE ||
	    (end < total && end % UET_FRAGMENT_UNIT)) {
		counters->drop_malformed++;
		return NULL;
	}
	buffered = fragment_packet(pdc, fragment, total);
	if (!buffered) {
		counters->drop_no_resources++;
		return NULL;
	}
	payload_copy(&payload, 0, buffered->bytes + offset, payload.length);
	buffered->missing &= ~fragment_units(offset, payload.length);
	if (buffered->missing)
		return NULL;
	list_remove(&buffered->in_order);
	return buffered;
}

void reorder_prune(struct pdc *pdc)
{
	list_for_each (buffered, &pdc->partial, struct buffered_packet, in_order)
		if (psn_diff(buffered->packet.pds.psn, pdc->window.next_psn) < 0)
			reorder_free(pdc, buffered);
}
