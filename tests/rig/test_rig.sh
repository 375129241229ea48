#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# The runner and the rig: everything else relies on them to notice a failure.
. "$(dirname "$0")/rig.sh"

# runner_counts SCRIPT LAST_LINE STATUS
runner_counts() {
	local output status=0

	mkdir -p tests/sample
	cp -r "$ROOT/tests/run" "$ROOT/tests/rig" tests
	printf '. tests/rig/rig.sh\n%s\n' "$1" >tests/sample/test_it.sh
	output=$(TAP_ONLY='' tests/run --time-limit "${4:-60}" sample) || status=$?
	expect_equal "$(tail -n 1 <<<"$output"), status $status" "$2, status $3"
}

excepted_test_is_not_run() {
	runner_counts 'check a true; plan' '1 passed, 0 failed' 0
	echo 'exit 1' >tests/sample/test_other.sh
	expect_failure '1 passed, 1 failed' env TAP_ONLY= tests/run sample
	TAP_ONLY='' tests/run --except sample/test_other sample
	expect_failure 'there is no test sample/test_none' tests/run --except sample/test_none sample
}

path_loses_what_it_is_told_to() {
	net_path 9000 4
	on a ping -c 1 -s 8000 -M 'do' "$(address b 6)"
	net_rate b 1gbit 128kb
	net_loss 100 a
	expect_failure '100% packet loss' on a ping -c 1 -W 0.1 "$(address b)"
	expect_equal "$(net_lost)" 1
	net_loss 0
	on a ping -c 1 "$(address b)"
}

session_leaves_nothing() {
	local session pid

	read -r session pid < <(
		session_open
		net_pair
		spawn sleeper b sleep 600
		echo "$SESSION $(pid_of sleeper)"
		kill -TERM "$BASHPID"
	)
	eventually test ! -e "${TMPDIR:-/tmp}/$session"
	expect_failure 'No such process' kill -0 "$pid"
	expect_failure 'No such file' ls "/run/netns/$session-a"
}

check "passes and skips are counted apart" \
	runner_counts 'check a true; check b skip why; plan' '1 passed, 0 failed, 1 skipped' 0
check "a case ends at its first failing command" \
	runner_counts 'f() { false; true; }; check a f; plan' '0 passed, 1 failed' 1
check "a crash is a failure" runner_counts 'check a true; kill -SEGV $$' '1 passed, 1 failed' 1
check "a test that ends early fails" runner_counts 'echo 1..2; echo ok 1' '1 passed, 1 failed' 1
check "a test that hangs fails" runner_counts 'exec sleep 600' '0 passed, 1 failed' 1 0.3
check "an excepted test is not run" excepted_test_is_not_run
check_as_root "a path loses what it is told to" path_loses_what_it_is_told_to
check_as_root "a session that is killed leaves nothing" session_leaves_nothing
plan
