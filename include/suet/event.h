/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A context's event queue, behind suet_context.async_fd. */
#ifndef SUET_EVENT_H
#define SUET_EVENT_H

#include <suet/device.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Those with a comment are raised. The others let ported code compile. */
enum suet_event_type {
	SUET_EVENT_CQ_ERR,     /* strict mode: the CQ exceeded its size, and a card would overrun */
	SUET_EVENT_QP_FATAL,   /* a failure put an RC QP in the error state */
	SUET_EVENT_QP_REQ_ERR, /* likewise, for a peer's message that its receive could not hold */
	SUET_EVENT_QP_ACCESS_ERR, /* likewise, for a peer's request that was denied */
	SUET_EVENT_COMM_EST,	  /* an RC QP in RTR got its first request */
	SUET_EVENT_SQ_DRAINED,
	SUET_EVENT_PATH_MIG,
	SUET_EVENT_PATH_MIG_ERR,
	SUET_EVENT_DEVICE_FATAL, /* the interface is gone */
	SUET_EVENT_PORT_ACTIVE,	 /* the link came up */
	SUET_EVENT_PORT_ERR,	 /* the link went down */
	SUET_EVENT_LID_CHANGE,
	SUET_EVENT_PKEY_CHANGE,
	SUET_EVENT_SM_CHANGE,
	SUET_EVENT_SRQ_ERR,
	SUET_EVENT_SRQ_LIMIT_REACHED,	/* fewer receives are left than srq_limit */
	SUET_EVENT_QP_LAST_WQE_REACHED, /* a QP with an SRQ entered the error state */
	SUET_EVENT_CLIENT_REREGISTER,
	SUET_EVENT_GID_CHANGE,
	SUET_EVENT_WQ_FATAL,
	SUET_EVENT_CQ_COMPLETION = 64, /* an armed CQ that has no channel got a completion */
};

struct suet_cq;
struct suet_qp;
struct suet_srq;

struct suet_async_event {
	union {
		struct suet_cq *cq;
		struct suet_qp *qp;
		struct suet_srq *srq;
		int port_num;
	} element;
	enum suet_event_type event_type;
};

/*
 * Waits for an event, while the engine and its timers run on. Returns 0, or -1 with errno EINTR or,
 * if async_fd is non-blocking, EAGAIN. An event that repeats before it is read is given once.
 */
int suet_get_async_event(struct suet_context *context, struct suet_async_event *event);
/* Likewise, but returns 0 or an errno: ETIMEDOUT after @timeout_ms, which may be 0. */
int suet_wait_async_event(struct suet_context *context, struct suet_async_event *event,
			  uint32_t timeout_ms);
/* Must follow every event. Destroying the object that an event names waits for this. */
void suet_ack_async_event(struct suet_async_event *event);
/* A few words, such as "port active". */
const char *suet_event_type_str(enum suet_event_type type);

#ifdef __cplusplus
}
#endif

#endif
