#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

# Two kernels, in the folders "first" and "second". The second is launched twice.
two_kernels() {
	loader first name=_Z5firstv waves=2
	loader second name=second wait='1000 2000'
}

rows() {
	sqtrace script "$@" --format csv 2>err | tail -n +2 | wc -l
}

test_rows_name_kernel_unit_and_state() {
	two_kernels
	expect_equal "$(table kernel,unit,state script second --show instructions --dispatch 1)" \
		'second,vmem,stall_memory second,wait,wait_memory second,end,ending'
	expect_equal "$(table kernel script first second)" 'first first second second'
	expect_equal "$(table kernel script first second --show dispatches)" 'first second second'
}

test_filters_keep_what_report_counts() {
	local filter

	two_kernels
	for filter in '-k first' '-k second' '--dispatch 2' '-k second --dispatch 1' '--time 1us,'; do
		# shellcheck disable=SC2086 # It holds several words.
		set -- first second $filter
		expect_equal "$(rows "$@" --show instructions) $(rows "$@" --show waves)" \
			"$(table hitcount,waves report "$@" --by kernel | tr ' ' '\n' |
				awk -F, '{ hits += $1; waves += $2 } END { print hits, waves }')"
	done
	expect_equal "$(rows first second --show dispatches -k second)" 2
	expect_equal "$(table kernel script first second --show states -k first | xargs -n 1 | sort -u)" first
	expect_equal "$(rows first -k none)" 0
	expect_match err 'nothing passes the filter'
	expect_status 2 sqtrace script first --show tokens -k first
}

test_samples_are_filtered_and_disassembled() {
	sampled run 11 MI300 '2 4104 1' '3 4108 2'
	expect_equal "$(table kernel,instruction script run --asm --dispatch 1)" \
		'sampled,s_waitcnt vmcnt(0) sampled,s_waitcnt vmcnt(0)'
	expect_equal "$(rows run -k sampled) $(rows run -k none) $(rows run -p 12)" '5 0 0'
	expect_equal "$(rows run --time 1us,3us)" 2
}

test_asm_adds_text_and_lines() {
	sqtrace script "$tapes/navi31" --asm --format csv | columns vaddr,line | sort -u >listed
	sqtrace report "$tapes/navi31" --by instruction --asm --format csv | columns vaddr,line | sort -u >wanted
	expect_equal "$(comm -23 listed wanted)" ''
	expect_match listed ',41$'
	expect_status 2 sqtrace script "$tapes/navi31" --show waves --asm
}

test_shaders_go_by_their_labels() {
	need_reference
	local file=$reference/cases/radv-diff-pairing/before.rgp

	expect_equal "$(table kernel script "$file" | xargs -n 1 | sort -u)" \
		"$(table kernel report "$file" --by kernel | xargs -n 1 | sort -u)"
}

test_the_waves_of_a_workgroup_meet_at_its_barriers() {
	need_reference
	sqtrace script "$reference/corpus/gfx950-gemm-perfcounters" --show instructions --format csv 2>err |
		columns workgroup,simd,slot,unit,time,duration,stream >out
	# The k-th barriers of its waves end together.
	awk -F, '$4 == "barrier" {
			key = $7 "," $1 "," turns[$7, $1, $2, $3]++
			if (!waves[key]++) first[key] = $5 + $6
			if (($5 + $6 - first[key]) ^ 2 > 16 ^ 2) apart++
		}
		END { for (key in waves) episodes++; print episodes, apart + 0 }' out >found
	expect_equal "$(<found)" '20 0'
	expect_equal "$(table workgroup script "$tapes/navi31" --show instructions | tr -d ' ')" ''
}

run_tests
