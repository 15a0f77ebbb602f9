#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The benchmark's workloads are valid, and it runs. Nothing here looks at a time.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

hits() {
	expect_status 0 sqtrace report --by instruction --format csv -i "$1"
	expect_no_match err damage
	columns vaddr,hitcount <out | sort -n
}

# check_repeated TRACE
check_repeated() {
	rm -rf long
	mkdir long
	cp "$(dirname "$1")"/*.out long/
	[[ ! -e $(dirname "$1")/load_addresses.txt ]] || cp "$(dirname "$1")/load_addresses.txt" long/
	sqtrace-bench repeat 3 "$1" long/d1_se0.att
	hits "$1" | awk -F, '{ print $1 "," 3 * $2 }' >want
	hits long >got
	expect_match got '^[0-9]+,[1-9]'
	expect_same got want
}

test_three_copies_have_three_times_the_hits() {
	check_repeated "$build/tapes/vega10/d1_se0.att"
	check_repeated "$build/tapes/gfx1201/d1_se0.att"
}

test_copies_of_a_real_gfx9_trace_follow_each_other_in_time() {
	need_reference
	local trace=$reference/corpus/gfx950-pytorch/382_26423_shader_engine_0_6.att
	check_repeated "$trace"
	sqtrace script --show waves --format csv -i "$trace" | columns begin,end |
		awk -F, '{ for (copy = 0; copy < 3; copy++) print $2 - $1 }' | sort -n >want
	sqtrace script --show waves --format csv -i long | columns begin,end |
		awk -F, '{ print $2 - $1 }' | sort -n >got
	expect_same got want
}

test_it_runs_without_real_captures() {
	SQTRACE_BUILD=$build SQTRACE_REFERENCE=none BENCH_MB=1 AMD_DECODER='' \
		expect_status 0 "$source_root/bench/bench.sh" speed convert
	expect_match out '^gfx9, 1 MB: report -j2, by wall time +[0-9]+ MB/s'
	expect_match out '^  against the bare walk +[0-9.]+ times'
	expect_match out '^gfx12, 1 MB: convert to RGP +[0-9.]+ MB/s'
}

run_tests
