#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What "doctor" and "list" can say without a GPU.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# usage: field CHECK FIELD
field() {
	{ "$build/sqtrace" doctor --format json || (($? == 3)); } >rows
	jq -r --arg check "$1" "first(.[] | select(.check == \$check)).$2" rows
}

test_finds_what_radv_can_do() {
	export VK_DRIVER_FILES=/absent/lvp.json:$PWD/radeon_icd.json

	expect_equal "$(field radv result) $(field radv_capture result)" 'failed skipped'
	echo "{ \"ICD\": { \"library_path\": \"$PWD/radv.so\" } }" >radeon_icd.json
	echo 'without libelf' >radv.so
	expect_equal "$(field radv result) $(field radv_capture fix)" \
		'ok use a Mesa that was built with libelf'
	echo 'RGP capture saved to' >radv.so
	expect_equal "$(field radv_capture detail)" 'frames only; --per-submit needs a newer Mesa'

	echo '{"ICD":{"library_path":"radv.so"}}' >radeon_icd.json
	echo MESA_VK_TRACE_PER_SUBMIT >>radv.so
	expect_equal "$(LD_LIBRARY_PATH=$PWD field radv_capture detail)" 'frames and submissions'
}

test_finds_what_rocprofv3_needs() {
	! command -v rocprofv3 || skip 'this machine has its own rocprofv3'
	export ROCM_PATH=$PWD/rocm
	unset ROCPROF_ATT_LIBRARY_PATH LD_LIBRARY_PATH

	expect_equal "$(field rocprofv3 result) $(field via_rocprofv3 result)" 'failed failed'
	mkdir -p rocm/{bin,lib}
	touch rocm/bin/rocprofv3
	expect_equal "$(field rocprofv3 result) $(field trace_decoder result)" 'ok failed'
	touch rocm/lib/librocprof-trace-decoder.so.0
	expect_equal "$(field trace_decoder result)" ok
}

test_says_when_llvm_is_missing() {
	export SQTRACE_LLVM=/absent/libLLVM.so

	expect_equal "$(field llvm result)" failed
	expect_match rows /absent/libLLVM.so
}

test_is_of_use_without_a_gpu() {
	[[ $(field gpu result) == failed ]] || skip 'this machine has a GPU'
	expect_status 3 sqtrace doctor
	expect_match out 'no AMD GPU found'
	expect_match out 'fix: .*modprobe'
	expect_match out 'need no GPU'
	expect_status 3 sqtrace doctor --self-test
	expect_match out 'no step could run'
	expect_status 0 sqtrace list
	expect_match out '^l2_hit_rate +From l2_requests, l2_misses'
	for command in status top 'stat -- touch ran'; do
		# shellcheck disable=SC2086 # Several words.
		expect_status 1 sqtrace $command
		expect_match err 'no AMD GPU found'
	done
	[[ ! -e ran ]]
}

test_usage() {
	expect_status 2 sqtrace doctor --risky
	expect_status 2 sqtrace doctor --recover --self-test
	expect_status 2 sqtrace list gpu
	expect_status 2 sqtrace top -d 1ms
	expect_status 2 sqtrace stat -a -p 1
}

run_tests
