#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What "sqtrace record" refuses, and how it ends when things go wrong. SQTRACE_KILLS=1000 runs more
# of the kills, and SQTRACE_SEED others.
# shellcheck source=recording.sh
source "$(dirname "$0")/recording.sh"

readonly EIO=5 EINVAL=22

test_says_what_is_missing() {
	simctl replug
	expect_refusal 'no AMD GPU found' -e pc

	use_gpu navi31
	chmod a+rwx .. .
	as=("${AS_NOBODY[@]}")
	expect_refusal 'needs root privilege.*use sudo' -e pc
	as=()

	/busybox rmmod sqtrace
	expect_status 1 sqtrace record -e pc -a -- touch ran
	/busybox insmod "$SQTRACE_MODULE"
	expect_match err 'module is not loaded.*modprobe sqtrace'
	[[ ! -e ran ]]
}

test_refuses_what_it_cannot_drive() {
	use_gpu navi31 sriov
	expect_refusal 'SR-IOV virtual function' -a -e pc
	use_gpu navi31 isolation
	expect_refusal 'isolation.*echo 0' -a -e spm
	use_gpu navi21
	expect_refusal 'engine 1 of .* is fused off' -e sqtt --experimental --engines 1
	expect_refusal "there is no GPU '3'" -a -e pc --gpu 3
	expect_refusal 'there is no process' -p 4000000
	expect_status 127 sqtrace record -a -e pc -- no-such-program
}

test_finds_isolation_in_the_drivers_parameter() {
	local parameter=/sys/module/amdgpu/parameters/enforce_isolation

	use_gpu navi31
	# shellcheck disable=SC2064 # The variable is gone by then.
	trap "echo N >$parameter" EXIT
	echo Y >$parameter
	expect_refusal 'isolation.*boot with amdgpu.enforce_isolation=0' -a -e spm
}

test_keeps_a_performance_level_that_amdgpu_would_not_restore() {
	use_gpu navi31 high-level
	expect_refusal 'performance level.*high' -a -e spm
	expect_status 0 sqtrace record -a -e pc --duration 1ms
	expect_equal "$(<"/sys/bus/pci/devices/$(simctl state pci_address)/power_dpm_force_performance_level")" high
}

# navi31's write pointer starts at the address, so any other address must be spaced as the usual.
test_traces_in_a_small_address_space() {
	use_gpu navi31 small-va
	expect_status 0 sqtrace record -a -e sqtt "${SMALL[@]}" --detail-engines all -- \
		workload --watched "$TAPES/navi31"
	instruction_totals >got
	instruction_totals -i "$TAPES/navi31" >wanted
	expect_same got wanted
}

test_leaves_out_a_gpu_that_it_cannot_drive() {
	use_gpu navi31 sriov
	simctl plug navi21
	expect_status 0 sqtrace record --duration 1ms
	expect_match err 'leaving GPU 0 out: .*SR-IOV'
	expect_match err 'on GPU 1, simulated navi21'
}

test_traces_but_does_not_sample_under_lockdown() {
	use_gpu navi31 lockdown
	expect_refusal 'lockdown.*Secure Boot' -a -e pc
	expect_status 0 sqtrace record -e sqtt "${SMALL[@]}" --duration 1ms
	expect_match err 'the module cannot stop a trace'
	expect_no_match err damage
}

test_gives_way_to_another_tracer() {
	use_gpu navi31
	simctl fault competing-tracer 4
	expect_refusal 'being traced by another program' -e sqtt "${SMALL[@]}"
	simctl fault competing-tracer 0

	start_recorder -o first.data
	mv err first.err
	expect_refusal 'in use by another recorder' -a -e pc
	stop_recorder
}

test_says_why_it_cannot_pin_or_attach() {
	use_gpu navi31
	simctl fault pin-error $EINVAL 3
	expect_refusal 'cannot pin a buffer of GPU 0: Invalid' -e sqtt "${SMALL[@]}"
	simctl fault pin-error 0
	simctl fault all-ones 1
	expect_refusal 'read as nonsense' -a -e pc
	simctl fault all-ones 0
}

test_one_bad_engine_spoils_no_other() {
	use_gpu navi31
	simctl fault write-error 2
	simctl fault never-written 8
	simctl fault wild-pointer 32
	expect_status 0 sqtrace record -a -e sqtt "${SMALL[@]}" --detail-engines all -- \
		workload --watched "$TAPES/navi31"
	expect_match err 'could not write.*engine 1 '
	expect_match err 'never wrote.*engine 3 '
	expect_match err 'outside its buffer.*engine 5 '
	table engine,verdict script --show status | grep -E 'complete|write|written|range' | sort -u >got
	expect_equal "$(xargs <got)" \
		'0,complete 1,write_error 2,complete 3,never_written 4,complete 5,pointer_out_of_range'
	instruction_totals >got
	instruction_totals -i "$TAPES/navi31" >wanted
	expect_same got wanted
	expect_status 3 sqtrace info --check
}

test_a_full_buffer_gives_a_size_that_is_enough() {
	local chip size

	for chip in vega10 navi31; do
		use_gpu $chip
		expect_status 0 sqtrace record -a -e sqtt "${SMALL[@]}" --buffer-size 16K -- \
			workload --watched "$TAPES/$chip"
		size=$(sed -n 's/.*filled up.*--buffer-size //p' err)
		expect_status 0 sqtrace record -a -e sqtt "${SMALL[@]}" --buffer-size "$size" -- \
			workload --watched "$TAPES/$chip"
		expect_no_match err damage
	done
}

# What came before the failure is there, and the file does not pass for a whole one.
expect_partial_recording() {
	expect_status 3 sqtrace info --check
	expect_match out '^Windows +[1-9]'
}

start_tracing() {
	use_gpu navi31
	start_recorder -e sqtt,spm,pc "${SMALL[@]}"
	wait_for_more windows 2
}

# usage: reset_during_a_window REGEX [rings-only]
reset_during_a_window() {
	start_tracing
	simctl fault stall-jobs 1
	wait_until state_reaches stalled_jobs 1
	simctl reset "${@:2}"
	expect_recorder_status 1
	expect_match err "$1"
	simctl audit
	expect_partial_recording
}

test_a_reset_voids_only_its_window() {
	reset_during_a_window 'was reset, which voids window'
	reset_during_a_window '(was reset|cut short).*' rings-only
}

test_survives_an_unplug() {
	start_tracing
	simctl unplug
	expect_recorder_status 1
	expect_match err 'GPU 0 was unplugged'
	expect_partial_recording
}

test_releases_nothing_while_it_cannot_see_the_hardware_stop() {
	start_tracing
	# Between its windows the recorder holds nothing that needs a quarantine.
	simctl fault stall-jobs 1
	wait_until state_reaches stalled_jobs 1
	simctl fault all-zeros 1
	simctl fault stall-jobs 0
	expect_recorder_status 1
	expect_match err 'read as nonsense.*quarantine.*doctor --recover'
	state_reaches pins 1
	simctl fault all-zeros 0
	expect_partial_recording

	mv sqtrace.data first.data
	expect_refusal 'in quarantine.*doctor --recover' -a -e pc
	sqtrace doctor --recover
	simctl audit
}

# The job's own stop then waits for ever, until amdgpu resets the ring.
test_reports_a_unit_that_does_not_stop() {
	start_tracing
	simctl fault stuck-busy 4
	expect_recorder_status 1
	expect_match err '(was reset|does not stop|has not finished)'
	simctl fault stuck-busy 0
	sqtrace doctor --recover
	simctl audit
	expect_partial_recording
}

test_reports_a_sampler_that_gives_up() {
	use_gpu navi31
	start_recorder -a
	wait_for_more wave_reads 100
	simctl fault debugfs-error $EIO
	expect_recorder_status 1
	simctl fault debugfs-error 0
	expect_match err 'registers that cannot be read'
	expect_status 0 sqtrace info
	# The module could not drop its GFXOFF veto.
	sqtrace doctor --recover
	simctl audit
}

test_a_suspend_voids_its_window() {
	local began

	start_tracing
	began=$SECONDS
	simctl fault stall-jobs 1
	wait_until state_reaches stalled_jobs 1
	suspend_recorder
	simctl fault stall-jobs 0
	echo 0 >/sys/module/suspend/parameters/pm_test_delay
	echo freezer >/sys/power/pm_test
	echo freeze >/sys/power/state
	echo none >/sys/power/pm_test
	((SECONDS - began < 7)) || skip "the window's deadline may have come before the suspend"
	kill -CONT "$recorder"
	expect_recorder_status 1
	expect_match err 'suspended, which voids window'
}

test_carries_on_after_being_stopped() {
	start_tracing
	suspend_recorder
	wait_until state_is jobs 0
	state_is sqtt_on 0
	kill -CONT "$recorder"
	wait_for_more windows 2
	stop_recorder
	expect_status 0 sqtrace info --check
}

test_counts_the_samples_that_it_was_too_late_for() {
	use_gpu navi31
	start_recorder -e pc -F 400 -- workload --until end --share 100 "$TAPES/navi31"
	wait_until state_is workloads 1
	suspend_recorder
	# The ring holds two seconds' worth, rounded up to a power of two.
	wait_for_more wave_reads 1200
	kill -CONT "$recorder"
	touch end
	expect_recorder_status 0
	expect_match err '[0-9]+ PC samples lost'
}

test_a_full_disk_leaves_a_file_that_opens() {
	use_gpu navi31
	mkdir disk
	/busybox mount -t tmpfs -o size=4m none disk
	expect_status 1 sqtrace record -e sqtt,spm "${SMALL[@]}" -o disk/sqtrace.data
	cp disk/sqtrace.data .
	/busybox umount disk
	expect_match err 'No space left on device'
	expect_partial_recording
}

# Half of the kills are timed from the start, and half from the first windows.
test_a_kill_at_any_moment_leaves_all_in_order() {
	local kills=${SQTRACE_KILLS:-8} start_up=0 began round delay ended saved

	use_gpu navi31
	RANDOM=${SQTRACE_SEED:-1}
	for ((round = 0; round < kills; round++)); do
		ended=$(simctl state windows)
		began=${EPOCHREALTIME/./}
		sqtrace record -e sqtt,spm,pc "${SMALL[@]}" --window 10ms --engines 0,1 --buffer-size 16K \
			--counters l2_misses -o $round.data 2>err &
		if ((round % 2)); then
			delay=$((start_up * (RANDOM % 1000) / 1000))
		else
			wait_until state_reaches windows $((ended + 1))
			start_up=$((${EPOCHREALTIME/./} - began)) delay=$((RANDOM % 1000 * 100))
		fi
		printf -v delay %d.%06d $((delay / 1000000)) $((delay % 1000000))
		read -r -t "$delay" <>/dev/ptmx || true
		kill -KILL $!
		wait $! || expect_equal $? 137
		simctl audit || fail "after kill $round"

		# A window is saved while the next one runs, so the last two may be missing.
		ended=$(($(simctl state windows) - ended))
		[[ -e $round.data ]] || ((!ended)) || fail "kill $round left no file"
		[[ -e $round.data ]] || continue
		expect_status 0 sqtrace info -i $round.data
		saved=0
		[[ $(<out) =~ Windows\ +([0-9]+) ]] && saved=${BASH_REMATCH[1]}
		((saved >= ended - 2)) || fail "kill $round left $saved of $ended windows"
		rm $round.data
	done 2> >(grep -v Killed >&2)
}

run_tests
