/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The calling thread's capabilities. */
#ifndef BASE_CAPABILITY_H
#define BASE_CAPABILITY_H

#include <linux/capability.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/user_namespace.h"

#define MISSING_CAPABILITIES_SIZE 64

/* One that is held in a user namespace counts for nothing here: BPF wants the host's. */
static inline bool is_capable(unsigned int capability)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return !user_namespace() && !syscall(SYS_capget, &header, sets) &&
	       (sets[CAP_TO_INDEX(capability)].effective & 1U << capability % 32);
}

/* Whether any that attaching to an interface needs is missing. Lists their names in @missing. */
static inline bool lacks_capabilities(char missing[MISSING_CAPABILITIES_SIZE],
				      const char *separator)
{
	bool admin = is_capable(CAP_SYS_ADMIN);
	const struct {
		bool held;
		const char *name;
	} needed[] = {
		{is_capable(CAP_NET_ADMIN), "CAP_NET_ADMIN"},
		{is_capable(CAP_NET_RAW), "CAP_NET_RAW"},
		{admin || is_capable(CAP_BPF), "CAP_BPF"},
		{admin || is_capable(CAP_PERFMON), "CAP_PERFMON"},
	};
	int length = 0;

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		if (!needed[i].held)
			length += snprintf(missing + length, MISSING_CAPABILITIES_SIZE - length,
					   "%s%s", length ? separator : "", needed[i].name);
	return length;
}

#endif
