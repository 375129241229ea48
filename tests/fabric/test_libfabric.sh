#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# Debian's libfabric programs, and our own tests of the provider, between two hosts.

# shellcheck source=tests/rig/rig.sh
. "$(dirname "$0")/../rig/rig.sh"
# shellcheck source=tests/fabric/mpi.sh
. "$ROOT/tests/fabric/mpi.sh"

export FI_PROVIDER_PATH=$BUILD FI_PROVIDER=suet

domains() {
	"$@" | awk '$1 == "domain:" { print $2 }' | xargs
}

interfaces_are_domains() {
	plain_build_only
	net_pair
	net_cable a other b other 1500 1
	expect_equal "$(domains on a fi_info -p suet)" "$DEV local"
	expect_equal "$(domains on a fi_info -p suet -n "$(address b 6)" -P 1)" "$DEV"
	expect_equal "$(domains on a env FI_SUET_IFACE=local fi_info -p suet)" local
	expect_failure "fi_getinfo: -61" on a fi_info -p suet -s "$(address b)"
	expect_failure "other is not offered: the link is down" \
		on a env FI_LOG_LEVEL=warn FI_SUET_IFACE=other fi_info -p suet
	[[ $(on a ip link show "$DEV") != *xdp* ]] || fail "fi_info attached a program"
}

settings_are_registered_and_checked() {
	plain_build_only
	expect_match "$(fi_info -e | tr -d '\0')" FI_SUET_JOB_ID
	expect_failure "'1x' is not a valid job_id" env FI_LOG_LEVEL=warn FI_SUET_JOB_ID=1x fi_info -p suet
}

is_listening() {
	[[ $(on b ss -Hltn) ]]
}

# pingpong MODE MTU [VARIABLE=VALUE...]
pingpong() {
	local command=(env "${@:3}" fi_pingpong -p suet -e rdm -c -m "$1" -S all -I 1)

	plain_build_only
	net_path "$2"
	count_traffic
	spawn server b "${command[@]}"
	eventually is_listening
	spawn client a "${command[@]}" "$(address b)"
	finish client
	finish server
	expect_match "$(output_of client)" '^6m +1 +=1'
	(($(bytes_of uet) > 24 << 20 && $(bytes_of tcp) < 1 << 20)) || fail "the data did not go by UET"
	(($(paths_used) > 8)) || fail "large messages kept to $(paths_used) paths"
}

# across_hosts PERCENT_LOST TEST...
across_hosts() {
	local test

	net_path 9000
	net_loss "$1"
	count_traffic
	for test in "${@:2}"; do
		TEST_HOSTS="$(namespace a) $(namespace b)" "$BUILD/tests/fabric/$test"
	done
	(($(bytes_of uet) > 0)) || fail "nothing went by UET"
}

check_as_root "fi_info lists usable interfaces and attaches nothing" interfaces_are_domains
check "settings are registered, and a bad one is named" settings_are_registered_and_checked
check_as_root "fi_pingpong checks every size of message" pingpong msg 9000
check_as_root "fi_pingpong checks every size of tagged message, on IPv6" pingpong tagged 1500 FI_SUET_IPV6=1
check_as_root "messages, RMA and atomics work at 1% loss" across_hosts 1 test_messages test_memory
check_as_root "peers on another host come, go and are killed" across_hosts 0 test_endpoints test_failure
plan
