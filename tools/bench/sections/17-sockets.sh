# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# SoftUET over UDP sockets, as an ordinary user, against TCP on the same path.

# What Debian 12's net.core.rmem_max allows.
SMALL_BUFFER=212992

small_buffer() {
	SUET_SOCKET_BUFFER=$SMALL_BUFFER "$@"
}

idle_context() {
	client "$SCRATCH/footprint" open "$DEV" socket
}

# sockets_round MTU
sockets_round() {
	sample "write_$1" unprivileged suet_perf write-bw "$MIB"
	sample "ucx_$1" ucx tcp tag_bw "$MIB" 600
	sample "read_$1" unprivileged suet_perf read-bw "$MIB"
	sample "net_$1" libfabric net "$MIB" 300
	(($1 == 1500)) || return 0
	sample small_write small_buffer unprivileged suet_perf write-bw "$MIB"
	sample small_read small_buffer unprivileged suet_perf read-bw "$MIB"
	sample suet_lat unprivileged suet_perf send-lat 8
	sample ucx_lat ucx tcp tag_lat 8 20000
	sample net_lat libfabric net 8 20000
	sample suet_rate unprivileged suet_perf send-bw 8
	sample ucx_rate ucx tcp tag_bw 8 50000
	sample idle unprivileged idle_context
}

lossy_round() {
	sample lossy_write unprivileged suet_perf write-bw "$MIB"
	sample lossy_ucx ucx tcp tag_bw "$MIB" 60
	sample lossy_read unprivileged suet_perf read-bw "$MIB"
	sample lossy_net libfabric net "$MIB" 15
}

# against_tcp LABEL SAMPLE UCX_SAMPLE LIBFABRIC_SAMPLE TARGET
against_tcp() {
	row "$1" Gbit/s ".$2.gbit_per_s"
	row "$1 / best TCP" x ".$2.gbit_per_s / most((.$3, .$4).gbit_per_s)" at-least "$5"
}

for mtu in 1500 9000; do
	net_remove
	bench_cable a b "$mtu"
	rounds sockets_round "$mtu"
done
bench_path 1500
net_loss 1
rounds lossy_round

for mtu in 1500 9000; do
	heading "1 MiB transfers over sockets (veth pair, MTU $mtu, offloads on)"
	row "UCX $(ucx_version) tcp" Gbit/s ".ucx_$mtu.gbit_per_s"
	row "libfabric net, ping-pong" Gbit/s ".net_$mtu.gbit_per_s"
	for way in write read; do
		against_tcp "$way" "${way}_$mtu" "ucx_$mtu" "net_$mtu" "$( ((mtu == 1500)) && echo 1 || echo 0.85)"
		((mtu == 1500)) && against_tcp "$way, 208 KiB buffer" "small_$way" ucx_1500 net_1500 0.7
	done
done

heading "1 MiB transfers over sockets (bridge, MTU 1500, no segmentation offload, 1% loss each way)"
row "UCX tcp" Gbit/s .lossy_ucx.gbit_per_s
row "libfabric net, ping-pong" Gbit/s .lossy_net.gbit_per_s
for way in write read; do
	against_tcp "$way" "lossy_$way" lossy_ucx lossy_net 1
done

heading "8-byte sends over sockets (veth pair, MTU 1500)"
row "SoftUET, half a round trip" us .suet_lat.mean_us
row "UCX tcp" us .ucx_lat.mean_us
row "libfabric net" us .net_lat.mean_us
row "SoftUET / best TCP" x '.suet_lat.mean_us / least((.ucx_lat, .net_lat).mean_us)' at-most 0.9
row "SoftUET, in batches" M/s '.suet_rate.msgs_per_s / 1e6'
row "UCX tcp" M/s '.ucx_rate.msgs_per_s / 1e6'
row "SoftUET / UCX" x '.suet_rate.msgs_per_s / .ucx_rate.msgs_per_s' at-least 20

heading "An idle context on sockets"
row "memory" MiB .idle.mib at-most 2
row "time to open" ms .idle.ms at-most 10
