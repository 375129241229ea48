/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Guaranteed responses, kept at the target until they are known to reach the initiator. */
#include "transport/delivery/kind.h"

/* A flow always gets a few, whatever others hold. */
#define MAX_RESPONSE_BYTES (8U << 20)
#define MIN_RESPONSES_EACH 4

uint8_t *encode_reply(uint8_t *out, const struct reply *reply)
{
	if (!reply->has_data)
		return encode_response(out, &reply->response);
	out = encode_data_response(out, &reply->response, reply->data_length);
	return reply->data_length ? mempcpy(out, reply->data, reply->data_length) : out;
}

struct pool *response_reserve(struct flow *flow, size_t length)
{
	struct delivery *delivery = flow->delivery;
	struct pool *pool = delivery_scratch(delivery, sizeof(struct stored_response) + length);

	if (unlikely(flow->response_count >= MIN_RESPONSES_EACH) &&
	    (delivery->response_bytes >= MAX_RESPONSE_BYTES || flow->response_count == UINT16_MAX))
		return NULL;
	return pool_ready(pool) ? pool : NULL;
}

static uint32_t response_psn(struct list *node)
{
	return container_of(node, struct stored_response, in_order)->psn;
}

void response_store(struct flow *flow, struct pool *pool, uint32_t psn, const struct reply *reply)
{
	struct stored_response *stored = pool_get(pool);

	*stored = (struct stored_response){.pool = pool, .psn = psn, .reply = *reply};
	stored->reply.data = memcpy(stored->data, reply->data, reply->data_length);
	insert_by_psn(&flow->responses, &stored->in_order, response_psn);
	flow->response_count++;
	flow->delivery->response_bytes += pool->object_size;
}

void response_free(struct flow *flow, struct stored_response *stored)
{
	list_remove(&stored->in_order);
	flow->response_count--;
	flow->delivery->response_bytes -= stored->pool->object_size;
	pool_put(stored->pool, stored);
}
