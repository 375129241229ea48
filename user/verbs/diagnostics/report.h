/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Reports on a context, for its own process and for others. */
#ifndef VERBS_DIAGNOSTICS_REPORT_H
#define VERBS_DIAGNOSTICS_REPORT_H

#include "verbs/context.h"
#include "verbs/diagnostics/report_builder.h"

static inline int report_check_flags(uint32_t flags)
{
	return flags & ~SUET_REPORT_WITH_REGIONS ? fail(EINVAL, "a report flag is unknown") : 0;
}

/* Adds the context's entries. It takes the context's lock. */
void report_describe(struct context *context, uint32_t flags, struct report_builder *builder);
/* Opens report_fd, by which other processes ask for a report. */
int report_listen(struct context *context);
/* Answers one of them. Call it without the lock, when report_fd is readable. */
void report_serve(struct engine *engine);
void report_add_link_counters(struct report_builder *builder, const struct link_counters *counters);

#endif
