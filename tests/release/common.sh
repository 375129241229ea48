# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# What the tests against the last release share. $OLD is its build, and $NEW is today's.
# shellcheck source=tests/net/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../net/common.sh"

skip_all() {
	check "today's build agrees with the release" skip "$1"
	plan
}

is_sanitized && skip_all "the release is compared with the plain build only"

NEW=$BUILD
OLD=$("$ROOT/scripts/build-release" test 2>&1)
case $? in
0) OLD=${OLD##*$'\n'} ;;
77) skip_all "$OLD" ;;
*) fail "the release does not build: $OLD" ;;
esac

# in_both_roles CHECK NAME FUNCTION [ARGUMENT...] makes two cases, with the two builds as $SERVER and
# $CLIENT.
in_both_roles() {
	SERVER=$OLD CLIENT=$NEW "$1" "$2: old server, new client" "${@:3}"
	SERVER=$NEW CLIENT=$OLD "$1" "$2: new server, old client" "${@:3}"
}
