#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# Hosts that are less tidy than a veth pair: addresses that change, containers, many queues.
# shellcheck source=tests/net/common.sh
. "$(dirname "$0")/common.sh"

reaches() {
	: >region && truncate -s 64K region
	PEER=$1 round_trip
}

addresses_may_come_later() {
	net_pair
	files 64K
	serve
	on b ip address add 192.0.2.99/24 dev "$DEV"
	on b ip address add 2001:db8::99/64 dev "$DEV" nodad
	reaches 192.0.2.99
	reaches 2001:db8::99
	SUET_ATTACH=auto on b "$SUET" get copy 192.0.2.99 --dev "$DEV" "${TARGET[@]}"
	cmp original copy
}

a_routed_host_has_its_address_on_loopback() {
	net_pair
	files 64K
	on a ip address add 198.51.100.1/32 dev lo
	on b ip address add 198.51.100.2/32 dev lo
	on a ip route add 198.51.100.2 via "$(address b)" src 198.51.100.1
	on b ip route add 198.51.100.1 via "$(address a)" src 198.51.100.2
	serve --allow 198.51.100.1
	reaches 198.51.100.2
	[[ $(output_of serve) != *come*in\ by* ]] || fail "$(output_of serve)"
}

a_zone_names_the_interface() {
	net_pair
	files 64K
	on a ip address add fe80::1/64 dev "$DEV" nodad
	on b ip address add fe80::2/64 dev "$DEV" nodad
	serve
	on a "$SUET" put original "fe80::2%$DEV" "${TARGET[@]}"
	cmp original region
	expect_failure 'name it with --dev' on a "$SUET" put original fe80::2 "${TARGET[@]}"
}

a_full_address_table_is_warned_of() {
	local last

	net_pair
	files 1K
	for last in {3..140}; do echo "address add 192.0.2.$last/24 dev $DEV"; done | on b ip -batch -
	serve
	for last in {109..140}; do PEER=192.0.2.$last put original --attach socket; done
	eventually has_printed serve '128 of its addresses are in use'
}

an_interface_may_have_hundreds() {
	local last

	net_pair
	files 64K
	for last in {3..250}; do echo "address add 192.0.2.$last/24 dev $DEV"; done | on b ip -batch -
	serve
	for last in 41 97 200 250; do reaches "192.0.2.$last"; done
}

has_relay() {
	[[ $(on b "$SUET" doctor --dev "$DEV" --no-attach) == *'replies leave through tc'* ]]
}

# The bridge's port has no GRO, so it does not poll for what XDP sends.
xdp_replies_leave_a_container() {
	net_path
	has_relay || skip "this kernel does not say what a veth can do"
	files 64K
	cp original region
	serve --offload --attach function
	expect_failure 'job' put original --job 2 --timeout 5
	expect_match "$(on a "$SUET" doctor --dev "$DEV" "$PEER")" '^ok +peer'
	signal serve STOP
	on a "$SUET" get copy "$PEER" --dev "$DEV" --qpn 0x10 --length 64K \
		--rkey "$(output_of serve | sed -n 's/.* rkey=\([^ ]*\).*/\1/p')"
	cmp original copy
}

doctor_need_not_attach() {
	net_pair
	files 1K
	serve
	spawn monitor a ip monitor link
	expect_match "$(on a "$SUET" doctor --dev "$DEV" --no-attach "$PEER")" '^ok +peer'
	[[ $(output_of monitor) != *xdp* ]] || fail "it attached"
}

sockets_of() {
	(($(counter "$1" queues) == $2))
}

queues_may_be_added() {
	net_pair 1500 8
	on a ethtool -L "$DEV" rx 2 tx 2
	on b ethtool -L "$DEV" rx 2 tx 2
	files 8M
	serve
	mkfifo pipe
	spawn put a "$SUET" put --stream pipe "$PEER" --dev "$DEV" "${TARGET[@]}"
	exec 3>pipe
	head -c 1M original >&3
	eventually cmp -s -n 1M original region
	signal serve STOP
	on b ethtool -L "$DEV" rx 8
	on a ethtool -L "$DEV" tx 8
	tail -c 7M original >&3 &
	exec 3>&-
	eventually has_dropped_for_a_queue
	signal serve CONT
	finish put
	cmp original region
	sockets_of b 8
}

has_dropped_for_a_queue() {
	stat_of b | jq -e '.xdp.counters.drop_no_endpoint > 0' >/dev/null
}

many_queues_keep_the_window_and_sleep_cheaply() {
	net_pair 1500 64
	files 1M
	serve
	round_trip
	# Each has room for two windows.
	expect_json "$(stat_of b)" '.processes[0].counters | .queues == 64 and .frame_memory >= 64 * 2097152'
	is_sanitized && return
	on a strace -f -c -e trace=epoll_ctl -o calls "$SUET" perf read-lat "$PEER" --dev "$DEV" \
		"${TARGET[@]}" --size 8 --iters 500 --wait event
	(($(awk '/epoll_ctl/ { print $4 }' calls) < 1000)) || fail "$(<calls)"
}

a_function_counts_what_its_veth_drops() {
	local veth

	net_pair
	files 1K
	serve --attach function
	veth=$(on b ip -br link | grep -o '^suet[^@]*')
	# The veth drops what is too long for its other end.
	on b ip link set "$veth" mtu 3000
	on b ip route add 198.51.100.1 dev "$veth"
	on b ping -c 3 -i 0.01 -W 0.01 -s 2500 198.51.100.1 || true
	expect_json "$(stat_of b)" '.xdp.counters.drop_veth == 3 and .processes[0].counters.drop_veth == 3'
}

a_pipe_that_does_not_fit_changes_nothing() {
	net_pair
	files 2M
	serve
	expect_failure 'outside|range|beyond' put - < <(cat original original)
	expect_failure 'outside|range|beyond' put - < <(yes)
	cmp -n 2M region /dev/zero
	TMPDIR="" put - < <(cat original)
	cmp original region
}

# unit_command UNIT KEY INSTANCE prints that command of one of the units that are installed.
unit_command() {
	sed -n "s|@BPFDIR@|$BUILD|; s|@BINDIR@|$BUILD|; s|%[iI]|$3|g; s|\$OPTIONS||; s|^$2=||p" \
		"$ROOT/packaging/$1@.service.in"
}

the_units_commands_work() {
	local command

	net_pair
	files 64K
	on b sh -c "$(unit_command suet-xdp ExecStart "$DEV")"
	read -ra command < <(unit_command suet-job ExecStart 7)
	start job b "${command[@]}" --dev "$DEV" --user nobody
	stop job
	has_xdp_program b
	serve
	round_trip
	stop serve
	on b sh -c "$(unit_command suet-xdp ExecStop "$DEV")"
	eventually is_bare b
}

a_detached_program_ends_its_users() {
	local name

	net_pair
	files 1K
	share_command
	chmod 666 region
	on b sh -c "$(unit_command suet-xdp ExecStart "$DEV")"
	start job b "$SUET" job --dev "$DEV" --job 7 --user nobody
	start tenant b "${AS_NOBODY[@]}" "$SUET" serve region --dev "$DEV" --job 7
	serve
	on b sh -c "$(unit_command suet-xdp ExecStop "$DEV")"
	for name in job tenant serve; do
		! finish "$name" || fail "$name went on"
		expect_match "$(output_of "$name")" 'its XDP program has been detached'
	done
}

for way in socket direct function; do
	check_as_root "$way: addresses may come later" by $way addresses_may_come_later
	check_as_root "$way: a routed host has its address on lo" by $way a_routed_host_has_its_address_on_loopback
	check_as_root "$way: an interface may have hundreds" by $way an_interface_may_have_hundreds
done
check_as_root "a zone names the interface" a_zone_names_the_interface
check_as_root "a full address table is warned of" a_full_address_table_is_warned_of
check_as_root "XDP's replies leave a container" xdp_replies_leave_a_container
check_as_root "doctor need not attach" doctor_need_not_attach
check_as_root "queues may be added" queues_may_be_added
check_as_root "64 queues keep the window, and sleep cheaply" many_queues_keep_the_window_and_sleep_cheaply
check_as_root "a function counts what its veth drops" a_function_counts_what_its_veth_drops
check_as_root "a pipe that does not fit changes nothing" a_pipe_that_does_not_fit_changes_nothing
check_as_root "the units' commands work" the_units_commands_work
check_as_root "a detached program ends its users" a_detached_program_ends_its_users
plan
