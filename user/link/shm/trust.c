/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Checks peers' users and credentials, and keeps the link's own credentials. */
#include "link/shm/trust.h"

#include <stdlib.h>

bool trust_user(const struct shm_link *link, uid_t uid)
{
	if (!link->interface.index)
		return uid == link->uid;
	if (uid == 0 || (link->privileged && uid == link->uid))
		return true;
	/* From a user namespace, the issuer has the same uid as every stranger. */
	if (link->user_namespace)
		return uid == link->uid;
	list_for_each (own, &link->credentials, struct own_credential, of_link)
		if (own->credential.issuer == uid)
			return true;
	return false;
}

bool trust_without_proof(const struct shm_link *link, uid_t uid, uint32_t job,
			 const struct in6_addr *address)
{
	const struct link *network = link->base.network;

	return trust_user(link, uid) || (network && network->ops->is_open_to &&
					 network->ops->is_open_to(network, uid, job, address));
}

bool trust_credential(const struct shm_link *link, int fd, const struct ucred *peer, uint32_t *job)
{
	struct credential credential;

	if (!link->interface.index || credential_read(fd, &credential) ||
	    credential.ifindex != link->interface.index || credential.job > UET_JOB_MASK ||
	    !trust_user(link, credential.issuer) || credential.uid != peer->uid ||
	    (credential.pid && credential.pid != peer->pid))
		return false;
	*job = credential.job;
	return true;
}

int trust_own_credential(const struct shm_link *link, uint32_t job)
{
	list_for_each (own, &link->credentials, struct own_credential, of_link)
		if (job == DATAGRAM_ANY_JOB || own->credential.job == job)
			return own->fd;
	return -1;
}

int trust_add_credential(struct link *link, int credential)
{
	struct shm_link *self = to_shm(link);
	struct own_credential *own;
	struct credential text;

	if (credential_read(credential, &text) || text.ifindex != self->interface.index)
		return -EINVAL;
	if (trust_own_credential(self, text.job) >= 0)
		return 0;
	own = malloc(sizeof(*own));
	if (!own)
		return -ENOMEM;
	own->credential = text;
	own->fd = copy_fd(credential);
	if (own->fd < 0) {
		free(own);
		return -EMFILE;
	}
	list_append(&self->credentials, &own->of_link);
	return 0;
}

void trust_free(struct shm_link *link)
{
	list_for_each (own, &link->credentials, struct own_credential, of_link) {
		close(own->fd);
		free(own);
	}
}
