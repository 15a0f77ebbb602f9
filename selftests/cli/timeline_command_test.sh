#!/bin/bash
# SPDX-License-Identifier: MIT
#
# "sqtrace timeline": its places, its text and its tables.
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

# Two waves of a workgroup. The second waits 400 cycles for a load, while the first is at the barrier.
late_wave() {
	cat >late.trace <<-'TRACE'
		target gfx942
		code {
		kernel:
		global_load_dword v1, v0, s[0:1]
		s_waitcnt vmcnt(0)
		s_barrier
		v_add_f32 v0, v0, v0
		}
		stream d1_se0
		dispatch kernel x=128
		@100 start simd=0
		+4 start simd=1
		+4 issue simd=0 slot0=2
		inst simd=0 op=14
		+4 issue simd=1 slot0=2
		inst simd=1 op=14
		+4 issue simd=0 slot0=3
		+4 issue simd=0 slot0=2
		inst simd=0 op=15
		+400 issue simd=1 slot0=3
		+4 issue simd=1 slot0=2
		inst simd=1 op=15
		+8 issue simd=0 slot0=3
		issue simd=1 slot0=3
		+8 end simd=0
		end simd=1
	TRACE
	sqtrace-as late.trace late
}

test_it_names_the_late_wave_and_its_load() {
	late_wave
	sqtrace timeline late --cells 40 >out 2>err
	expect_match out '^wave 0\.0 +>mb{30}'
	expect_match out '^wave 1\.0 +.?m{30,}!'
	expect_match out '^  b .* barrier +waiting at a barrier'
	tr -s ' \n' ' ' <out >joined
	expect_match joined 'wave 1\.0 was late: .*\(wait_memory\), longest in s_waitcnt .* held by global_load_dword'
	expect_equal "$(sqtrace timeline late --format csv 2>err | columns lane,late_lane,late_state | grep 'wave 0.0,w')" \
		'wave 0.0,wave 1.0,wait_memory'
}

test_it_opens_on_the_median_trip_of_a_real_kernel() {
	need_reference
	sqtrace timeline "$reference/field/gfx950-triton-barrier" >out
	expect_match out '^Shows +the median trip of the loop at 0x1f40'
	expect_equal "$(grep -c '^wave [0-3]\.[01] ' out)" 8
	expect_match out '^! [0-9,]+ +wave [0-3]\.1 was late: it reached the barrier at 0x215c'
	expect_match out '^  matrix +[ :+*#]+$'
}

test_options_choose_the_place() {
	local in

	need_reference
	in=$reference/corpus/gfx1100-gemm64
	sqtrace timeline "$in" --format csv | columns end | sort -n | tail -1 >first
	sqtrace timeline "$in" --trip 1 --format csv | columns begin | sort -n | head -1 >second
	expect_same first second
	sqtrace timeline "$in" --find 0x183c >out
	expect_match out '^0x183c +s_waitcnt'
	expect_match out '0x17f8'
	sqtrace timeline "$in" --start "$(<first)" --cycles 50 >out
	expect_match out "^When +cycles $(<first) to $(($(<first) + 50)) "
	expect_status 1 sqtrace timeline "$in" --find 0x4
	expect_match err 'no traced wave ran 0x4'
	expect_status 1 sqtrace timeline "$in" --trip 9999
	expect_status 1 sqtrace timeline "$in" --show barrier
	expect_status 2 sqtrace timeline "$in" --show run --trip 1
}

test_a_time_is_shown_from_its_beginning() {
	sqtrace timeline "$tapes/navi31" --time 20us,21us >out 2>err
	expect_match out '^When .*\(1 us long, 20 us into the run\)'
	sqtrace timeline "$tapes/navi31" --time 20us,21us --show run >out 2>err
	expect_match out '^Shows +the whole run, 1 us from 20 us on'
}

test_an_engine_shows_every_workgroup_that_script_lists() {
	local in

	need_reference
	in=$reference/field/gfx950-triton-barrier
	sqtrace timeline "$in" --engine 0 --format csv | columns workgroup,simd,slot | sort -u >drawn
	sqtrace script "$in" --show instructions --format csv | grep -E '^stream,|_engine_0_' |
		columns workgroup,simd,slot | sort -u >listed
	expect_equal "$(wc -l <listed)" 24
	expect_same drawn listed
}

test_a_file_is_found_by_whole_parts_of_its_path() {
	expect_status 0 sqtrace timeline "$tapes/navi31" --find matmul.cl:41
	expect_status 1 sqtrace timeline "$tapes/navi31" --find mul.cl:41
	expect_match err 'no traced wave ran mul.cl:41'
}

test_the_whole_run_has_kernels_and_compute_units() {
	sqtrace timeline "$tapes/navi31" --show run >out 2>err
	expect_match out '^kernel 1 +[:+*#]+$'
	expect_match out '^SE 0 CU 0 T +[ :+*#]+$'
}

test_without_instructions_it_says_why() {
	sampled run 11 MI300 '3 4104 1'
	expect_status 0 sqtrace timeline run
	expect_match err 'PC samples do not follow a wave'
	expect_status 0 sqtrace timeline "$tapes/navi31" --kernel nomatch --format json
	expect_match err 'passes the filter'
	expect_match out '^\[ *\]?$'
}

run_tests
