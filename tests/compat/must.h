/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#ifndef COMPAT_MUST_H
#define COMPAT_MUST_H

#include <stdio.h>
#include <stdlib.h>

#define must(condition) ((condition) ? (void)0 : (perror(#condition), exit(EXIT_FAILURE)))

#endif
