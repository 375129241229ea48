# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# The other QP types and ways to wait, and what a context costs.

verbs_round() {
	local type

	for type in ru rc ud; do
		sample "$type" suet_perf send-lat 8 --qp "$type"
	done
	sample event suet_perf send-lat 8 --wait event
	sample atomic suet_perf atomic-lat 8
	sample one objects one
	sample many objects many
	sample open client "$BUILD/bench/footprint" open "$DEV" direct
}

bench_pairs 9000
rounds verbs_round

heading "8-byte latency by QP type, median (veth pair, MTU 9000)"
for type in ru rc ud; do
	row "${type^^} send, half round trip" us ".$type.p50_us"
done
row "RU send, sleeping on events" us .event.p50_us
row "fetch-add, round trip" us .atomic.p50_us

heading "A direct context"
row "time to open" ms .open.ms
row "memory" MiB .open.mib at-most 32
row "CPU while waiting" % .open.idle_percent at-most 1
row "write with 4,096 QPs and 65,536 regions / with one" x '.many.using_one_us / .one.using_one_us' at-most 1.1
row "the same, going through them all in turn" x '.many.using_all_us / .one.using_all_us' at-most 1.1
