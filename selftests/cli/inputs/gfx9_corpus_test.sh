#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Real gfx9 captures against what AMD's decoder makes of them.
family=gfx9
# shellcheck source=../corpus.sh
. "$(dirname "$0")/../corpus.sh"

counters() { show "$1" trace-counters 8; }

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
