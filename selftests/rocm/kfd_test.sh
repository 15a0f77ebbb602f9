#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The simulated KFD itself, and the recorder's reading of the real runtime's list of code.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

test_accepts_amds_own_packets() {
	local file name

	need_reference
	for file in "$reference"/aqlprofile/gfx*.txt; do
		name=${file##*/}
		gpus=${name%%.*}
		expect_status 0 on_gpu replay_aql <"$file"
		# One line, the stream's header. gfx11 counts from the buffer's address.
		if [[ $gpus == gfx1100 ]]; then
			expect_equal "$(<out)" 0x8000001
		else
			expect_equal "$(<out)" 0x1
		fi
	done
}

# usage: expect_violation RECORDING SED_SCRIPT REGEX
expect_violation() {
	gpus=${1%%.*}
	sed "$2" "$reference/aqlprofile/$1.txt" >spoilt
	expect_status 99 on_gpu replay_aql <spoilt
	expect_match err "violation: $3"
}

# shellcheck disable=SC2016 # The dollars are sed's.
test_judges_as_the_simulated_gpu_does() {
	need_reference
	expect_violation gfx90a.default '/^\[aql stop/,$d' 'state: a trace unit .* on at exit'
	expect_violation gfx942.default '/^# data:/s/0x6000000/0x1000/' 'memory: .* not mapped'
	expect_violation gfx1100.default '/^\[aql stop/,$s/a0423940/a0423941/' 'hang: the wait'
	expect_violation gfx1030.default 's/00000405/00000005/' 'packet: .*privileged register'
	expect_violation gfx1201.default 's/c0017600/c0017604/' 'packet: .*hangs a compute ring'

	# Only a GPU with several XCCs has PRED_EXEC.
	gpus=gfx90a
	expect_status 99 on_gpu replay_aql <"$reference/aqlprofile/gfx942.default.txt"
	expect_match err 'needs several XCCs'
}

# The program's own account of its loads is the truth.
check_code_list() {
	local size pid

	size=$(stat -c %s "$code")
	cp "$code" 'a b#.co'
	# shellcheck disable=SC2016 # The program's shell expands it.
	on_gpu "${hsa[@]}" init 'load-file=a b#.co' "load=$code" 'shell=echo $PPID >pid' touch=loaded \
		await=seen unload touch=unloaded await=finish >loads &
	wait_until test -e loaded
	pid=$(<pid)
	: >listed
	# shellcheck disable=SC2094 # It only waits for the first answer.
	{
		echo
		wait_until test -s listed
		touch seen
		wait_until test -e unloaded
		echo
	} | list_code "$pid" >listed || { touch seen finish && fail 'list_code failed'; }
	touch finish
	wait $!
	{
		sed "s/\$/ $size/" loads
		sed -n "2s/^.*\$/un& $size/p" loads
	} >expected
	expect_same listed expected
}

test_follows_the_code_of_rocr_5() {
	use_gpu gfx90a
	check_code_list
}

test_follows_the_code_of_rocr_6() {
	use_gpu gfx1100
	check_code_list
}

run_tests
