/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* cmocka, and what the simulated tests add to it. */
#ifndef SIM_EXPECT_H
#define SIM_EXPECT_H

#include <setjmp.h>
#include <stdarg.h>

#include "sim/ledger.h"

#include <cmocka.h>

/* A case whose function finds @value in its state. */
#define TEST_WITH(title, function, value)                   \
	{                                                   \
		.name = (title), .test_func = (function),   \
		.initial_state = (void *)(uintptr_t)(value) \
	}

#define expect_at_least(value, bound) expect_bound(#value, value, bound, 1, __FILE__, __LINE__)
#define expect_at_most(value, bound) expect_bound(#value, value, bound, -1, __FILE__, __LINE__)

static inline void expect_bound(const char *name, double value, double bound, int sense,
				const char *file, int line)
{
	if (sense * value >= sense * bound)
		return;
	print_error("%s is %g, beyond %g\n", name, value, bound);
	_fail(file, line);
}

/* Everything finishes within @limit, and no guarantee has been violated so far. */
#define expect_settled(ledger, limit) \
	(ledger_settle(ledger, limit), assert_string_equal((ledger)->sim->failure, ""))

static inline void audit_and_close(struct ledger *ledger)
{
	ledger_audit(ledger);
	assert_string_equal(ledger->sim->failure, "");
	ledger_close(ledger);
}

static inline const struct transport_counters *counters_of(const struct ledger *ledger,
							   uint32_t node)
{
	return transport_counters(ledger->sim->nodes[node].transport);
}

#endif
