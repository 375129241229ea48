/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * A badge is a privileged process's word that another is in a job. It is a sealed memfd, so the
 * kernel vouches for who wrote it, and it names its holder, so showing it gives nothing away.
 */
#ifndef LINK_BADGE_H
#define LINK_BADGE_H

#include <sys/socket.h>

#include "base/base.h"

struct badge {
	unsigned int ifindex;
	uint32_t job;
	uid_t issuer;
	uid_t uid;
	pid_t pid; /* 0 if the issuer counts processes in another namespace than the reader */
};

/* Returns a close-on-exec descriptor for @holder, as the kernel named it, or a negative errno. */
int badge_issue(unsigned int ifindex, uint32_t job, const struct ucred *holder);
/* Returns 0, or -EINVAL if @fd is no badge. Whether to believe its issuer is the caller's affair.
 */
int badge_read(int fd, struct badge *badge);

#endif
