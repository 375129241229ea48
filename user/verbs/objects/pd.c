/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Protection domains. */
#include "verbs/objects/qp.h"

struct suet_pd *suet_alloc_pd(struct suet_context *public_context)
{
	AUTO_UNLOCK struct context *context = context_lock(public_context);
	struct pd *pd =
		object_alloc(context, &context->pds, context->caps->max_pd, "PDs", sizeof(*pd));

	if (!pd)
		return NULL;
	pd->public = (struct suet_pd){public_context, object_list_add(&context->pds, &pd->member)};
	return &pd->public;
}

void pd_destroy(struct context *context, struct pd *pd)
{
	pid_claims_release(context, &pd->public, GUARD_ANY_JOB);
	object_list_remove(&context->pds, &pd->member);
	free(pd);
}

int suet_dealloc_pd(struct suet_pd *pd)
{
	AUTO_UNLOCK struct context *context = context_lock(pd->context);

	if (to_pd(pd)->users)
		return fail(EBUSY, "the PD still has %u objects; destroy those first",
			    to_pd(pd)->users);
	pd_destroy(context, to_pd(pd));
	return 0;
}
