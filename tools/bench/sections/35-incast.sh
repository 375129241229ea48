# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# Four senders into one slow port whose short queue drops, with no ECN.

SENDERS=(a c d e)
QUEUE=${QUEUE:-128kb}
INCAST_SECONDS=2

# Prints the packets that have left the port, and those that it has dropped.
port_counts() {
	on m tc -s -j qdisc show dev port-b | jq -r '.[0] | "\(.packets) \(.drops)"'
}

# incast [OPTION...]
incast() {
	local host target=(--qpn 1 --rkey 1) sent_before dropped_before sent dropped

	truncate -s "$MIB" "$SCRATCH/sink"
	start server b "$SUET" serve "$SCRATCH/sink" --dev "$DEV" "${target[@]}"
	read -r sent_before dropped_before < <(port_counts)
	for host in "${SENDERS[@]}"; do
		spawn "$host" "$host" "$SUET" perf write-bw "$(address b)" --dev "$DEV" "${target[@]}" \
			--size 64K --seconds "$INCAST_SECONDS" --json "$@"
	done
	sleep "$INCAST_SECONDS"
	for host in "${SENDERS[@]}"; do
		finish "$host" || fail "$(output_of "$host")"
	done
	read -r sent dropped < <(port_counts)
	stop server
	for host in "${SENDERS[@]}"; do
		output_of "$host" | grep '^{' | tail -n 1
	done | jq -cs --argjson offered $((sent - sent_before + dropped - dropped_before)) '
		map(.gbit_per_s) as $rates | ($rates | add) as $total | {
			gbit_per_s: $total,
			jain: ($total * $total / length / ($rates | map(. * .) | add)),
			resent: ((map(.retransmits) | add) / $offered),
		}'
}

incast_round() {
	sample nscc incast
	((ROUND)) || sample fixed incast --cc none
}

bench_path 9000 b "${SENDERS[@]}"
net_rate b 1gbit "$QUEUE" 32kb
rounds incast_round

heading "4 senders into one 1 Gbit/s tbf port with a queue of $QUEUE (MTU 9000)"
row "goodput, of the link" % '.nscc.gbit_per_s * 100' at-least 90
row "Jain fairness" % '.nscc.jain * 100' at-least 95
row "packets resent" % '.nscc.resent * 100' at-most 2
row "packets resent with a fixed window" % '.fixed.resent * 100'
