/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Where a request goes. Consecutive ones mostly go to one place, so a queue keeps its last aim. */
#include "verbs/device/links.h"
#include "verbs/objects/qp.h"

static OUT_OF_LINE enum suet_wc_cause take_aim(struct context *context, struct aim *aim,
					       const struct destination *to, uint32_t job)
{
	struct link *link = links_for(context, to->local);

	aim->to = *to;
	aim->job = job;
	aim->known = link;
	if (!link)
		return SUET_CAUSE_NO_ROUTE;
	aim->route = link->ops->route(link, to->gid_index, &to->address, job, to->qpn);
	return SUET_CAUSE_NONE;
}

static bool is_aimed_at(const struct aim *aim, const struct destination *to, uint32_t job)
{
	return aim->known && aim->job == job && aim->to.qpn == to->qpn &&
	       aim->to.gid_index == to->gid_index &&
	       !memcmp(&aim->to.address, &to->address, sizeof(to->address));
}

static OUT_OF_LINE enum suet_wc_cause aim_by_names(struct context *context, struct qp *qp,
						   const struct wqe *wqe)
{
	const struct job_key *key = qp->job_key;
	struct destination to = wqe->destination;

	if (wqe->jkey) {
		key = job_key_find(context, qp->public.qp_base.pd, wqe->jkey);
		if (!key)
			return SUET_CAUSE_BAD_JOB_KEY;
	}
	if (!key || (wqe->flags & WQE_INDEXED &&
		     !job_destination(context, key->job, wqe->destination.qpn, &to)))
		return SUET_CAUSE_BAD_ADDRESS_INDEX;
	return take_aim(context, &qp->send.aim, &to, key->job->id);
}

enum suet_wc_cause send_queue_aim(struct context *context, struct qp *qp, const struct wqe *wqe)
{
	const struct destination *to = qp->type == SUET_QPT_RC ? &qp->peer : &wqe->destination;
	uint32_t job = qp->job_key ? qp->job_key->job->id : context->default_job;

	if (wqe->jkey || wqe->flags & WQE_INDEXED)
		return aim_by_names(context, qp, wqe);
	if (likely(is_aimed_at(&qp->send.aim, to, job)))
		return SUET_CAUSE_NONE;
	return take_aim(context, &qp->send.aim, to, job);
}
