/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "counter.h"

#include "progress.h"
#include "unsupported.h"

static struct counter *counter_of(struct fid_cntr *fid)
{
	return container_of(fid, struct counter, fid);
}

static void announce(struct counter *counter)
{
	counter->changed = true;
	waiter_wake(&counter->waiter);
}

void counter_count(struct counter *counter, bool failed)
{
	if (failed)
		counter->errors++;
	else
		counter->successes++;
	announce(counter);
}

static uint64_t read_value(struct counter *counter, const uint64_t *value)
{
	uint64_t result;
	bool idle;

	domain_lock(counter->domain);
	idle = domain_progress(counter->domain) && !counter->changed;
	counter->changed = false;
	result = *value;
	domain_unlock(counter->domain);
	if (idle)
		domain_yield(counter->domain);
	return result;
}

static uint64_t counter_read(struct fid_cntr *fid)
{
	return read_value(counter_of(fid), &counter_of(fid)->successes);
}

static uint64_t counter_readerr(struct fid_cntr *fid)
{
	return read_value(counter_of(fid), &counter_of(fid)->errors);
}

static int update(struct counter *counter, uint64_t *value, bool keep, uint64_t addend)
{
	domain_lock(counter->domain);
	*value = (keep ? *value : 0) + addend;
	announce(counter);
	domain_unlock(counter->domain);
	return 0;
}

static int counter_add(struct fid_cntr *fid, uint64_t value)
{
	return update(counter_of(fid), &counter_of(fid)->successes, true, value);
}

static int counter_set(struct fid_cntr *fid, uint64_t value)
{
	return update(counter_of(fid), &counter_of(fid)->successes, false, value);
}

static int counter_adderr(struct fid_cntr *fid, uint64_t value)
{
	return update(counter_of(fid), &counter_of(fid)->errors, true, value);
}

static int counter_seterr(struct fid_cntr *fid, uint64_t value)
{
	return update(counter_of(fid), &counter_of(fid)->errors, false, value);
}

int counter_trywait(struct counter *counter)
{
	bool changed;

	domain_lock(counter->domain);
	domain_arm(counter->domain);
	changed = counter->changed;
	counter->changed = false;
	waiter_arm(&counter->waiter);
	domain_unlock(counter->domain);
	return changed ? -FI_EAGAIN : 0;
}

static int await_threshold(struct counter *counter, uint64_t threshold, instant_t deadline)
{
	struct domain *domain = counter->domain;
	uint64_t errors = counter->errors;

	do {
		domain_arm(domain);
		if (counter->successes >= threshold)
			return 0;
		if (counter->errors != errors)
			return -FI_EAVAIL;
	} while (waiter_sleep(&counter->waiter, &domain->lock, deadline) != -FI_ETIMEDOUT);
	return -FI_ETIMEDOUT;
}

static int counter_wait(struct fid_cntr *fid, uint64_t threshold, int timeout)
{
	struct counter *counter = counter_of(fid);
	instant_t deadline = deadline_in(timeout);
	int error;

	if (counter->waiter.kind == FI_WAIT_NONE)
		return -FI_ENOSYS;
	domain_lock(counter->domain);
	error = await_threshold(counter, threshold, deadline);
	domain_unlock(counter->domain);
	return error;
}

static int counter_control(struct fid *fid, int command, void *argument)
{
	return waiter_control(&container_of(fid, struct counter, fid.fid)->waiter, command,
			      argument);
}

static int counter_close(struct fid *fid)
{
	struct counter *counter = container_of(fid, struct counter, fid.fid);

	if (counter->users)
		return -FI_EBUSY;
	waiter_destroy(&counter->waiter);
	counter->domain->users--;
	free(counter);
	return 0;
}

static struct fi_ops fid_ops = FID_OPS(counter_close, no_bind, counter_control);

static struct fi_ops_cntr counter_ops = {
	.size = sizeof(counter_ops),
	.read = counter_read,
	.readerr = counter_readerr,
	.add = counter_add,
	.set = counter_set,
	.wait = counter_wait,
	.adderr = counter_adderr,
	.seterr = counter_seterr,
};

int counter_open(struct fid_domain *domain, struct fi_cntr_attr *attr, struct fid_cntr **result,
		 void *context)
{
	struct counter *counter;
	int error;

	if (attr->events != FI_CNTR_EVENTS_COMP)
		return -FI_ENOSYS;
	if (attr->flags)
		return -FI_EBADFLAGS;
	counter = calloc(1, sizeof(*counter));
	if (!counter)
		return -FI_ENOMEM;
	counter->domain = domain_of(domain);
	error = waiter_init(&counter->waiter, attr->wait_obj, counter->domain->fd);
	if (error) {
		free(counter);
		return error;
	}
	counter->fid = (struct fid_cntr){{FI_CLASS_CNTR, context, &fid_ops}, &counter_ops};
	counter->domain->users++;
	*result = &counter->fid;
	return 0;
}
