#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# suet serve, put and get over veth.
. "$(dirname "$0")/common.sh"

# file_crosses FAMILY ENCAPSULATION MTU QUEUES
file_crosses() {
	PEER=$(address b "$1")
	net_pair "$3" "$4"
	files 3000001
	serve
	round_trip --encap "$2"
	stop serve
}

# Under loss, a transfer that resends nothing has not been tested.
file_survives_loss() {
	net_path "$2"
	files 3000001
	serve
	net_loss "$1" "${@:3}"
	# A train is lost or spared as one, so a whole file may get through.
	for _ in {1..20}; do
		round_trip >summary
		if (($(net_lost) > 0)) && { (($# > 2)) || grep -q ' [1-9][0-9]* retransmits' summary; }; then break; fi
	done
	(($(net_lost) > 0))
	(($# > 2)) || expect_match "$(<summary)" ' [1-9][0-9]* retransmits'
}

offsets_are_honoured() {
	net_pair
	files 8K
	serve
	printf hello | put - --offset 0x1003
	expect_equal "$(get - 5 --offset 4099)" hello
	cmp region <(head -c 4099 /dev/zero && printf hello && head -c 4088 /dev/zero)
	: >empty
	put empty
	get original 0
	cmp empty original
}

# After zero-copy on a queue that it has added for XDP, virtio-net would crash at the second attaching.
a_kept_program_may_be_attached_again() {
	[[ ${NET_STACK-} != vlan ]] || skip "a VLAN has no native XDP"
	net_pair
	files 64K
	for _ in 1 2; do
		keep_program_attached b
		serve
		round_trip
		stop serve
		on b ip link set dev "$DEV" xdpdrv off
	done
}

names_are_picked_and_printed() {
	local mode=native

	[[ ${NET_STACK-} != vlan ]] || mode=generic
	net_pair
	files 4K
	start serve b "$SUET" serve region
	[[ $(output_of serve | grep -v 'using generic XDP') =~ ^ready\ qpn=(0x[0-9a-f]+)\ rkey=(0x[0-9a-f]+).*dev=$DEV.*xdp=$mode ]]
	on a "$SUET" put original "$PEER" --qpn "${BASH_REMATCH[1]}" --rkey "${BASH_REMATCH[2]}"
	stop serve INT
	cmp original region
}

refusals_name_their_cause() {
	net_pair
	files 3M
	serve
	expect_failure 'bad key.*--rkey' put original --rkey 0xbad
	expect_failure 'wrong job.*--job' put original --job 2
	expect_failure 'no such QP.*--qpn' put original --qpn 0x1010
	expect_failure 'no such QP.*--qpn' put original --qpn 0x11
	expect_failure 'range' put original --offset 1
	stop serve
	serve --read-only
	expect_failure 'read-only' put original
	get copy 3M
	cmp copy <(head -c 3M /dev/zero)
	cmp copy region
}

failed_get_keeps_the_file() {
	net_pair
	files 3M
	serve
	mkdir folder
	echo precious >folder/kept
	chmod 640 folder/kept
	expect_failure 'range' get folder/kept 4M
	expect_failure 'bad key' get folder/new 1K --rkey 1
	expect_equal "$(ls -A folder) $(<folder/kept)" 'kept precious'
	ln -s folder/kept link
	get link 1K
	expect_equal "$(stat -c '%a %s' folder/kept)" '640 1024'
}

terminal_gets_a_progress_bar() {
	net_pair
	files 2M
	serve
	expect_match "$(on a script -qec "$SUET put original $PEER ${TARGET[*]}" /dev/null)" '\] +[0-9]+%'
	expect_equal "$(put original 2>&1 >/dev/null | sed '/using generic XDP/d')" ''
}

xdp_serves_a_stopped_process() {
	net_pair
	files 1000
	echo before | dd of=region conv=notrunc status=none
	serve --offload
	[[ $(output_of serve) =~ rkey=(0x[0-9a-f]+) ]]
	TARGET+=(--rkey "${BASH_REMATCH[1]}")
	signal serve STOP
	expect_equal "$(get - 6)" before
	put original
	get copy 1000
	cmp original copy
	signal serve CONT
	stop serve
	cmp original region
}

# both_ends_agree OPTION...
both_ends_agree() {
	net_pair
	files 200K
	serve "$@"
	[[ $(output_of serve) =~ rkey=(0x[0-9a-f]+) ]]
	round_trip "$@" --rkey "${BASH_REMATCH[1]}"
}

# trains_are_sent FAMILY TEST OPTION... has the server answer a read, and compares its trains with 0.
trains_are_sent() {
	[[ $2 == -eq || -z ${NET_ZERO_COPY-}${NET_STACK-} ]] || skip "only a direct endpoint that copies sends trains"
	PEER=$(address b "$1")
	net_pair
	needs_trains
	files 4M
	serve "${@:3}"
	round_trip "${@:3}"
	test "$(counter b tx_trains)" "$2" 0
}

firewall_stops_only_trains() {
	[[ -z ${NET_ZERO_COPY-}${NET_STACK-} ]] || skip "only a direct endpoint that copies sends trains"
	net_pair
	files 4M
	on b nft 'table inet closed { chain leaving { type filter hook output priority 0; udp dport 4793 counter drop; }; }'
	serve
	round_trip
	expect_match "$(on b nft list ruleset)" 'packets [1-9]'
}

check_as_root "a direct endpoint sends trains over IPv4" trains_are_sent 4 -gt
check_as_root "a direct endpoint sends trains over IPv6" trains_are_sent 6 -gt
check_as_root "generic XDP is sent no trains" trains_are_sent 4 -eq --xdp generic
check_as_root "a function sends no trains" trains_are_sent 4 -eq --attach function
check_as_root "frames take over from trains that a firewall drops" firewall_stops_only_trains
check_as_root "a file crosses IPv4 in UDP, MTU 1500" file_crosses 4 udp 1500 1
check_as_root "a file crosses IPv4 natively, MTU 9000, four queues" file_crosses 4 ip 9000 4
check_as_root "a file crosses IPv6 in UDP, MTU 3506, four queues" file_crosses 6 udp 3506 4
check_as_root "a file crosses IPv6 natively, MTU 3507" file_crosses 6 ip 3507 1
check_as_root "a file survives 1% loss" file_survives_loss 1 1500
check_as_root "a file survives 10% loss" file_survives_loss 10 9000
check_as_root "a file survives loss of 10% in one direction" file_survives_loss 10 1500 b
check_as_root "offsets, pipes and empty files work" offsets_are_honoured
check_as_root "the interface, QPN and key are picked and printed" names_are_picked_and_printed
check_as_root "refusals name their cause and leave the region alone" refusals_name_their_cause
check_as_root "a failed get keeps the file" failed_get_keeps_the_file
check_as_root "only a terminal gets a progress bar" terminal_gets_a_progress_bar
check_as_root "XDP serves a stopped process" xdp_serves_a_stopped_process
check_as_root "another port, no CRC, generic XDP" both_ends_agree --udp-port 5000 --no-crc --xdp generic
check_as_root "another protocol, and credits" both_ends_agree --encap ip --ip-proto 254 --cc rccc
check_as_root "ordered delivery, no extensions" both_ends_agree --delivery rod --no-extensions
check_as_root "idempotent delivery on one path" both_ends_agree --delivery rudi --entropies 1
check_as_root "a kept program may be attached again" a_kept_program_may_be_attached_again
plan
