#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# What the suet command makes of its arguments, and the local device. None of it needs root.
. "$(dirname "$0")/../rig/rig.sh"

# Nothing here may reach an interface of this machine, even if a check is missing.
LOCAL=(--dev local)

# refuses PATTERN COMMAND ARGUMENT... wants one line that says PATTERN.
refuses() {
	expect_failure "$1" "$SUET" "$2" "${LOCAL[@]}" "${@:3}"
	expect_equal "$("$SUET" "$2" "${LOCAL[@]}" "${@:3}" 2>&1 | wc -l || true)" 1
}

every_command_has_help() {
	local name

	for name in serve put get perf run job info stat capture decode doctor demo; do
		expect_match "$("$SUET" --help)" "^  $name "
		expect_match "$("$SUET" "$name" --help)" "^usage: suet $name"
	done
	expect_match "$("$SUET" --version)" '^suet [0-9]+\.[0-9]+\.[0-9]+$'
	expect_failure "no command 'pot'" "$SUET" pot
}

bad_flags_are_named() {
	refuses 'no option --colour' perf --colour
	refuses '--size needs a value' perf --size
	refuses '--check takes no value' perf --check=yes
	refuses "whole number.*'-1'" perf --size -1
	refuses "whole number.*'1.5M'" perf --size 1.5M
	refuses 'whole number' perf --size 99999999999999G
	refuses '--iters must be from 1' perf --iters 0
	refuses '--job must be from 0 to 16777215' perf --job 0x1000000
	refuses '--encap takes udp.ip' perf --encap tcp
	refuses '--seconds takes' perf --seconds nan
	refuses '--rate takes' perf --rate fast
	refuses '--mtu counts the payload' perf --mtu 1500
	refuses '--dscp takes' perf --dscp 10,64
	refuses 'is not a QPN' perf --qpn 0x1000000
	refuses 'length .* from 0 to 32' perf --allow 192.0.2.0/33
	refuses 'one argument too many' stat extra
}

senseless_tests_are_refused() {
	refuses "no test 'fast'" perf fast ::1
	refuses 'name the PEER' perf send-lat
	refuses 'not both' perf send-lat ::1 --iters 1 --seconds 1
	refuses 'UD QP can only send' perf read-lat ::1 --qp ud
	refuses 'for chain-lat' perf write-bw ::1 --pieces 2
	refuses '4 or 8' perf atomic-lat ::1 --size 16
	refuses 'not an IPv4 address' perf send-lat 192.0.2
}

bad_files_are_named() {
	touch empty
	refuses 'does not exist.*truncate' serve absent
	refuses 'is empty' serve empty
	refuses 'not a regular file' serve /dev/null
	refuses '--qpn and --rkey' put empty ::1
	refuses 'cannot open absent' put absent ::1 --qpn 1 --rkey 1
	refuses 'directory' put . ::1 --qpn 1 --rkey 1
	refuses 'cannot write to absent/file' get absent/file ::1 --qpn 1 --rkey 1 --length 1
}

# bad_peers TEXT PATTERN
bad_peers() {
	printf '%b' "$1" >peers
	refuses "$2" run --peers peers true
}

bad_peer_lines_are_numbered() {
	bad_peers '# one\r\n\r\n192.0.2.1\r\n' 'line 3: .* stands alone'
	bad_peers '192.0.2.1 1\r192.0.2.1 1 2' "line 2: '2' is a field too many"
	bad_peers 'address,qpn' "line 1: 'qpn' is not a QPN"
	bad_peers '192.0.2.1 0x1000000' 'line 1: 0x1000000 is not a QPN'
	bad_peers '192.0.2.256 1' 'line 1: .* not an IPv4 address'
	bad_peers '192.0.2.1:4793 1' 'line 1: .* takes no port'
	bad_peers '192.0.2.0/24 1' 'line 1: .* prefix'
	bad_peers '\xff\xfe1\x009\x00' 'UTF-16'
	bad_peers '# nobody\n' 'lists no peer'
}

# Each run has a job of its own, since one user's processes all share the local device.
local_device_moves_a_file() {
	local target=("${LOCAL[@]}" --job "$BASHPID" --qpn 5 --rkey 6)

	head -c 2500000 /dev/urandom >original
	truncate -s 3M region
	start serve - "$SUET" serve region "${target[@]}"
	"$SUET" put original localhost "${target[@]}" --offset 1k
	"$SUET" get copy localhost "${target[@]}" --offset 0x400 --length 2500000
	cmp original copy
	expect_json "$("$SUET" stat "${LOCAL[@]}" --json)" "any(.processes[]; .pid == $(pid_of serve))"
	stop serve
}

local_device_runs_perf() {
	local job=("${LOCAL[@]}" --job "$BASHPID")

	start perf - "$SUET" perf "${job[@]}"
	expect_json "$("$SUET" perf send-lat localhost "${job[@]}" --iters 10 --check --json)" \
		'.iters == 10 and .errors == 0'
	finish perf
}

check "every command has help" every_command_has_help
check "bad flags are named" bad_flags_are_named
check "senseless tests are refused" senseless_tests_are_refused
check "bad files are named" bad_files_are_named
check "bad lines of a peers file are numbered" bad_peer_lines_are_numbered
check "the local device moves a file" local_device_moves_a_file
check "the local device runs perf" local_device_runs_perf
plan
