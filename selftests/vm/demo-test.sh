#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What "make demo" does, from the host.
# shellcheck source=../cli/lib.sh
source "$(dirname "$0")/../cli/lib.sh"

readonly DEMO=$source_root/selftests/vm/demo.sh
readonly TOTALS=code_object,vaddr,hitcount,latency,stall,idle

totals() {
	sqtrace report -i "$1" --by instruction --format csv | columns $TOTALS | sort
}

test_records_the_sample_kernel() {
	expect_status 0 "$DEMO" "$build/tapes/navi21" demo
	expect_match out 'simulated navi21'
	expect_match out 'matmul.cl:[0-9]'
	totals "$build/tapes/navi21" >played
	totals demo/sqtrace.data >recorded
	expect_match played '^1,'
	expect_same played recorded
}

test_a_real_capture_comes_back_exactly() {
	local capture=$reference/corpus/gfx1100-gemm64

	need_reference
	expect_status 0 "$DEMO" "$capture" demo
	"$reference/tools/rgpcheck" demo/demo.rgp
	columns $TOTALS <"$capture/expected/instructions.csv" | sort >expected
	totals demo/demo.rgp >recorded
	expect_same expected recorded
}

test_refuses_what_it_cannot_play() {
	expect_status 1 "$DEMO" "$build/tapes/navi21" demo vega10
	expect_match err 'fits navi21 navi10, not vega10'
	expect_status 1 "$DEMO" missing demo
	expect_match err 'missing does not exist'
	mkdir mine
	touch mine/notes
	expect_status 1 "$DEMO" "$build/tapes/navi21" mine
	[[ -f mine/notes ]]
}

run_tests
