#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The simulator itself: that it plays tapes and faults, and that its judge can fail.
# kernels: all
# shellcheck source=guest.sh
source "$(dirname "$0")/guest.sh"

readonly BUFFER=0x100000 BUFFER_SIZE=0x10000
# gfx11 registers, and the mode that switches a trace on.
readonly GRBM_GFX_INDEX=0x30800 BASE=0x367a0 SIZE=0x367a4 CTRL=0x367b0 WPTR=0x367bc STATUS=0x367d0
readonly MODE_ON=1 ALL_VMID=4

# usage: packet OPCODE DWORD...
packet() {
	printf '%08x ' $((0xc0000000 | ($# - 2) << 16 | $1 << 8)) "${@:2}"
}

set_register() {
	packet 0x79 $((($1 - 0x30000) / 4)) "$2"
}

write_memory() {
	packet 0x37 0x500 "$1" 0 "$2"
}

# usage: copy_register REGISTER ADDRESS
copy_register() {
	packet 0x40 0x204 $(($1 / 4)) 0 "$2" 0
}

select_engine() {
	set_register $GRBM_GFX_INDEX $((0x40000000 | $1 << 16))
}

broadcast() {
	set_register $GRBM_GFX_INDEX 0xe0000000
}

# usage: start_trace [CTRL_BITS]: on SE0, into the buffer's second page.
start_trace() {
	select_engine 0
	set_register $SIZE 0x100
	set_register $BASE $((BUFFER / 4096 + 1))
	set_register $CTRL $((MODE_ON | ${1:-0}))
	broadcast
	packet 0x76 0x21e 1
}

# Leaves WPTR and STATUS at the buffer's start.
stop_trace() {
	packet 0x46 0x37
	select_engine 0
	set_register $CTRL 0
	copy_register $WPTR $BUFFER
	copy_register $STATUS $((BUFFER + 4))
	broadcast
}

# usage: dword FILE INDEX
dword() {
	echo $(($(od -An -t u4 -j $(($2 * 4)) -N 4 "$1")))
}

# usage: trace_once [CTRL_BITS]: sets lines and trace_status, and leaves the trace in "trace".
trace_once() {
	{ start_trace "$@" && stop_trace; } >window
	replay map $BUFFER $BUFFER_SIZE compute window dump $BUFFER 8 words \
		dump $((BUFFER + 4096)) 4096 trace
	lines=$(($(dword words 0) - (BUFFER + 4096) / 32))
	trace_status=$(dword words 1)
}

# usage: start_workload STREAM_BYTES [OPTION...]
start_workload() {
	mkdir tape
	head -c "$1" "$build/vm/replay" >tape/d1_se0.att
	workload "${@:2}" tape &
	wait_until state_is tapes 1
}

# usage: refused KIND RING: the packets on standard input fail their job, and the judge says why.
refused() {
	cat >stream
	expect_status 1 replay map $BUFFER $BUFFER_SIZE "$2" stream
	expect_violation "$1"
}

# usage: read_register ADDRESS
read_register() {
	dd if="/sys/kernel/debug/dri/$(simctl state card)/amdgpu_regs" bs=4 count=1 \
		skip=$(($1 / 4)) status=none >register
	dword register 0
}

# usage: allow_gfxoff 0|1
allow_gfxoff() {
	printf '%b' "\\0$1\\0\\0\\0" >"/sys/kernel/debug/dri/$(simctl state card)/amdgpu_gfxoff"
}

test_plays_a_tape_once_and_only_with_the_all_vmid_bit() {
	use_gpu navi31
	start_workload 1000
	trace_once
	expect_equal "$lines" 1
	trace_once $ALL_VMID
	expect_equal "$lines" 32
	cmp -n 1000 trace tape/d1_se0.att
	trace_once $ALL_VMID
	expect_equal "$lines" 1
	wait $!
}

test_cuts_a_tape_that_does_not_fit() {
	use_gpu navi31
	start_workload 5000 --any-process
	trace_once
	expect_equal "$lines" 127
	wait $!
}

test_injects_faults_into_a_trace() {
	use_gpu navi31
	simctl fault never-written 1
	trace_once
	expect_equal "$lines" 0
	simctl fault never-written 0
	simctl fault write-error 1
	simctl fault stuck-busy 1
	expect_status 0 trace_once
	expect_equal $((trace_status >> 24)) 3
	# The buffer has gone with its process, while the unit was still busy.
	expect_violation memory
}

test_judges_memory_that_is_not_mapped() {
	use_gpu navi31
	write_memory $((BUFFER + BUFFER_SIZE - 4)) 1 >stream
	replay map $BUFFER $BUFFER_SIZE compute stream
	simctl audit
	write_memory $((BUFFER + BUFFER_SIZE)) 1 | refused memory compute
}

test_judges_a_buffer_released_under_a_trace() {
	use_gpu navi31
	start_trace >start
	stop_trace >stop
	replay map $BUFFER $BUFFER_SIZE compute start compute stop unmap
	simctl audit
	replay map $BUFFER $BUFFER_SIZE compute start unmap
	expect_violation memory
}

test_judges_a_read_without_the_veto() {
	use_gpu navi31
	allow_gfxoff 0
	expect_equal "$(read_register 0x98f8)" $((0x545))
	allow_gfxoff 1
	simctl audit
	read_register 0x98f8
	expect_violation no-veto
	allow_gfxoff 1
	expect_violation misuse
}

test_judges_a_wait_that_never_passes() {
	use_gpu navi31
	# For FINISH_DONE, from a unit that is off.
	{ packet 0x46 0x37 && packet 0x3c 4 $((STATUS / 4)) 0 0 0xfff000 4; } | refused hang compute
	expect_equal "$(simctl state resets)" 1
}

test_judges_bad_packets() {
	use_gpu navi31
	packet 0xff 0 | refused packet gfx
	echo c0051000 0 | refused packet gfx
	# The bit that resets the filter CAM.
	echo c0017904 200 e0000000 | refused packet compute
}

test_judges_state_left_changed() {
	use_gpu navi31
	select_engine 1 >stream
	replay compute stream
	expect_status 1 simctl audit
	expect_match out '^state 1$'

	use_gpu navi31
	allow_gfxoff 0
	expect_status 1 simctl audit
	allow_gfxoff 1
	simctl audit
}

test_judges_tampering_with_another_trace() {
	use_gpu navi31
	simctl fault competing-tracer 1
	start_trace >stream
	replay map $BUFFER $BUFFER_SIZE compute stream
	expect_violation misuse
	use_gpu navi31
}

run_tests
