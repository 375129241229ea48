/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What the transport asks of a context: paths, and leave to touch memory. */
#include "engine/chaos.h"
#include "verbs/device/links.h"
#include "verbs/objects/qp.h"

static struct path *open_path(struct transport_host *host, const struct route *route, int *error)
{
	struct context *context = host_context(host);
	struct link *link = links_for(context, route->via & ROUTE_LOCAL);
	struct path *path = link->ops->open_path(link, route, error);

	if (!path || !context->chaos)
		return path;
	*error = ENOMEM;
	return chaos_wrap(context->chaos, path);
}

/* On the same host, a sender may go by any of the addresses that both have. */
static bool request_is_from_peer(const struct qp *qp, const struct request *request)
{
	if (request->initiator != (qp->peer.qpn & RC_QPN_MASK))
		return false;
	if (request->route->via & ROUTE_LOCAL)
		return qp->peer.local;
	return IN6_ARE_ADDR_EQUAL(&request->route->remote, &qp->peer.address);
}

struct qp *target_admit(struct context *context, const struct request *request, uint8_t *code)
{
	struct qp *qp = qp_find(context, request->job, request->qpn);

	*code = UET_RC_BAD_INDEX;
	if (unlikely(!qp)) {
		if (!(request->qpn & UET_QPN_ABSOLUTE) && !job_is_held(context, request->job))
			*code = UET_RC_BAD_JOB_ID;
		return NULL;
	}
	if (unlikely(!qp->exposed))
		return NULL;
	if (unlikely(qp_state(qp) == SUET_QPS_ERR)) {
		if (qp->refusal && request_is_from_peer(qp, request))
			*code = qp->refusal;
		return NULL;
	}
	if (unlikely((request->delivery == DELIVERY_UUD) != (qp->type == SUET_QPT_UD))) {
		*code = UET_RC_UNSUPPORTED_OP;
		return NULL;
	}
	if (qp->type == SUET_QPT_RC) {
		if (!request_is_from_peer(qp, request))
			return NULL;
		if (unlikely(!qp->peer_requested) && qp_state(qp) == SUET_QPS_RTR)
			event_raise(context, &context->events, &qp->first_request);
		qp->peer_requested = true;
	}
	return qp;
}

static void target_deny(struct context *context, struct qp *qp, uint8_t code)
{
	qp->counters.accesses_denied++;
	if (qp->type == SUET_QPT_RC)
		qp_set_error(context, qp, SUET_EVENT_QP_ACCESS_ERR, code);
}

static uint32_t request_rights(const struct request *request)
{
	uint32_t rights = GUARD_ATOMIC;

	if (request->operation == OPERATION_WRITE)
		rights = GUARD_WRITE;
	else if (request->operation == OPERATION_READ)
		rights = GUARD_READ;
	return request->delivery == DELIVERY_RUDI ? rights | GUARD_IDEMPOTENT : rights;
}

static uint8_t target_access(struct transport_host *host, const struct request *request,
			     uint64_t offset, uint64_t length, void **memory)
{
	struct context *context = host_context(host);
	uint8_t code;
	struct qp *qp = target_admit(context, request, &code);
	struct region *region;

	if (unlikely(!qp))
		return code;
	*memory = NULL;
	if (guard_needs_no_region(request->key, length))
		return UET_RC_OK;
	region = region_by_rkey(context, qp->public.qp_base.pd, request->key);
	code = guard_check(&qp->guard, region ? &region->guard : NULL, request->job,
			   request_rights(request), offset, length);
	if (unlikely(!region || code != UET_RC_OK)) {
		target_deny(context, qp, code);
		return code;
	}
	*memory = region_at(region, guard_offset(&qp->guard, &region->guard, offset));
	qp->counters.accesses_allowed++;
	/* The application may be watching its memory, to answer. */
	context->delivered |= request->operation == OPERATION_WRITE;
	return UET_RC_OK;
}

static void target_denied(struct transport_host *host, const struct request *request, uint8_t code)
{
	uint8_t unused;
	struct qp *qp;

	if (code == UET_RC_BAD_INDEX || code == UET_RC_BAD_PID)
		return;
	qp = target_admit(host_context(host), request, &unused);
	if (qp)
		target_deny(host_context(host), qp, code);
}

const struct transport_host context_host = {
	.open_path = open_path,
	.access = target_access,
	.denied = target_denied,
	.match = receive_match,
	.deliver = receive_deliver,
	.is_overdrawn = receive_is_overdrawn,
	.received = receive_done,
	.abandoned = receive_abandoned,
};
