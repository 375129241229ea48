/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Event queues. Only the application and asynchronous address vectors write to them. */
#ifndef PROVIDER_EQ_H
#define PROVIDER_EQ_H

#include "wait.h"

struct eq {
	struct fid_eq fid;
	struct fabric *fabric;
	pthread_mutex_t lock;
	struct list events;
	struct waiter waiter;
	atomic_uint users;
};

int eq_open(struct fid_fabric *fabric, struct fi_eq_attr *attr, struct fid_eq **result,
	    void *context);
/* Queues an error if @entry has one, and otherwise @event. */
int eq_report(struct eq *eq, uint32_t event, const struct fi_eq_err_entry *entry);
int eq_trywait(struct eq *eq);

/* Makes *@slot, which must be empty, a counted reference to the queue @fid. */
int eq_bind(struct eq **slot, struct fid *fid);
void eq_unbind(struct eq *eq);

#endif
