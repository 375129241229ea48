/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What the libFuzzer targets share. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <stdio.h>
#include <stdlib.h>

#include "base/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition) fuzz_require(condition, #condition)

static inline void fuzz_require(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "broken: %s\n", what);
	abort();
}

struct input {
	const uint8_t *bytes;
	size_t left;
};

/* Takes a number of @width bytes. An input that has run out gives zeros. */
static inline uint64_t take(struct input *input, unsigned int width)
{
	uint64_t value = 0;

	for (; width && input->left; width--, input->left--)
		value = value << 8 | *input->bytes++;
	return value;
}

#endif
