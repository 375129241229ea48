/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Chained RDMA: checking its pieces, and sending them singly to a peer that takes no chains. */
#include "verbs/objects/qp.h"

#define MAX_FRAGMENTS 128

static bool piece_is_within(const struct region *region, struct piece piece)
{
	return !piece.length ||
	       region_holds(region, piece.local - (uintptr_t)region->memory, piece.length);
}

OUT_OF_LINE enum suet_wc_cause chain_prepare(struct engine *engine, struct work *work,
					     const struct wqe *wqe)
{
	struct message *message = &work->transfer.message;
	uint32_t access = wqe->operation == OPERATION_READ ? SUET_ACCESS_LOCAL_WRITE : 0;
	struct region *region = region_by_lkey(
		context_of(engine), work->completion.qp->public.qp_base.pd, wqe->count, access);
	uint64_t length = 0, remote_bits = 0;

	memcpy(&work->chain, wqe->data, sizeof(work->chain));
	if (!region && work->chain.count)
		return SUET_CAUSE_BAD_LOCAL_KEY;
	for (uint32_t i = 0; i < work->chain.count; i++) {
		struct piece piece = chain_piece(&work->chain, i);

		if (!piece_is_within(region, piece))
			return SUET_CAUSE_BAD_LOCAL_KEY;
		length += piece.length;
		remote_bits |= piece.remote | (piece.remote + piece.length);
	}
	if (length > MESSAGE_MAX_LENGTH)
		return SUET_CAUSE_BAD_LENGTH;
	if (region) {
		work->buffers.regions[work->buffers.count++] = region;
		region->users++;
	}
	work->fits_wire = length && remote_bits <= UET_PIECE_MAX_OFFSET;
	message->chain = &work->chain;
	message->iov = NULL;
	message->iov_count = 0;
	message->length = length;
	return SUET_CAUSE_NONE;
}

bool chain_is_taken_whole(struct engine *engine, const struct work *work)
{
	return work->fits_wire &&
	       transport_can_chain(engine->transport, &work->transfer.message, engine->now);
}

void chain_fragment(struct work *work)
{
	work->fragmented = true;
	work->next_piece = 0;
	work->fragment_count = 0;
	list_init(&work->fragments);
}

/* An empty @piece makes the write that carries the immediate. */
static void chain_post_fragment(struct engine *engine, struct work *work, struct piece piece)
{
	struct transfer *fragment = pool_get(&engine->fragments);
	struct message *message;

	if (!fragment) {
		completion_fail(&work->completion, SUET_CAUSE_NO_RESOURCES);
		return;
	}
	fragment->work = work;
	fragment->piece = (struct iovec){(void *)(uintptr_t)piece.local, piece.length};
	list_append(&work->fragments, &fragment->sibling);
	work->fragment_count++;

	message = &fragment->message;
	memcpy(message, &work->transfer.message, offsetof(struct message, outcome));
	message->chain = NULL;
	message->iov = &fragment->piece;
	message->iov_count = piece.length ? 1 : 0;
	message->length = piece.length;
	message->offset = piece.remote;
	message->has_immediate = !piece.length;
	message->awaited = true;
	if (!piece.length)
		message->key = 0;
	transport_post(engine->transport, message, engine->now);
}

OUT_OF_LINE bool chain_post_fragments(struct engine *engine, struct work *work)
{
	const enum suet_wc_status *failed = &work->completion.entry.wc.status;
	struct message *whole = &work->transfer.message;

	while (!*failed && work->next_piece < work->chain.count &&
	       work->fragment_count < MAX_FRAGMENTS) {
		struct piece piece = chain_piece(&work->chain, work->next_piece++);

		if (piece.length)
			chain_post_fragment(engine, work, piece);
	}
	if (!*failed && !work->fragment_count && whole->has_immediate) {
		whole->has_immediate = false;
		chain_post_fragment(engine, work, (struct piece){0});
	}
	return work->fragment_count;
}

void chain_release_fragment(struct engine *engine, struct transfer *fragment)
{
	fragment->work->fragment_count--;
	list_remove(&fragment->sibling);
	pool_put(&engine->fragments, fragment);
}
