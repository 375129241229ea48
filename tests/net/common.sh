# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# What the tests of the suet command share. Host b is the target, and host a the initiator.
# shellcheck source=tests/rig/rig.sh
. "$(dirname "${BASH_SOURCE[0]}")/../rig/rig.sh"

PEER=$(address b)
TARGET=(--qpn 0x10 --rkey 0x5eed)
# shellcheck disable=SC2034 # for the tests
AS_NOBODY=(setpriv --reuid=nobody --regid=nogroup --clear-groups)

# files SIZE makes "original", of random bytes, and "region", of as many zeros.
files() {
	head -c "$1" /dev/urandom >original
	truncate -s "$1" region
}

# by WAY CASE ARGUMENT...
by() {
	export SUET_ATTACH=$1
	"${@:2}"
}

# keep_program_attached HOST, as the unit suet-xdp@ does.
keep_program_attached() {
	on "$1" ip link set dev "$DEV" xdpdrv obj "$BUILD/suet_xdp.o" sec xdp.frags
}

needs_trains() {
	[[ $(on a ethtool -k "$DEV") == *'tx-checksumming: on'* ]] ||
		skip "the device has no checksum offload, without which older kernels refuse trains"
}

needs_shared_interface() {
	[[ -z ${NET_ZERO_COPY-} ]] || skip "zero-copy has an interface to itself"
}

serve() {
	start serve b "$SUET" serve region --dev "$DEV" "${TARGET[@]}" "$@"
}

# put FILE [OPTION...]
put() {
	on a "$SUET" put "$1" "$PEER" --dev "$DEV" "${TARGET[@]}" "${@:2}"
}

# get FILE LENGTH [OPTION...]
get() {
	on a "$SUET" get "$1" "$PEER" --dev "$DEV" "${TARGET[@]}" --length "${@:2}"
}

# round_trip [OPTION...] writes the original into the region, and reads it back.
round_trip() {
	put original "$@"
	cmp original region
	get copy "$(stat -c %s original)" "$@"
	cmp original copy
}

# drive TEST [OPTION...] runs suet perf against suet serve.
drive() {
	on a "$SUET" perf "$1" "$PEER" --dev "$DEV" "${TARGET[@]}" --json "${@:2}"
}

# perf TEST [OPTION...] runs a client against a new server, and leaves its JSON in $RESULT.
perf() {
	start perf b "$SUET" perf --dev "$DEV"
	RESULT=$(on a "$SUET" perf "$1" "$PEER" --dev "$DEV" --json "${@:2}")
	finish perf
	expect_json "$RESULT" '.errors == 0 and .iters > 0 and .p50_us > 0 and .p99_us >= .p50_us'
}

# stat_of HOST
stat_of() {
	on "$1" "$SUET" stat --dev "$DEV" --json
}

# counter HOST NAME adds up a counter over XDP and the host's processes.
counter() {
	stat_of "$1" | jq "[.xdp, .processes[] | .counters.$2 // 0] | add"
}

# has_counted HOST NAME LEAST
has_counted() {
	(($(counter "$1" "$2") >= $3))
}

has_xdp_program() {
	[[ $(on "$1" ip link show "$DEV") == *xdp* ]]
}

is_bare() {
	! has_xdp_program "$1" && [[ $(on "$1" ip -br link) != *suet[0-9]* ]]
}

# The checkout may be closed to other users, so they run a copy.
share_command() {
	cp "$SUET" "$SCRATCH/suet"
	SUET=$SCRATCH/suet
}
