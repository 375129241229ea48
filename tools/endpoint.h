/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A device opened as the settings say, with a job. Whatever fails here ends the program. */
#ifndef TOOLS_ENDPOINT_H
#define TOOLS_ENDPOINT_H

#include "settings.h"

struct endpoint {
	struct suet_context *context;
	struct suet_job *job;
	uint32_t job_id;
	struct suet_pd *pd;
	struct suet_job_key *job_key;
	struct suet_cq *cq; /* for every QP */
	uint8_t gid_index;  /* to send from */
	union suet_gid peer;
	/* Of its QPs. Strict mode lowers both. */
	uint32_t max_depth, max_inline;
};

/* Opens the chosen device, and prints what the library warns of meanwhile. */
struct suet_context *open_device(const struct suet_open_attr *attr);
/* For a command that runs until it is stopped: shows the library's later warnings too. */
void print_warnings(void);
/* Gets the job of the settings, with room for at least @addresses, and applies --allow. */
struct suet_job *join_job(struct suet_context *context, size_t addresses);
/* Waits up to @timeout_ms for one event, and says whether it was the interface's removal. */
bool device_is_gone(struct suet_context *context, uint32_t timeout_ms);

/* @peer is NULL for a server. */
void endpoint_open(struct endpoint *endpoint, const struct in6_addr *peer);
/* Completes an endpoint of which only the context is set. */
void endpoint_prepare(struct endpoint *endpoint, const struct in6_addr *peer);
/* For a server, which would otherwise wait in silence. */
void endpoint_warn_if_down(const struct endpoint *endpoint);
void endpoint_close(struct endpoint *endpoint);

/* A @qpn of UNSET lets the library pick. */
struct suet_qp *endpoint_create_qp(const struct endpoint *endpoint, enum suet_qp_type type,
				   uint64_t qpn, uint32_t send_depth, uint32_t receive_depth);
/* The way to endpoint->peer. */
struct suet_ah_attr endpoint_path(const struct endpoint *endpoint);
struct suet_ah_ex *endpoint_address(const struct endpoint *endpoint, uint32_t qpn);

struct suet_context_attr endpoint_attr(const struct endpoint *endpoint);
struct suet_attach_info attach_info(struct suet_context *context);
const char *attach_name(enum suet_attach way);
uint64_t endpoint_counter(const struct endpoint *endpoint, const char *name);
/* Prints " key=value" for where the endpoint is, and how it is attached. */
void endpoint_describe(const struct endpoint *endpoint);
/* Says that @action failed as @completion tells, and what to do. */
__attribute__((noreturn)) void die_of_completion(const char *action,
						 const struct suet_wc_ex *completion);

#endif
