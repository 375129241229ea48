#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# What the suet command tells an operator, beyond the plain cases of tests/net.
. "$(dirname "$0")/../net/common.sh"

# has_reported FILTER: the jq filter is true of a whole line that the watcher has printed.
has_reported() {
	output_of watch | jq -eRn "any(inputs | fromjson?; $1)" >/dev/null
}

watch_shows_rates() {
	net_pair
	files 64K
	serve
	spawn source a "$SUET" perf write-bw "$PEER" "${TARGET[@]}" --size 1K --rate 1M --seconds 60 --wait event
	eventually has_counted b rx_packets 5
	spawn watch a "$SUET" stat --json --interval 0.05
	spawn text b "$SUET" stat --watch --interval 0.05
	eventually has_reported '.xdp.rates.delivered > 0 and .processes[0].peers[0].rates.packets > 0'
	eventually has_printed text '^ +rx_packets +[0-9]+ +[0-9.]+/s$'
	stop watch
	stop text
	expect_json "$(output_of watch | sed -n 1p)" '[.. | .rates? // empty] == []'
	expect_json "$(output_of watch)" '[.. | .rates? // empty | keys[] | select(test("rtt|window$|memory|mtu$"))] -
		["drop_out_of_window"] == []'
	# Reports lie the interval apart at least, which bounds the rate.
	# shellcheck disable=SC2016 # for jq
	expect_json "$(output_of watch | jq -s '[.[].xdp]')" '[range(1; length) as $i | .[$i - 1:$i + 1] |
		{grew: (.[1].counters.tx_frame_bytes - .[0].counters.tx_frame_bytes), rate: .[1].rates.tx_frame_bytes}] |
		all((.grew > 0) == (.rate > 0) and .rate <= .grew / 0.05)'
}

every_drop_is_documented() {
	local name names

	net_pair
	files 1K
	serve
	names=$(stat_of b | jq -r '[.. | .counters? // empty | keys[] | select(test("^drop_"))] | unique[]')
	expect_match "$names" '^drop_bad_key$'
	for name in $names; do
		grep -qF "\`$name\`" "$ROOT/docs/command.md" || fail "docs/command.md lacks $name"
	done
}

info_shows() {
	on a "$SUET" info --dev local | grep -E "$1"
}

root_sees_another_users_local_peers() {
	local user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)

	share_command
	net_host a
	start server a "${user[@]}" "$SUET" perf --dev local
	expect_failure 'QPN 0xffe is taken.*--qpn' on a "${user[@]}" "$SUET" perf --dev local
	spawn client a "${user[@]}" "$SUET" perf send-bw 127.0.0.1 --dev local --size 8 --rate 8K --seconds 60 --wait event
	eventually info_shows "peer 127.0.0.1, shm(\+cma)?, to process $(pid_of server)$"
	info_shows "from process $(pid_of client)$"
	expect_match "$(on a setpriv --reuid=daemon "$SUET" info --dev local)" 'not in use'
}

watch_ends_with_its_output() {
	expect_match "$("$SUET" stat --dev local --interval 0.001 2>&1 >/dev/full || true)" 'cannot write'
}

# Each frame is kept to its first 60 bytes, which end inside the SES header.
capture_keeps_to_its_limits() {
	net_pair
	files 20K
	serve
	start capture b "$SUET" capture trace.pcap --snaplen 60 --count 3
	put original
	finish capture
	expect_match "$(output_of capture)" '^3 frames captured, 0 missed$'
	expect_equal "$(stat -c '%a %s' trace.pcap)" "600 $((24 + 3 * (16 + 60)))"
	expect_match "$("$SUET" decode trace.pcap)" '^1 .* RUD_REQ psn=.* \[cut short\]$'
}

headers_fit_the_suggested_snaplen() {
	PEER=$(address b 6)
	net_pair
	files 200K
	serve
	start capture b "$SUET" capture trace.pcap --snaplen 160 --count 100
	put original
	finish capture
	"$SUET" decode trace.pcap >decoded
	expect_match "$(<decoded)" 'WRITE .* payload=1[0-9]{3}$'
	expect_equal "$(grep -c '\[' decoded || true)" 0
}

doctor() {
	on a "$SUET" doctor --dev "$DEV" "$@"
}

# A host whose only job is on offer has no engine, so XDP itself refuses each packet.
doctor_finds_a_narrow_path_to_an_idle_host() {
	net_path 9000
	start job b "$SUET" job --dev "$DEV" --user nobody
	expect_match "$(doctor "$PEER")" '^ok +path .* [0-9]{4}$'
	on m ip link set port-b mtu 1500
	expect_match "$(doctor "$PEER" --timeout 1)" '^warn +path .*--mtu 1024$'
}

doctor_names_what_is_at_fault() {
	net_pair
	expect_match "$(doctor "$(address a)" | tail -n 1)" '^warn +route .*this host'
	expect_match "$(doctor --xdp generic)" '^ok +xdp +generic'
	expect_match "$(on a setpriv --bounding-set=-sys_admin "$SUET" doctor --dev "$DEV")" '^warn +privileges .*CAP_SYS_ADMIN'
	expect_failure '^FAIL +mtu .*mtu 8352' doctor --mtu 8K
	expect_failure 'the rest were not tried' doctor 198.51.100.1
	expect_equal "$(doctor --allow 192.0.2.0/33 2>/dev/null || echo $?)" 2
}

info_notices_a_small_mtu() {
	net_pair 1280
	expect_match "$(on a "$SUET" info --dev "$DEV")" 'payload MTU 1024$'
	on a ip link set "$DEV" mtu 1000
	expect_match "$(on a "$SUET" info --dev "$DEV")" 'too small'
}

clients_keep_to_allow() {
	net_pair
	files 1K
	serve
	expect_failure 'outside --allow' put original --allow 192.0.2.0/31 --allow 2001:db8::/32
	expect_failure 'outside --allow' doctor "$PEER" --allow 192.0.2.3
	round_trip --allow 198.51.100.0/24 --allow 192.0.2.3/31
}

check_as_root "stat --watch shows the rates of counts, and of nothing else" watch_shows_rates
check_as_root "the manual explains every counter of drops" every_drop_is_documented
check_as_root "root sees the local device of another user" root_sees_another_users_local_peers
check "stat --watch ends when it cannot write" watch_ends_with_its_output
check_as_root "capture keeps to --snaplen and --count" capture_keeps_to_its_limits
check_as_root "a --snaplen of 160 holds the headers" headers_fit_the_suggested_snaplen
check_as_root "doctor finds a narrow path to an idle host" doctor_finds_a_narrow_path_to_an_idle_host
check_as_root "doctor names what is at fault" doctor_names_what_is_at_fault
check_as_root "info notices an MTU that is too small" info_notices_a_small_mtu
check_as_root "a client keeps to its own --allow" clients_keep_to_allow
plan
