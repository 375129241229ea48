/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What is counted for each QP, and summed for each job. */
#ifndef VERBS_DIAGNOSTICS_COUNTERS_H
#define VERBS_DIAGNOSTICS_COUNTERS_H

#include <stdint.h>

#define QP_COUNTERS(X)                                                                \
	X(requests)                                                                   \
	X(request_bytes)                                                              \
	X(requests_failed)                                                            \
	X(messages_received)                                                          \
	X(bytes_received)                                                             \
	X(receives_failed)                                                            \
	X(messages_unexpected) /* that found no receive */                            \
	X(accesses_allowed)    /* by the engine, which checks each packet or piece */ \
	X(accesses_denied)

struct qp_counters {
#define QP_COUNTER_FIELD(name) uint64_t name;
	QP_COUNTERS(QP_COUNTER_FIELD)
#undef QP_COUNTER_FIELD
};

static inline void qp_counters_add(struct qp_counters *sum, const struct qp_counters *more)
{
#define QP_COUNTER_ADD(name) sum->name += more->name;
	QP_COUNTERS(QP_COUNTER_ADD)
#undef QP_COUNTER_ADD
}

#endif
