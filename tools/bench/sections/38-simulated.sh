# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# The real engine on a simulated 100 Gbit/s leaf and spine. Each round has a seed of its own.

SIMULATE=$BUILD/bench/simulate

simulated_round() {
	local variant

	sample long "$SIMULATE" long nscc "$ROUND"
	sample short "$SIMULATE" short nscc "$ROUND"
	sample one_path "$SIMULATE" short one-path "$ROUND"
	for variant in nscc rccc both no-trimming; do
		sample "incast_${variant/-/_}" "$SIMULATE" incast "$variant" "$ROUND"
	done
	sample dead "$SIMULATE" dead-path nscc "$ROUND"
	sample one_peer "$SIMULATE" peers 1
	sample many_peers "$SIMULATE" peers 10000
}

rounds simulated_round

heading "SIMULATED: permutation of 128 hosts, slowest flow against an ideal that needs no ACKs"
row "sprayed, 16 MiB each" % '.long.of_ideal * 100' at-least 90
row "sprayed, 2 MiB each" % '.short.of_ideal * 100'
row "single-path ECMP, 2 MiB each" % '.one_path.of_ideal * 100'

heading "SIMULATED: 256-to-1 incast, 512 KiB each, time against the ideal"
row "NSCC" x '1 / .incast_nscc.of_ideal' at-most 1.1
row "RCCC" x '1 / .incast_rccc.of_ideal' at-most 1.1
row "both" x '1 / .incast_both.of_ideal' at-most 1.1
row "NSCC, switches that drop instead of trimming" x '1 / .incast_no_trimming.of_ideal'

heading "SIMULATED: one of 8 paths goes dead under full load"
row "last time below 80% of goodput" RTTs .dead.recovery at-most 100
row "goodput 300 round trips later, of the ideal" % '.dead.of_ideal * 100'
row "requests failed, here and above" "" '[.[] | objects | .failed | numbers] | add' at-most 0

heading "SIMULATED: one QP and 10,000 peers"
row "memory for an idle peer, connection open" bytes .many_peers.idle_bytes at-most 1024
row "engine time for a message, one peer" ns .one_peer.ns
row "engine time for a message / one peer's" x '.many_peers.ns / .one_peer.ns' at-most 1.5

"$SIMULATE" windows nscc 0 |
	picture window "NSCC windows as four senders join and leave one port (simulated, 100 Gbit/s)" "time, ms" "window, KiB"
