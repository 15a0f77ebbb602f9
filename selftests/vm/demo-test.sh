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
	expect_status 0 "$DEMO" "$build/tapes/navi31-short" demo
	expect_match out 'simulated navi31'
	expect_match out 'matmul.cl:[0-9]'
	totals "$build/tapes/navi31-short" >played
	totals demo/sqtrace.data >recorded
	expect_match played '^1,'
	expect_same played recorded
}

# usage: expect_shown FOLDER NAME.rgp: RGP would show it, and it has the capture's instructions.
expect_shown() {
	"$reference/tools/rgpcheck" "$1/$2" --shows >notes 2>&1 || fail "$1/$2: $(<notes)"
	expect_no_match notes '\bN[1-7]\b'
	expect_status 0 sqtrace info --check -i "$1/$2"
	totals "$1/sqtrace.data" >recorded
	totals "$1/$2" >converted
	expect_match recorded '^[0-9]'
	expect_same recorded converted
}

# The library's window, with the tape as the example's own work, and the example that converts it.
prepare_library() {
	local tape=$build/tapes/navi31-short code address

	mkdir library
	read -r code address <"$tape/load_addresses.txt"
	cat >library/record.sh <<-END
		set -e
		simctl replug navi31
		cd ${PWD@Q}/library
		workload --any-process --until /tmp/end ${tape@Q} &
		until [[ \$(simctl state tapes) == 1 ]]; do sleep 0.05; done
		trace-window /dev/dri/renderD\$(simctl state render) ${tape@Q}/$code $address
		touch /tmp/end
		wait
		write-rgp sqtrace.data window.rgp
	END
}

# All in one boot. The sample kernel runs on each RDNA chip; the last capture has three dispatches.
test_leaves_files_that_rgp_shows() {
	local chips=(navi10 navi21 navi31 strix1 gfx1201) name
	local real=(gfx1100-gemm64 gfx1151-plus gfx1200-gemm64-3kernels)

	need_reference
	for name in "${chips[@]}"; do
		"$DEMO" --prepare "$build/tapes/$name" "$name" "$name"
	done
	for name in "${real[@]}"; do
		"$DEMO" --prepare "$reference/corpus/$name" "$name"
	done
	"$DEMO" --prepare "$build/tapes/mi300x" mi300x mi300x
	prepare_library
	# shellcheck disable=SC2016 # The guest expands it.
	"$source_root/selftests/vm/run.sh" --out . -- \
		sh -c 'for script in */record.sh; do bash "$script" || exit; done'

	for name in "${chips[@]}" "${real[@]}"; do
		expect_shown "$name" demo.rgp
		sqtrace info -i "$name/demo.rgp" >out
		expect_match out '^Counters +[1-9]'
	done
	for name in "${real[@]}"; do
		columns $TOTALS <"$reference/corpus/$name/expected/instructions.csv" | sort >expected
		totals "$name/demo.rgp" >recorded
		expect_same expected recorded
	done
	expect_shown library window.rgp
	sqtrace script --show samples -i mi300x/sqtrace.data --format csv | columns chiplet,pid |
		grep -v ',$' | sort -u >owners
	expect_equal "$(wc -l <owners)" 16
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
