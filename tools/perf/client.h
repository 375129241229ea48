/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#ifndef PERF_CLIENT_H
#define PERF_CLIENT_H

#include "measure.h"

struct client_options {
	const char *test; /* its name */
	struct plan plan;
	bool table; /* over sizes, whatever plan.size is */
	struct limits limits;
	struct in6_addr peer;
	struct target target; /* a foreign one, or only the QPN of a server */
	bool json;
};

int perf_drive(const struct client_options *options);

#endif
