# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# Programs that see what a user's would: the public headers, and the shared library.

EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
PORTED := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/compat/*.c))

.PHONY: examples

examples: $(EXAMPLES)

test-programs: $(EXAMPLES) $(PORTED)

$(BUILD)/obj/examples/%.o: INCLUDES := -Iinclude
$(BUILD)/obj/tests/compat/%.o: INCLUDES := -Iinclude/compat -Iinclude

$(EXAMPLES) $(PORTED): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libsuet.so
	$(call say,LINK) $(CC) $(ALL_LDFLAGS) $< -L$(BUILD) -lsuet \
		-Wl,-rpath,'$$ORIGIN/..:$$ORIGIN/../..' -o $@
