#!/bin/bash
# SPDX-License-Identifier: MIT
#
# list, status, stat, top and doctor.
# shellcheck source=recording.sh
source "$(dirname "$0")/recording.sh"

# Loading the real one takes seconds under emulation.
export SQTRACE_LLVM=/absent

# usage: start_work TAPE [OPTION...]: it runs until the file "stop" exists.
start_work() {
	mkdir -p work
	# An earlier workload may be reading them.
	[[ -e work/pcs.txt ]] || cp "$TAPES/$1"/{*.out,*.txt} work
	workload --until stop "${@:2}" work &
	trap 'touch stop; wait' EXIT
}

# usage: results CHECK...: from the CSV in "out".
results() {
	local check

	for check; do
		columns check,result <out | sed -n "s/^$check,//p"
	done | paste -sd' '
}

test_list() {
	simctl replug navi21 vega10
	expect_equal "$(table gpu,target,engines,engine_mask,events list | paste -sd/)" \
		'0,gfx1030,3,13,pc spm sqtt/1,gfx900,4,15,pc sqtt'
	expect_equal "$(table counter,gpus list counters | grep l2_hit_rate)" l2_hit_rate,0
}

test_status() {
	simctl replug navi21 vega10
	simctl fault competing-tracer 4
	expect_equal "$(table gpu,engine,on status | paste -sd' ')" \
		'0,0,0 0,2,1 0,3,0 1,0,0 1,1,0 1,2,0 1,3,0'
	expect_status 0 sqtrace status --gpu 0
	expect_match out '^GPU 0: .*simulated'
	expect_match out '^ +2  on'
	simctl fault competing-tracer 0

	simctl fault all-ones 1
	expect_status 1 sqtrace status
	expect_match err 'GPU 0 .*nonsense'
	expect_match out '^GPU 1: '
	simctl fault all-ones 0
}

test_stat() {
	local small=(--window 30ms --spm-interval 65535)

	use_gpu navi21
	expect_status 7 sqtrace stat "${small[@]}" --format csv -- sh -c 'exit 7'
	expect_equal "$(columns counter,value <out | awk -F, '/rate/ { printf "%.0f ", $2 }')" \
		'96 90 75 60 90 '
	expect_equal "$(columns counter,requests <out | sed -n 's/^l2_hit_rate,//p')" \
		"$(columns counter,value <out | sed -n 's/^l2_requests,//p')"

	expect_status 0 sqtrace stat "${small[@]}" -a --duration 100ms --counters l2_requests,l2_misses
	expect_match out '^l2_hit_rate +90.0%'
	expect_no_match out l0_
	use_gpu vega10
	expect_status 1 sqtrace stat -- touch ran
	[[ ! -e ran ]]
}

test_top_ranks_processes() {
	local busy

	use_gpu navi31
	start_work navi31 --share 80
	busy=$!
	start_work navi31 --share 10
	wait_until state_is workloads 2
	sqtrace top -d 100ms --format csv >out &
	wait_for_more wave_reads 1000
	kill $!
	wait $!
	columns pid,command,kernel,samples <out |
		awk -F, '{ all += $4; sums[$1 " " $2 " " $3] += $4 }
			END { for (spot in sums) if (sums[spot] > 0.75 * all) print spot }' >most
	expect_equal "$(<most)" "$busy workload matmul_tiled"

	expect_status 0 sqtrace top -d 100ms -n 2
	expect_equal "$(grep -c '^GPU 0: .*simulated' out)" 2
	sqtrace top -p $busy -d 100ms >out &
	wait_until grep -qE "^100.0% .* $busy +workload +matmul_tiled" out
	kill $!
	wait $!
	expect_no_match out $'\033'
}

# usage: on_terminal ACTION...: runs top, does that once it has drawn, and compares the modes.
on_terminal() {
	rm -f keys screen
	mkfifo keys
	# shellcheck disable=SC2016 # That shell expands it.
	TERM=xterm script -qfec 'stty rows 20 cols 80; tty >device; stty -g >before
		sh -c "echo \$\$ >pid; exec sqtrace top -d 100ms"; stty -g >after' screen <keys >/dev/null &
	exec 3>keys
	wait_until grep -qs matmul screen
	"$@"
	wait $!
	exec 3>&-
	expect_same before after
	expect_equal "$(grep -ao $'\033\\[?1049[hl]' screen | tr -dc hl)" hl
}

resize_and_quit() {
	stty -F "$(<device)" rows 12
	wait_until grep -qF $'\033[12;1H' screen
	printf q >&3
}

signal_top() {
	kill "-$1" "$(<pid)"
}

test_top_restores_the_terminal() {
	use_gpu navi31
	start_work navi31
	on_terminal resize_and_quit
	on_terminal signal_top TERM
	on_terminal signal_top ABRT
}

test_doctor_names_each_fix() {
	use_gpu navi31
	expect_status 0 sqtrace doctor --format csv
	expect_equal "$(results module lockdown other_tracer pc spm sqtt radv)" 'ok ok ok ok ok ok ok'

	use_gpu gfx1201 lockdown
	expect_status 0 sqtrace doctor --format csv
	expect_equal "$(results lockdown pc spm sqtt)" 'failed failed ok failed'

	use_gpu navi31 isolation
	simctl fault competing-tracer 1
	expect_status 0 sqtrace doctor
	expect_match out 'echo 0 \| sudo tee /sys/bus/pci/devices/.*/enforce_isolation'
	expect_match out 'failed +GPU 0 other_tracer'
	simctl fault competing-tracer 0
}

test_self_test_passes() {
	local steps=(registers idle_job counters own_trace interference kill memory_pressure samples
		other_processes kernel_log)

	use_gpu navi21
	expect_status 0 sqtrace doctor --self-test
	state_is wave_reads 0
	expect_match out 'skipped +GPU 0 samples +needs --risky'
	expect_match out 'GPU is simulated'
	expect_same out sqtrace-self-test.txt

	mkdir work
	cp "$TAPES/navi21/d1_se0.att" work
	start_work navi21
	wait_until state_is tapes 1
	expect_status 0 sqtrace doctor --self-test --risky --format csv
	expect_equal "$(results "${steps[@]}")" 'ok ok ok ok ok ok ok ok ok ok'
	expect_match out 'ip_versions,0,info,"?GC 10\.3\.0 at 0x'
	expect_match out 'firmware,0,info,.*MEC 0x68'
	expect_match out 'status,0,info,"engine 3: .*status 0x1000,.*begins 0*[1-9a-f]'
	expect_match out 'instances,0,info,.*l0_requests 60/60'
	expect_match out 'wave,0,info,"slot 0: 68 bytes of format 2; '
	expect_match sqtrace-self-test.txt 'ok +GPU 0 samples'
	expect_match sqtrace-self-test.txt.old 'needs --risky'
}

test_self_test_only_samples_an_mi300() {
	use_gpu mi300x
	start_work vega10
	wait_until state_is workloads 1
	expect_status 0 sqtrace doctor --self-test --risky --format csv
	expect_equal "$(results registers idle_job own_trace samples)" 'ok skipped skipped ok'
}

test_self_test_can_fail() {
	use_gpu navi21
	simctl fault never-written 4
	expect_status 3 sqtrace doctor --self-test --risky
	expect_match out 'failed +GPU 0 own_trace +engine 2: never_written'
	expect_match out 'GPU 0 kill +too risky after a failure'
	expect_match out 'skipped +GPU 0 samples .*found no wave'

	use_gpu navi21 shared-pipes
	expect_status 3 sqtrace doctor --self-test
	expect_match out 'failed +GPU 0 interference'
}

test_self_test_saves_each_result_and_stops_at_an_alarm() {
	use_gpu navi21
	simctl fault stall-jobs 1
	sqtrace doctor --self-test --risky >out 2>err &
	wait_until state_reaches stalled_jobs 1
	expect_match sqtrace-self-test.txt 'ok +GPU 0 idle_job'
	expect_equal "$(tail -n 1 sqtrace-self-test.txt | xargs)" 'trying GPU 0 counters'

	echo '<6>amdgpu: page fault in /home/somebody/x, process secret pid 1' >/dev/kmsg
	simctl fault stall-jobs 0
	wait $! || expect_equal $? 3
	expect_match out 'failed +GPU 0 kernel_log +amdgpu: page fault in ~/x,$'
	expect_match out 'GPU 0 own_trace +too risky'
	expect_no_match out somebody
}

run_tests
