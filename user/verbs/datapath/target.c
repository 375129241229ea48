/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Checks a peer's request against the QP and the region that it names. */
#include "verbs/objects/qp.h"

/* On the same host, a sender may go by any of the addresses that both have. */
static bool request_is_from_peer(const struct qp *qp, const struct request *request)
{
	if (request->initiator != (qp->peer.qpn & RC_QPN_MASK))
		return false;
	if (request->route->via & ROUTE_LOCAL)
		return qp->peer.local;
	return IN6_ARE_ADDR_EQUAL(&request->route->remote, &qp->peer.address);
}

struct qp *target_admit(struct engine *engine, const struct request *request, uint8_t *code)
{
	struct qp *qp = qp_find(context_of(engine), request->job, request->qpn);

	*code = UET_RC_BAD_INDEX;
	if (unlikely(!qp)) {
		if (!(request->qpn & UET_QPN_ABSOLUTE) &&
		    !job_is_held(context_of(engine), request->job))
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
			event_raise(engine, &qp->first_request);
		qp->peer_requested = true;
	}
	return qp;
}

static void target_deny(struct engine *engine, struct qp *qp, uint8_t code)
{
	qp->counters.accesses_denied++;
	if (qp->type == SUET_QPT_RC)
		qp_set_error(engine, qp, SUET_EVENT_QP_ACCESS_ERR, code);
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

uint8_t target_access(struct transport_host *host, const struct request *request, uint64_t offset,
		      uint64_t length, void **memory)
{
	struct engine *engine = host_engine(host);
	uint8_t code;
	struct qp *qp = target_admit(engine, request, &code);
	struct region *region;

	if (unlikely(!qp))
		return code;
	*memory = NULL;
	if (guard_needs_no_region(request->key, length))
		return UET_RC_OK;
	region = region_by_rkey(context_of(engine), qp->public.qp_base.pd, request->key);
	code = guard_check(&qp->guard, region ? &region->guard : NULL, request->job,
			   request_rights(request), offset, length);
	if (unlikely(!region || code != UET_RC_OK)) {
		target_deny(engine, qp, code);
		return code;
	}
	*memory = region_at(region, guard_offset(&qp->guard, &region->guard, offset));
	qp->counters.accesses_allowed++;
	/* The application may be watching its memory, to answer. */
	if (request->operation == OPERATION_WRITE)
		engine->delivered = engine->written = true;
	return UET_RC_OK;
}

void target_denied(struct transport_host *host, const struct request *request, uint8_t code)
{
	uint8_t unused;
	struct qp *qp;

	if (code == UET_RC_BAD_INDEX || code == UET_RC_BAD_PID)
		return;
	qp = target_admit(host_engine(host), request, &unused);
	if (qp)
		target_deny(host_engine(host), qp, code);
}
