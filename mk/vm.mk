# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# The demo and the network tests on Debian's stock kernel, under QEMU.

.PHONY: test-vm

test-vm:
	@scripts/install-packages build test vm
	+@$(REMAKE) test-programs
	@tests/vm/suite $(BUILD) $(TESTS)
