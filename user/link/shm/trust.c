/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Who may act for which job. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "link/shm/state.h"

bool trust_user(const struct local_link *link, uid_t uid)
{
	if (!link->ifindex)
		return uid == link->uid;
	if (uid == 0 || (link->privileged && uid == link->uid))
		return true;
	list_for_each (own, &link->badges, struct own_badge, of_link) {
		if (own->badge.issuer == uid)
			return true;
	}
	return false;
}

bool trust_badge(const struct local_link *link, int fd, const struct ucred *peer, uint32_t *job)
{
	struct badge badge;

	if (!link->ifindex || badge_read(fd, &badge) || badge.ifindex != link->ifindex ||
	    badge.job > UET_JOB_MASK || !trust_user(link, badge.issuer) || badge.uid != peer->uid ||
	    (badge.pid && badge.pid != peer->pid))
		return false;
	*job = badge.job;
	return true;
}

int trust_own_badge(const struct local_link *link, uint32_t job)
{
	list_for_each (own, &link->badges, struct own_badge, of_link) {
		if (job == DATAGRAM_ANY_JOB || own->badge.job == job)
			return own->fd;
	}
	return -1;
}

int local_link_add_badge(struct link *link, int badge)
{
	struct local_link *local = local_link(link);
	struct own_badge *own;
	struct badge text;

	if (badge_read(badge, &text) || text.ifindex != local->ifindex)
		return -EINVAL;
	if (trust_own_badge(local, text.job) >= 0)
		return 0;
	own = malloc(sizeof(*own));
	if (!own)
		return -ENOMEM;
	own->badge = text;
	own->fd = fcntl(badge, F_DUPFD_CLOEXEC, 0);
	if (own->fd < 0) {
		free(own);
		return -EMFILE;
	}
	list_append(&local->badges, &own->of_link);
	return 0;
}

void trust_forget(struct local_link *link)
{
	list_for_each (own, &link->badges, struct own_badge, of_link) {
		close(own->fd);
		free(own);
	}
}
