/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* QP numbers, and the PIDonFEP values that they are built on. */
#include "verbs/device/links.h"
#include "verbs/engine.h"
#include "verbs/objects/qp.h"

#define INDEXES (UET_RI_MASK + 1)
/* Values that the library picks start this near the top, since programs choose low ones. */
#define PICK_SPREAD 2048

/* A PIDonFEP that the context holds: for the RU QPs of one PD, or for RC and UD QPs. */
struct process {
	struct list member;
	const struct suet_pd *pd; /* NULL for RC and UD */
	uint32_t job;		  /* GUARD_ANY_JOB if absolute */
	uint32_t number;	  /* with UET_QPN_ABSOLUTE */
	uint32_t qps;
	uint32_t next_index;
	bool used; /* by a QP that came to be, which fixes it as the PD's */
};

static struct process *find_by_number(struct context *context, uint32_t job, uint32_t number)
{
	list_for_each (process, &context->processes, struct process, member)
		if (process->job == job && process->number == number)
			return process;
	return NULL;
}

/* A PD has one, full or not. RC and UD take another when theirs are full. */
static struct process *find_by_owner(struct context *context, const struct suet_pd *pd,
				     uint32_t job)
{
	list_for_each (process, &context->processes, struct process, member)
		if (process->pd == pd && process->job == job && (pd || process->qps < INDEXES))
			return process;
	return NULL;
}

static int claim_given(struct context *context, uint32_t job, uint32_t number)
{
	if (find_by_number(context, job, number))
		return fail(EADDRINUSE, "PIDonFEP %u belongs to another PD; choose another QPN",
			    number & UET_PID_MASK);
	return links_claim(context, job, number);
}

/* How far below the top to try. It moves on, since peers may remember a value's last owner. */
static uint32_t next_depth(struct context *context, uint32_t tries, uint32_t count)
{
	uint32_t spread = min_u32(count, PICK_SPREAD);

	return tries < spread ? context->next_process++ % spread : tries;
}

static int claim_any(struct context *context, uint32_t job, uint32_t *number)
{
	const struct link *link = links_main(context);
	uint32_t count = link->process_count;

	for (uint32_t i = 0; i < count; i++) {
		int error;

		*number = link->first_process + count - 1 - next_depth(context, i, count);
		if (job == GUARD_ANY_JOB)
			*number |= UET_QPN_ABSOLUTE;
		error = claim_given(context, job, *number);
		if (error != EADDRINUSE)
			return error;
	}
	return fail(ENOSPC, "all %u PIDonFEP values open to this context are taken; use fewer PDs",
		    count);
}

static int add_process(struct context *context, const struct suet_pd *pd, uint32_t job,
		       const uint32_t *chosen, struct process **added)
{
	struct process *process = calloc(1, sizeof(*process));
	int error;

	if (!process)
		return fail_no_memory();
	if (chosen) {
		process->number = *chosen & UET_QPN_PROCESS_MASK;
		error = claim_given(context, job, process->number);
	} else {
		error = claim_any(context, job, &process->number);
	}
	if (error) {
		free(process);
		return error;
	}
	process->pd = pd;
	process->job = job;
	/* So that a restarted program is unlikely to be taken for its old self. */
	if (!pd)
		process->next_index = random_next(&context->random);
	list_append(&context->processes, &process->member);
	*added = process;
	return 0;
}

static void remove_process(struct context *context, struct process *process)
{
	/* Same-host callers are hung up on, so they get their ACKs first. */
	context_tick(context);
	engine_send(context);
	links_release(context, process->job, process->number);
	list_remove(&process->member);
	free(process);
}

static int check_chosen(struct context *context, const struct process *process, uint32_t qpn)
{
	if (qp_find(context, process->job, qpn))
		return fail(EADDRINUSE, "QPN 0x%x is in use; choose another", qpn);
	if ((qpn & UET_QPN_PROCESS_MASK) != process->number)
		return fail(EINVAL, "the QPs of this PD have PIDonFEP %u; use that, or another PD",
			    process->number & UET_PID_MASK);
	return 0;
}

static int pick(struct context *context, struct process *process, uint32_t *qpn)
{
	if (process->qps == INDEXES)
		return fail(ENOSPC, "a PD has at most %u QPs in a job; use another PD", INDEXES);
	do
		*qpn = process->number | process->next_index++ % INDEXES << UET_QPN_RI_SHIFT;
	while (qp_find(context, process->job, *qpn));
	return 0;
}

int qpn_assign(struct context *context, struct qp *qp, const uint32_t *chosen)
{
	const struct suet_pd *pd = qp->type == SUET_QPT_RU ? qp->public.qp_base.pd : NULL;
	bool absolute = chosen ? *chosen & UET_QPN_ABSOLUTE : !qp->job_key;
	struct process *process;
	uint32_t job, qpn = chosen ? *chosen : 0;
	int error = 0;

	if (qpn & SUET_QPN_UET_RESERVED_MASK)
		return fail(EINVAL, "QPN 0x%x has reserved bits; keep to 0x80ffffff", qpn);
	if (!absolute && !qp->job_key)
		return fail(EINVAL, "QPN 0x%x is relative, so the QP needs a job key", qpn);
	job = absolute ? GUARD_ANY_JOB : qp->job_key->job->id;

	process = find_by_owner(context, pd, job);
	if (!process)
		error = add_process(context, pd, job, chosen, &process);
	error = error
			?: chosen ? check_chosen(context, process, qpn)
				  : pick(context, process, &qpn);
	if (error)
		return error;

	process->qps++;
	qp->process = process;
	qp->name = (struct guard_qp_name){job, qpn};
	qp->public.qp_base.qp_num = pd ? qpn : qpn & RC_QPN_MASK;
	table_insert(&context->qps_by_name, &qp->by_name, qp_name_key(job, qpn));
	return 0;
}

void qpn_release(struct context *context, struct qp *qp, bool used)
{
	struct process *process = qp->process;

	table_remove(&context->qps_by_name, &qp->by_name);
	process->qps--;
	process->used |= used;
	if (!process->used && !process->qps)
		remove_process(context, process);
}

void qpn_release_process(struct context *context, const struct suet_pd *pd, uint32_t job)
{
	list_for_each (process, &context->processes, struct process, member)
		if (process->pd == pd && process->job == job)
			remove_process(context, process);
}
