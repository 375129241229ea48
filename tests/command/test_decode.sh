#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# suet decode, on captures that are spelt out here from the wire format.
. "$(dirname "$0")/../rig/rig.sh"

MACS=020000000002020000000001
IPV4='45280054 00004000 40110000 c0000201 c0000202'
UDP='c00112b9 00400000'
# A RUD request, PSN 7, with SYN; then a standard header that writes nothing at offset 4096.
PDS='11840000 00000007 02010003'
SES='010b0009 00000005 00100001 0000000000001000 00000000 0000000000005eed 0000000000000000 00000000'
WRITE=$IPV4$UDP$PDS$SES
WRITE_TEXT='192.0.2.1 > 192.0.2.2 udp ev=49153 dscp=10 | RUD_REQ psn=7 spdcid=0x0201 SYN start+3 | '\
'WRITE job=5 qpn=0x1010 offset=4096 key=0x5eed msg=9 len=0 SOM EOM'
# A NACK directly in IPv6, marked CE.
NACK='60300000 0014fd40 20010db8000000000000000000000002 20010db8000000000000000000000001
	00070000 50000100 00000009 00010002 00000000'

unhex() {
	printf '%b' "$(tr -d ' \t\n' <<<"$*" | sed 's/../\\x&/g')"
}

length_of() {
	unhex "$1" | wc -c
}

# record FRAME [CAPTURED]
record() {
	local length

	length=$(length_of "$1")
	unhex "$(printf '00000001 00000002 %08x %08x' "${2:-$length}" "$length")"
	unhex "$1" >frame
	head -c "${2:-$length}" frame
}

# pcap LINK_TYPE FRAME...
pcap() {
	local frame

	unhex "a1b2c3d4 00020004 00000000 00000000 0000ffff $(printf %08x "$1")"
	for frame in "${@:2}"; do record "$frame"; done
}

# decodes_write LINK_TYPE LINK_HEADER [TAGS]
decodes_write() {
	expect_equal "$(pcap "$1" "$2$WRITE" | "$SUET" decode --no-crc -)" "1 1.000002 ${3-}$WRITE_TEXT"
}

pcapng_is_read() {
	unhex "0a0d0d0a 0000001c 1a2b3c4d 00010000 ffffffffffffffff 0000001c
		00000001 00000014 00010000 0000ffff 00000014
		00000006 00000084 00000000 00000000 000f4242 00000062 00000062 ${MACS}0800$WRITE 0000 00000084" >file
	expect_equal "$("$SUET" decode --no-crc file)" "1 1.000002 $WRITE_TEXT"
}

only_uet_is_printed() {
	pcap 1 "${MACS}0806$UDP" "${MACS}0800${WRITE/12b9/0035}" "${MACS}86dd$NACK" >file
	expect_equal "$("$SUET" decode --no-crc file)" \
		'3 1.000002 2001:db8::2 > 2001:db8::1 ip ev=7 CE | NACK code=TRIMMED psn=9 spdcid=0x0001 dpdcid=0x0002'
	expect_match "$("$SUET" decode --no-crc --udp-port 53 file)" '^2 .* WRITE'
}

bad_crc_is_flagged() {
	expect_match "$(pcap 1 "${MACS}0800${WRITE/0054/0058}00000000" | "$SUET" decode -)" 'EOM \[bad CRC'
}

stubs_are_named() {
	expect_match "$({ pcap 1 && record "${MACS}0800$WRITE" 20; } | "$SUET" decode - 2>&1)" 'cut too short'
}

every_cut_is_survived() {
	local length

	{
		pcap 1
		for length in 0 13 14 33 41 42 43 53 54 97; do record "${MACS}0800$WRITE" "$length"; done
		record "${MACS}0800$WRITE"
	} >whole
	head -c -9 whole >file
	"$SUET" decode --no-crc file >lines 2>complaint
	expect_equal "$(grep -c 'cut short' lines) of $(wc -l <lines)" '5 of 5'
	expect_match "$(tail -n 1 lines)" 'psn=7 .* \[cut short\]'
	expect_match "$(<complaint)" 'cut short after frame 10'
}

# framed UET: the packet in an Ethernet frame, whose IP length fits it.
framed() {
	echo "${MACS}0800${IPV4/0054/$(printf %04x $(($(length_of "$1") + 28)))}$UDP$1"
}

# request OPCODE COUNT BODY [PDS]: a vendor request, with COUNT in its buffer_offset.
request() {
	local header=${SES/010b/${1}0b}

	echo "${4:-$PDS}${header/0000000000001000/$(printf %016x "$2")}$3"
}

# contents_of UET [CAPTURED] prints the lines that --expand adds, between bars.
contents_of() {
	{ pcap 1 && record "$(framed "$1")" "${2-}"; } >file
	expect_equal "$("$SUET" decode --no-crc file | wc -l)" 1
	"$SUET" decode --no-crc --expand file | sed -n 's/^    //p' | paste -sd '|'
}

# A write with all three words, a send with none, an atomic, and a write that XDP has blanked.
RECORDS='01070000 00010002 0000000000005eed 0000000000000040 00000000000000aa beef
	08000000 00020001 ff
	04010000 0003000c 0000000000005eed 02070000 0000000000000001
	01011c00 00040001 0000000000000bad 00'

records_are_expanded() {
	local write='WRITE offset=64 key=0x5eed msg=1 len=2 imm=0xaa'
	local all="$write|DEFERRABLE_SEND match=0x0 msg=2 len=1|"

	all+='FETCHING_ATOMIC offset=0 key=0x5eed msg=3 len=12 op=SUM width=8|'
	all+='WRITE offset=0 key=0xbad msg=4 len=1 denied=BAD_MKEY'
	expect_equal "$(contents_of "$(request 30 4 "$RECORDS")")" "$all"
	expect_equal "$(contents_of "$(request 30 -1 "$RECORDS")")" "$all|[malformed: too short]"
	expect_equal "$(contents_of "$(request 30 4 "$RECORDS")" 131)" "$write [cut short]"
}

results_are_expanded() {
	expect_equal "$(contents_of '3a800001 00000006 00010201 31010000 00000005 00000018 00000018 00000000
		00030001 000000000000002a 0004001c 0000000000000000')" \
		'result rc=OK msg=3 value=0x2a|result rc=BAD_MKEY msg=4 value=0x0'
}

pieces_are_expanded() {
	local pieces='000000001000 0002 ffffffffffff 0001' first='piece offset=4096 len=2'
	local both="$first|piece offset=281474976710655 len=1"

	expect_equal "$(contents_of "$(request 31 2 "$pieces aabbcc")")" "$both"
	expect_equal "$(contents_of "$(request 32 2 "$pieces")")" "$both"
	expect_equal "$(contents_of "$(request 32 2 "$pieces")" 110)" "$first|[cut short]"
}

# line_of UET
line_of() {
	pcap 1 "$(framed "$1")" | "$SUET" decode --no-crc --expand -
}

fragments_are_placed() {
	expect_match "$(line_of "$(request 31 2 '02000208 0000000010000002' "${PDS/1184/1185}")" | tail -n 1)" \
		'FRAGMENT . CHAIN_WRITE .* fragment=512/520 payload=8$'
}

malformed_packets_are_named() {
	expect_match "$(line_of "${PDS/1184/1204}$SES")" 'RUD_REQ \[malformed: wrong next header\]$'
	expect_match "$(line_of "$PDS${SES/010b/014b}")" 'start\+3 . \[malformed: unknown version\]$'
	expect_match "$(line_of "${PDS}010b")" 'start\+3 . \[malformed: too short\]$'
	expect_match "$(line_of "f800$SES")" ' unknown=0x1f$'
}

other_files_are_refused() {
	echo 'some text, which is long enough for a header' >file
	expect_failure 'not a pcap' "$SUET" decode file
	expect_failure 'cannot read' "$SUET" decode .
	expect_match "$(pcap 1 | "$SUET" decode - 2>&1)" 'holds no frames'
	pcap 105 >file
	expect_failure '802.11' "$SUET" decode file
}

check "Ethernet" decodes_write 1 "${MACS}0800"
check "Ethernet with two tags" decodes_write 1 "${MACS}88a8006481002005 0800" 'vlan=100 vlan=5 '
check "Linux cooked" decodes_write 113 '0000 0001 0006 0200000000010000 0800'
check "Linux cooked, tagged" decodes_write 113 '0000 0001 0006 0200000000010000 8100 0005 0800' 'vlan=5 '
check "Linux cooked, version 2" decodes_write 276 '0800 0000 00000002 0001 00 06 0200000000010000'
check "bare IP" decodes_write 101 ''
check "pcapng" pcapng_is_read
check "only UET is printed" only_uet_is_printed
check "a bad CRC is flagged" bad_crc_is_flagged
check "frames that are cut before UET are named" stubs_are_named
check "frames and files that are cut short" every_cut_is_survived
check "packed records are expanded" records_are_expanded
check "their results are expanded" results_are_expanded
check "a chain's pieces are expanded" pieces_are_expanded
check "a fragment says where it belongs" fragments_are_placed
check "malformed packets are named" malformed_packets_are_named
check "other files are refused" other_files_are_refused
plan
