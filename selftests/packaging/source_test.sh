#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Building and installing from a clone, as a user would. "make deb" builds the tarball, with gcc.
# shellcheck source=../cli/lib.sh
. "$(dirname "$0")/../cli/lib.sh"

# With no kernel headers; and what is installed then works without the clone.
test_a_clone_builds_with_clang() {
	[[ -e $source_root/.git ]] || skip "this is not a git checkout"
	git clone -q "file://$source_root" clone
	env -u MAKEFLAGS -u SQTRACE_BUILD make -C clone -j"$(nproc)" KMOD_RELEASE=none WERROR=1 \
		CC=clang-14 CFLAGS=-O1 all install PREFIX="$PWD/prefix" >make.log 2>&1 ||
		fail "$(tail -n 30 make.log)"
	[[ ! -e clone/build/kmod ]]
	rm -rf clone

	prefix/bin/sqtrace report -i "$build/tapes/navi31" >summary
	expect_match summary matmul_tiled
	MANWIDTH=80 man --warnings -M prefix/share/man sqtrace-report >page 2>warnings
	expect_match page 'sqtrace report'
	expect_no_match warnings .
}

run_tests
