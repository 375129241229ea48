/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Jobs of the `local` device, and of sockets. They are the user's own, and need no privilege. */
#ifndef LINK_SHM_JOB_H
#define LINK_SHM_JOB_H

#include "link/shm/shm_link.h"

/* Of link_ops and link_driver. */
int shm_job_allocate(struct link *link, uint32_t id, const struct link_job_options *options,
		     struct link_job **job, char *why);
int shm_job_import(struct link *link, int fd, struct link_job **job, char *why);
int shm_job_fetch(struct link *link, uint32_t id, int *fd, char *why);
int shm_job_identify(int fd, struct link_job_info *info, char *why);
/* As shm_claims_free(). With @forked, the tables are not mapped. */
void shm_jobs_free(struct shm_link *link, bool forked);

#endif
