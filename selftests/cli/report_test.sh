#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

views=(kernel dispatch marker queue process advice topdown pipe loop barrier wait line instruction reason blame
	occupancy counter)

# total COLUMNS ARGUMENT...: the sum of each column. Regions inside others are left out.
total() {
	local names=$1
	shift
	sqtrace "$@" --format csv 2>/dev/null |
		awk -F, 'NR == 1 { nested = $4 == "depth" } NR == 1 || !nested || !$4' | columns "$names" |
		awk -F, '{ for (i = 1; i <= NF; i++) sum[i] += $i; count = NF }
			END { for (i = 1; i <= count; i++) printf "%.0f%s", sum[i], i < count ? "," : "\n" }'
}

check_totals() {
	local costs=hitcount,latency,stall,idle,exposed want view hits latency idle exposed waves

	want=$(total $costs report --by instruction "$@")
	IFS=, read -r hits latency _ idle exposed <<<"$want"
	((hits > 0 && exposed > 0)) || fail "totals of $want"
	for view in kernel dispatch marker queue process line; do
		expect_equal "$view $(total $costs report --by $view "$@")" "$view $want"
	done
	expect_equal "$(total cycles,exposed report --by reason "$@")" "$((latency + idle)),$exposed"
	expect_equal "$(total $costs annotate '' "$@")" "$want"
	expect_equal "$(total blamed_cycles report --by line "$@")" \
		"$(total cycles report --by blame "$@")"

	waves=$(total waves,traced_waves,wave_cycles report --by kernel "$@")
	for view in dispatch marker queue process occupancy; do
		expect_equal "$view $(total waves,traced_waves,wave_cycles report --by $view "$@")" \
			"$view $waves"
	done
	[[ $* == *--* ]] || expect_equal "$(table waves,traced_waves,instructions info "$@")" \
		"${waves%,*},$hits"
}

test_views_agree_on_made_traces() {
	local chip

	for chip in vega10 navi21 navi31 gfx1201; do
		check_totals -i "$tapes/$chip"
	done
	check_totals -i "$tapes/navi31" --time 10us,30us
	sqtrace-as "$source_root/selftests/traces/cases/frame-markers.trace" frame
	check_totals -i frame -i "$tapes/navi31"
}

test_views_agree_on_real_captures() {
	local capture

	need_reference
	for capture in gfx1200-gemm64-3kernels gfx950-gemm-perfcounters gfx1100-gemm64-rgp; do
		check_totals -i "$reference/corpus/$capture"
	done
	check_totals -i "$reference/corpus/gfx950-pytorch" --kernel fill
}

test_filters_divide_the_whole() {
	local whole first second

	whole=$(total hitcount report -i "$tapes/gfx1201")
	first=$(total hitcount report -i "$tapes/gfx1201" --time ,20us)
	second=$(total hitcount report -i "$tapes/gfx1201" --time 20us,)
	((first > 0 && second > 0))
	expect_equal $((first + second)) "$whole"
}

test_threads_change_nothing() {
	local view inputs=(-i "$tapes/navi31" -i "$tapes/vega10" -i "$tapes/navi31-prefetch" -i ranks)

	sampled ranks 11 MI300 '30 4104 1 WAITCNT' '9 4108 2 ISSUED'
	for view in "${views[@]}"; do
		sqtrace report --by "$view" --format csv "${inputs[@]}" -j1 >one 2>&1
		sqtrace report --by "$view" --format csv "${inputs[@]}" -j4 >four 2>&1
		expect_same one four
	done
}

test_summary_answers_on_one_screen() {
	COLUMNS=80 expect_status 0 sqtrace report -i "$tapes/navi31"
	expect_match out '^Trace +384 waves seen, 48 traced'
	expect_match out '^Health +ok$'
	expect_match out '^100.0% .* matmul_tiled$'
	grep -A2 '^Where the time' out | tail -1 | grep -q 'waiting for vector memory'
	expect_match out '^Resources +[0-9]+ VGPRs, [0-9]+ SGPRs, 2 KiB LDS, no scratch, wave32'
	grep -A1 's_waitcnt vmcnt(0)' out | grep -qE 'matmul.cl:4[01] +for global_load'
	expect_no_match out '.{81}|simulated|forced'
	(($(wc -l <out) <= 42))
}

test_real_summaries_name_the_cause() {
	need_reference
	COLUMNS=80 expect_status 0 sqtrace report -i "$reference/corpus/gfx950-pytorch"
	expect_match out '^Trace +8,224 waves seen, 1,034 traced'
	expect_match out '^Where the time goes in elementwise_kernel'
	expect_match out '0x2950bc +global_load_ushort'
	expect_no_match out '.{81}|_ZN'
	expect_equal "$(table dispatch report --by dispatch -i "$reference/corpus/gfx950-pytorch")" \
		'5 1 2 6'

	# Of the wave's 3,922 cycles, 100 multiplies take 32 each.
	expect_equal "$(table matrix_cycles,wave_cycles report -i "$reference/corpus/gfx1201-wmma")" \
		3200,3922
}

test_ranks_merge_and_variants_do_not() {
	loader rank0
	loader rank1 wait=300
	loader variant extra='s_mov_b32 s0, 0'
	expect_equal "$(table kernel,dispatches,hitcount report -i rank0 -i rank1 -i variant)" \
		'loader,2,6 loader #2,1,4'
}

test_times_say_which_input_they_count_from() {
	local view

	mkdir job
	loader job/rank0
	loader job/rank1 wait=300
	for view in dispatch marker; do
		expect_status 0 sqtrace report --by $view -i job/rank0 -i job/rank1
		expect_match err "each input counts 'begin' from its own start"
		expect_match out '  rank1$'
		expect_equal "$(table input report --by $view -i job/rank0 -i job/rank1 | tr ' ' '\n' | sort | xargs)" \
			'job/rank0 job/rank1'
		expect_status 0 sqtrace report --by $view -i job/rank0
		expect_no_match err 'its own start'
		expect_no_match out 'input|rank0'
	done
}

test_a_call_counts_for_its_kernel_and_its_function() {
	assemble calls <<-EOF
		target gfx1100
		code {
		caller:
			s_swappc_b64 s[30:31], s[0:1]
			s_endpgm
		callee:
			v_mov_b32 v1, v0
			s_setpc_b64 s[30:31]
		}
		stream d1_se0
		@10 dispatch caller
		@100 start
		+1 inst op=5
		+1 pc pc=callee
		+1 valu
		+1 inst op=5
		+1 pc pc=caller+4
		+50 end
	EOF
	expect_equal "$(table kernel,waves,hitcount report -i calls -k caller)" 'caller,1,2 callee,0,2'
	expect_equal "$(table kernel,waves,hitcount report -i calls -k callee)" 'callee,0,2'
	expect_equal "$(table kernel,hitcount report -i calls --by dispatch)" 'caller,4'
}

test_occupancy_over_time() {
	local shape

	assemble tail <<-EOF
		target gfx1100
		code {
		kernel:
			s_endpgm
		}
		stream d1_se0
		@10 dispatch kernel
		@100 start wgp=1 slot=0
		start wgp=1 slot=1
		start wgp=1 slot=2
		@612 end wgp=1 slot=1
		end wgp=1 slot=2
		@1124 end wgp=1 slot=0
	EOF
	shape=$(printf '3.00 %.0s' {1..16})$(printf '1.00 %.0s' {1..16})
	expect_equal "$(table mean_occupancy,peak_occupancy,occupancy_over_time \
		report --by occupancy -i tail)" "2.0000,3,${shape% }"
}

test_stochastic_samples() {
	sampled run 11 MI300 '60 4104 1 WAITCNT' '25 4108 1 ISSUED' '10 4096 2 ARBITER_WIN_EX_STALL' \
		'5 4108 2 ALU_DEPENDENCY'
	expect_equal "$(table reason,samples report --by reason -i run)" \
		'wait_load,60 executing,25 stall_memory,10 dependency,5'
	expect_equal "$(table vaddr,samples,issued,sample_percent,sample_margin \
		report --by instruction -n 2 -i run)" '4104,60,0,60.0000,9.4300 4108,30,25,30.0000,8.8451'
	expect_equal "$(table vaddr,samples,wait_vaddr report --by blame -i run)" 4096,60,4104
	expect_equal "$(table dispatch,samples report --by dispatch -i run)" '1,85 2,15'
	expect_equal "$(table samples report -i run --dispatch 2-)" 15
	expect_equal "$(table samples report -i run --time 50us,70us)" 20

	expect_status 0 sqtrace report -i run
	expect_match out '^PC samples 100 valid'
	expect_match out '^60.0% +9.4 .* waiting for vector memory loads'
}

test_a_sample_far_into_a_kernel_takes_little_memory() {
	local words=$((1 << 21)) wait

	(ulimit -v $((256 * 1024)) && sqtrace --version) || skip "a sanitizer needs more address space"
	wait=$((4104 + 4 * words))
	filler=".fill $words, 4, 0xbf800000" sampled run 11 MI300 "1 $wait 1"
	ulimit -v $((256 * 1024))
	expect_equal "$(table vaddr,samples,wait_vaddr report --by blame -j1 -i run)" "4096,1,$wait"
}

test_samples_by_process() {
	local view

	sampled one 11 MI300 '30 4104 1'
	sampled two 12 MI300 '8 4104 1' '2 4108 1'
	expect_equal "$(table pid,command,samples report --by process -i one -i two)" \
		'11,rank11,30 12,rank12,10'
	expect_equal "$(table reason,samples report --by reason -i one -i two -p 12)" \
		'wait_load,8 unknown,2'
	expect_match err 'only stochastic samples say why'
	for view in kernel dispatch queue process line instruction reason; do
		expect_equal "$view $(total samples report --by $view -i one -i two)" "$view 40"
	done
	expect_status 0 sqtrace report -i one -i two
	expect_match out '^75.0% .* 30 +11 +rank11'
}

test_a_simulated_device_is_called_so() {
	sampled run 11 'Navi (simulated)' '3 4104 1'
	expect_status 0 sqtrace report -i run
	expect_match out '^Device .*simulated'
	expect_status 0 sqtrace report -i run --by kernel
	expect_match err 'simulated'
}

test_empty_sections_say_why() {
	printf '%s\n' 'target gfx1100' 'stream d1_se0' '@100 tick' | assemble idle
	expect_status 0 sqtrace report -i idle
	expect_match out 'no wave ran while the trace did'

	printf '%s\n' 'target gfx1100' 'stream d1_se0' '@9 start wgp=1' '@99 end wgp=1' | assemble far
	expect_status 0 sqtrace report -i far
	expect_match out '1 wave seen, 0 traced'
	expect_match out 'no wave ran on the one compute unit'

	loader bare
	expect_status 0 sqtrace report -i bare --by line
	expect_match err 'compile it with -g'
	expect_status 0 sqtrace report -i bare --by marker
	expect_match err 'no RGP event markers'
	expect_status 0 sqtrace report -i bare --by counter
	expect_match err 'holds no counters'
	expect_status 0 sqtrace report -i bare --by kernel --kernel other
	expect_match err 'passes the filter'
	rm bare/*.out bare/load_addresses.txt
	expect_status 0 sqtrace report -i bare
	expect_match out 'holds no code objects'
}

test_bad_filters_are_usage_errors() {
	local option

	for option in --kernel='(' --pid=1,x --dispatch=9-3 --dispatch=-3 --time=5ms --time=2ms,1ms; do
		expect_status 2 sqtrace report -i "$tapes/navi31" "$option"
	done
	expect_status 2 sqtrace report -i "$tapes/navi31" --by counter --kernel matmul
	expect_match err 'only --time'
}

test_data_holds_code_only_on_request() {
	sqtrace report --by instruction --format csv -i "$tapes/navi31" >out
	expect_match out '^code_object,vaddr,hitcount,latency,stall,idle,exposed,'
	expect_no_match out 's_waitcnt|matmul\.cl'
	sqtrace report --by instruction --format csv --asm -n 1 -i "$tapes/navi31" >out
	expect_match out ',s_waitcnt vmcnt\(0\),.*matmul\.cl,4[01],'
}

test_hostile_names_stay_text() {
	local placeholder=kernel_with_room_for_any_name name view
	local -a command

	loader plain name=$placeholder
	loader plain-slow name=$placeholder wait=900
	for name in $'=cmd()\e[2J\a\xff%s%n' $'one\ntwo\r"x",\'y\'' '</script><b>=cmd()'; do
		rm -rf hostile slow
		cp -r plain hostile && rename_kernel hostile $placeholder "$name"
		cp -r plain-slow slow && rename_kernel slow $placeholder "$name"
		for view in report 'report --by '{dispatch,line,instruction,blame,occupancy} annotate \
			'diff hostile slow --fail-above 9999'; do
			[[ $view == diff* ]] || view+=' -i hostile -i plain'
			read -ra command <<<"$view"
			sqtrace "${command[@]}" >>text 2>&1
			sqtrace "${command[@]}" --format csv >>all.csv 2>>text
			sqtrace "${command[@]}" --format json >>all.json 2>>text
		done
	done
	cat text all.csv all.json >all
	expect_no_match all '[^ -~]|^two'
	expect_no_match all.csv '(^|,)"?=cmd'
	expect_no_match all.json '</script'
	jq -e . all.json >/dev/null
	expect_match text '</script><b>=cmd\(\)'
	expect_equal "$(sqtrace report -i hostile --format json | jq -r '.[0].symbol')" "$name"
}

test_hostile_labels_stay_text() {
	assemble frame <<-EOF
		target gfx1100
		stream d1_se0
		@100 user_data 0x2005 8 0x4a325b1b 0x6f77740a
		@900 label pop
	EOF
	sqtrace report --by marker -i frame >out
	sqtrace report --by marker -i frame --format csv >>out
	expect_match out '2J.*two'
	expect_no_match out '[^ -~]|^two'
}

test_hit_rates_follow_from_the_raw_values() {
	local file=$reference/mesa/mesa-25.0.7/navi31.rgp want

	need_reference
	want=$(sqtrace script --show counters --format csv -i "$file" | columns name,value | awk -F, '
		{ sum[$1] += $2 }
		END { printf "%.4f,%d", 100 - 100 * sum["l2_misses"] / sum["l2_requests"], sum["l2_requests"] }')
	sqtrace report --by counter --format csv -i "$file" | columns counter,value,requests >out
	expect_match out "^l2_hit_rate,$want$"
	expect_equal "$(table queue,submits,waits,presents report --by queue -i "$file")" \
		'[unknown],,, graphics 0,1,1,1 compute 0,1,1,0'
}

test_counters_inside_a_trace() {
	local capture=$reference/corpus/gfx950-gemm-perfcounters want

	need_reference
	want=$(columns bank,counter1 <"$capture/expected/perf.csv" |
		awk -F, '!$1 { sum += $2 } END { print sum }')
	sqtrace report --by counter --format csv -i "$capture" | columns counter,value >out
	expect_match out "^sq_bank0_counter1,$want.0000$"
}

run_tests
