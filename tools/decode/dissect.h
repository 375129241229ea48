/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Describes a UET packet in words, as the engine's own decoder reads it. */
#ifndef TOOLS_DECODE_DISSECT_H
#define TOOLS_DECODE_DISSECT_H

#include "encap.h"

/* Prints the headers, as far as they were captured: each word after a space, and no newline. */
void dissect_headers(const struct cursor *bytes);
/* Prints an indented line for each record, result or piece, if the packet has any. */
void dissect_contents(const struct cursor *bytes);

#endif
