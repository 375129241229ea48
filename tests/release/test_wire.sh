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

# The release has no sockets, and ignores the variable.
over_sockets() {
	SUET_ATTACH=socket "$@"
}

beside_the_holder() {
	net_pair
	files 1K
	start holder "$1" "$NEW/suet" serve original --dev "$DEV" --qpn 0x20 --attach socket
}

old_client_is_refused_by_a_further_port() {
	beside_the_holder b
	SUET=$NEW/suet serve --attach socket
	SUET=$OLD/suet expect_failure 'no such (QP|process)' put original
	SUET=$NEW/suet has_counted b drop_other_port 1
}

further_port_says_why_it_misses_an_old_server() {
	beside_the_holder a
	SUET=$OLD/suet serve
	SUET=$NEW/suet expect_failure 'has UDP port 4793, so this one cannot reach SoftUET 0.1' \
		put original --attach socket --timeout 0.5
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
in_both_roles check_as_root "a file, over sockets" over_sockets file_crosses
in_both_roles check_as_root "sends over sockets" over_sockets over_veth send-lat --iters 3
in_both_roles check_as_root "RC sends over sockets" over_sockets over_veth send-lat --qp rc --size 20K --iters 3
in_both_roles check_as_root "UD sends over sockets" over_sockets over_veth send-lat --qp ud --size 1K --iters 3
check_as_root "an old client is refused by a further port" old_client_is_refused_by_a_further_port
check_as_root "a further port says why it misses an old server" further_port_says_why_it_misses_an_old_server
plan
