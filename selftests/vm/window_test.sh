#!/bin/bash
# SPDX-License-Identifier: MIT
#
# In-process tracing, through the shared library.
# kernels: all
# shellcheck source=recording.sh
source "$(dirname "$0")/recording.sh"

render_node() {
	echo "/dev/dri/renderD$(simctl state render)"
}

# usage: trace_own_work CHIP. The workload hands the GPU a trace that counts as the example's.
trace_own_work() {
	local tape=$TAPES/$1 code address

	use_gpu "$1"
	workload --any-process --until end "$tape" &
	wait_until state_reaches tapes 1
	read -r code address <"$tape/load_addresses.txt"
	expect_status 0 "${as[@]}" trace-window "$(render_node)" "$tape/$code" "$address"
	touch end
	wait $!

	expect_no_match err .
	instruction_totals >got
	instruction_totals -i "$tape" >wanted
	expect_same got wanted
	expect_equal "$(table window script --show status | uniq | xargs)" '1 2'
}

test_the_example_traces_under_the_module() {
	trace_own_work navi31
	state_reaches debugfs_calls 1
}

test_the_example_needs_no_privilege() {
	chmod a+rwx .. .
	as=("${AS_NOBODY[@]}")
	trace_own_work gfx1201
	state_is debugfs_calls 0
}

test_counters_and_errors() {
	use_gpu navi21
	window-check "$(render_node)"
	expect_equal "$(table window script --show status | uniq)" 2
	expect_status 0 sqtrace info
	expect_match out '^Counters +[1-9]'
}

test_a_job_without_its_stop_frees_nothing() {
	use_gpu navi21 lockdown
	window-check --no-stop "$(render_node)"
	simctl audit
}

run_tests
