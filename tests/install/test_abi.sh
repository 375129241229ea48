#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# The library keeps its ABI, and the check tells a compatible change from one that is not.
. "$(dirname "$0")/../rig/rig.sh"

ABI=$ROOT/packaging/abi

plain_only() {
	if is_sanitized; then skip "only the plain build has the ABI"; fi
}

abi_is_kept() {
	plain_only
	[[ $(uname -m) == x86_64 ]] || skip "the baseline is for x86-64"
	"$ABI" check "$BUILD/libsuet.so"
}

# build_model EDIT builds a small library, edited by sed. Its suet_open_attr is passed with a size.
build_model() {
	mkdir -p include/suet
	sed -E "$1" >include/suet/model.h <<-'END'
		#define SUET_LIMIT 8
		struct suet_sge { long addr; int length; int lkey; /* fixed */ };
		struct suet_open_attr { int flags; union { int port; char name[4]; }; long rate; /* sized */ };
		struct suet_wr { int id; };
		int suet_post(struct suet_sge *sge, struct suet_wr *wr, int count) { return 1; }
		int suet_open(struct suet_open_attr *attr, long size) { return 2; }
		/* end */
	END
	cc -g -shared -fPIC -x c - -Iinclude -o model.so <<<'#include <suet/model.h>'
}

# record_model [EDIT]: the edit stays in force.
record_model() {
	RECORDED=${1-}
	build_model "$RECORDED"
	"$ABI" record model.so baseline include
}

check_edit() {
	build_model "$RECORDED; $1"
	"$ABI" check model.so baseline include
}

# fails EDIT PATTERN wants PATTERN among the facts that no longer hold.
fails() {
	if check_edit "$1" 2>said; then fail "this passed: $1"; fi
	expect_match "$(sed -n '/^No longer true/,/^New/p' said)" "$2"
}

additions_pass() {
	plain_only
	record_model
	check_edit 's|/\* end|struct suet_new { int a; }; int suet_more(struct suet_new *n) { return 3; } &|
		s|/\* sized|long seed; &|
		s|int port;|& unsigned int alias;|
		s|.*SUET_LIMIT.*|&\n#define SUET_MORE 9|
		s|\(struct suet_sge|(const struct suet_sge|' >said
	expect_equal "$(grep -cE '^(suet_more|SUET_MORE|struct suet_open_attr.(seed|alias))' said)" 4
}

breakages_fail() {
	plain_only
	record_model
	fails '/int suet_post/d' '^suet_post'
	fails 's|int count|long count|' '^suet_post'
	fails 's|SUET_LIMIT 8|SUET_LIMIT 9|' SUET_LIMIT
	fails 's|/\* fixed|long more; &|' 'suet_sge has 16 bytes'
	fails 's|int length; int lkey|int lkey; int length|' suet_sge.lkey
	fails 's|long rate;|long seed; &|' suet_open_attr.rate
	fails 's|long rate;|double rate; long seed;|' suet_open_attr.rate
	record_model 's|int id;|struct suet_open_attr attr;|'
	fails 's|/\* sized|long seed; &|' 'suet_wr has 16 bytes'
}

check "the ABI is that of the baseline" abi_is_kept
check "the ABI check passes additions" additions_pass
check "the ABI check fails what would break a program" breakages_fail
plan
