# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# The same binaries over our provider and over TCP: fi_pingpong, and NetPIPE on Open MPI.

clean_round() {
	sample api_8 suet_perf send-lat 8
	sample pingpong_suet libfabric suet 8 50000
	sample pingpong_net untouched libfabric net 8 20000
	sample mpi_suet_8 netpipe suet 8 10000
	sample mpi_tcp_8 untouched netpipe tcp 8 5000
	sample api_1m suet_perf send-lat "$MIB"
	sample mpi_suet_1m netpipe suet "$MIB" 40
	sample mpi_tcp_1m untouched netpipe tcp "$MIB" 40
}

# NetPIPE keeps its best trial, so each must be long enough to meet the loss of a last packet.
lossy_round() {
	sample lossy_suet_8 netpipe suet 8 5000
	sample lossy_tcp_8 netpipe tcp 8 200
	sample lossy_suet_1m netpipe suet "$MIB" 100
	sample lossy_tcp_1m netpipe tcp "$MIB" 100
}

bench_pairs 9000
rounds clean_round
bench_path 9000
net_loss 1
rounds lossy_round

heading "fi_pingpong, 8 bytes, mean half round trip (veth, MTU 9000)"
row "SoftUET's own API" us .api_8.mean_us
row "provider suet" us .pingpong_suet.mean_us
row "provider net" us .pingpong_net.mean_us
row "suet / own API" x '.pingpong_suet.mean_us / .api_8.mean_us' at-most 1.15
row "suet / net" x '.pingpong_suet.mean_us / .pingpong_net.mean_us' at-most 0.8

heading "NetPIPE on Open MPI (veth, MTU 9000)"
row "8 bytes, SoftUET" us .mpi_suet_8.mean_us
row "8 bytes, TCP" us .mpi_tcp_8.mean_us
row "8 bytes, SoftUET / TCP" x '.mpi_suet_8.mean_us / .mpi_tcp_8.mean_us' at-most 0.8
row "1 MiB, SoftUET" Gbit/s .mpi_suet_1m.gbit_per_s
row "1 MiB, TCP with segmentation offload" Gbit/s .mpi_tcp_1m.gbit_per_s
row "1 MiB, speed against our own API's ping-pong" x '.api_1m.mean_us / .mpi_suet_1m.mean_us' at-least 0.85

heading "NetPIPE on Open MPI, 1% loss each way (bridge, MTU 9000, no segmentation offload)"
row "8 bytes, SoftUET" us .lossy_suet_8.mean_us
row "8 bytes, TCP" us .lossy_tcp_8.mean_us
row "8 bytes, speed against TCP" x '.lossy_tcp_8.mean_us / .lossy_suet_8.mean_us' at-least 10
row "1 MiB, SoftUET" Gbit/s .lossy_suet_1m.gbit_per_s
row "1 MiB, TCP" Gbit/s .lossy_tcp_1m.gbit_per_s
row "1 MiB, speed against TCP" x '.lossy_suet_1m.gbit_per_s / .lossy_tcp_1m.gbit_per_s' at-least 3
