/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Preloaded into a program, this prints the warnings of its libsuet. */
#include <stdio.h>

#include <suet/error.h>

static void print_line(enum suet_log_level level, const char *line, void *stream)
{
	(void)level;
	fprintf(stream, "%s\n", line);
}

__attribute__((constructor)) static void print_log(void)
{
	suet_set_log(print_line, SUET_LOG_WARNING, stderr);
}
