#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Mesa's real Vulkan driver traces the simulated GPU, and writes its own RGP file.
# shellcheck source=guest.sh
source "$(dirname "$0")/guest.sh"

readonly MARK='these bytes went through the trace unit'

test_radv_captures_a_tape() {
	local chip

	mkdir tape
	printf '8 bytes.%s' "$MARK" >tape/d1_se2.att
	for chip in vega10 navi21; do
		use_gpu $chip
		workload --any-process tape &
		wait_until state_is tapes 1
		RADV_THREAD_TRACE=1 RADV_THREAD_TRACE_CACHE_COUNTERS=1 MESA_VK_TRACE=rgp \
			MESA_VK_TRACE_FRAME=1 expect_status 0 frames
		wait $!
		mv "$(sed -n "s/^RGP capture saved to '\(.*\)'$/\1/p" err)" $chip.rgp
		expect_match $chip.rgp "$MARK"
		simctl audit
	done
}

run_tests
