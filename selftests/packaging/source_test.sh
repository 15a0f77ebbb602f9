#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Building and installing from a clone and from a tarball, as a user or a distribution would.
# shellcheck source=../cli/lib.sh
. "$(dirname "$0")/../cli/lib.sh"

# install_from FOLDER MAKE_ARGUMENT...: with no kernel headers, and then without the folder.
install_from() {
	local tree=$1
	shift

	env -u MAKEFLAGS -u SQTRACE_BUILD make -C "$tree" -j"$(nproc)" KMOD_RELEASE=none WERROR=1 \
		"$@" all install PREFIX="$PWD/prefix" >make.log 2>&1 || fail "$(tail -n 30 make.log)"
	[[ ! -e $tree/build/kmod ]]
	rm -rf "$tree"

	mkdir elsewhere
	cd elsewhere || return
	../prefix/bin/sqtrace report -i "$build/tapes/navi31" >summary
	expect_match summary matmul_tiled
	MANWIDTH=80 man --warnings -M ../prefix/share/man sqtrace-report >page 2>warnings
	expect_match page 'sqtrace report'
	expect_no_match warnings .
}

test_a_clone_builds_with_clang() {
	[[ -e $source_root/.git ]] || skip "this is not a git checkout"
	git clone -q "file://$source_root" clone
	install_from clone CC=clang-14 CFLAGS=-O1
}

test_the_tarball_builds_with_gcc() {
	local tarball=("$build"/sqtrace-*.tar.gz)

	tar -xf "${tarball[0]}"
	install_from "$(basename "${tarball[0]}" .tar.gz)" CC=gcc CFLAGS=-O1
}

run_tests
