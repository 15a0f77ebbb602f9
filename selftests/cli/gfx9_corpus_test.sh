#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Real gfx9 captures against what AMD's decoder makes of them.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

export LC_ALL=C

# rows FILE: an expected table, without its header. It is left out where it would be empty.
rows() {
	if [[ -e $1.zst ]]; then
		zstd -dcq "$1.zst" | tail -n +2
	elif [[ -e $1 ]]; then
		tail -n +2 "$1"
	fi
}

# show CAPTURE TABLE COUNT: the table's first COUNT columns.
show() {
	sqtrace script --show "$2" --format csv -i "$1" | tail -n +2 | cut -d, -f "1-$3"
}

# compare FILE GET [SORT_OPTION...]: "GET CAPTURE" gives that expected table, in every capture.
compare() {
	local file=$1 get=$2 capture total=0
	shift 2
	need_reference
	for capture in "$reference"/corpus/gfx9*; do
		[[ -e $capture/expected/$file || -e $capture/expected/$file.zst ]] || continue
		rows "$capture/expected/$file" | sort -t, "$@" >want
		"$get" "$capture" | sort -t, "$@" >got
		expect_same got want
		total=$((total + $(wc -l <want)))
	done
	((total > 0)) || fail "nothing was compared"
}

waves() { show "$1" waves 6; }
instructions() { show "$1" instructions 11; }
counters() { show "$1" trace-counters 8; }
states() {
	show "$1" states 8 | sed 's/,idle,/,1,/; s/,executing,/,2,/; s/,waiting,/,3,/; s/,stalled,/,4,/'
}
totals() {
	sqtrace report --by instruction --format csv -i "$1" |
		columns code_object,vaddr,hitcount,latency,stall,idle
}

test_waves() {
	compare waves.csv waves
}

# A stable sort by wave keeps each wave's own order in the comparison.
test_instructions() {
	compare trace.csv instructions -s -k1,5
}

test_states() {
	compare states.csv states -s -k1,5
}

test_counters_in_the_trace() {
	compare perf.csv counters -s -k1,1
}

test_totals() {
	need_reference
	for capture in "$reference"/corpus/gfx950*; do
		rows "$capture/expected/instructions.csv" | cut -d, -f1-6 | sort >want
		totals "$capture" | sort >got
		expect_same got want
	done
}

# AMD's decoder waits for an enable word that reached 8 of the 32 engines. All have the stamps.
test_realtime() {
	need_reference
	local capture=$reference/corpus/gfx950-gemm-perfcounters
	rows "$capture/expected/realtime.csv" | sort >want
	show "$capture" realtime 3 | sort >got
	grep -Ff <(cut -d, -f1 want) got >enabled
	expect_same enabled want
	expect_equal "$(cut -d, -f1 got | uniq | wc -l)" 32
}

# These captures came without their code.
test_timing_needs_no_code() {
	need_reference
	for capture in "$reference"/corpus/gfx942*; do
		columns file,instructions <"$capture/expected/files.csv" | grep -v ',0$' | sort >want
		show "$capture" instructions 1 | uniq -c | awk '{ print $2 "," $1 }' | sort >got
		expect_same got want
	done
}

run_tests
