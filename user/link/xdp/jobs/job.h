/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* An XDP link's job handles, and its requests to their exporters. */
#ifndef LINK_XDP_JOBS_JOB_H
#define LINK_XDP_JOBS_JOB_H

#include "link/xdp/jobs/control_message.h"

/* Of link_ops. An unprivileged link gets its slot, and a few PIDonFEPs, by its first import. */
int xdp_job_allocate(struct link *link, uint32_t id, const struct link_job_options *options,
		     struct link_job **job, char *why);
int xdp_job_join(struct link *link, uint32_t id, struct link_job **job, char *why);
int xdp_job_import(struct link *link, int fd, struct link_job **job, char *why);

/* The token id of an open handle of @job, or 0. */
uint32_t job_token_of(struct xdp_link *link, uint32_t job);
/*
 * Asks the exporter of @job, or the first that is left if that is LINK_ANY_JOB, to do what needs
 * privilege. -EACCES if there is none. With @arena, sets that and returns the arena's descriptor.
 */
int job_request(struct xdp_link *link, uint32_t job, struct control_request request,
		uint32_t *arena, char *why);
void xdp_jobs_abandon(struct xdp_link *link);

#endif
