# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# SoftUET's own rows of the other sections, with today's build and the last release in turn.

TOLERANCE_PERCENT=5

declare -A BUILDS=([new]=$BUILD)
BUILDS[old]=$("$ROOT/scripts/build-release" bench) || fail "There is no release to compare with."

# with_build old|new PROBE...
with_build() {
	use_build "${BUILDS[$1]}"
	"${@:2}"
}

# Runs a program of the build in use.
bench_program() {
	client "$BUILD/bench/$1" "${@:2}"
}

# sample_both NAME KEY PROBE... alternates the order, since the second run may find warmer caches.
sample_both() {
	local order=(old new) build

	[[ $1 =~ $ONLY ]] || return 0
	((ROUND % 2)) && order=(new old)
	for build in "${order[@]}"; do
		ONLY='' sample "$1_$build" with_build "$build" "${@:3}"
	done
}

# print_ratio NAME KEY ...
print_ratio() {
	local old=.$1_old.$2 new=.$1_new.$2

	[[ $1 =~ $ONLY ]] || return 0
	[[ -z $TITLE ]] || heading "$TITLE"
	TITLE=''
	awk -v name="$1" -v key="$2" -v tolerance="$TOLERANCE_PERCENT" \
		-v old="$(summary "$old")" -v new="$(summary "$new")" '
		function short(x) { return sprintf(x >= 100 ? "%.0f" : x >= 10 ? "%.1f" : "%.3f", x) }
		!NF { printf "  %-22s no result\n", name; exit }
		{
			worse_by = key ~ /_per_s$/ ? 1 - $1 : $1 - 1
			printf "  %-22s %-13s %9s %9s %7.3f  %.2f to %.2f%s\n", name, key, short(old + 0),
				short(new + 0), $1, $2, $3, (worse_by * 100 > tolerance ? "  WORSE" : "")
		}' <<<"$(summary "$new / $old")" >"$SCRATCH/row"
	tee -a "$SCRATCH/rows" <"$SCRATCH/row"
}

# compare TITLE ROWS [ARGUMENT...]: ROWS is a function that calls `$ROW NAME KEY PROBE...` for each row.
# A KEY that ends in _per_s is a rate, and every other is a cost.
compare() {
	local TITLE=$1

	ROW=sample_both rounds "${@:2}"
	ROW=print_ratio "${@:2}"
}

# veth_rows MTU
veth_rows() {
	$ROW "lat_$1" p50_us suet_perf send-lat 8
	$ROW "rate_$1" msgs_per_s suet_perf send-bw 8 --no-pack
	$ROW "write_$1" gbit_per_s suet_perf write-bw "$MIB"
	$ROW "read_$1" gbit_per_s suet_perf read-bw "$MIB"
	$ROW "chain_lat_$1" p50_us suet_perf chain-lat 128 --pieces 128
	$ROW "chain_bw_$1" gbit_per_s suet_perf chain-bw 128 --pieces 128
}

verbs_rows() {
	$ROW packed msgs_per_s suet_perf send-bw 8
	$ROW rc_lat p50_us suet_perf send-lat 8 --qp rc
	$ROW ud_lat p50_us suet_perf send-lat 8 --qp ud
	$ROW event_lat p50_us suet_perf send-lat 8 --wait event
	$ROW atomic_lat p50_us suet_perf atomic-lat 8
	$ROW engine_read_lat p50_us suet_perf read-lat 64
	$ROW xdp_read_lat p50_us suet_perf read-lat 64 --offload
	$ROW many_objects using_all_us objects many
	$ROW context_memory mib bench_program footprint open "$DEV" direct
}

function_rows() {
	$ROW function_lat p50_us as_functions suet_perf send-lat 8
	$ROW function_write gbit_per_s as_functions suet_perf write-bw "$MIB"
}

same_host_rows() {
	local back_end

	$ROW host_lat mean_us on_one_host suet_perf send-lat 8
	$ROW host_pingpong_1m mean_us on_one_host suet_perf send-lat "$MIB"
	for back_end in auto shm cma; do
		$ROW "host_write_$back_end" gbit_per_s on_one_host both_ends "--local $back_end" suet_perf write-bw "$MIB"
	done
}

simulated_rows() {
	$ROW sim_one_peer ns bench_program simulate peers 1
	$ROW sim_many_peers ns bench_program simulate peers 10000
	$ROW sim_idle_peer idle_bytes bench_program simulate peers 10000
}

mpi_rows() {
	$ROW fi_pingpong mean_us libfabric suet 8 50000
	$ROW mpi_8 mean_us netpipe suet 8 10000
	$ROW mpi_1m gbit_per_s netpipe suet "$MIB" 40
}

# with_loss PERCENT PROBE...
with_loss() {
	net_loss "$1"
	"${@:2}"
}

loss_rows() {
	local loss

	for loss in 1 3 10; do
		$ROW "loss_${loss}_write" gbit_per_s with_loss "$loss" suet_perf write-bw "$MIB"
	done
	$ROW loss_1_lat mean_us with_loss 1 suet_perf send-lat 8
	$ROW loss_1_mpi_8 mean_us with_loss 1 netpipe suet 8 5000
}

: >"$SCRATCH/rows"
printf '\n  %-22s %-13s %9s %9s %7s  %s\n' row figure release today ratio range
bench_pairs 1500
compare "A veth pair, MTU 1500" veth_rows 1500
bench_pairs 9000
compare "A veth pair, MTU 9000" veth_rows 9000
compare "Other operations (MTU 9000)" verbs_rows
compare "Between two functions (MTU 9000)" function_rows
compare "On one host" same_host_rows
compare "SIMULATED: engine time for a message, and memory for a peer" simulated_rows
compare "libfabric and MPI (MTU 9000)" mpi_rows
bench_path 9000
compare "Random loss each way, in percent (bridge, MTU 9000)" loss_rows

[[ -s $SCRATCH/rows ]] || fail "No row's name matches $ONLY."
heading "$(grep -c WORSE "$SCRATCH/rows") of $(wc -l <"$SCRATCH/rows") rows are more than $TOLERANCE_PERCENT% worse than the release."
