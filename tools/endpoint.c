/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "endpoint.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <uet/ses.h>

#define DEFAULT_ADDRESSES 1024
#define CQ_SIZE 16384
#define INLINE_LIMIT 256

/* Only the library's log says why a same-host peer is unreachable: its version may differ. */
static char last_warning[384];
static pthread_mutex_t warning_lock = PTHREAD_MUTEX_INITIALIZER;

/* A line of a lower level, such as "the link is up", makes an earlier warning obsolete. */
static void record_warning(enum suet_log_level level, const char *line, void *unused)
{
	(void)unused;
	pthread_mutex_lock(&warning_lock);
	snprintf(last_warning, sizeof(last_warning), "%s", level <= SUET_LOG_WARNING ? line : "");
	pthread_mutex_unlock(&warning_lock);
}

static void print_warning(enum suet_log_level level, const char *line, void *unused)
{
	(void)level, (void)unused;
	complain("%s", line);
}

void print_warnings(void)
{
	suet_set_log(print_warning, SUET_LOG_WARNING, NULL);
}

struct suet_context *open_device(const struct suet_open_attr *attr)
{
	struct suet_context *context;

	print_warnings();
	context = suet_open_device_ex(settings.device, attr, sizeof(*attr));
	suet_set_log(NULL, SUET_LOG_ERROR, NULL);
	return must_have(context);
}

struct suet_job *join_job(struct suet_context *context, size_t addresses)
{
	struct suet_prefix *prefixes = settings_prefixes();
	struct suet_job_attr attr = {
		.comp_mask = SUET_JOB_ATTR_ID | SUET_JOB_ATTR_MAX_ADDR_ENTRIES,
		.id = settings.job,
		.max_addr_entries = max_u64(addresses, DEFAULT_ADDRESSES),
		.max_functions = settings.max_processes,
	};
	struct suet_job *job;

	if (!suet_select_gid(context, settings_gid_type(), NULL, &attr.sgid_index))
		attr.comp_mask |= SUET_JOB_ATTR_SGID_INDEX;
	if (attr.max_functions)
		attr.comp_mask |= SUET_JOB_ATTR_MAX_FUNCTIONS;
	if (settings.allow_sockets)
		attr.comp_mask |= SUET_JOB_ATTR_ALLOW_SOCKETS;
	if (settings.no_egress_filter)
		attr.comp_mask |= SUET_JOB_ATTR_NO_EGRESS_FILTER;
	job = must_have(suet_join_job(context, &attr, NULL));
	if (settings.allowed.count)
		must_succeed(suet_allow_peers(job, prefixes, settings.allowed.count));
	free(prefixes);
	return job;
}

bool device_is_gone(struct suet_context *context, uint32_t timeout_ms)
{
	struct suet_async_event event;

	if (suet_wait_async_event(context, &event, timeout_ms))
		return false;
	suet_ack_async_event(&event);
	return event.event_type == SUET_EVENT_DEVICE_FATAL;
}

void endpoint_prepare(struct endpoint *endpoint, const struct in6_addr *peer)
{
	struct suet_context *context = endpoint->context;
	struct suet_device_attr_ex device;

	must_succeed(suet_query_device_ex(context, NULL, &device));
	endpoint->max_depth = device.orig_attr.max_qp_wr;
	endpoint->max_inline = min_u32(INLINE_LIMIT, device.max_inline_data);
	endpoint->job = join_job(context, 0);
	endpoint->job_id = settings.job;
	endpoint->pd = must_have(suet_alloc_pd(context));
	endpoint->job_key = must_have(suet_create_jkey(endpoint->pd, endpoint->job));
	endpoint->cq = must_have(suet_create_cq(
		context, (int)min_u32(CQ_SIZE, device.orig_attr.max_cqe), NULL, NULL, 0));
	if (peer)
		endpoint->peer = address_to_gid(peer);
	must_succeed(suet_select_gid(context, settings_gid_type(), peer ? &endpoint->peer : NULL,
				     &endpoint->gid_index));
	/* Earlier warnings are about fallbacks, which explain no failure. */
	suet_set_log(record_warning, SUET_LOG_INFO, NULL);
}

void endpoint_open(struct endpoint *endpoint, const struct in6_addr *peer)
{
	struct suet_open_attr attr = settings_open_attr();

	choose_device_and_job(peer);
	*endpoint = (struct endpoint){.context = open_device(&attr)};
	endpoint_prepare(endpoint, peer);
}

void endpoint_warn_if_down(const struct endpoint *endpoint)
{
	struct suet_port_attr port;

	must_succeed(suet_query_port(endpoint->context, 1, &port));
	if (port.state != SUET_PORT_ACTIVE)
		complain("%s is down, so no other host can reach this one yet", settings.device);
}

void endpoint_close(struct endpoint *endpoint)
{
	suet_close_device(endpoint->context);
}

struct suet_qp *endpoint_create_qp(const struct endpoint *endpoint, enum suet_qp_type type,
				   uint64_t qpn, uint32_t send_depth, uint32_t receive_depth)
{
	struct suet_qp_init_attr_ex attr = {
		.send_cq = endpoint->cq,
		.recv_cq = endpoint->cq,
		.cap = {min_u32(send_depth, endpoint->max_depth), receive_depth, 1, 1,
			endpoint->max_inline},
		.qp_type = type,
		.comp_mask = SUET_QP_INIT_ATTR_PD | SUET_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = endpoint->pd,
		.send_ops_flags = SUET_QP_EX_WITH_SEND | SUET_QP_EX_WITH_SEND_WITH_IMM,
	};
	struct suet_qp *qp;

	if (type != SUET_QPT_UD)
		attr.send_ops_flags |= SUET_QP_EX_WITH_RDMA_WRITE | SUET_QP_EX_WITH_RDMA_READ |
				       SUET_QP_EX_WITH_RDMA_WRITE64_WITH_IMM;
	if (type == SUET_QPT_RU) {
		attr.comp_mask |= SUET_QP_INIT_ATTR_JKEY;
		attr.job_key = endpoint->job_key;
	}
	if (qpn != UNSET) {
		attr.comp_mask |= SUET_QP_INIT_ATTR_CREATE_FLAGS;
		attr.create_flags = SUET_QP_CREATE_SOURCE_QPN;
		attr.source_qpn = qpn;
	}
	qp = suet_create_qp_ex(endpoint->context, &attr);
	if (!qp && errno == EADDRINUSE)
		die("QPN 0x%x is taken: another process in job %u has PIDonFEP %u, its low 12 bits; stop that one, or give another --qpn",
		    attr.source_qpn, endpoint->job_id, attr.source_qpn & UET_PID_MASK);
	return must_have(qp);
}

struct suet_ah_attr endpoint_path(const struct endpoint *endpoint)
{
	return (struct suet_ah_attr){
		.grh = {.dgid = endpoint->peer, .sgid_index = endpoint->gid_index},
		.is_global = 1,
		.port_num = 1,
	};
}

struct suet_ah_ex *endpoint_address(const struct endpoint *endpoint, uint32_t qpn)
{
	struct suet_ah_attr_ex attr = {endpoint_path(endpoint), qpn};

	return suet_ah_to_ah_ex(must_have(suet_create_ah_ex(endpoint->pd, &attr)));
}

struct suet_context_attr endpoint_attr(const struct endpoint *endpoint)
{
	struct suet_context_attr attr;

	must_succeed(suet_query_context(endpoint->context, &attr, sizeof(attr)));
	return attr;
}

struct suet_attach_info attach_info(struct suet_context *context)
{
	struct suet_attach_info info;

	must_succeed(suet_query_attach(context, &info, sizeof(info)));
	return info;
}

const char *attach_name(enum suet_attach way)
{
	static const char *const names[] = {
		[SUET_ATTACH_AUTO] = "direct or function", [SUET_ATTACH_DIRECT] = "direct",
		[SUET_ATTACH_FUNCTION] = "function",	   [SUET_ATTACH_NONE] = "none",
		[SUET_ATTACH_SOCKET] = "socket",
	};

	return names[way];
}

uint64_t endpoint_counter(const struct endpoint *endpoint, const char *name)
{
	uint64_t value;

	must_succeed(suet_query_counter(endpoint->context, name, &value));
	return value;
}

void endpoint_describe(const struct endpoint *endpoint)
{
	struct suet_open_attr got = endpoint_attr(endpoint).settings;
	struct suet_attach_info how = attach_info(endpoint->context);
	union suet_gid own;

	must_succeed(suet_query_gid(endpoint->context, 1, endpoint->gid_index, &own));
	printf(" dev=%s address=%s job=%u", settings.device, gid_format(&own).text,
	       endpoint->job_id);
	if (got.attach == SUET_ATTACH_NONE)
		return;
	printf(" attach=%s", attach_name(got.attach));
	if (got.attach == SUET_ATTACH_SOCKET)
		printf(" port=%u", how.udp_port);
	else
		printf(" xdp=%s socket=%s", got.xdp_mode == SUET_XDP_GENERIC ? "generic" : "native",
		       got.flags & SUET_OPEN_ZERO_COPY ? "zero-copy" : "copy");
	printf(" mtu=%u why=%s", got.payload_mtu, suet_attach_reason_name(how.reason));
	if (got.key_file)
		printf(" domain=0x%06" PRIx64, endpoint_counter(endpoint, "secure_domain"));
}

static const char *last_warning_or(const char *fallback)
{
	static char copy[sizeof(last_warning)];

	pthread_mutex_lock(&warning_lock);
	snprintf(copy, sizeof(copy), "%s", last_warning);
	pthread_mutex_unlock(&warning_lock);
	return *copy ? copy : fallback;
}

/* Where a flag is the likely culprit, the remedy names it. */
static const char *remedy_for(uint32_t cause)
{
	switch (cause) {
	case SUET_CAUSE_BAD_KEY:
		return "give --rkey the key that the target printed";
	case SUET_CAUSE_NO_RIGHTS:
		return "the region does not permit this; is it served --read-only?";
	case SUET_CAUSE_OUT_OF_RANGE:
		return "the offset and length must lie within the target's region";
	case SUET_CAUSE_WRONG_JOB:
		return "give --job the target's JobID";
	case SUET_CAUSE_NO_SUCH_QP:
		return "check that the target is running, and --qpn and --job";
	case SUET_CAUSE_NOT_IDEMPOTENT:
		return "start the target with --delivery rudi too, and use the key that it prints";
	case SUET_CAUSE_PEER_UNREACHABLE:
		return last_warning_or(suet_wc_cause_remedy(cause));
	default:
		return suet_wc_cause_remedy(cause);
	}
}

void die_of_completion(const char *action, const struct suet_wc_ex *completion)
{
	die("%s %s failed: %s (%s); %s", action, gid_format(&completion->peer).text,
	    suet_wc_cause_str(completion->wc.vendor_err), suet_wc_status_str(completion->wc.status),
	    remedy_for(completion->wc.vendor_err));
}
