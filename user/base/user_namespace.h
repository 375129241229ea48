/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Whether this process is in a user namespace, where uid 0 is not root and root has no uid. */
#ifndef BASE_USER_NAMESPACE_H
#define BASE_USER_NAMESPACE_H

#include <sys/stat.h>

#include "base/base.h"

#define INITIAL_USER_NAMESPACE_INODE 0xeffffffdU

/* Tells the namespace at @path from all others. 0 without /proc. */
static inline uint64_t namespace_id(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}

/* 0 for the host's own. */
static inline uint32_t user_namespace(void)
{
	uint32_t id = namespace_id("/proc/self/ns/user");

	return id == INITIAL_USER_NAMESPACE_INODE ? 0 : id;
}

#endif
