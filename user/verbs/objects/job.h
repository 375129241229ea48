/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Jobs, their address tables and their keys. */
#ifndef VERBS_OBJECTS_JOB_H
#define VERBS_OBJECTS_JOB_H

#include "verbs/diagnostics/counters.h"
#include "verbs/objects/address.h"

struct job {
	struct suet_job public;
	struct list member;
	uint32_t id;
	uint32_t keys;
	/* The table is shared with other processes, so its size is read once and kept here. */
	struct job_table *table;
	uint32_t entries;
	uint8_t gid_index;
	struct link_job *handle;
	struct qp_counters retired; /* of its QPs that are gone */
};

struct job_key {
	struct suet_job_key public;
	struct table_node by_value;
	struct list member;
	struct job *job;
	uint32_t users;
};

static inline struct job *to_job(struct suet_job *job)
{
	return container_of(job, struct job, public);
}

static inline struct job_key *to_job_key(struct suet_job_key *key)
{
	return container_of(key, struct job_key, public);
}

#define JOB_TABLE_VERSION 1

/* How a table begins. */
struct job_table_head {
	uint32_t version;
	uint32_t entries;
	uint32_t gid_index;
	uint32_t reserved;
};

size_t job_table_size(uint32_t entries);
/* Gives @job the table of its handle, which another process may have laid out. */
int job_table_adopt(struct job *job);
/* Returns false if the entry is empty, past the table or of no use to this context. */
bool job_destination(const struct context *context, const struct job *job, uint32_t index,
		     struct destination *destination);

/* Gives a descriptor, to close, of the job that was prepared for this process. */
int job_open_prepared(const char *device, uint32_t wanted, int *fd, struct suet_job_info *info);
/* Whether XDP has one for it on @device, or it cannot be told. */
bool job_is_prepared(const char *device);

/* These need the context's lock. */
bool job_is_held(const struct context *context, uint32_t id);
/* Gets a context that awaits a job onto its interface: by a prepared job, or by sockets. */
int job_prepare_network(struct context *context);
void job_destroy(struct context *context, struct job *job);
struct job_key *job_key_find(const struct context *context, const struct suet_pd *pd,
			     uint32_t value);
void job_key_destroy(struct context *context, struct job_key *key);

#endif
