#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The simulator's streams obey the trace unit's masks, and have the shape of real ones.
# shellcheck source=recording.sh
source "$(dirname "$0")/recording.sh"

# usage: tokens STREAM_INDEX INPUT...: prints "TOKEN,FIELDS".
tokens() {
	table stream_index,token,fields script --show tokens "${@:2}" | sed -n "s/^$1,//p"
}

# The tokens that begin and end a dispatch, by name, from those on standard input.
launch_order() {
	sed -nE -e 's/^INITIATOR,.*type=2 value=[0-9]*[13579]$/dispatch/p' \
		-e 's/^START,.*/start/p' \
		-e "s/^REG,.*is_compute=1 number=$((0x7e)) .*/launch-end/p" \
		-e "s/^REG,.*is_compute=1 number=$((0xff)) value=$((0x35))$/marker-write/p" \
		-e "s/^EVENT,.*number=$((0x35))$/marker-event/p" | uniq | xargs
}

# usage: record_tape CHIP [OPTION...]: one window, with a short run on engine 0.
record_tape() {
	use_gpu "$1"
	tape=$TAPES/$1-short
	workload --any-process "$tape" &
	wait_until state_is tapes 1
	expect_status 0 sqtrace record -e sqtt "${SMALL[@]}" --engines 0-1 --duration 1ms "${@:2}"
	wait $!
}

test_engines_see_a_dispatch_as_real_ones_do() {
	local pair real

	need_reference
	for pair in navi31:gfx1100-plus gfx1201:gfx1201-plus; do
		real=$reference/corpus/${pair#*:}
		record_tape "${pair%:*}"
		tokens 0 >busy
		tokens 1 >idle
		expect_equal "$(launch_order <busy)" "$(tokens 1 -i "$real" | launch_order)"
		expect_equal "$(launch_order <idle)" "$(tokens 0 -i "$real" | launch_order)"
		expect_match busy ^ALU_EXEC
		expect_match busy ^MEM_EXEC
		expect_no_match idle '^(END|INST|VALU|IMMED|READY|ALU_EXEC|MEM_EXEC)'
		# Both engines have one clock.
		expect_equal "$(table time script --show dispatches | xargs)" '400 400'
	done
}

test_traces_the_simd_that_was_asked_for() {
	local chip

	for chip in navi10 gfx1201; do
		record_tape $chip --detail-engines all --detail-cu 1 --detail-simd 2
		expect_equal "$(table token,fields script --show tokens | grep ^HEADER | grep -o 'simd=. wgp=.' |
			sort -u)" 'simd=2 wgp=1'
		expect_equal "$(table cu,simd script --show instructions | sort -u)" 1,2
	done
}

test_leaves_out_excluded_tokens_and_keeps_time() {
	local chip

	for chip in navi10 navi31; do
		record_tape $chip --detail-engines 1
		tokens 0 >busy
		expect_no_match busy '^(INST|VALU|IMMED|ALU_EXEC|MEM_EXEC)'
		table begin,end script --show waves | sort >got
		table begin,end script --show waves -i "$tape" | sort >wanted
		expect_same got wanted
	done
}

run_tests
