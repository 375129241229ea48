# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target, in a build of its own by clang. `make fuzz` runs
# each for FUZZ_SECONDS, or those that FUZZ names. Corpora and findings stay in $(BUILD)/fuzz.

FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ ?= $(FUZZ_NAMES)
FUZZ_SECONDS ?= 300
SANITIZE_fuzzer = $(SANITIZE_address) -fsanitize=fuzzer-no-link

.PHONY: fuzz fuzz-programs

$(FUZZ_NAMES:%=$(BUILD)/fuzz_%): $(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o \
		$(BUILD)/obj/tests/sim.a $(BUILD)/obj/tests/support.a $(BUILD)/obj/internal.a
	$(call say,LINK) $(CC) $(ALL_LDFLAGS) -fsanitize=fuzzer $^ $(TEST_LIBS) $(LIB_LIBS) -o $@

fuzz-programs:
	+@$(REMAKE) --silent SANITIZE=fuzzer BUILD=$(BUILD)/fuzz CC=$(CLANG) CFLAGS='-O1 -g' \
		$(FUZZ:%=$(BUILD)/fuzz/fuzz_%)

test-programs: $(if $(SANITIZE),,fuzz-programs)

fuzz:
	@scripts/install-packages build test
	+@$(REMAKE) fuzz-programs
	@cd $(BUILD)/fuzz && for name in $(FUZZ); do \
		mkdir -p corpus/$$name && ./fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -timeout=20 \
			-artifact_prefix=$$name- corpus/$$name || exit; \
	done
