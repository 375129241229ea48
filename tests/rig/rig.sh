# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# What a shell test sources. It defines a function for each case, hands each to `check` or
# `check_as_root`, and ends with `plan`:
#
#	. "$(dirname "$0")/../rig/rig.sh"
#	hosts_answer() {
#		net_pair "$1"
#		on a ping -c 1 "$(address b)"
#	}
#	check_as_root "hosts answer at MTU 9000" hosts_answer 9000
#	plan

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
BUILD=${BUILD:-$ROOT/build}
# shellcheck disable=SC2034 # for the tests
SUET=$BUILD/suet

# shellcheck source=tests/rig/process.sh
. "$ROOT/tests/rig/process.sh"
# shellcheck source=tests/rig/network.sh
. "$ROOT/tests/rig/network.sh"
# NET_RIG names a file that builds some of those networks from other devices.
# shellcheck source=/dev/null
[[ -z ${NET_RIG-} ]] || . "$NET_RIG"

TAP_CASES=0
TAP_FAILURES=0
TAP_SKIPPED=77

# A test that is stopped still shows which case was running, and what it had said.
trap 'TAP_STOPPED=1' INT TERM

# check NAME COMMAND... runs one case in a session of its own, in $SCRATCH, under `set -e`. The
# first command that fails ends the case; beware that `! COMMAND` and `A && B` never do.
check() {
	local name=$1 start=${EPOCHREALTIME/[.,]/} output status

	[[ $name == *"${TAP_ONLY-}"* ]] || return 0
	output=$(mktemp)
	(
		SESSION_POSTMORTEM=1
		session_open
		cd "$SCRATCH" || exit
		trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR
		set -eE -o pipefail
		shopt -s inherit_errexit
		"${@:2}"
	) >"$output" 2>&1
	status=$?
	TAP_CASES=$((TAP_CASES + 1))
	if ((status == 0)); then
		echo "ok $TAP_CASES - $name ($(((${EPOCHREALTIME/[.,]/} - start) / 1000)) ms)"
	elif ((status == TAP_SKIPPED)) && [[ $(tail -n 1 "$output") == SKIP* ]]; then
		echo "ok $TAP_CASES - $name # $(tail -n 1 "$output")"
	else
		echo "not ok $TAP_CASES - $name"
		sed 's/^/# /' "$output"
		TAP_FAILURES=$((TAP_FAILURES + 1))
	fi
	rm -f "$output"
	[[ -z ${TAP_STOPPED-} ]] || exit 1
}

check_as_root() {
	if ((EUID)); then check "$1" skip "needs root"; else check "$@"; fi
}

# skip REASON ends the running case.
skip() {
	SESSION_POSTMORTEM=''
	echo "SKIP $*"
	exit $TAP_SKIPPED
}

plan() {
	echo "1..$TAP_CASES"
	exit $((TAP_FAILURES > 0))
}

is_sanitized() {
	[[ $BUILD == */address || $BUILD == */thread ]]
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
	[[ $1 == "$2" ]] || fail "line ${BASH_LINENO[0]}: got '$1', expected '$2'"
}

# expect_match TEXT PATTERN looks for a line of TEXT that the extended regular expression matches.
expect_match() {
	grep -qE -- "$2" <<<"$1" || fail "line ${BASH_LINENO[0]}: no '$2' in: $1"
}

# expect_json TEXT FILTER wants the jq filter to be true of every object in TEXT, and one at least.
expect_json() {
	jq -es "length > 0 and all($2)" <<<"$1" >/dev/null ||
		fail "line ${BASH_LINENO[0]}: '$2' is not true of: $1"
}

# expect_failure PATTERN COMMAND... wants COMMAND to fail, without crashing, and to say PATTERN.
expect_failure() {
	local output status=0

	output=$("${@:2}" 2>&1) || status=$?
	((status > 0 && status < 99)) || fail "line ${BASH_LINENO[0]}: status $status from ${*:2}: $output"
	grep -qiE -- "$1" <<<"$output" || fail "line ${BASH_LINENO[0]}: no '$1' in: $output"
}
