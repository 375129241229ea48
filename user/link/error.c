/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Writes the line that explains a failure. */
#include "link/error.h"

#include <stdarg.h>
#include <stdio.h>

void link_write_why(char *why, int error, const char *format, ...)
{
	va_list arguments;

	if (!why)
		return;
	errno = -error;
	va_start(arguments, format);
	(void)vsnprintf(why, LINK_WHY_SIZE, format, arguments);
	va_end(arguments);
}

const char *link_remedy_for(int error)
{
	switch (-error) {
	case EPERM:
	case EACCES:
		return "run as root, outside any user namespace or system-call filter";
	case EMFILE:
	case ENFILE:
		return "raise the limit on open files (ulimit -n)";
	case ENOMEM:
		return "free some memory, or raise the limit on it";
	case EAGAIN:
		return "raise the limit on processes (ulimit -u)";
	case ENOSYS:
	case EOPNOTSUPP:
	case EAFNOSUPPORT:
		return "use Linux 6.1 or later, with BPF, AF_XDP, veth and tc";
	default:
		return "run `suet doctor` to find out more";
	}
}
