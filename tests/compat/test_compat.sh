#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck source=tests/rig/rig.sh
. "$(dirname "$0")/../rig/rig.sh"

PORTED=$BUILD/tests/compat/ported

runs_on_the_local_device() {
	expect_equal "$("$PORTED" local)" "200 hits"
}

runs_on_an_interface() {
	net_pair
	expect_equal "$(on a "$PORTED" "$DEV")" "200 hits"
}

runs_an_early_ru_program() {
	expect_equal "$("${PORTED}_ru")" "arrived"
	SUET_STRICT=1 expect_failure "alloc_job.*Invalid argument" "${PORTED}_ru"
}

is_a_program_for_libibverbs() {
	[[ -e /usr/include/infiniband/verbs.h ]] || skip "libibverbs-dev is not installed"
	cc -fsyntax-only -Wall -Werror "$ROOT/tests/compat/ported.c"
}

every_name_has_its_alias() {
	"$ROOT/include/compat/rename" | diff - "$ROOT/include/compat/infiniband/names.h"
}

compiles_as() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
	"$@" -fsyntax-only -Wall -Wextra -Werror -I "$ROOT/include/compat" -I "$ROOT/include" \
		-include infiniband/verbs.h -include suet/cm.h /dev/null
}

check "a libibverbs program runs on the local device" runs_on_the_local_device
check_as_root "a libibverbs program runs on an interface" runs_on_an_interface
check "a program for an earlier RU draft runs, outside strict mode" runs_an_early_ru_program
check "the libibverbs program compiles against libibverbs itself" is_a_program_for_libibverbs
check "every public name has its alias" every_name_has_its_alias
check "the header compiles as C" compiles_as cc -std=c11 -x c
check "the header compiles as C++" compiles_as c++ -x c++
plan
