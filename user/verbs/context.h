/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* An open device. One lock guards it, its objects, its transport and its links. */
#ifndef VERBS_CONTEXT_H
#define VERBS_CONTEXT_H

#include <pthread.h>

#include "base/pool.h"
#include "engine/lock.h"
#include "link/link.h"
#include "transport/transport.h"
#include "verbs/device/caps.h"
#include "verbs/device/device.h"
#include "verbs/error.h"
#include "verbs/objects/event.h"

#define MAX_ADDRESSES 32
#define UNEXPECTED_SIZES 8
#define TICK_CYCLES 4096

struct chaos;

enum link_index {
	LINK_LOCAL,
	LINK_NETWORK, /* absent on the local device */
	LINK_COUNT,
};

/* The interface as it was at open. Address n makes GIDs 2n, over UDP, and 2n + 1, over IP. */
struct port {
	struct in6_addr addresses[MAX_ADDRESSES];
	uint32_t address_count;
	uint32_t max_payload_mtu;
	enum link_state state; /* as last announced */
};

/* What the application and the context's thread know of each other. */
struct handover {
	pthread_t thread;
	int wake_fd;
	bool started;
	atomic_bool stop;
	atomic_uint polls;	/* of the engine by the application, since the thread last looked */
	atomic_bool dozing;	/* the thread leaves the engine to the application */
	instant_t asleep_until; /* while it sleeps on the links; otherwise 0 */
	bool awaited; /* the application has said that it will sleep, and is not yet woken */
};

/* One kind of object. */
struct object_list {
	struct list members;
	uint32_t count;
	uint32_t last_handle;
};

struct context {
	struct suet_context public;
	struct device device;
	struct lock lock;

	struct transport *transport;
	struct transport_host host;
	uint8_t slot; /* that the transport was made for */
	struct link *links[LINK_COUNT];
	unsigned int link_count;
	struct chaos *chaos;
	instant_t now;	    /* see context_tick() */
	uint64_t cycles;    /* when that was read */
	instant_t deadline; /* of its next, unless a packet comes first */
	bool delivered;	    /* this run has given the application something to answer */
	bool resumed;	    /* a deferred message has been called for, and the call is yet to go */
	struct list early_qps; /* RC QPs whose first request came before their peer was ready */
	instant_t early_retry;
	uint32_t unstarted; /* entries that wait in send queues' rings, each with a work reserved */
	struct list stalled_qps; /* whose send queues may be able to move on */
	struct list failing_qps; /* that broke where the transport could not be called */
	struct handover handover;

	struct table qps_by_name, regions_by_lkey, regions_by_rkey, job_keys;
	struct pool works, fragments, long_inlines, rx_entries, receives,
		unexpected[UNEXPECTED_SIZES];
	uint64_t unexpected_bytes;
	uint32_t unexpected_count; /* messages without a receive */
	uint32_t default_job;
	uint32_t qkey_violations;

	const struct device_caps *caps;
	struct suet_open_attr settings;

	struct port port;
	uint64_t random;
	uint32_t last_key;
	uint64_t last_claim;
	struct object_list pds, regions, qps, srqs, cqs, channels, ahs, jobs, keys;
	struct list pid_claims;
	uint32_t next_pid;

	struct event_queue events;
	struct event port_events[LINK_GONE + 1]; /* by the state that each announces */
	atomic_uint acknowledgements;		 /* of events: a futex */

	int logged_local_error;
	int report_fd;
	struct list member; /* of the process's open contexts */
	bool closing;
	bool inherited; /* across a fork, and so empty */
};

static inline struct context *to_context(struct suet_context *context)
{
	return container_of(context, struct context, public);
}

static inline struct context *host_context(struct transport_host *host)
{
	return container_of(host, struct context, host);
}

static inline struct context *context_lock(struct suet_context *public_context)
{
	struct context *context = to_context(public_context);

	lock_take(&context->lock);
	return context;
}

static inline void context_unlock(struct context *context)
{
	lock_release(&context->lock);
}

/* Brings the context's time up to date, to within a microsecond or two. */
static inline void context_tick(struct context *context)
{
#ifdef __x86_64__
	/* The clock costs as much as a tenth of a same-host message, and the cycle counter far
	 * less. */
	uint64_t cycles = __builtin_ia32_rdtsc();

	if (likely(cycles - context->cycles < TICK_CYCLES))
		return;
	context->cycles = cycles;
#endif
	context->now = clock_now();
}

static inline duration_t from_milliseconds(uint32_t milliseconds)
{
	return milliseconds == SUET_FOREVER ? NEVER : milliseconds * MILLISECOND;
}

/* Functions of this layer return 0 or, like the API, a positive errno that has been recorded. */

/* Checks that @list, of @kind, may gain a member. */
int object_list_admit(struct context *context, const struct object_list *list, uint32_t limit,
		      const char *kind);
/* Returns a handle for the member. */
uint32_t object_list_add(struct object_list *list, struct list *member);
void object_list_remove(struct object_list *list, struct list *member);

/* Those of the context and its channels, but not its links'. */
void context_close_descriptors(struct context *context);
/* Replaces the transport, which must be unused, by one for the network link's present slot. */
int context_start_transport(struct context *context);
/* Returns a value, never 0, that @table does not hold and that has not been used for long. */
uint32_t context_unused_key(struct context *context, const struct table *table);
/* Fails for a context that was opened only for queries. */
int context_require_attached(const struct context *context);
/* Fails, naming @feature, in strict mode. */
int context_require_full(const struct context *context, const char *feature);

#endif
