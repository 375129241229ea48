/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Reading the library's reports on a live interface. */
#ifndef TOOLS_REPORT_H
#define TOOLS_REPORT_H

#include "settings.h"

/* Calls @visit with the name of --dev, or else of every device. Returns how often it said true. */
unsigned int for_each_device(bool (*visit)(const char *name));

/* Prints what @entry is about, indented by its depth, with no newline. */
void report_print_title(const struct suet_report_entry *entry);
/* Prints a line if some processes did not answer. */
/* Why the context of @entry is attached as it is. */
enum suet_attach_reason report_reason(const struct suet_report_entry *entry);
void report_print_silent(const struct suet_report *report);

#endif
