#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Windows against what is particular to a chip, or to a version of amdgpu.
# shellcheck source=recording.sh
source "$(dirname "$0")/recording.sh"

readonly PARAMETERS=/sys/module/amdgpu/parameters

# usage: trace_briefly OPTION...
trace_briefly() {
	expect_status 0 sqtrace record -a -e sqtt "${SMALL[@]}" --duration 1ms "$@"
	expect_no_match err damage
	simctl audit
}

# usage: set_parameter NAME VALUE ORIGINAL: until the test ends.
set_parameter() {
	echo "$2" >"$PARAMETERS/$1"
	# shellcheck disable=SC2064 # The arguments are gone by then.
	trap "echo $3 >$PARAMETERS/$1" EXIT
}

test_stops_a_steam_deck_whose_finish_event_stays_pending() {
	use_gpu vangogh fused-rb
	trace_briefly
}

test_sign_extends_the_address_on_gfx12() {
	use_gpu gfx1201
	trace_briefly
}

test_leaves_the_wave_priorities_of_an_instinct_alone() {
	use_gpu mi210
	trace_briefly
	expect_equal "$(table engine script --show status | sort -u | xargs)" '0 1 2 3 4 5 6 7'
}

# usage: expect_totals CHIP CUS SCALAR_CACHES L2_CHANNELS
# While a channel of L2 has 20 requests, a CU's L0 has 40 and a scalar cache has 18 hits.
expect_totals() {
	local -A total
	local name value

	use_gpu "$1"
	expect_status 0 sqtrace stat -a --duration 1ms --window 30ms --spm-interval 65535 --format csv
	expect_no_match err 'too low'
	while IFS=, read -r name value; do
		total[$name]=$value
	done < <(columns counter,value <out)
	value=$((total[l2_requests] / (20 * $4)))
	expect_equal "$1 $((total[l0_requests] / (40 * value))) $((total[scalar_hits] / (18 * value)))" "$1 $2 $3"
}

# gfx10 counts its scalar caches by the engine. The Deck does not tell how fast its ring will fill.
test_counts_every_instance() {
	expect_totals navi10 40 2 16
	expect_totals navi21 60 3 16
	expect_totals navi31 96 48 24
	expect_totals gfx1201 64 32 32
	expect_totals vangogh 8 1 4
}

test_a_window_that_slows_down_ends_before_the_time_out() {
	use_gpu navi21
	simctl fault slow-writes 30
	trace_briefly --window 100ms
}

# Nobody is there to cut this one short.
test_a_long_window_is_safe_without_its_recorder() {
	use_gpu navi21
	start_recorder -e sqtt "${SMALL[@]}" --window 1s
	expect_match err '5 windows of 200 ms'
	simctl fault hold-jobs 1
	wait_until state_reaches stalled_jobs 1
	suspend_recorder
	simctl fault slow-writes 8
	simctl fault hold-jobs 0
	wait_until state_is jobs 0
	kill -CONT "$recorder"
	stop_recorder
}

test_follows_the_time_out_that_is_set() {
	use_gpu navi21
	set_parameter lockup_timeout 10000,300 0,0
	trace_briefly --window 400ms
	expect_match err '14 windows of 28.6 ms'
	echo 300,10000 >$PARAMETERS/lockup_timeout
	trace_briefly --window 400ms
	expect_no_match err 'windows of'
}

test_keeps_as_much_time_when_windows_are_split() {
	use_gpu navi21
	set_parameter lockup_timeout 0,1000 0,0
	start_recorder -e sqtt "${SMALL[@]}" --window 200ms --overwrite --keep 1
	trap 'echo 0,0 >$PARAMETERS/lockup_timeout' EXIT
	wait_for_more windows 3
	stop_recorder
	expect_match err 'wrote sqtrace.data: 2 windows'
}

test_keeps_its_vmid_through_a_ring_reset() {
	use_gpu navi21
	simctl fault stall-jobs 1
	start_recorder -e sqtt "${SMALL[@]}"
	wait_until state_reaches stalled_jobs 1
	simctl reset rings-only
	expect_recorder_status 1
	simctl audit
}

test_gives_way_to_plain_counters() {
	use_gpu navi21
	simctl fault competing-counters 1
	expect_refusal 'another program.*rocprofv3' -a -e spm
}

test_takes_the_counter_lock_of_kfd() {
	local stat=(sqtrace stat --gpu 1 --window 30ms --spm-interval 65535 --counters l2_misses --)

	simctl replug navi31 navi21
	set_parameter kfd_profiler 1 0
	expect_status 0 "${stat[@]}" cat $PARAMETERS/kfd_lockers
	expect_match out '^0,0,0,0$'

	echo 2 >$PARAMETERS/kfd_profiler
	expect_status 0 "${stat[@]}" cat $PARAMETERS/kfd_lockers
	expect_match out '^0,[1-9][0-9]*,0,0$'
	expect_equal "$(<$PARAMETERS/kfd_lockers)" 0,0,0,0

	echo 0,1 >$PARAMETERS/kfd_lockers
	expect_status 1 "${stat[@]}" touch ran
	echo 0,0 >$PARAMETERS/kfd_lockers
	expect_match err 'another profiler.* has locked the counters of GPU 1'
	[[ ! -e ran ]]
}

test_warns_of_sampling_beside_another_tracer() {
	use_gpu navi21
	expect_status 0 sqtrace record -a -e pc --duration 1ms
	expect_no_match err 'another program'
	simctl fault competing-tracer 4
	expect_status 0 sqtrace record -a -e pc --duration 1ms
	expect_match err 'warning: .*another program'
}

test_only_samples_without_kernel_queues() {
	use_gpu navi31 no-rings
	expect_refusal 'no compute ring.*amdgpu.user_queue' -a -e spm
	expect_status 0 sqtrace record -a -e pc --duration 1ms
}

run_tests
