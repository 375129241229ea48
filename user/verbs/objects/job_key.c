/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Job keys, which let a PD use a job. */
#include "verbs/objects/qp.h"

struct job_key *job_key_find(const struct context *context, const struct suet_pd *pd,
			     uint32_t value)
{
	struct job_key *key = table_find_entry(&context->job_keys, value, struct job_key, by_value);

	return key && key->public.pd == pd ? key : NULL;
}

struct suet_job_key *suet_create_jkey(struct suet_pd *pd, struct suet_job *job)
{
	AUTO_UNLOCK struct context *context = context_lock(pd->context);
	struct job_key *key;

	if (job->context != pd->context)
		return fail_null(EINVAL,
				 "the job and the PD are of different contexts; import the job");
	key = object_alloc(context, &context->keys, MAX_JOB_KEYS, "job keys", sizeof(*key));
	if (!key)
		return NULL;
	key->public = (struct suet_job_key){
		.pd = pd,
		.handle = object_list_add(&context->keys, &key->member),
		.jkey = context_unused_key(context, &context->job_keys),
	};
	table_insert(&context->job_keys, &key->by_value, key->public.jkey);
	key->job = to_job(job);
	key->job->keys++;
	to_pd(pd)->users++;
	return &key->public;
}

static bool pd_uses_job(struct context *context, const struct suet_pd *pd, uint32_t id)
{
	list_for_each (key, &context->keys.members, struct job_key, member)
		if (key->public.pd == pd && key->job->id == id)
			return true;
	return false;
}

void job_key_destroy(struct context *context, struct job_key *key)
{
	struct suet_pd *pd = key->public.pd;

	table_remove(&context->job_keys, &key->by_value);
	object_list_remove(&context->keys, &key->member);
	if (!pd_uses_job(context, pd, key->job->id))
		pid_claims_release(context, pd, key->job->id);
	key->job->keys--;
	to_pd(pd)->users--;
	free(key);
}

int suet_destroy_jkey(struct suet_job_key *job_key)
{
	AUTO_UNLOCK struct context *context = context_lock(job_key->pd->context);

	if (to_job_key(job_key)->users)
		return fail(EBUSY, "a QP or a region still uses the job key; destroy that first");
	job_key_destroy(context, to_job_key(job_key));
	return 0;
}
