#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

check_same() {
	expect_status 0 sqtrace diff "$1" "$1" --fail-above 0
	expect_match out '^Nothing changed'
	expect_no_match out 'slower|faster'
	expect_equal "$(<err)" ''
	expect_equal "$(table change diff "$1" "$1" --by instruction)" ''
}

test_a_capture_equals_itself() {
	check_same "$tapes/navi31"
	sampled run 11 MI300 '30 4104 1'
	check_same run
}

test_real_captures_equal_themselves() {
	need_reference
	check_same "$reference/corpus/gfx950-pytorch"
	check_same "$reference/corpus/gfx1200-gemm64-3kernels"
}

test_a_slowed_copy_fails_and_names_the_instruction() {
	loader before wait=190
	loader after wait=290
	expect_status 3 sqtrace diff before after --fail-above 49
	expect_match out '^slower +\+50.0% +200 +300 .* loader$'
	expect_match out '^\+50.0% +\+100.0 .* 0x1008 +s_waitcnt vmcnt\(0\)'
	expect_match err "'loader' is 50.0% slower"
	expect_match err 'says nothing of noise'
	expect_status 0 sqtrace diff before after --fail-above 51
	expect_status 0 sqtrace diff before after
	expect_status 0 sqtrace diff after before --fail-above 0
	expect_match out '^faster +-33.3%'
}

test_instructions_pair_across_a_recompile() {
	loader before
	loader after wait=150 extra='s_mov_b32 s0, 0'
	expect_equal "$(table change,vaddr_before,vaddr_after diff before after --by instruction -n 1)" \
		50.0000,4104,4108
}

test_lines_pair_across_an_edit() {
	mkdir old new
	cp "$source_root"/selftests/traces/matmul.{cl,trace} old
	{ printf '\n\n\n' && cat old/matmul.cl; } >new/matmul.cl
	sed 's/latency=600/latency=900/' old/matmul.trace >new/matmul.trace
	sqtrace-as old/matmul.trace before
	sqtrace-as new/matmul.trace after
	sqtrace diff before after --by line --format csv | columns line_before,line_after >out
	head -1 out | grep -qE '^(40,43|41,44)$'
	awk -F, '$1 + 3 != $2 { exit 1 }' out
}

test_a_larger_tile_is_no_regression() {
	loader small waves=4 wait=90
	loader large waves=2 wait=170
	expect_status 0 sqtrace diff small large --fail-above 0
	expect_equal "$(table verdict,change,cycles_per_wave_change diff small large)" \
		faster,-10.0000,80.0000
	# Four waits of 90 cycles in a dispatch have become two of 170.
	expect_equal "$(table before,after diff small large --by instruction -n 1)" 360.0000,340.0000
}

test_noise_is_told_from_a_regression() {
	loader before wait='90 140 190'
	loader noisy wait='100 160 220'
	loader slower wait='390 440 490'
	expect_equal "$(table verdict diff before noisy)" noise
	# t(4) * sqrt(2 * 50^2 / 3) / 150
	expect_equal "$(table verdict,change,noise diff before slower)" slower,200.0000,75.5532
	expect_status 3 sqtrace diff before slower --fail-above 5
}

test_launches_of_different_sizes_pair_up() {
	local size

	for size in 1 8 30; do
		loader "a$size" waves=$size wait=1000
		loader "b$size" waves=$size wait=$((1000 + 3000 / size + size))
	done
	# Taken as repeats of one another, 1,000 to 30,000 cycles would drown a steady 3,000.
	expect_equal "$(table verdict diff --before={a1,a8,a30} --after={b1,b8,b30})" slower
}

test_a_gate_that_cannot_decide_does_not_pass() {
	loader before wait='90 140 190'
	loader noisy wait='100 160 220'
	loader as_long wait='100 140 180'
	expect_status 3 sqtrace diff before noisy --fail-above 5
	expect_match err "cannot tell whether 'loader' is over 5% slower.* about 21 runs"
	expect_status 3 sqtrace diff before as_long --fail-above 5
	expect_status 0 sqtrace diff before noisy --fail-above 99
	check_same before
}

test_the_table_has_the_result_and_the_warnings() {
	loader before wait='90 140 190'
	loader noisy wait='100 160 220' target=gfx1101
	expect_status 3 sqtrace diff before noisy --fail-above 5 --format json
	expect_match out '"gate": ?"undecided", ?"runs_needed": ?21, ?"result": ?"undecided"'
	expect_match out '"warnings": ?"the devices differ.* \| cannot tell whether'
	expect_equal "$(table result,warnings diff before before --fail-above 5)" pass,
	expect_equal "$(table result diff before before)" ''
}

test_every_launch_twice_as_slow_fails_at_any_mix_of_sizes() {
	loader before wait="4000 $(yes 100 | head -19)"
	loader after wait="8010 $(yes 210 | head -19)"
	expect_status 3 sqtrace diff before after --fail-above 3
	expect_match err "'loader' is 100.0% slower, which"

	loader a1 waves=1 && loader a30 waves=30
	loader b1 waves=1 wait=101 && loader b30 waves=30 wait=101
	cp -r a1 a1b && cp -r a30 a30b
	expect_status 0 sqtrace diff --before={a1,a30,a1b,a30b} --after={b30,b1} --fail-above 3
}

test_more_launches_are_more_time() {
	loader one
	loader three wait='100 100 100'
	expect_status 3 sqtrace diff one three --fail-above 3
	expect_match out '^slower +\+0.0% .* \+200.0% '
	expect_match err '200.0% slower in total'
	expect_status 0 sqtrace diff three one --fail-above 3
}

test_captures_without_code_are_not_one_kernel() {
	loader before
	loader after wait=50
	rm {before,after}/*.out
	expect_status 3 sqtrace diff before after --fail-above 3
	expect_match out '^incomparable +-45.5%'
	expect_match err 'the captures lack its code'
	expect_equal "$(table identical_code diff before before)" 0
}

test_identical_code_is_called_so() {
	loader before
	loader rerun wait=120
	loader edited extra='s_mov_b32 s0, 0'
	expect_status 0 sqtrace diff before rerun
	expect_match out ' identical code +loader$'
	expect_equal "$(table identical_code diff before edited)" 0
}

test_a_wait_that_moved_is_one_row() {
	need_reference
	local folder=$reference/cases/diff-moved-wait

	sqtrace diff "$folder"/{before,after} --by instruction --format csv --asm >out 2>err
	expect_equal "$(grep -c 's_waitcnt vmcnt(0)' out)" 1
}

test_instructions_cost_the_same_with_half_the_engines() {
	cp -r "$tapes/navi31" half
	rm half/d1_se2.att
	table before,after diff "$tapes/navi31" half --by instruction -n 1 >out
	awk -F, '{ exit !($2 > 0.9 * $1 && $2 < 1.1 * $1) }' out
}

test_buckets_sum_to_the_whole_change() {
	local whole parts

	whole=$(table before,after diff "$tapes"/navi31{,-prefetch} | awk -F, '{ printf "%.0f", $2 - $1 }')
	parts=$(table change diff "$tapes"/navi31{,-prefetch} --by topdown |
		awk -v RS=' ' '{ sum += $1 } END { printf "%.0f", sum }')
	expect_equal "$parts" "$whole"
	expect_equal "$(table bucket diff "$tapes"/navi31{,-prefetch} --by topdown -n 1)" wait_memory
}

# multiplier FOLDER TRIPS LATENCY: a loop of one load and one matrix instruction.
multiplier() {
	assemble "$1" <<-EOF
		target gfx1100
		code {
		multiply:
			s_mov_b32 s4, 0
		.Lloop:
			global_load_b32 v1, v0, s[0:1]
			s_waitcnt vmcnt(0)
			v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]
			s_cbranch_scc1 .Lloop
			s_endpgm
		}
		stream d1_se0
		@400 dispatch multiply
		+200 play multiply waves=1 trips=$2 latency=$3
	EOF
}

test_different_work_is_compared_by_the_unit() {
	multiplier small 50 400
	multiplier large 100 400
	multiplier slow 50 600
	expect_status 0 sqtrace diff small large
	expect_match out 'different work: \+100.0% matrix cycles, and [-+][0-4].[0-9]% time for each'
	expect_equal "$(table matrix_cycles_before,matrix_cycles_after,bytes_after diff small large)" \
		1600.0000,3200.0000,12800.0000
	# Half the work in three quarters of the time.
	expect_status 3 sqtrace diff large slow --fail-above 3
	expect_match out '^faster'
	expect_match err 'it does different work'
	expect_status 0 sqtrace diff large small --fail-above 10
	expect_status 0 sqtrace diff small slow
	expect_no_match out 'different work'
}

test_real_kernels_on_other_simds() {
	need_reference
	expect_status 0 sqtrace diff "$reference"/corpus/gfx1100-barrier{,-4096waves}
	expect_match out '^SIMDs used [0-9]+ before and [0-9]+ after'
}

test_a_real_gain_is_explained() {
	need_reference
	local side

	for side in before after; do
		mkdir $side
		cp "$reference/field/gfx950-triton-$side"/*.att $side
		cp "$reference/field/gfx950-triton-$side"/*.hsaco $side/code_object_4.out
	done
	expect_status 0 sqtrace diff before after
	expect_match out '^faster +-3.3%'
	expect_match out '^Work +the same matrix cycles'
	expect_match out '^ *-3.0% .* wait_lds$'
	expect_match out '^ *-3.5% .* gemm_afp4wfp4.py:103$'
	expect_equal "$(grep -c 's_waitcnt vmcnt(0) lgkmcnt(0)' out)" 1
}

test_statistics_compare_by_the_cycles_of_a_wave() {
	need_reference
	local folder=$reference/field/gfx942-aster-loads/load5-tiles4-reuse1-bits15-waves sums

	sums=$(table before,after diff "$folder"{1,4}/stats_*.csv --by instruction -n 1)
	expect_match err 'cycles of one wave'
	[[ $sums =~ ^[0-9.]*,[0-9.]+$ ]]
	expect_equal "$(table before,after diff "$folder"1/stats_*.csv "$folder"4 --by instruction -n 1)" "$sums"
}

test_repeats_from_several_captures() {
	loader a1 wait=90
	loader a2 wait=92
	loader b1 wait=190
	loader b2 wait=192
	expect_equal "$(table verdict,dispatches_before,before,after \
		diff a1 b1 --before a2 --after b2)" slower,2,101.0000,201.0000
	expect_status 2 sqtrace diff a1
	expect_status 2 sqtrace diff --before a1
}

test_what_cannot_be_compared_fails() {
	loader whole waves=40
	loader other name=other waves=40
	expect_status 3 sqtrace diff whole other --fail-above 50
	expect_match out '^added .* other'
	expect_match err "'loader' has nothing to be compared with"

	printf '%s\n' 'target gfx1100' 'stream d1_se0' '@100 tick' | assemble empty
	expect_status 3 sqtrace diff empty empty --fail-above 50
	expect_match err 'it is empty'
	expect_status 3 sqtrace diff whole whole --kernel none --fail-above 50

	{ cat whole.trace && echo '+1 start' && echo '+1 inst op=33'; } | assemble cut
	expect_status 3 sqtrace diff whole cut --fail-above 50
	expect_match err 'the capture after .* cut'

	sampled samples 11 MI300 '30 4104 1'
	loader traced name=sampled
	expect_status 3 sqtrace diff traced samples --fail-above 50
	expect_match out '^incomparable'
	expect_status 1 sqtrace diff whole missing --fail-above 50
}

test_template_arguments_may_change() {
	loader before name=_Z4gemmILi16EEvv
	loader after name=_Z4gemmILi32EEvv wait=50
	expect_status 0 sqtrace diff before after --fail-above 0
	expect_match out '^faster .* gemm<32>'
	expect_match err "taking 'gemm<32>' for the new 'gemm<16>'"
}

test_other_devices_and_settings_get_a_warning() {
	expect_status 0 sqtrace diff "$tapes/navi21" "$tapes/navi31"
	expect_match err 'devices differ: gfx1030 before, gfx1100 after'
	cp -r "$tapes/navi31" half
	rm half/d1_se2.att
	expect_status 0 sqtrace diff "$tapes/navi31" half
	expect_match err '2 engines were traced before, 1 after'
}

test_a_simulated_device_is_called_so_on_either_side() {
	sampled real 11 MI300 '3 4104 1'
	sampled made 11 'MI300 (simulated)' '3 4104 1'
	expect_status 0 sqtrace diff made real
	expect_match err 'nothing here was measured'
	expect_status 0 sqtrace diff real made
	expect_match err 'nothing here was measured'
}

test_samples_are_compared_by_count() {
	sampled before 11 MI300 '100 4104 1' '50 4108 1'
	sampled near 11 MI300 '110 4104 1' '50 4108 1'
	sampled after 11 MI300 '250 4104 1' '50 4108 1'
	expect_equal "$(table verdict,unit diff before near)" noise,samples
	expect_status 3 sqtrace diff before after --fail-above 20
	expect_match out '^\+100.0% +\+150.0 .* s_waitcnt'
}

run_tests
