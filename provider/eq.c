/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "eq.h"

#include "unsupported.h"

struct event {
	struct list link;
	uint32_t type;
	bool failed;
	size_t length;
	char data[];
};

static struct eq *eq_of(struct fid_eq *fid)
{
	return container_of(fid, struct eq, fid);
}

static ssize_t append(struct eq *eq, uint32_t type, bool failed, const void *data, size_t length)
{
	struct event *event = malloc(sizeof(*event) + length);

	if (!event)
		return -FI_ENOMEM;
	*event = (struct event){.type = type, .failed = failed, .length = length};
	memcpy(event->data, data, length);
	pthread_mutex_lock(&eq->lock);
	list_append(&eq->events, &event->link);
	waiter_wake(&eq->waiter);
	pthread_mutex_unlock(&eq->lock);
	return (ssize_t)length;
}

int eq_report(struct eq *eq, uint32_t event, const struct fi_eq_err_entry *entry)
{
	size_t length = entry->err ? sizeof(*entry) : sizeof(struct fi_eq_entry);

	return append(eq, event, entry->err, entry, length) < 0 ? -FI_ENOMEM : 0;
}

/* Reads the first event, provided that it is an error exactly if @failed. Needs the lock. */
static ssize_t take_event(struct eq *eq, bool failed, uint32_t *type, void *buffer, size_t length,
			  uint64_t flags)
{
	struct event *event = list_first(&eq->events, struct event, link);

	if (!event || event->failed != failed)
		return event && event->failed ? -FI_EAVAIL : -FI_EAGAIN;
	if (length < event->length)
		return -FI_ETOOSMALL;
	length = event->length;
	if (type)
		*type = event->type;
	memcpy(buffer, event->data, length);
	if (!(flags & FI_PEEK)) {
		list_remove(&event->link);
		free(event);
	}
	return (ssize_t)length;
}

static ssize_t read_by(struct eq *eq, instant_t deadline, uint32_t *type, void *buffer,
		       size_t length, uint64_t flags)
{
	ssize_t result;

	pthread_mutex_lock(&eq->lock);
	do
		result = take_event(eq, false, type, buffer, length, flags);
	while (result == -FI_EAGAIN && !waiter_sleep(&eq->waiter, &eq->lock, deadline));
	pthread_mutex_unlock(&eq->lock);
	return result;
}

static ssize_t eq_read(struct fid_eq *fid, uint32_t *type, void *buffer, size_t length,
		       uint64_t flags)
{
	return read_by(eq_of(fid), 0, type, buffer, length, flags);
}

static ssize_t eq_sread(struct fid_eq *fid, uint32_t *type, void *buffer, size_t length,
			int timeout, uint64_t flags)
{
	if (eq_of(fid)->waiter.kind == FI_WAIT_NONE)
		return -FI_ENOSYS;
	return read_by(eq_of(fid), deadline_in(timeout), type, buffer, length, flags);
}

static ssize_t eq_readerr(struct fid_eq *fid, struct fi_eq_err_entry *entry, uint64_t flags)
{
	void *callers_buffer = entry->err_data_size ? entry->err_data : NULL;
	struct eq *eq = eq_of(fid);
	ssize_t result;

	pthread_mutex_lock(&eq->lock);
	result = take_event(eq, true, NULL, entry, sizeof(*entry), flags);
	pthread_mutex_unlock(&eq->lock);
	if (result > 0)
		entry->err_data = callers_buffer;
	return result;
}

static ssize_t eq_write(struct fid_eq *fid, uint32_t type, const void *buffer, size_t length,
			uint64_t flags)
{
	return append(eq_of(fid), type, false, buffer, length);
}

int eq_trywait(struct eq *eq)
{
	bool empty;

	pthread_mutex_lock(&eq->lock);
	empty = list_empty(&eq->events);
	if (empty)
		waiter_arm(&eq->waiter);
	pthread_mutex_unlock(&eq->lock);
	return empty ? 0 : -FI_EAGAIN;
}

static const char *eq_strerror(struct fid_eq *fid, int error, const void *data, char *buffer,
			       size_t length)
{
	return copy_text(fi_strerror(error), buffer, length);
}

static int eq_control(struct fid *fid, int command, void *argument)
{
	return waiter_control(&container_of(fid, struct eq, fid.fid)->waiter, command, argument);
}

static int eq_close(struct fid *fid)
{
	struct eq *eq = container_of(fid, struct eq, fid.fid);

	if (eq->users)
		return -FI_EBUSY;
	list_for_each (event, &eq->events, struct event, link)
		free(event);
	waiter_destroy(&eq->waiter);
	pthread_mutex_destroy(&eq->lock);
	eq->fabric->users--;
	free(eq);
	return 0;
}

int eq_bind(struct eq **slot, struct fid *fid)
{
	if (fid->fclass != FI_CLASS_EQ || *slot)
		return -FI_EINVAL;
	*slot = container_of(fid, struct eq, fid.fid);
	(*slot)->users++;
	return 0;
}

void eq_unbind(struct eq *eq)
{
	if (eq)
		eq->users--;
}

static struct fi_ops fid_ops = FID_OPS(eq_close, no_bind, eq_control);

static struct fi_ops_eq eq_ops = {
	.size = sizeof(eq_ops),
	.read = eq_read,
	.readerr = eq_readerr,
	.write = eq_write,
	.sread = eq_sread,
	.strerror = eq_strerror,
};

int eq_open(struct fid_fabric *fabric, struct fi_eq_attr *attr, struct fid_eq **result,
	    void *context)
{
	struct eq *eq = calloc(1, sizeof(*eq));
	int error;

	if (!eq)
		return -FI_ENOMEM;
	error = waiter_init(&eq->waiter, attr->wait_obj, -1);
	if (error) {
		free(eq);
		return error;
	}
	eq->fid = (struct fid_eq){{FI_CLASS_EQ, context, &fid_ops}, &eq_ops};
	eq->fabric = container_of(fabric, struct fabric, fid);
	eq->fabric->users++;
	pthread_mutex_init(&eq->lock, NULL);
	list_init(&eq->events);
	*result = &eq->fid;
	return 0;
}
