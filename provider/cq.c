/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "cq.h"

#include "progress.h"
#include "unsupported.h"

static struct cq *cq_of(struct fid_cq *fid)
{
	return container_of(fid, struct cq, fid);
}

static struct operation *first(struct cq *cq)
{
	return list_first(&cq->operations, struct operation, link);
}

/* Stops at an error, so that the application sees entries in order. */
static ssize_t take_entries(struct cq *cq, char *entries, size_t count, fi_addr_t *sources)
{
	struct operation *operation;
	size_t taken = 0;

	while ((operation = first(cq)) && !operation->error && taken < count) {
		memcpy(entries + taken * cq->entry_size, &operation->entry, cq->entry_size);
		if (sources)
			sources[taken] = operation->source;
		operation_free(cq->domain, operation);
		taken++;
	}
	if (taken)
		return (ssize_t)taken;
	if (!operation)
		return -FI_EAGAIN;
	return operation->error ? -FI_EAVAIL : 0;
}

static ssize_t cq_readfrom(struct fid_cq *fid, void *entries, size_t count, fi_addr_t *sources)
{
	struct cq *cq = cq_of(fid);
	bool idle = false;
	ssize_t result;

	domain_lock(cq->domain);
	if (list_empty(&cq->operations) || !count)
		idle = domain_progress(cq->domain);
	result = take_entries(cq, entries, count, sources);
	domain_unlock(cq->domain);
	if (idle && result == -FI_EAGAIN)
		domain_yield(cq->domain);
	return result;
}

static ssize_t cq_read(struct fid_cq *fid, void *entries, size_t count)
{
	return cq_readfrom(fid, entries, count, NULL);
}

/* The only error data is the name of an unknown sender. */
static void give_error_data(struct cq *cq, const struct operation *operation,
			    struct fi_cq_err_entry *entry, size_t *size)
{
	bool named = operation->error == FI_EADDRNOTAVAIL;

	if (!*size) {
		cq->error_data = operation->unknown_source;
		entry->err_data = named ? &cq->error_data : NULL;
		*size = named ? sizeof(struct name) : 0;
		return;
	}
	*size = named ? min_u64(*size, sizeof(struct name)) : 0;
	if (named)
		memcpy(entry->err_data, &operation->unknown_source, *size);
}

static void describe_error(struct cq *cq, const struct operation *operation,
			   struct fi_cq_err_entry *entry)
{
	uint32_t version = cq->domain->fabric->fid.api_version;

	memcpy(entry, &operation->entry, sizeof(operation->entry));
	entry->olen = operation->overflow;
	entry->err = operation->error;
	entry->prov_errno = (int)operation->cause;
	/* The structure has grown, and the caller's ends where its version's did. */
	give_error_data(cq, operation, entry,
			version >= FI_VERSION(1, 5) ? &entry->err_data_size : &(size_t){0});
	/* Then comes src_addr, which the headers of this build may lack. */
	if (version >= FI_VERSION(1, 20))
		memcpy((char *)entry + offsetof(struct fi_cq_err_entry, err_data_size) +
			       sizeof(size_t),
		       &operation->source, sizeof(fi_addr_t));
}

static ssize_t cq_readerr(struct fid_cq *fid, struct fi_cq_err_entry *entry, uint64_t flags)
{
	struct cq *cq = cq_of(fid);
	struct operation *operation;
	ssize_t result = -FI_EAGAIN;

	domain_lock(cq->domain);
	if (list_empty(&cq->operations))
		domain_progress(cq->domain);
	operation = first(cq);
	if (operation && operation->error) {
		describe_error(cq, operation, entry);
		operation_free(cq->domain, operation);
		result = 1;
	}
	domain_unlock(cq->domain);
	return result;
}

/* A signal ends every wait that began before it or, if there is none, the next. */
static bool take_signal(struct cq *cq, unsigned int signals_at_start)
{
	bool signalled = cq->signal_pending || cq->signals != signals_at_start;

	cq->signal_pending = false;
	return signalled;
}

int cq_trywait(struct cq *cq)
{
	bool idle;

	domain_lock(cq->domain);
	domain_arm(cq->domain);
	idle = list_empty(&cq->operations) && !take_signal(cq, cq->signals);
	if (idle)
		waiter_arm(&cq->waiter);
	domain_unlock(cq->domain);
	return idle ? 0 : -FI_EAGAIN;
}

static ssize_t cq_sreadfrom(struct fid_cq *fid, void *entries, size_t count, fi_addr_t *sources,
			    const void *condition, int timeout)
{
	instant_t deadline = deadline_in(timeout);
	struct cq *cq = cq_of(fid);
	struct domain *domain = cq->domain;
	unsigned int signals;
	ssize_t result;

	if (cq->waiter.kind == FI_WAIT_NONE)
		return -FI_ENOSYS;
	domain_lock(domain);
	signals = cq->signals;
	do {
		/* Arming hands progress to the library's thread, so it comes last. */
		if (list_empty(&cq->operations))
			domain_progress(domain);
		if (list_empty(&cq->operations))
			domain_arm(domain);
		result = take_entries(cq, entries, count, sources);
	} while (result == -FI_EAGAIN && !take_signal(cq, signals) &&
		 !waiter_sleep(&cq->waiter, &domain->lock, deadline));
	domain_unlock(domain);
	return result;
}

static ssize_t cq_sread(struct fid_cq *fid, void *entries, size_t count, const void *condition,
			int timeout)
{
	return cq_sreadfrom(fid, entries, count, NULL, condition, timeout);
}

static int cq_signal(struct fid_cq *fid)
{
	struct cq *cq = cq_of(fid);

	if (cq->waiter.kind == FI_WAIT_NONE)
		return -FI_ENOSYS;
	domain_lock(cq->domain);
	cq->signal_pending = true;
	cq->signals++;
	waiter_wake(&cq->waiter);
	domain_unlock(cq->domain);
	return 0;
}

static const char *cq_strerror(struct fid_cq *fid, int cause, const void *data, char *buffer,
			       size_t length)
{
	static __thread char text[256];

	if (!cause)
		return copy_text("no further detail", buffer, length);
	snprintf(text, sizeof(text), "%s: %s", suet_wc_cause_str(cause),
		 suet_wc_cause_remedy(cause));
	return copy_text(text, buffer, length);
}

static int cq_control(struct fid *fid, int command, void *argument)
{
	return waiter_control(&container_of(fid, struct cq, fid.fid)->waiter, command, argument);
}

static int cq_close(struct fid *fid)
{
	struct cq *cq = container_of(fid, struct cq, fid.fid);
	struct domain *domain = cq->domain;
	bool busy;

	domain_lock(domain);
	busy = cq->users;
	while (!busy && first(cq))
		operation_free(domain, first(cq));
	domain_unlock(domain);
	if (busy)
		return -FI_EBUSY;
	waiter_destroy(&cq->waiter);
	domain->users--;
	free(cq);
	return 0;
}

static struct fi_ops fid_ops = FID_OPS(cq_close, no_bind, cq_control);

static struct fi_ops_cq cq_ops = {
	.size = sizeof(cq_ops),
	.read = cq_read,
	.readfrom = cq_readfrom,
	.readerr = cq_readerr,
	.sread = cq_sread,
	.sreadfrom = cq_sreadfrom,
	.signal = cq_signal,
	.strerror = cq_strerror,
};

static const size_t entry_sizes[] = {
	[FI_CQ_FORMAT_UNSPEC] = sizeof(struct fi_cq_entry),
	[FI_CQ_FORMAT_CONTEXT] = sizeof(struct fi_cq_entry),
	[FI_CQ_FORMAT_MSG] = sizeof(struct fi_cq_msg_entry),
	[FI_CQ_FORMAT_DATA] = sizeof(struct fi_cq_data_entry),
	[FI_CQ_FORMAT_TAGGED] = sizeof(struct fi_cq_tagged_entry),
};

int cq_open(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **result,
	    void *context)
{
	struct cq *cq;
	int error;

	if ((size_t)attr->format >= ARRAY_SIZE(entry_sizes))
		return -FI_ENOSYS;
	if (attr->flags & ~FI_AFFINITY)
		return -FI_EBADFLAGS;
	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return -FI_ENOMEM;
	cq->domain = domain_of(domain);
	error = waiter_init(&cq->waiter, attr->wait_obj, cq->domain->fd);
	if (error) {
		free(cq);
		return error;
	}
	cq->fid = (struct fid_cq){{FI_CLASS_CQ, context, &fid_ops}, &cq_ops};
	cq->entry_size = entry_sizes[attr->format];
	list_init(&cq->operations);
	cq->domain->users++;
	*result = &cq->fid;
	return 0;
}
