#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Advice, and the summary around it.
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

# advice CAPTURE [ARGUMENT...]: writes "GROUP GAIN ADVICE" for each opportunity to "out".
advice() {
	local capture=$1
	shift
	[[ -e $capture ]] || { need_reference; capture=$reference/$capture; }
	sqtrace report -i "$capture" --by advice --format json "$@" >advice.json 2>err
	jq -r '.[] | "\(.group) \(.gain_percent // "none" | tostring | split(".")[0]) \(.advice)"' \
		advice.json >out
}

expect_groups() {
	expect_equal "$(cut -d ' ' -f 1,2 out | paste -sd ,)" "$1"
}

test_a_late_load_is_named_with_its_line_and_its_figures() {
	advice field/gfx950-triton-before
	expect_groups 'memory 36,empty 17,valu 12'
	expect_match out 'load at gemm_afp4wfp4.py:98 is issued 6[89]. cycles before its wait, and takes 2,(09|10).\. Issue it 1,4.. cycles earlier'
	# Its loads are the widest already, and with fewer registers LDS would still allow one wave.
	expect_match out 'or fit 2 waves a SIMD, with at most 80 KiB LDS\.$'
	expect_no_match out 'widen|VGPR'
	expect_match out '208 waves, 1 at a time on 128 SIMDs, make 1.62 rounds'
}

test_a_tuned_kernel_with_no_bound_still_gets_advice() {
	advice field/gfx950-triton-barrier
	expect_equal "$(table bound report -i "$reference/field/gfx950-triton-barrier")" none
	expect_groups 'memory 19,empty 16,lds 12'
	expect_match out '^memory .*py:98 waits 116 cycles to issue.*late for the barrier at gemm_afp4wfp4.py:140'
}

test_more_waves_are_not_advised_at_the_most_that_fit() {
	advice corpus/gfx1200-gemm1024 -k r_32
	expect_match out '^memory 64 .*0x181c.*load less'
	expect_match out '^valu 26 .*43 instructions in a trip.*use WMMA'
	expect_no_match out 'waves a SIMD|more waves|earlier|widen'
}

test_each_kernel_of_a_program_gets_its_own() {
	advice corpus/gfx950-pytorch -k unroll
	expect_groups 'memory 49,issue 27,valu 20'
	expect_match out '0x2950bc .*widen it from 2 bytes a lane'
	advice corpus/gfx950-pytorch -k distribution
	expect_groups 'valu 87,issue 6'
	# Its second is stall_alu, a stall while the ALU was idle.
	expect_match out '^issue .*Interleave independent instructions\.$'
	expect_no_match out MFMA
}

test_a_launch_on_few_simds_is_told_so() {
	advice corpus/gfx1200-gemm64-3kernels
	expect_match out '^empty 96 it ran on 2 SIMDs of a typical 64, as 2 workgroups. Split'
	expect_match out '^empty 96 .* as 32 workgroups.*CU mask'
	advice corpus/gfx1100-gemm64-rgp
	expect_match out '^empty 97 it ran on 4 SIMDs of 192'
	advice corpus/gfx950-gemm32
	expect_no_match out '^empty'
}

test_the_matrix_pipe_is_advice_only_when_it_is_full() {
	advice corpus/gfx1201-wmma
	expect_match out '^matrix 81 .*Only less matrix work'
	advice field/gfx942-viewer-only
	expect_groups 'lds 33,memory 13,valu 11'
	# Its loop has no vector ALU instruction.
	expect_no_match out '^valu .*loop'
}

test_imbalance_is_that_of_all_simds() {
	# The traced SIMDs are empty for 91% of the time.
	advice corpus/gfx942-mla
	expect_groups 'empty 46'
	sqtrace report -i "$reference/corpus/gfx942-mla" >out 2>err
	expect_match out '^Caution +the traced waves lived 0.17 times'
	expect_match out '^Kernels by time, at an assumed clock'
}

test_a_barrier_names_what_the_late_wave_did() {
	advice field/gfx942-aster-loads/load5-tiles4-reuse16-bits15-waves4
	expect_match out '^barrier 23 .*0x2a04, where the late wave was stalled issuing to vector memory'
}

test_samples_and_totals_promise_no_gain() {
	sampled run 11 MI300 '60 4104 1 WAITCNT' '40 4108 1 ISSUED'
	advice run
	expect_groups 'memory none,valu none'
	expect_match out '60% of its 100 samples go to vector memory.*waits for the load at 0x1000'
	need_reference
	advice "$reference"/field/gfx942-whole-run/stats_*.csv
	expect_groups 'memory none'
}

test_short_waves_are_merged_only_if_there_are_many() {
	advice corpus/gfx1200-gemm1024 -k E_8192
	expect_match out '^startup 69 .*Give each wave more work'
	advice corpus/gfx950-gemm32
	expect_match out '^startup 38 .*Fuse'
	sqtrace report -i "$reference/corpus/gfx950-gemm32" | xargs -d '\n' | tr -s ' ' >out
	expect_match out 'workgroups of 16, which use 16 of 64 lanes'
}

test_real_summaries_fit_one_screen() {
	local capture

	need_reference
	for capture in field/gfx950-triton-barrier field/gfx942-aster-loads corpus/gfx950-pytorch; do
		sqtrace report -i "$reference/$capture" >out 2>err
		expect_no_match out '.{101}'
		(($(wc -l <out) <= 42)) || fail "$capture takes $(wc -l <out) lines"
		COLUMNS=80 sqtrace report -i "$reference/$capture" --by advice >out 2>err
		expect_no_match out '.{81}'
	done
}

# Runs each "$ " line of the console blocks, and looks for the lines that they show.
test_the_readme_and_the_walk_through_are_true() {
	local line commands=0

	need_reference
	ln -s "$reference/field/gfx950-triton-before" before
	ln -s "$reference/field/gfx950-triton-after" after
	ln -s "$reference/field/gfx950-triton-barrier" third
	while IFS= read -r line; do
		if [[ $line == '$ '* ]]; then
			LC_ALL=C.UTF-8 bash -c "${line:2}" >printed 2>err || fail "$line: $(<err)"
			tr -s ' ' <printed >out
			commands=$((commands + 1))
		elif [[ -n $line && $line != ... ]]; then
			grep -qF -- "$(tr -s ' ' <<<"$line")" out || fail "no '$line' in: $(<out)"
		fi
	done < <(awk '/^```/ { inside = /console/; next } inside' \
		"$source_root"/{README.md,docs/analysis.md})
	((commands >= 7))
}

run_tests
