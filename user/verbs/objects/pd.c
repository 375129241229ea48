/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Protection domains. */
#include "verbs/objects/qp.h"

struct suet_pd *suet_alloc_pd(struct suet_context *public_context)
{
	struct pd *pd = calloc(1, sizeof(*pd));
	struct context *context;
	int error;

	if (!pd)
		return null_with_errno(fail_no_memory());
	context = context_lock(public_context);
	error = object_list_admit(context, &context->pds, context->caps->max_pd, "PDs");
	if (!error)
		pd->public = (struct suet_pd){public_context,
					      object_list_add(&context->pds, &pd->member)};
	context_unlock(context);
	if (!error)
		return &pd->public;
	free(pd);
	return null_with_errno(error);
}

void pd_destroy(struct context *context, struct pd *pd)
{
	pid_claims_release(context, &pd->public, GUARD_ANY_JOB);
	object_list_remove(&context->pds, &pd->member);
	free(pd);
}

int suet_dealloc_pd(struct suet_pd *pd)
{
	struct context *context = context_lock(pd->context);
	int error = 0;

	if (to_pd(pd)->users)
		error = fail(EBUSY, "the PD still has %u objects; destroy those first",
			     to_pd(pd)->users);
	else
		pd_destroy(context, to_pd(pd));
	context_unlock(context);
	return error;
}
