#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Telling kernels, inputs, GPUs and inlined calls apart.
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

# selects INPUT NAME KERNEL: NAME gives just KERNEL, as "code_object,vaddr", in every command.
selects() {
	expect_equal "$(table code_object,vaddr report -i "$1" -k "$2")" "$3"
	expect_equal "$(table code_object,vaddr annotate -i "$1" "$2" | cut -d' ' -f1)" "$3"
	expect_equal "$(sqtrace annotate -i "$1" -k "$2" 2>err | grep -c '^Kernel')" 1
	expect_equal "$(sqtrace diff "$1" "$1" -k "$2" --format csv 2>err | wc -l)" 2
	sqtrace convert -i "$1" -k "$2" -o one.folded 2>err
	expect_equal "$(cut -d';' -f1 one.folded | sort -u | wc -l)" 1
}

# kernels FOLDER NAME...: each runs once, for less time than the one before.
kernels() {
	local folder=$1 name number=0
	shift
	{
		printf '%s\n' 'target gfx1100' 'code {'
		for name; do
			printf '%s\n' '.p2align 8' "$name:" 's_waitcnt vmcnt(0)' 's_endpgm'
		done
		echo '}'
		for name; do
			printf '%s\n' "stream d$((++number))_se0" "@10 dispatch $name" '+0 start' \
				"+$((1000 - 100 * number)) immed" '+9 end'
		done
	} | assemble "$folder"
}

test_short_names_select_their_kernels_at_any_width() {
	local width name vaddr
	local stem=_ZN2at6native29vectorized_elementwise_kernelILi4E

	kernels in "${stem}NS0_15CUDAFunctor_addIfEESt5arrayIPcLm3EEEEviT0_T1_" \
		"${stem}NS0_15CUDAFunctor_addIdEESt5arrayIPcLm3EEEEviT0_T1_" \
		"${stem}NS0_15CUDAFunctor_addIfEESt5arrayIPcLm2EEEEviT0_T1_" \
		Cijk_Ailk_Bljk_HHS_BH_MT128x128x32_MI16x16x16x1_SN_1LDSB0_APM1_ABV0_ACED0_WGM8 \
		Cijk_Ailk_Bljk_HHS_BH_MT128x128x32_MI16x16x16x1_SN_1LDSB0_APM1_ABV0_ACED0_WGM4
	for width in 60 80 100 150; do
		COLUMNS=$width sqtrace annotate -i in . | sed -n 's/^Kernel *//p' >names
		COLUMNS=$width sqtrace report -i in --by dispatch | sed '1d; s/.*  //' >>names
		expect_equal "$(wc -l <names)" 10
		vaddr=0
		while read -r name; do
			expect_equal "$(table vaddr report -i in -k "$name")" $((4096 + vaddr++ % 5 * 256))
		done <names
	done
	selects in "$(sed -n 2p names)" 1,4352
	# A name that was shortened among other kernels.
	expect_equal "$(table vaddr report -i in -k 'Cijk...MT128x128x32...WGM4')" 5120
}

test_names_with_the_characters_of_a_pattern() {
	local name

	for name in 'a[3]' 'f(x' 'a+b' 'x$'; do
		rm -rf in
		kernels in renamed a3 aab x
		rename_kernel in renamed "$name"
		selects in "$name" 1,4096
	done
	expect_equal "$(table kernel report -i in -k '^(a3|aab)$')" 'a3 aab'
	expect_status 1 sqtrace report -i in -k 'g(x'
	expect_match err "no kernel's name, and no regular expression"
}

test_a_whole_name_means_one_kernel() {
	kernels in gemm gemm_tail
	selects in gemm 1,4096
	expect_equal "$(table kernel report -i in -k gemm)" gemm
	expect_match err "'gemm\.\*' also takes the 1 more"
	expect_equal "$(table kernel report -i in -k 'gemm.*')" 'gemm gemm_tail'
	expect_equal "$(table kernel report -i in -k gem)" 'gemm gemm_tail'
}

test_a_sweep_keeps_its_numbers_and_folders() {
	mkdir sweep
	loader sweep/small wait=100
	loader sweep/large wait='900 800' extra='s_mov_b32 s0, 0'
	cp -r sweep/small sweep/small-again
	expect_equal "$(table kernel,input report -i sweep)" 'loader,sweep/large loader #2,'
	expect_equal "$(table kernel,hitcount report -i sweep -k 'loader #2')" 'loader #2,6'
	expect_equal "$(table kernel,hitcount report -i sweep -k loader)" loader,8
	expect_equal "$(table input,gpu report -i sweep --by dispatch)" \
		'sweep/large,0 sweep/large,0 sweep/small,0 sweep/small-again,0'
	sqtrace convert -i sweep -o sweep.data
	expect_equal "$(table input report -i sweep.data -k loader)" sweep/large

	# The second dispatch is only the large one's, which is read second here.
	expect_equal "$(table kernel report -i sweep/small -i sweep/large --dispatch 2)" 'loader #2'
}

# shaders FOLDER LABEL...: a shader for each, with its own code, launched inside that label.
shaders() {
	local folder=$1 label number=0
	shift
	{
		printf '%s\n' 'target gfx1100' 'code {'
		for label; do
			printf '%s\n' '.p2align 8' "_amdgpu_cs_mai$((++number)):" 's_nop 0' 's_endpgm'
		done
		printf '%s\n' '}' 'stream d1_se0' '@10 label push "frame"'
		number=0
		for label; do
			printf '%s\n' "+10 label push \"$label\"" "+10 user_data 0x300 0 $((++number))" \
				"dispatch _amdgpu_cs_mai$number" '+1 start' \
				"+$((1000 - 100 * number)) immed" '+9 end' '+1 label pop'
		done
		printf '%s\n' '+10 user_data 0x300 0 9' "dispatch _amdgpu_cs_mai$number" '+1 start' \
			'+1 immed' '+9 end'
	} | assemble "$folder"
	for ((number = $#; number; number--)); do
		rename_kernel "$folder" "_amdgpu_cs_mai$number" _amdgpu_cs_main
	done
}

test_shaders_are_named_by_their_labels() {
	shaders in 'blur (5x5)' norm norm main_pass last
	expect_equal "$(table kernel report -i in)" \
		'blur (5x5) norm norm #2 main_pass last and others'
	expect_equal "$(table symbol report -i in -k norm)" _amdgpu_cs_main
	selects in 'blur (5x5)' 1,4096
	selects in norm 1,4352
	selects in 'norm #2' 1,4608
	selects in main_pass 1,4864
	expect_equal "$(table kernel report -i in -k 'pass|blur')" 'blur (5x5) main_pass'
	expect_equal "$(table kernel report -i in --dispatch 3)" 'norm #2'
}

test_one_gpu_in_many_files_and_two_in_one_folder() {
	local agent

	loader one
	mkdir files two
	sqtrace convert -i one -o files/a.rgp
	cp files/a.rgp files/b.rgp
	expect_status 0 sqtrace report -i files
	expect_no_match out 'more like it'
	expect_equal "$(table devices info -i files)" 1

	cp one/*.out one/*.txt two
	for agent in 4001 4002; do
		cp one/d1_se0.att "two/77_${agent}_shader_engine_0_1.att"
	done
	expect_status 0 sqtrace report -i two
	expect_match out '^Device .*and 1 more like it'
	expect_equal "$(table devices info -i two)" 2
	expect_equal "$(table pid,gpu report -i two --by dispatch)" '77,4001 77,4002'
	expect_status 0 sqtrace report -i two --by dispatch
	expect_match out ' 4002$'
}

test_inlined_code_leads_to_the_users_line() {
	local by

	mkdir -p include/hip
	cat >include/hip/launch.h <<-'EOF'
		__kernel void run(__global float *out, __global const float *a) { *out = body(a); }
	EOF
	cat >user.cl <<-'EOF'
		static inline float fetch(__global const volatile float *p) { return *p; }
		static inline float body(__global const float *a)
		{
			float x = fetch(a + __builtin_amdgcn_workitem_id_x());
			return x + fetch(a + (int)x);
		}
		#include "include/hip/launch.h"
	EOF
	printf '%s\n' 'target gfx942' 'compile user.cl' 'stream d1_se0' '@400 dispatch run x=64' \
		'+200 play run waves=1 latency=600' | assemble in
	for by in blame instruction line; do
		sqtrace report -i in --by $by --asm --format csv | sed 's/"[^"]*"//' |
			columns line,call_line >lines
		expect_match lines '^1,4$'
		expect_match lines '^1,5$'
		COLUMNS=200 expect_status 0 sqtrace report -i in --by $by
		expect_match out 'user.cl:1 from user.cl:5\b'
		expect_no_match out 'from launch.h'
	done
}

test_a_trace_with_no_instructions_says_why() {
	local wgp first reason

	while IFS=, read -r wgp first reason; do
		rm -rf in
		printf '%s\n' 'target gfx1100' 'code {' 'kernel:' "$first" 's_endpgm' '}' 'stream d1_se0' \
			'@10 dispatch kernel' "+0 start wgp=$wgp" "+90 end wgp=$wgp" | assemble in
		expect_status 3 sqtrace info --check -i in
		expect_match out "^Health .*$reason"
		COLUMNS=200 expect_status 0 sqtrace report -i in
		expect_match out "^Health .*$reason"
	done <<-'EOF'
		1,s_nop 0,no wave ran on the one compute unit
		0,s_nop 0,instruction timing was switched off
		0,,their kernel is empty
	EOF
}

test_an_unknown_matrix_instruction_is_named() {
	printf '%s\n' 'target gfx1201' 'code {' 'kernel:' '.long 0xcc604000, 0x1c020100' 's_endpgm' '}' \
		'stream d1_se0' '@10 dispatch kernel' '+0 start' '+1 valu' '+90 end' | assemble in
	expect_equal "$(table matrix_cycles report -i in)" 8
	expect_match err '1 matrix instruction of unknown length .*cc604000.* at 0x1000 in kernel'
}

run_tests
