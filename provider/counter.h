/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Counters of the operations that an endpoint has completed. */
#ifndef PROVIDER_COUNTER_H
#define PROVIDER_COUNTER_H

#include "domain.h"

struct counter {
	struct fid_cntr fid;
	struct domain *domain;
	uint64_t successes, errors;
	struct waiter waiter;
	bool changed; /* since the application last looked */
	atomic_uint users;
};

int counter_open(struct fid_domain *domain, struct fi_cntr_attr *attr, struct fid_cntr **result,
		 void *context);
int counter_trywait(struct counter *counter);
/* Needs the domain's lock. */
void counter_count(struct counter *counter, bool failed);

#endif
