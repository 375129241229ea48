/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * A credential is a privileged process's proof that another is in a job. It is a sealed memfd, so
 * the kernel vouches for who wrote it, and it names its holder, so showing it gives nothing away.
 */
#ifndef LINK_CREDENTIAL_H
#define LINK_CREDENTIAL_H

#include <sys/socket.h>

#include "base/base.h"

struct credential {
	unsigned int ifindex;
	uint32_t job;
	uid_t issuer;
	uid_t uid;
	pid_t pid; /* 0 if the issuer counts processes in another namespace than the reader */
};

/* Returns a close-on-exec descriptor for @holder, as the kernel named it, or a negative errno. */
int credential_issue(unsigned int ifindex, uint32_t job, const struct ucred *holder);
/* Returns 0, or -EINVAL if @fd is no credential. The caller decides whether to trust its issuer. */
int credential_read(int fd, struct credential *credential);

#endif
