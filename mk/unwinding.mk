# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0

# This test makes the library's allocations fail.
$(BUILD)/tests/library/test_unwinding: \
	TEST_LIBS += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc
