# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# Four senders into one slow port whose short queue drops, with no ECN.

SENDERS=(a c d e)
QUEUE=${QUEUE:-128kb}

# Prints the packets that have left the port, and those that it has dropped.
port_counts() {
	on m tc -s -j qdisc show dev port-b | jq -r '.[0] | "\(.packets) \(.drops)"'
}

# Prints the time, and the payload bits that have left the port if all its frames were full.
port_payload() {
	on m tc -s -j qdisc show dev port-b | jq -c '[now, .[0].bytes * 8 * 8192 / 8294]'
}

# incast [OPTION...]
incast() {
	local host target=(--qpn 1 --rkey 1) sent_before dropped_before sent dropped early late

	truncate -s "$MIB" "$SCRATCH/sink"
	start server b "$SUET" serve "$SCRATCH/sink" --dev "$DEV" "${target[@]}"
	read -r sent_before dropped_before < <(port_counts)
	for host in "${SENDERS[@]}"; do
		spawn "$host" "$host" "$SUET" perf write-bw "$(address b)" --dev "$DEV" "${target[@]}" \
			--size 64K --seconds 2 --json "$@"
	done
	# The senders start at different times, so their own rates can add up to more than the link.
	sleep 0.6
	early=$(port_payload)
	sleep 1.2
	late=$(port_payload)
	for host in "${SENDERS[@]}"; do
		finish "$host" || fail "$(output_of "$host")"
	done
	read -r sent dropped < <(port_counts)
	stop server
	for host in "${SENDERS[@]}"; do
		output_of "$host" | grep '^{' | tail -n 1
	done | jq -cs --argjson offered $((sent - sent_before + dropped - dropped_before)) \
		--argjson early "$early" --argjson late "$late" '
		map(.gbit_per_s) as $rates | ($rates | add) as $total | {
			gbit_per_s: ([$total, ($late[1] - $early[1]) / ($late[0] - $early[0]) / 1e9] | min),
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
