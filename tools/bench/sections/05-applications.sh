# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# Debian's LAMMPS and HPC Challenge on two ranks, over sockets, XDP and Open MPI's own TCP.

PATIENCE=$((6 * PATIENCE))
HPL_ORDER=1500

# melt_input CELLS STEPS: a Lennard-Jones melt of 4 atoms to a cell.
melt_input() {
	cat <<-END
		units lj
		atom_style atomic
		lattice fcc 0.8442
		region box block 0 $1 0 $1 0 $1
		create_box 1 box
		create_atoms 1 box
		mass 1 1.0
		velocity all create 1.44 87287 loop geom
		pair_style lj/cut 2.5
		pair_coeff 1 1 1.0 1.0 2.5
		neighbor 0.3 bin
		neigh_modify delay 0 every 20 check no
		fix 1 all nve
		run $2
	END
}

# lammps WAY CELLS STEPS
lammps() {
	mkdir -p "$SCRATCH/root"
	melt_input "$2" "$3" >"$SCRATCH/root/in.melt"
	two_ranks "$1" lmp -in in.melt -log none
	output_of mpi | awk '/^Loop time/ { printf "{\"seconds\":%s}\n", $4 }'
}

# challenge WAY gives a time for each part, or the inverse of its rate.
challenge() {
	mkdir -p "$SCRATCH/root"
	hpcc_input "$SCRATCH/root" "$HPL_ORDER" 1 80
	two_ranks "$1" hpcc
	awk -F = '{ value[$1] = $2 } END { if (value["Success"] == 1)
		printf "{\"hpl\":%g,\"ptrans\":%g,\"fft\":%g,\"random_access\":%g,\"ring\":%g}\n",
			1 / value["HPL_Tflops"], 1 / value["PTRANS_GBs"], 1 / value["MPIFFT_Gflops"],
			1 / value["MPIRandomAccess_GUPs"], value["RandomlyOrderedRingLatency_usec"] }' \
		"$SCRATCH/root/hpccoutf.txt"
}

# each_way NAME PROBE [ARGUMENT...]
each_way() {
	sample "$1_socket" untouched "$2" socket "${@:3}"
	sample "$1_tcp" untouched "$2" tcp "${@:3}"
	sample "$1_xdp" "$2" suet "${@:3}"
}

applications_round() {
	each_way "large_$1" lammps 20 60
	each_way "small_$1" lammps 6 2000
	each_way "hpcc_$1" challenge
}

# against_tcp LABEL SAMPLE KEY SOCKET_TARGET XDP_TARGET
against_tcp() {
	row "$1, sockets" x ".$2_socket.$3 / .$2_tcp.$3" at-most "$4"
	row "$1, XDP" x ".$2_xdp.$3 / .$2_tcp.$3" at-most "$5"
}

for mtu in 1500 9000; do
	bench_pairs "$mtu"
	rounds applications_round "$mtu"
done
bench_path 1500 a b c d
net_loss 0.1
rounds each_way lossy lammps 6 2000

for mtu in 1500 9000; do
	heading "Time against Open MPI's TCP (veth pair, MTU $mtu, offloads on)"
	against_tcp "LAMMPS, 32,000 atoms" "large_$mtu" seconds 1 1.1
	against_tcp "LAMMPS, 864 atoms" "small_$mtu" seconds 0.95 1.25
	against_tcp HPL "hpcc_$mtu" hpl 1 1.25
	against_tcp PTRANS "hpcc_$mtu" ptrans 1 1.25
	against_tcp FFT "hpcc_$mtu" fft 1 1.25
	against_tcp RandomAccess "hpcc_$mtu" random_access 0.9 0.8
	against_tcp "ring latency" "hpcc_$mtu" ring 0.9 0.8
done
heading "The same at 0.1% loss each way (bridge, MTU 1500, no segmentation offload)"
against_tcp "LAMMPS, 864 atoms" lossy seconds 0.5 0.5
