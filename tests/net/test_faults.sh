#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# Peers that die, pause or move, and networks that change, under the suet command.
. "$(dirname "$0")/common.sh"

# Starts a put that reads from descriptor 3, and returns once its first part has landed.
begin_put() {
	files 3M
	serve
	mkfifo pipe
	spawn put a "$SUET" put --stream pipe "$PEER" --dev "$DEV" "${TARGET[@]}" "$@"
	exec 3>pipe
	head -c 1M original >&3
	eventually cmp -s -n 1M original region
}

feed_the_rest() {
	tail -c 2M original >&3 &
	exec 3>&-
}

put_succeeds() {
	finish put
	cmp original region
}

# put_fails PATTERN
put_fails() {
	if finish put; then fail "the put succeeded"; fi
	expect_match "$(output_of put)" "$1"
}

has_resent() {
	has_ended put || has_counted a retransmits 1
}

nobody_is_there() {
	net_pair
	files 1K
	expect_failure 'unreachable' put original --timeout 0.2
	PEER=198.51.100.1 expect_failure 'route' put original --timeout 0.2
}

own_link_is_blamed() {
	net_pair
	files 1K
	on a ip link set "$DEV" down
	expect_failure 'link is down' put original --timeout 0.2
	expect_failure 'is up' on a "$SUET" put original "$PEER" "${TARGET[@]}"
	on b ip link set "$DEV" down
	serve
	expect_match "$(output_of serve)" "$DEV is down"
}

# The server sleeps, so it is the library's thread that meets the fault.
shrunk_file_is_named() {
	net_pair
	files 64K
	serve
	truncate -s 0 region
	expect_failure 'unreachable' put original --timeout 0.2
	if finish serve; then fail "the server did not notice"; fi
	expect_match "$(output_of serve)" 'has shrunk'
}

killed_get_leaves_no_file() {
	net_pair
	mkdir folder
	spawn get a "$SUET" get folder/copy "$PEER" --dev "$DEV" "${TARGET[@]}" --length 1M --timeout 600
	eventually has_xdp_program a
	signal get KILL
	eventually has_ended get
	expect_equal "$(ls -A folder)" ""
}

dead_peer_is_an_error() {
	net_pair
	begin_put --timeout 1
	stop serve KILL || true
	feed_the_rest
	put_fails 'unreachable'
	eventually is_bare b
	serve
	round_trip
}

paused_peer_is_waited_for() {
	net_pair
	begin_put
	signal serve STOP
	feed_the_rest
	eventually has_resent
	signal serve CONT
	put_succeeds
}

link_flap_is_ridden_out() {
	net_pair
	begin_put
	on "$1" ip link set "$DEV" down
	feed_the_rest
	sleep 0.2
	on "$1" ip link set "$DEV" up
	put_succeeds
}

removed_link_is_an_error() {
	net_pair
	begin_put
	net_unplug
	feed_the_rest
	put_fails 'gone'
	if finish serve; then fail "the server did not notice"; fi
	expect_match "$(output_of serve)" 'gone'
}

new_mac_is_learnt() {
	net_path
	begin_put
	on b ip link set "$DEV" address 02:00:00:00:00:99
	on a ip neighbour flush all
	feed_the_rest
	put_succeeds
}

# Host a also has an interface that leads nowhere, and is not told which to use.
route_is_followed() {
	net_host a && net_host b && net_host m
	net_cable a spare m spare 1500 1
	net_cable a "$DEV" m port-a 1500 1
	net_cable b "$DEV" m port-b 1500 1
	on m sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'
	on m ip -batch - <<-END
		address add 192.0.2.254/24 dev port-a
		address add 198.51.100.254/24 dev port-b
		link set port-a up
		link set port-b up
	END
	net_configure a
	on a ip route add default via 192.0.2.254
	on b ip -batch - <<-END
		address add 198.51.100.2/24 dev $DEV
		link set $DEV up
		route add default via 198.51.100.254
	END
	eventually net_is_up a
	eventually net_is_up b
	files 300K
	serve
	expect_match "$(on a "$SUET" put original 198.51.100.2 "${TARGET[@]}")" "through $DEV"
	cmp original region
}

# payload_settles HOST DEVICE shrinks one MTU of a jumbo path.
payload_settles() {
	net_path 9000
	on "$1" ip link set "$2" mtu 1500
	files 300K
	serve
	round_trip
}

black_hole_is_an_error() {
	net_path 9000
	on m ip link set port-b mtu 600
	files 8K
	serve
	# The cause shows only after eight losses in a row, which take longer on a slow machine.
	expect_failure 'MTU' put original --timeout $((PATIENCE / 30))
}

has_had_udp_for_no_socket() {
	[[ $(on b nstat -asz UdpNoPorts) =~ UdpNoPorts\ +[1-9] ]]
}

other_traffic_passes() {
	net_pair
	begin_put
	on a ping -c 1 -s 4000 "$PEER"
	on b ping -c 1 -s 4000 "$(address a 6)"
	expect_failure 'refused' on a timeout "$PATIENCE" bash -c "echo >/dev/tcp/$PEER/4793"
	on a bash -c "echo >/dev/udp/$PEER/4794"
	eventually has_had_udp_for_no_socket
	feed_the_rest
	put_succeeds
}

attached_object_is_adopted() {
	net_pair
	on b ip link set dev "$DEV" xdp obj "$BUILD/suet_xdp.o" sec xdp.frags
	files 100K
	serve
	round_trip
	stop serve
	has_xdp_program b
	eventually is_bare a
}

hosts_may_share_an_ifindex() {
	local host

	net_host a && net_host b
	net_cable a "$DEV" b "$DEV" 1500 1 index 7
	net_configure a && net_configure b
	for host in a b; do
		eventually net_is_up "$host"
		expect_equal "$(on "$host" cat "/sys/class/net/$DEV/ifindex")" 7
		expect_equal "$(on "$host" stat -fc %T /sys/fs/bpf)" sysfs
	done
	files 100K
	serve
	round_trip
}

restart_is_immediate() {
	net_pair
	files 1K
	for _ in 1 2 3; do
		serve
		put original
		stop serve KILL || true
	done
}

missing_modes_are_refused() {
	net_pair
	files 1K
	[[ ${NET_ZERO_COPY-} ]] || expect_failure 'zero-copy|refuses XDP|devices below' put original --zero-copy --xdp native
	expect_failure 'MTU' put original --mtu 8K
	expect_failure 'nonesuch' put original --dev nonesuch
	if [[ ${NET_STACK-} == bond ]]; then
		expect_failure 'devices below' put original --attach direct
	else
		start sleeper a "$SUET" serve region --attach direct
		expect_failure 'direct' put original --attach direct
	fi
}

# Prints the nanoseconds for which the process's threads have run.
cpu_time() {
	awk '{ total += $1 } END { printf "%.0f", total }' "/proc/$(pid_of "$1")"/task/*/schedstat
}

idle_server_sleeps() {
	local before

	net_pair
	files 1K
	serve
	put original
	sleep 0.2
	before=$(cpu_time serve)
	sleep 1
	(($(cpu_time serve) - before < 50000000))
}

check_as_root "a peer that is not there is named unreachable" nobody_is_there
check_as_root "a link that is down is named, not the peer" own_link_is_blamed
check_as_root "a served file that shrinks is named" shrunk_file_is_named
check_as_root "a get that is killed leaves no file" killed_get_leaves_no_file
check_as_root "a dead peer is an error, and leaves nothing behind" dead_peer_is_an_error
check_as_root "a paused peer is waited for" paused_peer_is_waited_for
check_as_root "a flap of the sender's link is ridden out" link_flap_is_ridden_out a
check_as_root "a flap of the target's link is ridden out" link_flap_is_ridden_out b
check_as_root "a removed link is an error at both ends" removed_link_is_an_error
check_as_root "a new MAC address is learnt" new_mac_is_learnt
check_as_root "the route picks the interface and the next hop" route_is_followed
check_as_root "the payload settles to a smaller hop" payload_settles m port-b
check_as_root "the payload settles to a smaller peer" payload_settles b "$DEV"
check_as_root "a path that takes no full packet is an error" black_hole_is_an_error
check_as_root "other traffic passes" other_traffic_passes
check_as_root "an object attached by ip link is adopted, and left" attached_object_is_adopted
check_as_root "hosts may share an ifindex, and need no bpffs" hosts_may_share_an_ifindex
check_as_root "a killed server restarts at once" restart_is_immediate
check_as_root "modes that cannot be had are refused by name" missing_modes_are_refused
check_as_root "an idle server sleeps" idle_server_sleeps
plan
