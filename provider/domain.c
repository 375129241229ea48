/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include <sys/timerfd.h>
#include <unistd.h>

#include "av.h"
#include "counter.h"
#include "cq.h"
#include "device.h"
#include "mr.h"
#include "transfer.h"
#include "unsupported.h"

static int attach(struct domain *domain, const struct fi_info *info)
{
	struct suet_open_attr attr = {
		.attach = settings.attach,
		.local = settings.local,
		.congestion = settings.congestion,
		.payload_mtu = settings.mtu,
		.timeout_ms = settings.timeout_ms ? settings.timeout_ms : SUET_FOREVER,
		.udp_port = (uint16_t)settings.udp_port,
		.unexpected_bytes = settings.unexpected_bytes,
	};
	const struct name *source = info->src_addr;
	struct suet_port_attr port;

	if (source && info->src_addrlen != sizeof(*source))
		return -FI_EINVAL;
	domain->context = suet_open_device_ex(info->domain_attr->name, &attr, sizeof(attr));
	if (!domain->context || suet_query_port(domain->context, 1, &port))
		return library_failure(FI_LOG_DOMAIN, errno);
	domain->max_message = port.max_msg_sz;
	if (!select_source(domain->context, source, NULL, &domain->source))
		return 0;
	warn(FI_LOG_DOMAIN, "%s lacks the source address", info->domain_attr->name);
	return -FI_EADDRNOTAVAIL;
}

static void log_attachment(struct suet_context *context, uint32_t job)
{
	static const char *const ways[] = {
		[SUET_ATTACH_DIRECT] = "directly",
		[SUET_ATTACH_FUNCTION] = "as a function",
		[SUET_ATTACH_NONE] = "to no interface",
		[SUET_ATTACH_SOCKET] = "by sockets",
	};
	struct suet_attach_info how;

	suet_query_attach(context, &how, sizeof(how));
	inform(FI_LOG_DOMAIN, "%s is open in job %u, attached %s, because %s",
	       context->device->name, job, ways[how.attach], suet_attach_reason_str(how.reason));
}

static int join_job(struct domain *domain)
{
	struct suet_job_attr attr = {
		.comp_mask = SUET_JOB_ATTR_ID | SUET_JOB_ATTR_MAX_ADDR_ENTRIES,
		.max_addr_entries = 1,
	};
	struct suet_context *context = domain->context;

	select_job(context->device->name, &attr.id);
	domain->job = suet_join_job(context, &attr, NULL);
	domain->pd = domain->job ? suet_alloc_pd(context) : NULL;
	domain->job_key = domain->pd ? suet_create_jkey(domain->pd, domain->job) : NULL;
	domain->cq = domain->job_key ? suet_create_cq(context, 1024, NULL, NULL, 0) : NULL;
	if (domain->cq)
		domain->local_mr = suet_reg_mr(domain->pd, NULL, SIZE_MAX,
					       SUET_ACCESS_LOCAL_WRITE | SUET_ACCESS_ON_DEMAND);
	if (!domain->local_mr)
		return library_failure(FI_LOG_DOMAIN, errno);
	log_attachment(context, attr.id);
	return 0;
}

static int open_descriptors(struct domain *domain)
{
	domain->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (domain->timer < 0)
		return -errno;
	domain->fd = epoll_of_two(domain->timer, domain->context->async_fd);
	return domain->fd < 0 ? domain->fd : 0;
}

static void destroy(struct domain *domain)
{
	if (domain->fd >= 0)
		close(domain->fd);
	if (domain->timer >= 0)
		close(domain->timer);
	if (domain->context)
		suet_close_device(domain->context);
	eq_unbind(domain->eq);
	pool_destroy(&domain->operations);
	pthread_mutex_destroy(&domain->lock);
	domain->fabric->users--;
	free(domain);
}

static void log_totals(struct domain *domain)
{
	struct suet_report *report;

	if (!fi_log_enabled(&provider, FI_LOG_INFO, FI_LOG_DOMAIN))
		return;
	report = suet_report_context(domain->context, 0);
	if (!report)
		return;
	for (uint32_t i = 0; i < report->entries[0]->counter_count; i++) {
		const struct suet_counter *counter = &report->entries[0]->counters[i];

		if (counter->value)
			inform(FI_LOG_DOMAIN, "total %s %llu", counter->name,
			       (unsigned long long)counter->value);
	}
	suet_free_report(report);
}

static int domain_close(struct fid *fid)
{
	struct domain *domain = container_of(fid, struct domain, fid.fid);

	if (domain->users)
		return -FI_EBUSY;
	fabric_list_domain(domain, false);
	log_totals(domain);
	destroy(domain);
	return 0;
}

static int domain_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	if (flags)
		return -FI_EBADFLAGS;
	return eq_bind(&container_of(fid, struct domain, fid.fid)->eq, other);
}

static struct fi_ops fid_ops = FID_OPS(domain_close, domain_bind, no_control);

static struct fi_ops_domain domain_ops = {
	.size = sizeof(domain_ops),
	.av_open = av_open,
	.cq_open = cq_open,
	.endpoint = endpoint_open,
	.scalable_ep = no_scalable_ep,
	.cntr_open = counter_open,
	.poll_open = no_poll_open,
	.stx_ctx = no_stx_ctx,
	.srx_ctx = no_srx_ctx,
	.query_atomic = query_atomic,
};

int domain_open(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **result,
		void *context)
{
	struct domain *domain;
	int error;

	if (!info || !info->domain_attr || !info->domain_attr->name)
		return -FI_EINVAL;
	domain = calloc(1, sizeof(*domain));
	if (!domain)
		return -FI_ENOMEM;
	domain->fid =
		(struct fid_domain){{FI_CLASS_DOMAIN, context, &fid_ops}, &domain_ops, &mr_ops};
	domain->fabric = container_of(fabric, struct fabric, fid);
	domain->fabric->users++;
	domain->timer = domain->fd = -1;
	pthread_mutex_init(&domain->lock, NULL);
	list_init(&domain->endpoints);
	list_init(&domain->spares);
	pool_init(&domain->operations, sizeof(struct operation), UINT32_MAX);

	error = attach(domain, info) ?: join_job(domain) ?: open_descriptors(domain);
	if (error) {
		destroy(domain);
		return error;
	}
	fabric_list_domain(domain, true);
	*result = &domain->fid;
	return 0;
}
