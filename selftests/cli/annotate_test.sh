#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

test_source_loops_and_blame() {
	local chip

	for chip in vega10 navi21 navi31 gfx1201; do
		COLUMNS=120 expect_status 0 sqtrace annotate -i "$tapes/$chip"
		expect_match out '^ *matmul.cl:40 .*\| +float a_value = a\[row'
		expect_match out '^ +matmul.cl:21 in dot_tile .*sum \+= a_row'
		grep -B1 -m1 'in dot_tile' out | grep -q 'matmul.cl:53 .*sum += dot_tile'
		expect_match out '/-*> [0-9a-f]+ '
		expect_match out '\\-+ [0-9a-f]+ s_cbranch_[a-z0-9]+ [0-9a-f]+ \(97% taken\)'
		expect_match out 'loop of 32.0 trips'
		expect_match out ' wait_load .* s_wait'
		expect_match out 'waits for [0-9a-f]+'
		expect_no_match out '.{121}'
	done
}

test_sources_that_have_moved() {
	mkdir old
	cp "$source_root"/selftests/traces/matmul.{cl,trace} old
	sqtrace-as "$PWD/old/matmul.trace" capture
	mv old new

	expect_status 0 sqtrace annotate -i capture
	expect_match out 'matmul.cl:40'
	expect_no_match out 'a_value'
	expect_match err 'matmul.cl'
	expect_status 0 sqtrace annotate -i capture --source "$PWD/old=$PWD/new"
	expect_match out 'float a_value'
	expect_status 0 sqtrace annotate -i capture --source new
	expect_match out 'float a_value'
}

test_choosing_a_kernel() {
	loader slow name=gemm_large wait=900
	loader fast name=gemm
	expect_equal "$(table kernel annotate -i slow -i fast)" 'gemm_large gemm_large gemm_large'
	expect_equal "$(table kernel annotate -i slow -i fast gemm)" 'gemm gemm gemm'
	expect_equal "$(table kernel annotate -i slow -i fast 'g.mm$')" 'gemm gemm gemm'
	expect_status 1 sqtrace annotate -i slow -i fast conv
	expect_match err "no kernel that ran matches 'conv'.*gemm_large; gemm"
	rm slow/*.out slow/load_addresses.txt
	expect_status 1 sqtrace annotate -i slow
	expect_match err 'does not hold the code'
}

test_a_long_arrow_goes_around_a_short_one() {
	local moves=$'.rept 300\n v_mov_b32 v1, v0\n.endr'

	filler="s_cbranch_scc0 .far
		$moves
		s_cbranch_scc1 .near
		.near: $moves
		.far:" sampled run 11 MI300 '1 4096 1'
	expect_status 0 sqtrace annotate --all -i run
	expect_match out ' /-- [0-9a-f]+ s_cbranch_scc0'
	expect_match out ' \|/- [0-9a-f]+ s_cbranch_scc1'
}

test_code_that_never_ran_is_folded() {
	assemble skips <<-EOF
		target gfx1100
		code {
		kernel:
			s_branch .end
		.rept 20
			v_mov_b32 v1, v0
		.endr
		.end:
			s_endpgm
		}
		stream d1_se0
		@10 dispatch kernel
		@100 start
		+1 inst op=3
		+9 end
	EOF
	expect_status 0 sqtrace annotate -i skips
	expect_match out '\| +\.\.\. 16 with no cost'
	expect_equal "$(grep -c v_mov out)" 4
	expect_status 0 sqtrace annotate -i skips --all
	expect_equal "$(grep -c v_mov out)" 20
}

test_samples() {
	sampled run 11 MI300 '75 4104 1' '25 4108 1'
	expect_status 0 sqtrace annotate -i run
	expect_match out '^ +75.0% +1000 global_load_dword'
	expect_match out '^ 75.0% +75 +8.4 wait_load +1008 s_waitcnt'
}

run_tests
