#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The tree of "make install-kselftests", under the kernel's own run_kselftest.sh.

# shellcheck source=guest.sh
source "$(dirname "$0")/guest.sh"

# A copy, to show that the tree needs nothing from where it was built.
copy_tree() {
	cp -r "$build/kselftest_install" tree
}

# usage: run_with_nodes NODE...: runs every test where /dev holds nothing else of ours.
run_with_nodes() {
	copy_tree
	mkdir dev
	cp -a /dev/null "$@" dev
	ln -s /proc/self/fd/1 dev/stdout
	# Through a pipe, because the runner opens its standard output afresh.
	unshare --mount sh -c 'mount --bind dev /dev && tree/run_kselftest.sh' | cat >out
	expect_no_match out '^not ok'
}

# Prints the programs that ran, and did not skip.
programs_run() {
	sed -n 's/^ok [0-9]* selftests: sqtrace: \([a-z_]*\)$/\1/p' out | sort | xargs
}

expect_the_rest_skipped() {
	expect_equal "$(grep -c '^ok ' out)" "$(wc -l <tree/kselftest-list.txt)"
	expect_match out '^ok [0-9]+ selftests: sqtrace: pin_test # SKIP$'
	expect_match out "SKIP $1"
}

test_runs_on_the_simulator() {
	copy_tree
	tree/run_kselftest.sh -t sqtrace:compat_test -t sqtrace:pin_test | cat >out
	expect_equal "$(programs_run)" 'compat_test pin_test'
	expect_match out '^# ok 1 compat.every_call_works_from_32_bits$'
}

test_skips_with_no_device() {
	run_with_nodes
	expect_equal "$(programs_run)" layout_test
	expect_the_rest_skipped '/dev/sqtrace: No such file'
}

test_skips_with_no_simulator() {
	run_with_nodes /dev/sqtrace
	expect_equal "$(programs_run)" 'device_test layout_test'
	expect_the_rest_skipped '/dev/gpu-sim: No such file'
}

run_tests
