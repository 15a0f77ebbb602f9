#!/bin/bash
# SPDX-License-Identifier: MIT
#
# PC sampling on the GPUs, and in the conditions, that need care.
# shellcheck source=recording.sh
source "$(dirname "$0")/recording.sh"

# Loading the real one takes seconds under emulation.
export SQTRACE_LLVM=/absent

# usage: sample TAPE: gives "err", and in "pid" the process that was sampled.
sample() {
	# shellcheck disable=SC2016 # That shell expands it.
	expect_status 0 sqtrace record -a -- \
		sh -c 'echo $$ >pid; exec workload --watched --samples 400 "$0"' "$TAPES/$1"
}

expect_owner_and_symbol() {
	expect_equal "$(table pid script --show samples | sort -u)" "$(<pid)"
	expect_equal "$(table symbol script --show samples | grep . | sort -u)" matmul_tiled
}

test_samples_every_xcc() {
	use_gpu mi300x
	expect_equal "$(table engines,compute_units,events list)" 32,304,pc
	sample mi300x
	expect_owner_and_symbol
	expect_equal "$(table chiplet script --show samples | sort -u | xargs)" '0 1 2 3 4 5 6 7'
	# The first XCC lacks these two, and the second has them.
	table chiplet,engine,cu script --show samples >places
	expect_no_match places '^0,(1,3|3,9)$'
	expect_match places '^[1-7],(1,3|3,9)$'
}

test_skips_fused_off_xccs_and_leaves_their_clocks_alone() {
	use_gpu mi300a
	sample mi300x
	expect_owner_and_symbol
	expect_equal "$(table chiplet script --show samples | sort -u | xargs)" '0 1 2 3 4 5'
}

test_status_and_top_see_every_xcc() {
	use_gpu mi300x
	simctl fault competing-tracer $((1 << 22))
	table xcc,engine,on status >engines
	expect_equal "$(wc -l <engines) $(grep ',1$' engines)" '32 5,22,1'
	simctl fault competing-tracer 0

	workload --until stop "$TAPES/mi300x" &
	trap 'touch stop; wait' EXIT
	sqtrace top -d 100ms >out 2>err &
	wait_until grep -qE '^100.0% .* workload +matmul_tiled' out
	kill $!
	wait $!
	expect_match err 'can hang it'
}

test_says_what_it_cannot_do_there() {
	use_gpu mi300x
	expect_refusal 'can only sample.*sqtrace record -- COMMAND' -a -e sqtt --experimental
	use_gpu mi300x partitioned
	expect_refusal 'partitions \(CPX\).*record -- COMMAND' -a
	use_gpu gfx1170
	expect_refusal 'gfx1170.*can only sample' -a -e spm
}

# The simulator objects to a probe under power gating. This chip's PASIDs are in an unusual place.
test_samples_an_apu_with_its_clocks_fixed() {
	use_gpu gfx1170
	sample strix1
	expect_match err 'can hang it'
	expect_match err 'APU, so its clocks are fixed'
	expect_no_match err 'could not be read'
	expect_equal "$(table pid script --show samples | sort -u)" "$(<pid)"
	expect_equal "$(table exec_mask script --show samples | sort -u | paste -sd/)" /4294967295

	rm sqtrace.data
	use_gpu strix1 high-level
	expect_refusal 'APU can be sampled safely only with its clocks fixed' -a
}

test_warns_if_many_waves_are_unreadable() {
	use_gpu navi31
	simctl fault garbage 40
	sample navi31
	expect_match err 'waves found on GPU 0 could not be read'
	expect_owner_and_symbol
}

test_a_reset_ends_the_sampling_and_keeps_the_samples() {
	use_gpu navi31
	workload --until stop "$TAPES/navi31" &
	start_recorder -a
	wait_for_more wave_reads 200
	simctl reset lasting
	expect_recorder_status 1
	touch stop
	wait
	expect_match err 'GPU 0 was reset'
	sqtrace info >out 2>err
	expect_match out '^PC samples +[1-9]'
}

run_tests
