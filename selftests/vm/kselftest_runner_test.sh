#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The tree of "make install-kselftests" with the module loaded. The kernel's runner is slow under
# emulation, so it gets one program; selftests/cli/kselftest_tree_test.sh gives it all of them.

# shellcheck source=guest.sh
source "$(dirname "$0")/guest.sh"

readonly KSFT_SKIP=4
tree=$build/kselftest_install

test_the_kernels_runner_runs_a_test() {
	# Through a pipe, because the runner opens its standard output afresh.
	"$tree/run_kselftest.sh" -t sqtrace:compat_test | cat >out
	expect_match out '^# ok 1 compat.every_call_works_from_32_bits$'
	expect_match out '^ok 1 selftests: sqtrace: compat_test$'
}

test_skips_with_no_simulator() {
	local program

	mv /dev/gpu-sim /dev/gpu-sim.hidden
	trap 'mv /dev/gpu-sim.hidden /dev/gpu-sim' EXIT
	for program in "$tree"/sqtrace/*_test; do
		case ${program##*/} in
		layout_test | device_test)
			expect_status 0 "$program"
			expect_no_match out SKIP
			;;
		*)
			expect_status $KSFT_SKIP "$program"
			expect_match out '^1\.\.0 # SKIP /dev/gpu-sim: No such file'
			;;
		esac
	done
}

run_tests
