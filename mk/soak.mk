# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# The soak test, which `make test` runs for a few seconds, at its full length. Then the
# tests of churn, at theirs.

# For each of its three cases.
SOAK_SECONDS ?= 200

.PHONY: soak

soak:
	@scripts/install-packages build test
	+@$(REMAKE) $(addprefix $(BUILD)/tests/,soak/test_soak link/test_attach verbs/test_scale)
	@[ "$$(id -u)" = 0 ] || { echo "the soak makes network namespaces: run it as root" >&2; exit 1; }
	@SOAK_SECONDS=$(SOAK_SECONDS) $(BUILD)/tests/soak/test_soak
	@OPEN_ROUNDS=1000 CHURN_ROUNDS=100000 tests/run --build $(BUILD) --time-limit 1200 \
		link/test_attach verbs/test_scale
