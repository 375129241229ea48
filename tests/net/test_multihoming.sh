#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# Hosts whose packets may come in by another interface than the one that a process has opened.
# shellcheck source=tests/net/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tests/rdma/programs.sh
. "$ROOT/tests/rdma/programs.sh"

HOST_A=198.51.100.1
HOST_B=198.51.100.2

# add_nic ADDRESS gives host b a second NIC on the same segment.
add_nic() {
	net_cable b other m port-other 1500 1
	on m ip link set port-other master bridge0 up
	on b ip address add "$1" dev other
	on b ip link set other up
	eventually net_is_up b other
}

# Both are on one subnet, and host a learns the wrong MAC.
two_nics() {
	net_path
	files 64K
	add_nic 192.0.2.22/24
	on a ip neigh replace "$PEER" dev "$DEV" lladdr "$(on b cat /sys/class/net/other/address)"
}

two_nics_on_one_subnet_work() {
	two_nics
	serve
	expect_match "$(output_of serve)" 'attach=socket .*why=shared-subnet'
	round_trip
	start second b "$SUET" serve region --dev other --qpn 0x20 --rkey 1
	on a "$SUET" get copy 192.0.2.22 --dev "$DEV" --qpn 0x20 --rkey 1
	expect_match "$(on b "$SUET" doctor --dev "$DEV")" '^warn +subnet +other answers ARP.*arp_ignore=1'
}

xdp_on_a_shared_subnet_names_the_cause() {
	two_nics
	expect_failure 'FAIL +subnet +other answers ARP' on b "$SUET" doctor --dev "$DEV" --attach direct
	serve --attach direct
	expect_match "$(output_of serve)" 'XDP misses what peers send to other.*arp_ignore'
	stop serve
	on b sysctl -qw net.ipv4.conf.all.arp_ignore=1
	on a ip neigh delete "$PEER" dev "$DEV"
	serve
	expect_match "$(output_of serve)" 'attach=direct'
	round_trip
}

a_kept_program_changes_nothing() {
	two_nics
	keep_program_attached b
	serve
	expect_match "$(output_of serve)" 'attach=socket .*why=shared-subnet'
	round_trip
}

a_nic_that_comes_later_is_warned_of() {
	net_path
	files 1K
	serve
	add_nic 192.0.2.22/24
	eventually has_printed serve 'packets may now come in by other.*restart'
}

two_subnets_may_share_a_segment() {
	net_path
	files 64K
	add_nic 203.0.113.2/24
	on b sysctl -qw net.ipv4.conf.{all,other}.rp_filter=0
	expect_match "$(on b "$SUET" doctor --dev "$DEV")" '^ok +attach +direct'
	on a ping -c 1 "$PEER"
	on a ip neigh replace "$PEER" dev "$DEV" lladdr "$(on b cat /sys/class/net/other/address)"
	expect_match "$(on b "$SUET" doctor --dev "$DEV")" '^warn +subnet +other answers ARP'
	serve
	round_trip
}

# routed [KIND] joins the hosts twice, with their own addresses on lo or on a device of that kind.
# Host a sends by the second link, and host b by the first.
routed() {
	local holder=${1:-lo} host

	net_pair
	files 64K
	net_cable a other b other 1500 1
	for host in a b; do
		[[ $holder == lo ]] || on "$host" ip link add "$holder" up type "$holder" ||
			skip "this kernel has no $holder devices"
		on "$host" sysctl -qw net.ipv4.conf.{all,other,"$DEV"}.rp_filter=0
		on "$host" ip link set other up
	done
	on a ip -batch - <<-END
		address add 203.0.113.1/24 dev other
		address add $HOST_A/32 dev $holder
		route add $HOST_B via 203.0.113.2 src $HOST_A
	END
	on b ip -batch - <<-END
		address add 203.0.113.2/24 dev other
		address add $HOST_B/32 dev $holder
		route add $HOST_A via $(address a) src $HOST_B
	END
	eventually net_is_up a other
	eventually net_is_up b other
}

two_uplinks_work() {
	routed "$@"
	serve
	expect_match "$(output_of serve)" 'attach=socket .*why=other-uplink'
	on a "$SUET" put original "$HOST_B" "${TARGET[@]}"
	cmp original region
	on a "$SUET" doctor "$HOST_B" >findings
	expect_match "$(<findings)" '^ok +route .* through other'
	expect_match "$(<findings)" '^ok +peer'
}

xdp_on_one_of_two_uplinks_names_the_cause() {
	routed
	expect_match "$(on b "$SUET" doctor --dev "$DEV" --attach direct)" '^warn +uplinks .* by other'
	serve --attach direct
	expect_match "$(output_of serve)" 'XDP misses what comes in by other'
}

a_prepared_job_keeps_to_xdp() {
	routed
	share_command
	chmod 666 region
	start serve b "$SUET" run --dev "$DEV" --job 7 --user nobody -- "$SUET" serve region "${TARGET[@]}"
	expect_match "$(output_of serve)" 'XDP misses what comes in by other'
	expect_match "$(output_of serve)" 'attach=function'
	round_trip --job 7
}

libfabric_offers_the_outgoing_interface_first() {
	if is_sanitized; then skip "Debian's programs cannot load sanitized libraries"; fi
	routed
	FI_PROVIDER_PATH=$BUILD on a fi_info -p suet -n "$HOST_B" >offers
	expect_match "$(grep -m 1 domain: offers)" 'other$'
}

# Both ends open their first device, and the routes lead through the other.
rdma_cm_connects_routed_hosts() {
	if is_sanitized; then skip "Debian's programs cannot load sanitized libraries"; fi
	routed
	on b ip route replace "$HOST_A" via 203.0.113.1 src "$HOST_B"
	verbs_as nobody
	expect_match "$(verbs_pair 'rping -s -V -C 2' "rping -c -V -v -C 2 -a $HOST_B")" 'rdma-ping-1'
}

check_as_root "two NICs on one subnet work" two_nics_on_one_subnet_work
check_as_root "XDP on a shared subnet names the cause" xdp_on_a_shared_subnet_names_the_cause
check_as_root "a kept program changes nothing" a_kept_program_changes_nothing
for way in socket direct; do
	check_as_root "$way: a NIC that comes later is warned of" by $way a_nic_that_comes_later_is_warned_of
done
check_as_root "two subnets may share a segment" two_subnets_may_share_a_segment
check_as_root "two uplinks work" two_uplinks_work
check_as_root "and with the address on a dummy interface" two_uplinks_work dummy
check_as_root "XDP on one of two uplinks names the cause" xdp_on_one_of_two_uplinks_names_the_cause
check_as_root "a prepared job keeps to XDP" a_prepared_job_keeps_to_xdp
check_as_root "libfabric offers the outgoing interface first" libfabric_offers_the_outgoing_interface_first
check_as_root "rdma_cm connects routed hosts" rdma_cm_connects_routed_hosts
plan
