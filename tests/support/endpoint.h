/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A context with one of every kind of object, and an RU QP that talks to itself. */
#ifndef SUPPORT_ENDPOINT_H
#define SUPPORT_ENDPOINT_H

#include <suet/verbs.h>

#include "support/test.h"

#define ENDPOINT_BYTES 4096

struct endpoint {
	struct suet_context *context;
	struct suet_job *job;
	struct suet_pd *pd;
	struct suet_job_key *job_key;
	struct suet_comp_channel *channel;
	struct suet_cq *cq;
	struct suet_srq *srq;
	struct suet_qp *qp, *rc_qp;
	struct suet_mr *mr, *derived;
	struct suet_ah *ah;
	uint8_t memory[ENDPOINT_BYTES];
};

/* One for this program and its children, since other tests share the local device. */
uint32_t endpoint_job_id(void);
/* Returns 0, or the errno of the step that failed. Either way, call endpoint_close(). */
int endpoint_open(struct endpoint *endpoint, const char *device, enum suet_attach attach);
/* Leaves the objects for the context to free. */
void endpoint_close(struct endpoint *endpoint);
/* Writes one half of the memory over the other with @rkey, and returns the completion's cause. */
enum suet_wc_cause endpoint_write(struct endpoint *endpoint, uint64_t rkey);

/* Fails the case unless @entry has a counter called @name. */
uint64_t report_value(const struct suet_report_entry *entry, const char *name);

#endif
