/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A job's address table, in memory that all of its processes share. */
#include <sched.h>

#include "verbs/device/links.h"
#include "verbs/objects/job.h"

/* A writer that takes longer than this many yields has been killed halfway. */
#define MAX_TRIES 1000

union entry_value {
	struct {
		struct suet_ah_attr_ex attr;
		uint8_t used;
	};
	uint64_t words[6];
};

_Static_assert(sizeof(union entry_value) == sizeof(uint64_t[6]), "the words cover the value");

/* Readers take no lock: the sequence is odd while the value changes. */
struct job_table_entry {
	_Atomic uint64_t sequence;
	_Atomic uint64_t words[6];
};

struct job_table {
	struct job_table_head head;
	struct job_table_entry entries[];
};

size_t job_table_size(uint32_t entries)
{
	return sizeof(struct job_table) + (size_t)entries * sizeof(struct job_table_entry);
}

int job_table_adopt(struct job *job)
{
	size_t size = job->handle->table_size;
	struct job_table_head head = {0};

	job->id = job->handle->id;
	memcpy(&head, job->handle->table, min_u64(size, sizeof(head)));
	if (head.version != JOB_TABLE_VERSION || job_table_size(head.entries) > size)
		return fail(EPROTO, "job %u was made by another release of SoftUET; use just one",
			    job->id);
	job->table = job->handle->table;
	job->entries = head.entries;
	job->gid_index = head.gid_index;
	return 0;
}

static bool job_table_load(const struct job *job, uint32_t index, struct suet_ah_attr_ex *attr)
{
	struct job_table_entry *entry = &job->table->entries[index];
	union entry_value value;

	for (unsigned int tries = 0; tries < MAX_TRIES; tries++) {
		uint64_t sequence = atomic_load_explicit(&entry->sequence, memory_order_acquire);

		for (size_t i = 0; i < ARRAY_SIZE(value.words); i++)
			value.words[i] =
				atomic_load_explicit(&entry->words[i], memory_order_acquire);
		if (likely(sequence % 2 == 0 &&
			   sequence ==
				   atomic_load_explicit(&entry->sequence, memory_order_relaxed))) {
			*attr = value.attr;
			return value.used;
		}
		sched_yield();
	}
	return false;
}

/* The link writes, since the mapping may be read-only. */
static int job_table_store(struct job *job, uint32_t index, const union entry_value *value)
{
	AUTO_UNLOCK struct context *context = context_lock(job->public.context);
	char why[LINK_WHY_SIZE];
	int error = job->handle->ops->write(job->handle, job_table_size(index), value->words,
					    ARRAY_SIZE(value->words), why);

	return fail_if_negative(error, why);
}

bool job_destination(const struct context *context, const struct job *job, uint32_t index,
		     struct destination *destination)
{
	struct suet_ah_attr_ex attr;

	return index < job->entries && job_table_load(job, index, &attr) &&
	       !destination_from_attr(context, &attr.ah_attr, attr.remote_qpn, destination);
}

static int job_table_check_index(const struct job *job, unsigned int index)
{
	if (index >= job->entries)
		return fail(EINVAL, "index %u is past the job's table of %u entries", index,
			    job->entries);
	return 0;
}

static int job_table_check_write(const struct job *job, unsigned int index)
{
	return links_require_privilege(to_context(job->public.context))
		       ?: job_table_check_index(job, index);
}

int suet_query_addr(struct suet_job *job, unsigned int index, struct suet_ah_attr_ex *attr)
{
	struct suet_ah_attr_ex found;
	int error = job_table_check_index(to_job(job), index);

	if (error)
		return error;
	if (!job_table_load(to_job(job), index, &found))
		return fail(ENOENT, "entry %u of the job's table is empty", index);
	*attr = found;
	return 0;
}

int suet_insert_addr(struct suet_job *job, struct suet_ah_attr_ex *attr, unsigned int index)
{
	const struct context *context = to_context(job->context);
	union entry_value value = {.words = {0}};
	struct destination destination;
	int error = job_table_check_write(to_job(job), index)
			    ?: destination_from_attr(context, &attr->ah_attr, attr->remote_qpn,
						     &destination);

	if (error)
		return error;
	if (!context->caps->beyond_ru && job_table_load(to_job(job), index, &value.attr))
		return fail(EBUSY, "in strict mode an entry is not replaced; remove it first");
	value.attr = *attr;
	value.used = true;
	return job_table_store(to_job(job), index, &value);
}

int suet_remove_addr(struct suet_job *job, unsigned int index)
{
	union entry_value empty = {.words = {0}};
	struct suet_ah_attr_ex old;
	int error = job_table_check_write(to_job(job), index) ?: suet_query_addr(job, index, &old);

	return error ?: job_table_store(to_job(job), index, &empty);
}
