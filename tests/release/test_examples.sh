#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# The release's own test of its examples, with its binaries and today's shared library.
. "$(dirname "$0")/common.sh"

# The examples look for the library in the folder above their own.
mix_builds() {
	mkdir mixed
	cp -r "$OLD/examples" "$NEW"/libsuet.so.* "$NEW/suet" mixed
}

# runs_on_todays_library EXAMPLE
runs_on_todays_library() {
	local library

	mix_builds
	library=$(ldd "mixed/examples/$1" | awk '/libsuet/ { print $3 }')
	cmp "$library" "$NEW/libsuet.so"
	BUILD=$PWD/mixed TAP_ONLY=$1 LD_BIND_NOW=1 bash "$OLD/../tests/verbs/test_examples.sh" | tee results
	expect_match "$(<results)" "^ok [0-9]+ - $1 runs on the local device \("
	((EUID)) || expect_match "$(<results)" "^ok [0-9]+ - $1 runs across veth \("
}

for example in "$OLD"/examples/*; do
	check "the released ${example##*/} runs on today's library" runs_on_todays_library "${example##*/}"
done
plan
