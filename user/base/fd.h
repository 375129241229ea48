/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#ifndef BASE_FD_H
#define BASE_FD_H

#include <unistd.h>

/* Closes *@fd unless it is negative, and makes it so. */
static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

#endif
