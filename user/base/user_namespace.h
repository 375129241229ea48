/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Whether this process is in a user namespace, where uid 0 is not root and root has no uid. */
#ifndef BASE_USER_NAMESPACE_H
#define BASE_USER_NAMESPACE_H

#include <sys/stat.h>

#include "base/base.h"

#define INITIAL_USER_NAMESPACE_INODE 0xeffffffdU

/* Tells the namespace from all others. 0 for the host's own, or without /proc. */
static inline uint32_t user_namespace(void)
{
	struct stat status;

	if (stat("/proc/self/ns/user", &status) || status.st_ino == INITIAL_USER_NAMESPACE_INODE)
		return 0;
	return status.st_ino;
}

#endif
