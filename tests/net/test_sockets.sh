#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# The command over UDP sockets: when they are taken, on what interfaces, and how trains travel.
. "$(dirname "$0")/common.sh"

export SUET_ATTACH=socket

# as USER has the command run as that user from now on, and choose its own way to attach.
as() {
	unset SUET_ATTACH
	cp -u "$BUILD/suet" suet
	printf '#!/bin/sh\nexec setpriv --reuid=%s --clear-groups %s %s/suet "$@"\n' "$1" "${*:2}" "$PWD" >as-user
	chmod 755 as-user && chmod a+rwX . original region
	SUET=$PWD/as-user
}

two_ordinary_users() {
	net_pair
	files 3000001
	as nobody
	serve
	expect_match "$(output_of serve)" 'attach=socket port=4793 .*why=unprivileged'
	expect_json "$(stat_of b)" '.processes[0].why == "unprivileged"'
	expect_match "$(on b "$SUET" info --dev "$DEV")" 'socket, because the process may not attach XDP'
	as daemon
	put original
	on a "$SUET" get copy "$(address b 6)" "${TARGET[@]}"
	cmp original copy
	expect_match "$(on a "$SUET" doctor "$PEER")" '^ok +attach +socket, because'
	expect_failure 'CAP_' put original --attach direct
	is_bare a && is_bare b
}

root_of_a_user_namespace() {
	net_pair
	files 100K
	serve --job 7
	as nobody unshare -Ur
	put original --job 7
	start job a "$BUILD/suet" job --dev "$DEV" --job 7 --user nobody
	start inside a "$SUET" serve region --dev "$DEV"
	expect_match "$(output_of inside)" 'job=7 attach=function .*why=prepared-job'
	round_trip
}

beside_a_foreign_program() {
	unset SUET_ATTACH
	net_pair
	files 1M
	echo '__attribute__((section("xdp"))) int foreign(void *c) { return 2; }' |
		clang -O2 -target bpf -xc -c -o foreign.o -
	on b ip link set "$DEV" xdp obj foreign.o sec xdp
	share_command
	expect_match "$(on b "$SUET" info --dev "$DEV")" 'but an XDP program is attached'
	expect_match "$(SUET_ATTACH=direct on b "$SUET" info --dev "$DEV")" 'but an XDP program is attached'
	expect_match "$(on b "${AS_NOBODY[@]}" "$SUET" info --dev "$DEV")" 'but an XDP program is attached'
	serve
	expect_match "$(output_of serve)" 'attach=socket .*why=foreign-xdp'
	round_trip
	expect_failure 'another XDP program' on b "$SUET" serve region --dev "$DEV" --attach direct
}

# readdress DEVICE gives that interface of each host the addresses that $DEV had.
readdress() {
	on a ip address flush "$DEV" && on b ip address flush "$DEV"
	DEV=$1
	net_configure a && net_configure b
}

on_macvlan() {
	net_pair
	files 1M
	on a ip link add link "$DEV" vlan0 type macvlan && on b ip link add link "$DEV" vlan0 type macvlan
	readdress vlan0
	serve
	round_trip
}

on_tun() {
	local host

	unset SUET_ATTACH
	net_host a && net_host b
	files 1M
	DEV=tun0
	for host in a b; do
		on "$host" ip tuntap add "$DEV" mode tun
		net_configure "$host"
	done
	start tunnel - "$BUILD/tests/net/tunnel" tun 0 "$DEV" "/run/netns/$(namespace a)" "$DEV" "/run/netns/$(namespace b)"
	serve
	expect_match "$(output_of serve)" 'attach=socket .*why=not-ethernet'
	round_trip
	PEER=$(address b 6) round_trip
}

on_loopback() {
	net_pair
	files 1M
	start serve a "$SUET" serve region --dev lo "${TARGET[@]}"
	expect_json "$(on a "$SUET" stat --json)" '.dev == "lo"'
	start other a "$SUET" serve original --dev "$DEV"
	expect_match "$(output_of other)" port=4793
	DEV=lo PEER=127.0.0.1 round_trip
}

what_needs_xdp_is_refused() {
	net_pair
	files 4K
	expect_failure 'offload|XDP' on b "$SUET" serve region --dev "$DEV" --offload
	expect_failure 'native|XDP' put original --encap ip
	expect_failure 'SUET_ATTACH' on a env SUET_ATTACH=wireless "$SUET" put original "$PEER" "${TARGET[@]}"
}

# watch_packets has host b note the source ports, classes and lengths of UET packets.
watch_packets() {
	on a ethtool -K "$DEV" tx-udp-segmentation off
	on b nft -f - <<-END
		table netdev seen {
			set ports { type inet_service; flags dynamic; }
			counter marked {}
			counter full {}
			chain arriving {
				type filter hook ingress device $DEV priority 0
				udp dport 4793 add @ports { udp sport }
				udp dport 4793 ip dscp 10 ip ecn ect0 counter name marked
				udp dport 4793 ip length 1500 counter name full
			}
		}
	END
}

seen() {
	on b nft -j list table netdev seen | jq "[.nftables[] | $1] | add"
}

trains_are_full_sprayed_and_marked() {
	net_pair
	files 32M
	watch_packets
	serve
	put original --dscp 10
	cmp original region
	(($(seen '.set.elem | length') > 1 && $(seen '.set.elem | length') <= 8))
	(($(seen 'select(.counter.name == "marked").counter.packets') > 20000))
	(($(seen 'select(.counter.name == "full").counter.packets') > 20000))
}

trains_arrive_whole() {
	net_pair
	needs_trains
	files 8M
	serve
	round_trip
	has_counted b rx_trains 50
	has_counted b tx_trains 50
}

trains_are_decoded() {
	net_pair
	needs_trains
	files 200K
	start holder b "$SUET" serve original --dev "$DEV" --qpn 0x20
	serve
	spawn capture b tcpdump -Z root -i "$DEV" --immediate-mode -Uw wire.pcap
	eventually has_printed capture listening
	put original
	eventually has_decoded 'port=2[0-9]{4} .*WRITE .*EOM'
	has_counted b rx_trains 1
	(($(grep -c WRITE decoded) >= 200 * 1024 / 1500))
	! grep 'bad CRC' decoded
}

has_decoded() {
	"$SUET" decode wire.pcap >decoded && grep -qE "$1" decoded
}

peers_are_limited() {
	net_pair
	files 4K
	serve --allow 192.0.2.9 --allow 2001:db8::/32
	expect_failure 'unreachable' put original --timeout 0.3
	has_counted b drop_peer 1
	cmp region <(head -c 4K /dev/zero)
	PEER=$(address b 6) round_trip
	expect_failure 'forbid|permit|allow' put original --allow 192.0.2.9
}

small_buffer_suffices() {
	export SUET_SOCKET_BUFFER=16384
	net_pair
	files 8M
	serve
	expect_equal "$(counter b socket_buffer)" 16384
	round_trip
}

get_needs_no_length() {
	local size

	net_pair
	for size in 1 4096 1000003; do
		files "$size"
		start serve b "$SUET" serve original --dev "$DEV" "${TARGET[@]}" --read-only
		on a "$SUET" get copy "$PEER" "${TARGET[@]}"
		cmp original copy
		expect_failure 'key' on a "$SUET" get copy "$PEER" --qpn 0x10 --rkey 1
		cmp original copy
		stop serve
	done
}

demo_needs_no_root() {
	files 1
	as nobody
	"$SUET" demo | tee shown
	grep -q 'attach=socket' shown
}

check_as_root "two ordinary users copy a file" two_ordinary_users
check_as_root "root of a user namespace takes sockets, or its real user's job" root_of_a_user_namespace
check_as_root "beside another XDP program" beside_a_foreign_program
check_as_root "on a macvlan" on_macvlan
check_as_root "on a tun device" on_tun
check_as_root "on the loopback interface" on_loopback
check_as_root "what needs XDP is refused" what_needs_xdp_is_refused
check_as_root "trains are full, sprayed and marked" trains_are_full_sprayed_and_marked
check_as_root "trains cross the kernel whole" trains_arrive_whole
check_as_root "trains are decoded" trains_are_decoded
check_as_root "--allow limits the peers" peers_are_limited
check_as_root "a small receive buffer suffices" small_buffer_suffices
check_as_root "get needs no --length" get_needs_no_length
check_as_root "the demo needs no root" demo_needs_no_root
plan
