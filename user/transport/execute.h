/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Carries out a peer's request. */
#ifndef TRANSPORT_EXECUTE_H
#define TRANSPORT_EXECUTE_H

#include "transport/engine.h"

#define REPLY_MAX_DATA (UET_PACK_MAX_RECORDS * sizeof(struct uet_record_result))

enum reply_kind {
	REPLY_DEFAULT,	  /* success, which the cumulative ACK can stand for */
	REPLY_GUARANTEED, /* kept until the initiator has it */
	REPLY_BUSY,	  /* nothing was done; nack_code says why */
};

struct reply {
	uint8_t kind;
	uint8_t nack_code;
	bool has_data;
	uint16_t data_length;
	struct ses_response response;
	uint8_t *data; /* room for ACK_DATA_MAX bytes, or REPLY_MAX_DATA for a packed request */
};

/* One packet of a request, or one record of a packed one. */
struct task {
	struct transport *transport;
	struct connection *connection; /* NULL for RUDI and UUD */
	const struct ses_request *ses;
	struct payload payload;
	struct request request;
	struct reply *reply;
};

static inline void reply_guarantee(struct reply *reply, uint8_t opcode)
{
	reply->kind = REPLY_GUARANTEED;
	reply->response.opcode = opcode;
}

static inline void reply_refuse(struct reply *reply, uint8_t code)
{
	reply_guarantee(reply, UET_RESPONSE);
	reply->response.return_code = code;
	reply->response.modified_length = 0;
}

static inline void reply_busy(struct reply *reply, uint8_t nack_code)
{
	reply->kind = REPLY_BUSY;
	reply->nack_code = nack_code;
}

/* Fills in @task and its default reply from the header. The payload is the caller's to set. */
void task_init(struct task *task, const struct ses_request *ses, const struct route *route,
	       enum delivery delivery);
/* Checks a part of the region that the task's key names. On refusal it has set the reply. */
bool task_access(struct task *task, uint64_t offset, uint64_t length, uint8_t **memory);
/* Passes on XDP's refusal, to the host and in the reply. */
void task_deny(struct task *task, uint8_t code);
/* Whether @length bytes at the packet's offset lie within its message. If not, it has replied. */
bool task_fits(struct task *task, uint32_t length);
/* Queues @length bytes of read data, from places that the caller sets. If not, it has replied. */
struct own_message *task_reply_with_data(struct task *task, uint32_t length);

/*
 * Checks a packet with @length bytes of a write, or none of a read. Every packet is checked for the
 * whole message, so one that overruns places nothing at all. On refusal it has set the reply.
 */
static inline bool task_access_all(struct task *task, uint32_t length, uint8_t **memory)
{
	return task_fits(task, length) &&
	       task_access(task, task->request.offset, task->request.length, memory);
}

/* Copies a write's packet to its place in @memory. Returns false if it cannot be fetched. */
static inline bool task_place(struct task *task, void *memory)
{
	return !task->payload.length ||
	       payload_copy(&task->payload, 0, (uint8_t *)memory + task->ses->message_offset,
			    task->payload.length);
}

/* How much a read's packet asks for. One that does not say means a full packet on @path. */
static inline uint32_t task_read_length(const struct task *task, const struct path *path)
{
	const struct ses_request *ses = task->ses;

	return min_u32(ses->payload_length ?: path->payload_mtu,
		       ses->request_length - ses->message_offset);
}

/* Executes the task, unless XDP has @denied it, and sets its reply. */
void execute(struct task *task, uint8_t denied);

#endif
