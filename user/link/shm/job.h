/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Jobs of the `local` device. */
#ifndef LINK_SHM_JOB_H
#define LINK_SHM_JOB_H

#include "link/shm/shm_link.h"

/* As shm_claims_free(). With @forked, the tables are not mapped. */
void shm_jobs_free(struct shm_link *link, bool forked);

#endif
