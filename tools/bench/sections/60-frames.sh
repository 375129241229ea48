# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# What goes under one message a frame: chains, packed messages and reads served inside XDP.

chain_round() {
	local test

	for test in lat bw; do
		sample "chain_${test}_$1" suet_perf "chain-$test" 128 --pieces 128
		sample "apart_${test}_$1" suet_perf "chain-$test" 128 --pieces 128 --unchained
	done
}

# chain_section MTU GAIN CUT
chain_section() {
	bench_pairs "$1"
	rounds chain_round "$1"
	heading "128 scattered pieces of 128 bytes (veth pair, MTU $1)"
	row "chained, bandwidth" Gbit/s ".chain_bw_$1.gbit_per_s"
	row "chained, delay" us ".chain_lat_$1.p50_us"
	row "bandwidth / unchained" x ".chain_bw_$1.gbit_per_s / .apart_bw_$1.gbit_per_s" at-least "$2"
	row "delay cut by" % "100 - 100 * .chain_lat_$1.p50_us / .apart_lat_$1.p50_us" at-least "$3"
}

frames_round() {
	sample packed suet_perf send-bw 8
	sample ucx_rate untouched ucx tcp tag_bw 8 30000
	sample packed_lat suet_perf send-lat 8
	sample unpacked_lat suet_perf send-lat 8 --no-pack
	sample engine_read suet_perf read-lat 64
	sample xdp_read suet_perf read-lat 64 --offload
	sample ucx_get untouched ucx tcp ucp_get 64 1000 -O 1
}

chain_section 1500 6 80
chain_section 9000 15 90
rounds frames_round

heading "Packed 8-byte sends (MTU 9000)"
row "SoftUET" M/s '.packed.msgs_per_s / 1e6'
row "SoftUET / UCX tcp" x '.packed.msgs_per_s / .ucx_rate.msgs_per_s' at-least 20
row "ping-pong latency / without packing" x '.packed_lat.p50_us / .unpacked_lat.p50_us' at-most 1.05

heading "64-byte reads, median round trip"
row "served inside XDP" us .xdp_read.p50_us
row "served by the engine" us .engine_read.p50_us
row "UCX $(ucx_version) tcp get" us .ucx_get.p50_us
row "XDP / engine" x '.xdp_read.p50_us / .engine_read.p50_us' at-most 0.8
row "XDP / UCX" x '.xdp_read.p50_us / .ucx_get.p50_us' at-most 0.4
