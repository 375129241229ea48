/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The XDP link's checks of capabilities. */
#ifndef LINK_XDP_PRIVILEGE_H
#define LINK_XDP_PRIVILEGE_H

#include "base/clock.h"
#include "base/fd.h"
#include "base/thread.h"
#include "link/driver.h"
#include "link/shared_memory.h"

/* Returns 0 if the process may attach to an interface by itself, or -EPERM. */
int require_privilege(char *why);
/* Returns 0 or -EPERM. @purpose completes "CAP_SYS_ADMIN is needed to ...". */
int require_admin(char *why, const char *purpose);

#endif
