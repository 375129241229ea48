/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Which same-host peers may act for which job. */
#ifndef LINK_SHM_TRUST_H
#define LINK_SHM_TRUST_H

#include "link/credential.h"
#include "link/shm/shm_link.h"

struct own_credential {
	struct list of_link;
	struct credential credential;
	int fd;
};

/* Whether processes of @uid may act for any job. */
bool trust_user(const struct shm_link *link, uid_t uid);
/* Whether @uid may use @job at @address: as such a user, or as anyone on the network may. */
bool trust_without_proof(const struct shm_link *link, uid_t uid, uint32_t job,
			 const struct in6_addr *address);
/* Returns true with the job in *@job if @fd is a credential of @peer's that we believe. */
bool trust_credential(const struct shm_link *link, int fd, const struct ucred *peer, uint32_t *job);
/* Returns our credential for @job, which may be DATAGRAM_ANY_JOB, or -1. */
int trust_own_credential(const struct shm_link *link, uint32_t job);
int trust_add_credential(struct link *link, int credential);
void trust_free(struct shm_link *link);

#endif
