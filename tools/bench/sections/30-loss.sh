# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# Goodput and latency through a bridge that drops frames at random, in both directions.

LOSSES=(0 1 3 10)

loss_round() {
	local loss

	for loss in "${LOSSES[@]}"; do
		net_loss "$loss"
		sample "suet_$loss" suet_perf write-bw "$MIB"
		((loss == 1 || loss == 10)) && sample "fixed_$loss" suet_perf write-bw "$MIB" --cc none
		# Beyond this, one message can take TCP many seconds.
		((loss <= 1)) || continue
		sample "suet_lat_$loss" suet_perf send-lat 8
		sample "net_$loss" libfabric net "$MIB" $((loss ? 15 : 60))
		sample "ucx_$loss" ucx tcp tag_bw "$MIB" 60
		sample "rxd_$loss" libfabric 'udp;ofi_rxd' "$MIB" $((loss ? 4 : 10))
		((loss)) || continue
		sample net_lat_1 libfabric net 8 200
		sample ucx_lat_1 ucx tcp tag_lat 8 200
		sample rxd_lat_1 libfabric 'udp;ofi_rxd' 8 3000
	done
}

# curve LABEL PREFIX prints the points of one line of the picture.
curve() {
	local loss

	for loss in "${LOSSES[@]}"; do
		summary ".$2_$loss.gbit_per_s" | awk -v OFS='\t' -v label="$1" -v x="$loss" '{ print label, x, $1 }'
	done
}

bench_path 9000
rounds loss_round

heading "1 MiB transfers under random loss each way (bridge, MTU 9000, no segmentation offload)"
for loss in "${LOSSES[@]}"; do
	row "SoftUET write, $loss% loss" Gbit/s ".suet_$loss.gbit_per_s"
done
for loss in 0 1; do
	row "libfabric net, ping-pong, $loss% loss" Gbit/s ".net_$loss.gbit_per_s"
	row "UCX tcp, $loss% loss" Gbit/s ".ucx_$loss.gbit_per_s"
	row "libfabric udp;ofi_rxd, ping-pong, $loss% loss" Gbit/s ".rxd_$loss.gbit_per_s"
done
row "SoftUET at 1% / clean" x '.suet_1.gbit_per_s / .suet_0.gbit_per_s' at-least 0.85
row "SoftUET at 10% / clean" x '.suet_10.gbit_per_s / .suet_0.gbit_per_s' at-least 0.5
for loss in 1 10; do
	row "SoftUET / SoftUET with a fixed window, at $loss%" x ".suet_$loss.gbit_per_s / .fixed_$loss.gbit_per_s"
done
row "SoftUET / best peer, at 1%" x '.suet_1.gbit_per_s / most((.net_1, .ucx_1, .rxd_1).gbit_per_s)' at-least 2

heading "8-byte ping-pong, mean half round trip, 1% loss each way"
row "SoftUET, clean" us .suet_lat_0.mean_us
row "SoftUET" us .suet_lat_1.mean_us
row "libfabric net" us .net_lat_1.mean_us
row "UCX tcp" us .ucx_lat_1.mean_us
row "libfabric udp;ofi_rxd" us .rxd_lat_1.mean_us
row "SoftUET / clean" x '.suet_lat_1.mean_us / .suet_lat_0.mean_us' at-most 1.5
row "SoftUET / best peer" x '.suet_lat_1.mean_us / least((.net_lat_1, .ucx_lat_1, .rxd_lat_1).mean_us)' at-most 0.5

{
	curve SoftUET suet
	curve "libfabric net (TCP)" net
	curve "UCX tcp" ucx
	curve "udp;ofi_rxd" rxd
} | picture goodput-loss "Goodput of 1 MiB transfers against loss (veth, MTU 9000)" "frames lost each way, %" Gbit/s
