#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# Each JSON key that the released command prints is still there, in the same place and of the same type.
. "$(dirname "$0")/common.sh"

# Prints a line for each key of the objects on standard input, as: processes.[].qps.[].qpn number
# Peers differ in their keys, so each is named by its way and direction in place of [].
list_keys() {
	jq -r 'walk(if type == "object" and has("peers") then
			.peers |= (map({key: (.via + if .counters.from_pid then "-from" else "" end), value: .}) |
				from_entries)
		else . end) |
		paths as $path | "\($path | map(strings // "[]") | join(".")) \(getpath($path) | type)"' | sort -u
}

# keys_remain SCENARIO PATTERN... runs the scenario with each build. The patterns are keys that the
# release must show, or else the scenario has missed its purpose.
keys_remain() {
	local pattern missing

	net_pair
	files 64K
	SUET=$OLD/suet "$1" >old.json
	SUET=$NEW/suet "$1" >new.json
	list_keys <old.json >old.keys
	list_keys <new.json >new.keys
	for pattern in "${@:2}"; do expect_match "$(<old.keys)" "$pattern"; done
	missing=$(comm -23 old.keys new.keys)
	[[ -z $missing ]] || fail "today's build lacks: $missing"
}

perf_results() {
	perf send-lat --size 8 --iters 5
	echo "$RESULT"
}

source_results() {
	serve
	drive write-bw --size 1K --iters 5
	stop serve
}

# start_source HOST OPTION...
start_source() {
	spawn source "$1" "$SUET" perf write-bw "$PEER" --dev "$DEV" "${TARGET[@]}" --size 1K --rate 1M \
		--seconds 600 --wait event "${@:2}"
	eventually has_counted b rx_packets 5
}

has_rates() {
	output_of watch | jq -ceRn 'first(inputs | fromjson? | select(.processes != [] and .silent == 0 and
		all(.. | objects | select(has("counters")); has("rates"))))'
}

# watch HOST prints one report in which everything has its rates.
watch() {
	spawn watch "$1" "$SUET" stat --dev "$DEV" --json --watch --interval 0.05
	eventually has_rates
	stop watch
}

end_traffic() {
	stop source KILL || true
	stop serve
}

network_reports() {
	serve
	start_source a
	watch a
	watch b
	end_traffic
}

same_host_reports() {
	serve --local shm
	start_source b
	watch b
	end_traffic
}

check_as_root "perf keeps its keys" keys_remain perf_results '^p99_us number'
check_as_root "perf keeps its keys as a traffic source" keys_remain source_results '^gbit_per_s number'
check_as_root "stat keeps its keys, with a peer on the network" keys_remain network_reports \
	'^xdp.counters.delivered ' 'jobs.*counters\.' 'qps.*rates\.' 'peers.udp.counters.rtt_ns '
check_as_root "stat keeps its keys, with a peer on the same host" keys_remain same_host_reports \
	'peers.shm.counters.to_pid ' 'peers.shm-from.counters.from_pid '
plan
