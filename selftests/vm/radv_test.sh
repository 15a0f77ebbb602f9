#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The simulator against Mesa's Vulkan driver: its recorded streams, and the driver itself.
# shellcheck source=guest.sh
source "$(dirname "$0")/guest.sh"

readonly MARK='these bytes went through the trace unit'

# RADV's buffers lie at the bottom of these two ranges.
replay_radv() {
	local queue=${1%.start.txt} status_words

	status_words=$(awk '/^# SQTT buffer: va/ && NR == FNR { print $5 }
		/^\[/ { raw = /^\[raw/; next }
		raw { print >(NR == FNR ? "start" : "stop") }' "$1" "$queue.stop.txt")
	replay map 0xffff800000000000 0x100000 map 0xffff800100000000 0x4000000 pstate vmid \
		"${queue##*.}" start "${queue##*.}" stop dump "$status_words" 4 wptr
	# One line of trace: the header.
	expect_equal "$1 $(($(od -An -t u4 wptr)))" "$1 1"
}

test_accepts_the_streams_of_radv() {
	local chip start count=0

	need_reference
	for chip in vega10 navi10 navi21 navi31 strix1 gfx1201; do
		use_gpu $chip
		for start in "$reference"/mesa/{,*/}"$chip".*.start.txt; do
			[[ -f $start ]] || continue
			replay_radv "$start"
			count=$((count + 1))
		done
		simctl audit
	done
	((count >= 12)) || fail "only $count pairs of streams were found"
}

test_radv_captures_a_tape() {
	local chip

	mkdir tape
	printf '8 bytes.%s' "$MARK" >tape/d1_se2.att
	# With a backend fused off, RADV must know not to wait for the Steam Deck's FINISH_DONE.
	for chip in vega10 navi21 'vangogh fused-rb'; do
		[[ $chip != vangogh* ]] || mv tape/d1_se{2,0}.att
		# shellcheck disable=SC2086 # A chip and its flags.
		use_gpu $chip
		workload --any-process tape &
		wait_until state_is tapes 1
		RADV_THREAD_TRACE=1 RADV_THREAD_TRACE_CACHE_COUNTERS=1 MESA_VK_TRACE=rgp \
			MESA_VK_TRACE_FRAME=1 expect_status 0 frames
		wait $!
		mv "$(sed -n "s/^RGP capture saved to '\(.*\)'$/\1/p" err)" "$chip.rgp"
		expect_match "$chip.rgp" "$MARK"
		simctl audit
	done

	# RADV chose the counters and laid out the samples, so this checks how the simulator reads them.
	expect_status 0 sqtrace report -i navi21.rgp
	expect_match out 'instruction 96%, scalar 90%, [lL]0 75%, [lL]1 60%, [lL]2 90%'
}

run_tests
