/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Checks capabilities, and names those that are missing. */
#include "link/xdp/privilege.h"

#include "base/capability.h"

int require_privilege(char *why)
{
	char missing[MISSING_CAPABILITIES_SIZE];

	if (!lacks_capabilities(missing, ", "))
		return 0;
	return explain(
		why, -EPERM,
		"this process lacks %s%s; run it as root, or in a job that root has prepared with `suet run` or `suet job`",
		missing, user_namespace() ? " outside its user namespace" : "");
}

int require_admin(char *why, const char *purpose)
{
	if (is_capable(CAP_SYS_ADMIN))
		return 0;
	return explain(why, -EPERM, "CAP_SYS_ADMIN is needed to %s; run as root", purpose);
}
