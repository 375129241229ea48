/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What must hold over every medium. */
#ifndef VERBS_CONFORMANCE_H
#define VERBS_CONFORMANCE_H

#include "verbs/traffic.h"

extern const struct verbs_case transfer_cases[], queue_cases[], error_cases[], access_cases[],
	order_cases[], atomic_cases[], matching_cases[], chain_cases[];

#define CONFORMANCE                                                                        \
	transfer_cases, queue_cases, error_cases, access_cases, order_cases, atomic_cases, \
		matching_cases, chain_cases

#endif
