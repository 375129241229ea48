#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# Installation, the package and the manual.
# shellcheck source=tests/rig/rig.sh
. "$(dirname "$0")/../rig/rig.sh"

unset MAKEFLAGS MAKELEVEL

plain_only() {
	if is_sanitized; then skip "only the plain build is installed"; fi
}

make_here() {
	make -s -C "$ROOT" BUILD="$(realpath --relative-to "$ROOT" "$BUILD")" "$@"
}

# A copy of this machine, whose system folders take changes into memory. `inside` runs there.
open_sandbox() {
	local folder

	start sandbox - unshare --mount sh -c 'echo ready && exec sleep 600'
	mkdir layers
	inside mount -t tmpfs tmpfs "$SCRATCH/layers"
	for folder in usr etc var; do
		inside mkdir "$SCRATCH/layers/$folder"{,.work}
		inside mount -t overlay overlay "/$folder" \
			-o "lowerdir=/$folder,upperdir=$SCRATCH/layers/$folder,workdir=$SCRATCH/layers/$folder.work" ||
			skip "needs overlayfs"
	done
	cp "$ROOT/tests/install/outside/program.c" .
}

inside() {
	nsenter --target "$(pid_of sandbox)" --mount --root env -C "$SCRATCH" -u BUILD "$@"
}

# program_runs COMPILER ARGUMENT...
program_runs() {
	inside "$1" -Wall -Wextra -Werror -o program "${@:2}"
	expect_equal "$(inside ./program)" "moved by RDMA"
}

works_without_checkout() {
	local flags static

	inside mount -t tmpfs tmpfs "$ROOT"
	read -ra flags <<<"$(inside pkg-config --cflags --libs suet)"
	program_runs cc -std=c99 program.c "${flags[@]}"
	program_runs c++ -x c++ program.c "${flags[@]}"
	read -ra static <<<"$(inside pkg-config --static --cflags --libs suet)"
	program_runs cc program.c "${static[@]/#-lsuet/-l:libsuet.a}"
	read -ra flags <<<"$(inside pkg-config --cflags suet-compat)"
	expect_match "$(inside cc -E "${flags[@]}" - <<<'#include <infiniband/verbs.h>')" suet/verbs.h
	inside test -f "$(inside pkg-config --variable xdp_object suet)"
	expect_match "$(inside fi_info --list)" '^suet:'
	inside suet demo
	inside umount "$ROOT"
}

package_works() {
	plain_only
	open_sandbox
	make_here deb DEBDIR="$SCRATCH"
	inside dpkg --force-unsafe-io --no-triggers --path-include '*' -i "$SCRATCH"/softuet_*.deb
	works_without_checkout
	inside test -f /usr/share/man/man3/suet_post_send.3.gz
	inside dpkg --no-triggers --purge softuet
	expect_equal "$(inside find layers/usr -name '*suet*')" ""
}

clone_works() {
	plain_only
	[[ -e $ROOT/.git ]] || skip "this tree is not a git repository"
	open_sandbox
	printf '[safe]\n\tdirectory = *\n' >gitconfig
	GIT_CONFIG_GLOBAL=$SCRATCH/gitconfig git clone -q --depth 1 "file://$ROOT" clone
	inside make -s -C clone -j "$(nproc)" CFLAGS=-O0 LTO= install
	rm -rf clone
	works_without_checkout
}

staging_is_undone() {
	local stage="$SCRATCH/a stage"

	plain_only
	make_here install PREFIX=/opt/suet DESTDIR="$stage"
	expect_equal "$(find "$stage" ! -type d ! -path "$stage/opt/suet/*")" ""
	expect_equal "$(find "$stage" -xtype l)" ""
	expect_match "$(<"$stage/opt/suet/lib/pkgconfig/suet.pc")" '^libdir=/opt/suet/lib$'
	expect_equal "$(ls "$stage/opt/suet/share/doc/softuet/docs")" "$(ls "$ROOT/docs")"
	touch "$stage/opt/suet/include/suet/mine.h"
	make_here uninstall PREFIX=/opt/suet DESTDIR="$stage"
	expect_equal "$(find "$stage" ! -type d)" "$stage/opt/suet/include/suet/mine.h"
	expect_match "$(make_here uninstall PREFIX=/opt/suet DESTDIR="$stage" 2>&1)" '^SoftUET is not installed'
	expect_failure 'absolute' make_here install PREFIX=relative DESTDIR="$stage"
}

manual_covers_the_library() {
	local exported documented

	plain_only
	exported=$(nm -D --defined-only "$BUILD/libsuet.so" | awk '$2 == "T" { sub(/@.*/, ""); print $3 }')
	documented=$(awk -v list=1 -f "$ROOT/man/header-to-page.awk" "$ROOT"/include/suet/*.h)
	expect_match "$exported" '^suet_post_send$'
	expect_equal "$(comm -23 <(sort <<<"$exported") <(sort <<<"$documented"))" ""
	mandoc -T lint -W error "$BUILD"/man/*
	expect_match "$(mandoc "$BUILD/man/suet.1")" 'rkey'
	expect_match "$(<"$BUILD/man/suet.1")" 'encap udp\|ip'
}

check_as_root "the package installs, works without the checkout, and purges" package_works
check_as_root "a clone installs, and works once it is deleted" clone_works
check "install honours PREFIX and DESTDIR, and uninstall takes only its own" staging_is_undone
check "every exported function has a manual page" manual_covers_the_library
plan
