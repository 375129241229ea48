# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# The soak test, which `make test` runs for a few seconds, at its full length.

SOAK_SECONDS ?= 600

.PHONY: soak

soak:
	@scripts/install-packages build test
	+@$(REMAKE) $(BUILD)/tests/soak/test_soak
	@[ "$$(id -u)" = 0 ] || { echo "the soak makes network namespaces: run it as root" >&2; exit 1; }
	@SOAK_SECONDS=$(SOAK_SECONDS) $(BUILD)/tests/soak/test_soak
