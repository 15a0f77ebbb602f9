#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What each count of a capture costs, in bytes and calls, on the benchmark's workloads.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
work=. probe=sqtrace-bench
# shellcheck source=../../bench/growth.sh
. "$source_root/bench/growth.sh"

# The peak is that of the largest process, which must not be LLVM's.
export SQTRACE_LLVM=/dev/null

peak_bytes() {
	sqtrace-bench time 1 sqtrace "$@" -j1 2>err | awk '{ print $3 * 1024 }'
}

# usage: expect_bytes_each KIND COUNT LIMIT VIEW    From that count to five times as many.
expect_bytes_each() {
	local view small large
	[[ -z ${SANITIZE:-} ]] || skip "sanitizers keep freed memory"
	"make_$1" "$1-small" "$2"
	"make_$1" "$1-large" $((5 * $2))
	for view in '' "--by=$4"; do
		small=$(peak_bytes report ${view:+"$view"} -i "$1-small")
		large=$(peak_bytes report ${view:+"$view"} -i "$1-large")
		(((large - small) / (4 * $2) < $3)) ||
			fail "report $view takes $(((large - small) / (4 * $2))) bytes for each of its $1"
	done
}

test_a_launch_costs_little_memory() {
	expect_bytes_each launches 4000 300 dispatch
	expect_bytes_each markers 4000 700 marker
	expect_bytes_each records 20000 100 dispatch
}

test_an_instruction_costs_little_memory() {
	expect_bytes_each instructions 10000 500 instruction
}

# There are so many that a thread retires its outcomes after the first stream, and then meets them again.
test_code_that_runs_again_keeps_its_earlier_costs() {
	local threads
	make_instructions big 10000
	sqtrace report --by instruction --format csv -i big | columns hitcount,latency,idle,exposed >once
	awk -F, -v OFS=, '{ print 3 * $1, 3 * $2, 3 * $3, 3 * $4 }' once >want
	expect_match want '^3,'
	cp big/d1_se0.att big/d2_se0.att
	cp big/d1_se0.att big/d3_se0.att
	for threads in 1 2; do
		sqtrace report -j$threads --by instruction --format csv -i big |
			columns hitcount,latency,idle,exposed >got
		expect_same got want
	done
}

# Waits are packed away with the outcomes, so each stream's must be merged again.
test_waits_that_run_again_keep_their_earlier_counts() {
	local threads fields=waits,vaddr,load_vaddr,lead,latency_p50
	make_kernels many 3000
	sqtrace report --by wait --format csv -i many | columns $fields | awk -F, -v OFS=, '{ $1 *= 3; print }' >want
	expect_match want '^3,'
	cp many/d1_se0.att many/d2_se0.att
	cp many/d1_se0.att many/d3_se0.att
	for threads in 1 2; do
		sqtrace report -j$threads --by wait --format csv -i many | columns $fields >got
		expect_same got want
	done
}

test_live_registers_outlast_the_decoder() {
	make_kernels many 3000
	SQTRACE_LLVM='' sqtrace annotate -k k2999 -i many >out
	expect_match out '^Registers +1 live at the peak'
}

test_live_registers_cost_little_memory() {
	[[ -z ${SANITIZE:-} ]] || skip "sanitizers keep freed memory"
	make_objects jit 600
	(($(peak_bytes annotate -i jit) - $(peak_bytes report -i jit) < 3 << 20))
}

# Six engines have the same waves, and their replays together are too large to stay in memory.
test_a_large_viewer_folder_goes_to_a_temporary_file() {
	local file input
	mkdir ui_output_one
	awk -v folder=ui_output_one -v bytes=8000000 -f "$source_root/bench/viewer.awk"
	cp -rl ui_output_one ui_output_six
	for file in ui_output_six/se0_*; do
		seq -f "ui_output_six/se%.0f_${file##*/se0_}" 5 | sqtrace-bench link "$file"
	done
	TMPDIR=missing sqtrace report --by instruction --format csv -i ui_output_one |
		columns hitcount,latency | awk -F, -v OFS=, '{ print 6 * $1, 6 * $2 }' | sort >want
	expect_match want '^[1-9]'
	sqtrace convert -i ui_output_six -o six.data
	for input in ui_output_six six.data; do
		sqtrace report --by instruction --format csv -i $input | columns hitcount,latency | sort >got
		expect_same got want
	done
	TMPDIR=missing expect_status 1 sqtrace report -i ui_output_six
	expect_match err 'set TMPDIR'
}

# Prints the bytes and the calls with which a command read. A shell inherits its children's counts.
reads_of() {
	bash -c '"$@" >out 2>err && cat /proc/$$/io' - sqtrace "$@" -j1 |
		awk '/^(rchar|syscr)/ { printf "%s ", $2 } END { print "" }'
}

test_reading_is_linear_in_objects_and_ranks() {
	local kind small large
	[[ -r /proc/self/io ]] || skip "the kernel counts no reads"
	for kind in objects ranks; do
		"make_$kind" "$kind-small" 10
		"make_$kind" "$kind-large" 100
		read -ra small < <(reads_of report --by line -i "$kind-small")
		read -ra large < <(reads_of report --by line -i "$kind-large")
		((large[0] < 11 * small[0] && large[1] < 11 * small[1])) ||
			fail "$kind: bytes and calls grew from ${small[*]} to ${large[*]}"
	done
}

# There are several times as many as a compact array holds unpacked.
test_thousands_of_launches_are_all_listed() {
	make_markers few 10
	make_markers many 4000
	sqtrace report --by dispatch --format csv -i many | columns dispatch,cycles,waves,kernel | sort -n >got
	awk 'BEGIN { for (i = 0; i < 4000; i++) printf "%d,%d,2,k%d\n", i + 1, 431 + 37 * (i % 10), i % 10 }' >want
	expect_same got want

	sqtrace report --by marker --format csv -i many | columns depth,waves,kind,kernel >got
	awk 'BEGIN { for (i = 0; i < 4000; i++) printf "0,2,label,\n1,2,event,k%d\n", i % 10 }' >want
	expect_same got want

	sqtrace report --by occupancy --format csv -i few | columns occupancy_over_time >want
	sqtrace report --by occupancy --format csv -i many | columns occupancy_over_time >got
	expect_match got '^1.00 1.00'
	expect_same got want
}

# A pipe that stays open stands for a slow input.
test_progress_shows_before_decoding_and_ends_before_the_output() {
	make_launches one 10
	sqtrace convert -i one -o one.data
	echo 'cat one.data; until [ -e seen ]; do sleep 0.05; done' >feed
	TERM=xterm script -qfec 'sh feed | sqtrace report --by process --format csv -i -' /dev/null \
		</dev/null >shown &
	wait_until grep -q 'Reading: [0-9.]* [KM]*i*B ([0-9]* s)' shown
	touch seen
	wait $!
	expect_match shown $'\e''\[Kpid,'
	sed '1,/pid,/d' shown >after
	expect_no_match after ' s\)'
}

run_tests
