/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* An XDP link's job handles, and its requests to their exporters. */
#ifndef LINK_XDP_JOBS_JOB_H
#define LINK_XDP_JOBS_JOB_H

#include "link/xdp/jobs/control_message.h"

/* The token id of an open handle of @job, or 0. */
uint32_t job_token_of(struct xdp_link *link, uint32_t job);
/*
 * Asks the exporter of @job, or of any job if that is XDP_ANY_JOB, to do what an unprivileged link
 * cannot. -EACCES if there is none to ask.
 */
int job_request(struct xdp_link *link, uint32_t job, enum control_kind kind, uint32_t value);
/* Likewise for an arena, whose descriptor it returns. */
int job_request_arena(struct xdp_link *link, uint32_t pages, uint32_t *id, char *why);
void xdp_jobs_abandon(struct xdp_link *link);

#endif
