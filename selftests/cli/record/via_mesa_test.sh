#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What "record --via mesa" tells Mesa, and makes of its messages. The guest's via_test.sh runs RADV.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

unset SUDO_UID AMD_DEBUG

# usage: opengl_variables OPTION...
opengl_variables() {
	expect_status 1 sqtrace record --via mesa "$@" -- env
	grep '^AMD_' out | sed 's/THREAD_TRACE_//' | sort | paste -sd' '
}

test_opengl_is_asked_to_trace() {
	expect_equal "$(opengl_variables)" 'AMD_DEBUG=sqtt AMD_TRIGGER=1'
	expect_equal "$(AMD_DEBUG=nodcc opengl_variables --trigger now)" "AMD_DEBUG=nodcc,sqtt AMD_TRIGGER=$PWD/now"
	expect_equal "$(opengl_variables --frame 40 -e sqtt,spm --tokens events --buffer-size 2M)" \
		'AMD_BUFFER_SIZE=2048 AMD_DEBUG=sqtt AMD_INSTRUCTION_TIMING=0 AMD_SPM=1 AMD_TRIGGER=40'
	expect_equal "$(opengl_variables --per-submit)" ''
}

test_an_opengl_program_goes_to_mesa() {
	printf '#!/bin/sh\n# libGL.so.1\n' >game
	chmod +x game
	VK_DRIVER_FILES=/absent expect_status 1 sqtrace record -- ./game
	expect_match err 'recording via mesa'
}

test_a_cancelled_trace_blames_the_power_level() {
	expect_status 1 sqtrace record --via mesa -- sh -c \
		'echo "radv: Canceling RGP trace request as a hang condition has been detected." >&2'
	expect_match err "nothing was traced: .*power level.*write profile_peak to"
}

run_tests
