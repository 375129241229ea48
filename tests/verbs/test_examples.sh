#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck source=tests/rig/rig.sh
. "$(dirname "$0")/../rig/rig.sh"

EXAMPLES=$BUILD/examples
LAUNCHER=()

# run_client EXAMPLE runs a client of the server, and leaves what it printed in $CLIENT.
run_client() {
	local address number

	read -r _ address number < <(output_of server)
	spawn client "$CLIENT_HOST" "${LAUNCHER[@]}" "$EXAMPLES/$1" "$DEVICE" "$address" "$number"
	finish client
	CLIENT=$(output_of client)
}

run_both() {
	start server "$SERVER_HOST" "${LAUNCHER[@]}" "$EXAMPLES/$1" "$DEVICE"
	run_client "$1"
}

ru_pingpong() {
	run_both ru_pingpong
	finish server
	expect_equal "$CLIENT" "1000 round trips"
}

derived_key() {
	run_both derived_key
	finish server
	expect_match "$CLIENT" "^write at 60: .*range"
	expect_match "$CLIENT" "^write at 0: done"
	expect_match "$CLIENT" "^write at 8: .*key"
	expect_match "$(output_of server)" "the guest wrote: hello$"
}

# Far from the top and bottom, the plate behaves as one row of 12 cells, which awk can compute.
halo() {
	local expected

	expected=$(awk 'BEGIN { t[0] = 100
		for (step = 0; step < 100; step++) {
			for (x = 1; x <= 12; x++) u[x] = (2 * t[x] + t[x - 1] + t[x + 1]) / 4
			for (x = 1; x <= 12; x++) t[x] = u[x]
		}
		printf "%.3f", t[10] }')
	run_both halo
	finish server
	expect_equal "$CLIENT" "$expected degrees in the middle"
}

key_value() {
	run_both key_value
	finish server
	expect_equal "$CLIENT" $'Nepal: Kathmandu\nNorway: Oslo\nAtlantis: not found'
	[[ $DEVICE == local ]] || expect_match "$(output_of server)" "served by XDP"
}

rc_echo() {
	run_both rc_echo
	run_client rc_echo
	expect_equal "$CLIENT" $'established\nlast echo: round 100\ndisconnected'
	eventually has_printed server disconnected
}

locally() {
	SERVER_HOST=- CLIENT_HOST=- DEVICE=local "$@"
}

across_veth() {
	net_pair
	SERVER_HOST=b CLIENT_HOST=a DEVICE=$DEV "$@"
}

# The build may lie where other users cannot read it.
without_privilege() {
	mkdir examples
	cp "$EXAMPLES/$1" examples
	cp "$BUILD"/libsuet.so.* .
	EXAMPLES=$SCRATCH/examples LAUNCHER=("$SUET" run --dev "$DEV" --job 7 --user nobody --)
	across_veth "$1"
}

for example in ru_pingpong derived_key halo key_value rc_echo; do
	check "$example runs on the local device" locally $example
	check_as_root "$example runs across veth" across_veth $example
done
check_as_root "key_value runs without privilege" without_privilege key_value
check_as_root "rc_echo runs without privilege" without_privilege rc_echo
SUET_STRICT=1 check "derived_key keeps to what hardware offers" locally derived_key
SUET_CHAOS=1 check "halo assumes no order" locally halo
plan
