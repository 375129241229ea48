# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# The body of `suet demo`. It follows the rig's process.sh and network.sh. $1 is the suet command,
# and $2 is xdp or socket.
set -eu -o pipefail

SUET=$1
WAY=$2
FILE_SIZE=$((48 << 20))

heading() {
	printf '\n== %s\n' "$*"
}

# show HOST COMMAND... prints a command as a user would type it there, and runs it.
show() {
	echo "$1# ${2##*/} ${*:3}"
	on "$@"
}

# show_server NAME ARGUMENT... starts suet on host b.
show_server() {
	echo "b# suet ${*:2} &"
	start "$1" b "$SUET" "${@:2}"
	output_of "$1"
}

show_refusal() {
	if show a "$SUET" "$@" 2>&1; then fail "That should have been refused."; fi
}

# The object lies beside the command in a build, and where `ip link` users look once installed.
find_object() {
	local prefix=${SUET%/*}/.. object

	for object in "${SUET%/*}"/suet_xdp.o "$prefix"/lib{,64,/*}/bpf/suet_xdp.o; do
		[[ -f $object ]] && realpath "$object" && return
	done
	fail "suet demo: cannot find suet_xdp.o near $SUET; run make install again"
}

# Real data: the machine's own programs and libraries, archived.
make_file() {
	{ tar -c /usr/bin /usr/lib /bin /lib 2>/dev/null || true; } | head -c $FILE_SIZE >original
	[[ -s original ]] || fail "suet demo: cannot make a file in $SCRATCH with tar"
	FILE_SIZE=$(stat -c %s original)
	truncate -s "$FILE_SIZE" region
}

# measure TEST SIZE
measure() {
	start perf b "$SUET" perf --dev "$DEV"
	show a "$SUET" perf "$1" "$peer" --dev "$DEV" --size "$2" --seconds 1
	finish perf
}

command -v ip >/dev/null || fail "suet demo: the ip command is missing; install iproute2"
[[ $WAY == socket ]] || object=$(find_object)
session_open
cd "$SCRATCH"
peer=$(address b)

heading "Two hosts, a and b: network namespaces joined by a veth pair"
if [[ $WAY == xdp ]]; then
	guard=XDP
	net_pair 9000
	for host in a b; do
		show $host ip link set dev "$DEV" xdp obj "$object" sec xdp.frags
	done
else
	guard='The target'
	net_pair 1500
fi
show b "$SUET" info --dev "$DEV"

heading "A file crosses by RDMA write, and comes back by RDMA read"
make_file
show_server serve serve region --dev "$DEV" --qpn 0x10 --rkey 0x5eed
show a "$SUET" put original "$peer" --dev "$DEV" --qpn 0x10 --rkey 0x5eed
show a "$SUET" get copy "$peer" --dev "$DEV" --qpn 0x10 --rkey 0x5eed
sha256sum original region copy
cmp original region
cmp original copy
echo "All three are identical."

heading "$guard refuses a bad key and a foreign job"
echo intruder >note
show_refusal put note "$peer" --dev "$DEV" --qpn 0x10 --rkey 0xbad
show_refusal put note "$peer" --dev "$DEV" --qpn 0x10 --rkey 0x5eed --job 2
show b "$SUET" stat --dev "$DEV"
stop serve
cmp original region
echo "The region is untouched."

heading "Latency and bandwidth"
measure send-lat 8
measure write-bw 1M
measure read-bw 1M

heading "Done; removing both hosts"
