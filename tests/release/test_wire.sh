#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# The release and today's build, on two hosts.
. "$(dirname "$0")/common.sh"

# exchange TEST [OPTION...] has perf verify every byte.
exchange() {
	start perf b "$SERVER/suet" perf --dev "$DEV"
	RESULT=$(on a "$CLIENT/suet" perf "$1" "$PEER" --dev "$DEV" --json --check "${@:2}")
	finish perf
	expect_json "$RESULT" '.errors == 0 and .iters > 0'
}

# over_veth TEST [OPTION...]
over_veth() {
	net_pair 9000
	exchange "$@"
}

file_crosses() {
	net_pair
	files 1000001
	SUET=$SERVER/suet serve
	SUET=$CLIENT/suet round_trip
}

loss_is_repaired() {
	net_path
	net_loss 5
	exchange send-bw --size 3000 --iters 300
	expect_json "$RESULT" '.retransmits > 0'
}

# Without --size, perf tries sizes from 8 bytes to 1 MiB.
in_both_roles check_as_root "sends" over_veth send-lat --iters 3
in_both_roles check_as_root "packed sends" over_veth send-bw --size 8 --iters 1000
in_both_roles check_as_root "writes" over_veth write-lat --iters 3
in_both_roles check_as_root "chained writes" over_veth chain-lat --size 100 --iters 3
in_both_roles check_as_root "reads" over_veth read-lat --iters 3
in_both_roles check_as_root "atomics" over_veth atomic-lat --iters 20
in_both_roles check_as_root "RC sends" over_veth send-lat --qp rc --size 20K --iters 3
in_both_roles check_as_root "UD sends" over_veth send-lat --qp ud --size 1K --iters 3
in_both_roles check_as_root "a file, written and read back" file_crosses
in_both_roles check_as_root "sends under loss" loss_is_repaired
plan
