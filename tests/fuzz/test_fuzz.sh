#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# A short seeded run of every libFuzzer target. `make fuzz` makes long ones.
. "$(dirname "$0")/../rig/rig.sh"

survives() {
	is_sanitized && skip "the targets are built once, with their own sanitizers"
	"$BUILD/fuzz/fuzz_$1" -seed=1 -max_total_time=2 -len_control=0 -max_len=512 2>fuzz.log ||
		fail "$(tail -n 60 fuzz.log)"
	expect_match "$(tail -n 1 fuzz.log)" '^Done [0-9]{2,} runs'
}

for source in "$ROOT"/tests/fuzz/fuzz_*.c; do
	name=$(basename "${source##*/fuzz_}" .c)
	[[ $name == job_socket ]] && check=check_as_root || check=check
	"$check" "the $name target survives random input" survives "$name"
done
plan
