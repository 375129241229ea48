/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#ifndef PERF_SERVER_H
#define PERF_SERVER_H

#include "session.h"

/* Serves one client at @qpn. @flags, of enum plan_flag, are added to its plans where they fit. */
int perf_serve(uint64_t qpn, uint32_t flags);

#endif
