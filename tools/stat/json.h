/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#ifndef TOOLS_STAT_JSON_H
#define TOOLS_STAT_JSON_H

#include "sample.h"

/* Prints @sample as one object, on one line. */
void print_json(const struct sample *sample);

#endif
