# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# Paths that are no private fabric: one shared with TCP, a long one, and a slow port with many senders.

# Congestion control takes seconds to settle.
STREAM_SECONDS=${STREAM_SECONDS:-8}
# For so many seconds CUBIC has the port to itself, and is not measured.
HEAD_START=0
TARGET=(--qpn 1 --rkey 1)
CROWD=(a {c..l} {n..z})

serve_sink() {
	truncate -s "$MIB" "$SCRATCH/sink"
	start server b "$SUET" serve "$SCRATCH/sink" --dev "$DEV" "${TARGET[@]}"
}

# Both streams sleep, since they and the network have two cores between them.
start_suet_stream() {
	serve_sink
	spawn suet a "$SUET" perf write-bw "$(address b)" --dev "$DEV" "${TARGET[@]}" --size 1M \
		--seconds "$STREAM_SECONDS" --wait event --json
}

suet_rate() {
	finish suet || fail "$(output_of suet)"
	stop server
	output_of suet | grep '^{' | jq '.gbit_per_s * 1000'
}

start_cubic_stream() {
	local port

	port=$(fresh_port)
	spawn iperf b iperf3 --server --one-off --port "$port" --forceflush
	eventually has_printed iperf listening
	spawn cubic c iperf3 --client "$(address b)" --port "$port" --congestion cubic \
		--omit "$HEAD_START" --time "$STREAM_SECONDS" --json
	sleep "$HEAD_START"
}

cubic_rate() {
	finish cubic || fail "$(output_of cubic)"
	output_of cubic | jq '.end.sum_received.bits_per_second / 1e6'
}

# streams KIND... runs them side by side.
streams() {
	local kind

	for kind in "$@"; do "start_${kind}_stream"; done
	for kind in "$@"; do
		"${kind}_rate" >"$SCRATCH/rate"
		echo "{\"$kind\":$(<"$SCRATCH/rate")}" >>"$SCRATCH/rates"
	done
	jq -cs add "$SCRATCH/rates"
	rm "$SCRATCH/rates"
}

# in_crowd has each host put a file at once.
in_crowd() {
	local host finished=0 began=$EPOCHREALTIME

	head -c "$MIB" /dev/urandom >"$SCRATCH/file"
	serve_sink
	for host in "${CROWD[@]}"; do
		spawn "$host" "$host" "$SUET" put "$SCRATCH/file" "$(address b)" --dev "$DEV" "${TARGET[@]}"
	done
	for host in "${CROWD[@]}"; do
		PATIENCE=90 POLL_INTERVAL=0.2 finish "$host" && ((++finished))
	done
	stop server
	jq -cn "{finished: $finished, seconds: ($EPOCHREALTIME - $began)}"
}

beside_tcp_round() {
	local queue

	for queue in 2mb 128kb; do
		net_rate b 1gbit "$queue" 32kb
		sample "beside_$queue" over_sockets streams suet cubic
		sample "xdp_beside_$queue" streams suet cubic
		HEAD_START=2 sample "behind_$queue" over_sockets streams cubic suet
	done
}

long_round() {
	local loss

	for loss in 0 0.1; do
		net_loss "$loss"
		sample "long_${loss/./_}" over_sockets streams suet
		sample "long_cubic_${loss/./_}" streams cubic
	done
}

crowd_round() {
	sample crowd over_sockets in_crowd
}

bench_path 1500 a b c
rounds beside_tcp_round
net_rate b 1gbit 2mb 32kb
net_delay 50
rounds long_round
bench_path 1500 b "${CROWD[@]}"
net_rate b 10mbit 64kb 4kb
rounds crowd_round

heading "Beside one CUBIC stream, through a 1 Gbit/s tbf port (MTU 1500), as a share of both"
for sample in {beside,xdp_beside,behind}_{2mb,128kb}; do
	way=sockets
	[[ $sample == xdp_* ]] && way=XDP
	[[ $sample == behind_* ]] && way="sockets, starting later"
	row "SoftUET by $way, with a queue of ${sample##*_}" % ".$sample | 100 * .suet / (.suet + .cubic)" at-least 30
	row "CUBIC beside it" % ".$sample | 100 * .cubic / (.suet + .cubic)" at-least 30
	row "both together" Mbit/s ".$sample | .suet + .cubic"
done

heading "A round trip of 50 ms, through the same port with a queue of 2mb, over sockets"
row "SoftUET" Mbit/s .long_0.suet
row "SoftUET / CUBIC" x '.long_0.suet / .long_cubic_0.cubic' at-least 0.9
row "SoftUET at 0.1% loss" Mbit/s .long_0_1.suet
row "SoftUET / CUBIC at 0.1% loss" x '.long_0_1.suet / .long_cubic_0_1.cubic' at-least 1

heading "${#CROWD[@]} hosts each put 1 MiB into a 10 Mbit/s port with a queue of 64kb"
row "transfers that finish" "" .crowd.finished at-least ${#CROWD[@]}
row "time for all" s .crowd.seconds
