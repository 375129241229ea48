/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Executes one packet of a chained read or write. */
#include "transport/ses/receiver/receiver.h"
#include "wire/extension.h"

/* The pieces of one packet, checked. */
struct checked_pieces {
	uint32_t count;
	uint32_t length;
	struct piece pieces[UET_CHAIN_MAX_PIECES];
};

static bool chain_check(struct task *task, struct checked_pieces *checked)
{
	uint64_t count = task->header->buffer_offset;
	struct payload descriptors;

	if (!count || count > UET_CHAIN_MAX_PIECES ||
	    !payload_split(&task->payload, count * CHAIN_DESCRIPTOR_SIZE, &descriptors)) {
		task_refuse(task, UET_RC_UNSUPPORTED_SIZE);
		return false;
	}
	checked->count = count;
	checked->length = 0;
	for (uint32_t i = 0; i < count; i++) {
		struct piece *piece = &checked->pieces[i];
		uint8_t *memory;

		if (!descriptor_take(&descriptors, &piece->remote, &piece->length) ||
		    !task_access(task, piece->remote, piece->length, &memory))
			return false;
		piece->local = (uintptr_t)memory;
		checked->length += piece->length;
	}
	return task_fits(task, checked->length);
}

static bool chain_place(struct task *task, void *context)
{
	const struct checked_pieces *checked = context;

	for (uint32_t i = 0; i < checked->count; i++)
		payload_take(&task->payload, (void *)(uintptr_t)checked->pieces[i].local,
			     checked->pieces[i].length);
	return true;
}

static void chain_reply(struct task *task, const struct checked_pieces *checked)
{
	struct pool *pool =
		delivery_scratch(&task->ses->delivery, checked->count * sizeof(struct piece));
	struct internal_message *reply;

	if (!pool_ready(pool)) {
		reply_busy(task->reply, UET_NACK_NO_RESOURCE);
		return;
	}
	reply = task_reply_with_data(task, checked->length);
	if (!reply)
		return;
	reply->pieces = pool_get(pool);
	for (uint32_t i = 0; i < checked->count; i++)
		reply->pieces[i] = (struct piece){.local = checked->pieces[i].remote,
						  .length = checked->pieces[i].length};
	reply->chain = (struct chain){.table = reply->pieces, .count = checked->count};
}

FLAT OUT_OF_LINE void chain_execute(struct task *task)
{
	struct checked_pieces checked;

	task->request.offset = 0;
	if (!chain_check(task, &checked))
		return;
	if (task->header->opcode == UET_OP_CHAIN_READ)
		chain_reply(task, &checked);
	else if (checked.length != task->payload.length)
		task_refuse(task, UET_RC_UNSUPPORTED_SIZE);
	else
		inbound_write(task, checked.length, chain_place, &checked);
}
