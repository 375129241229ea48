#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# The release and today's build on one host, where they either work together or say why not.
. "$(dirname "$0")/common.sh"

MISMATCH='(another|this|different) (version|release)|versions differ'
# Longer than a case waits, so that a failure by time-out counts as a hang.
NO_TIMEOUT=(--timeout $((2 * PATIENCE)))

# works_or_names_the_version HOST COMMAND... sets $WORKED if the command succeeded.
works_or_names_the_version() {
	local status=0

	spawn client "$@"
	finish client || status=$?
	WORKED=$((status == 0))
	((WORKED)) && return
	expect_equal "$status" 1
	expect_match "$(output_of client)" "$MISMATCH"
}

# The released command does not print the log, where its library names the mismatch on a channel.
over_a_channel() {
	[[ $CLIENT == "$OLD" ]] && MISMATCH+='|peer unreachable'
	"$@"
}

# put_original HOST COMMAND... completes a command line that ends with suet.
put_original() {
	works_or_names_the_version "$@" put original "$PEER" --dev "$DEV" "${TARGET[@]}" "${NO_TIMEOUT[@]}"
	((!WORKED)) || cmp original region
}

# The checkout may be closed to other users, so they run copies.
prepare() {
	net_pair
	files 300K
	cp "$SERVER/suet" server
	cp "$CLIENT/suet" client
}

xdp_object() {
	prepare
	SUET=./client serve
	truncate -s 1K other
	start first a ./server serve other --dev "$DEV" --job 2
	put_original a ./client
	stop first
}

inherited_job() {
	prepare
	SUET=./client serve --job 7
	put_original a ./server run --dev "$DEV" --job 7 --user nobody -- ./client
}

job_on_a_socket() {
	prepare
	SUET=./client serve --job 7
	start job a ./server job --dev "$DEV" --job 7 --user nobody
	put_original a setpriv --reuid=nobody --regid=nogroup --clear-groups ./client
	stop job
}

# The server must outlive a client that it refuses, and go on serving its own version.
own_address() {
	prepare
	SUET=./server serve
	put_original b ./client
	on b ./server put original "$PEER" --dev "$DEV" "${TARGET[@]}"
	cmp original region
}

# local_device BACK_END TEST
local_device() {
	net_host a
	start perf a "$SERVER/suet" perf --dev local --local "$1"
	works_or_names_the_version a "$CLIENT/suet" perf "$2" 127.0.0.1 --dev local --local "$1" \
		--iters 3 --check --json "${NO_TIMEOUT[@]}"
	((!WORKED)) || expect_json "$(output_of client)" '.errors == 0 and .iters > 0'
}

log_names_the_version() {
	local address qpn

	"${CC:-cc}" -shared -fPIC -I"$ROOT/include" "$ROOT/tests/release/print_log.c" -o print_log.so
	net_host a
	start server a "$SERVER/examples/ru_pingpong" local
	read -r _ address qpn < <(output_of server)
	works_or_names_the_version a env LD_PRELOAD="$PWD/print_log.so" \
		"$CLIENT/examples/ru_pingpong" local "$address" "$qpn"
	((!WORKED)) || expect_match "$(output_of client)" '^1000 round trips$'
}

in_both_roles check_as_root "an attached XDP object" xdp_object
in_both_roles check_as_root "a job from suet run" inherited_job
in_both_roles check_as_root "a job from suet job" job_on_a_socket
in_both_roles check_as_root "a channel to the interface's own address" over_a_channel own_address
in_both_roles check_as_root "sends by shm" over_a_channel local_device shm send-lat
in_both_roles check_as_root "reads by cma" over_a_channel local_device cma read-lat
in_both_roles check_as_root "a channel between programs that print the log" log_names_the_version
plan
