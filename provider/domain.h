/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * A domain is one context of the library, in one job, with one CQ for all its endpoints. One lock
 * guards it and everything in it, whatever threading model was asked for.
 */
#ifndef PROVIDER_DOMAIN_H
#define PROVIDER_DOMAIN_H

#include "base/pool.h"
#include "eq.h"

struct domain {
	struct fid_domain fid;
	struct fabric *fabric;
	struct list link; /* on its fabric */
	pthread_mutex_t lock;
	atomic_uint users;

	struct suet_context *context;
	struct suet_pd *pd;
	struct suet_job *job;
	struct suet_job_key *job_key;
	struct suet_cq *cq;
	struct suet_mr *everything; /* the address space, for local use */
	struct suet_gid_entry source;
	uint32_t max_message;

	struct eq *eq;
	struct list endpoints;
	struct pool operations;
	struct list spares; /* operations for the completions that have none of their own */
	int spare_count;

	int timer; /* ticks once there are receives whose peers may need watching */
	int fd;	   /* readable when the timer is, or the library has an event */
	instant_t next_look_at_timer;
	unsigned int idle_polls;
	atomic_bool crowded; /* the last yield let somebody else run */
};

/* An operation from its posting, when it joins its endpoint, until it is read from a CQ. */
struct operation {
	struct list link;
	struct fi_cq_tagged_entry entry;
	fi_addr_t source; /* the peer, until a completion replaces it with the sender */
	size_t overflow;
	int error; /* positive */
	uint32_t cause;
	uint32_t parts; /* requests that have yet to end */
	bool report;	/* a success too */
	bool stale;	/* a receive that has waited since the last tick */
};

int domain_open(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **result,
		void *context);
/* Enters an open domain in its fabric's list, or takes it out. */
void fabric_list_domain(struct domain *domain, bool listed);
extern struct fi_ops_mr mr_ops;
int query_atomic(struct fid_domain *domain, enum fi_datatype type, enum fi_op op,
		 struct fi_atomic_attr *attr, uint64_t flags);

/* Passes on the library's completions. Needs the lock. Returns whether it is time to yield. */
bool domain_progress(struct domain *domain);
/* Likewise, and has the next completion make domain->fd readable. */
void domain_arm(struct domain *domain);
/* Call it without the lock. */
void domain_yield(struct domain *domain);

static inline struct domain *domain_of(struct fid_domain *fid)
{
	return container_of(fid, struct domain, fid);
}

static inline void domain_lock(struct domain *domain)
{
	pthread_mutex_lock(&domain->lock);
}

static inline void domain_unlock(struct domain *domain)
{
	pthread_mutex_unlock(&domain->lock);
}

static inline void operation_init(struct operation *operation, void *context, uint64_t flags,
				  fi_addr_t peer)
{
	*operation = (struct operation){
		.entry = {.op_context = context, .flags = flags},
		.source = peer,
		.parts = 1,
	};
	list_init(&operation->link);
}

/* Returns an operation that is on no list, or NULL. */
static inline struct operation *operation_new(struct domain *domain, void *context, uint64_t flags,
					      fi_addr_t peer)
{
	struct operation *operation = pool_get(&domain->operations);

	if (likely(operation))
		operation_init(operation, context, flags, peer);
	return operation;
}

static inline void operation_free(struct domain *domain, struct operation *operation)
{
	list_remove(&operation->link);
	pool_put(&domain->operations, operation);
}

/* Keys that do not fit get one that no region has. */
static inline uint64_t key_on_wire(uint64_t key)
{
	uint64_t marker = UINT64_C(1) << 8 * KEY_BYTES;

	return key < marker ? key | marker : marker << 1;
}

#endif
