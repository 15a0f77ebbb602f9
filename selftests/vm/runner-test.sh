#!/bin/bash
# SPDX-License-Identifier: MIT
#
# That run.sh fails a run for each reason that it should. This one runs on the host.
# shellcheck source=../cli/lib.sh
source "$(dirname "$0")/../cli/lib.sh"

readonly RUN=$source_root/selftests/vm/run.sh RIG_FAILED=125

# usage: guest_program NAME COMMANDS
guest_program() {
	printf '#!/busybox sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

test_passes_output_files_and_status_through() {
	# shellcheck disable=SC2016 # The guest expands it.
	expect_status 7 "$RUN" --chip vega10,navi21 --out 'a, b' -- \
		sh -c 'simctl --gpu 1 state chip | tee "$SQTRACE_OUT/chip"; exit 7'
	expect_equal "$(<out)" navi21
	expect_equal "$(<'a, b/chip')" navi21
}

test_names_what_each_program_did_wrong() {
	guest_program innocent 'echo "ok 1 - innocent"'
	guest_program failing 'exit 1'
	guest_program warning 'echo "WARNING: planted" >/dev/kmsg'
	guest_program violating 'head -c 4 /sys/kernel/debug/dri/0001:*/amdgpu_wave >/dev/null'
	guest_program clinging '/usr/bin/setsid -w sh -c "sleep 999 <&3 &" 3</dev/sqtrace >/dev/null 2>&1'
	expect_status $RIG_FAILED "$RUN" --share . failing warning violating innocent clinging
	expect_match out '^ok 1 - innocent$'
	expect_no_match out '^not ok .*innocent'
	expect_match out '^not ok .*: failing failed$'
	expect_match out "^not ok .*: the kernel's log after warning$"
	expect_match out '^not ok .*: what violating left behind$'
	expect_match out '^# .*violation: a wave accessed while GFXOFF is allowed'
	expect_match out '^not ok .*: unloading sqtrace.ko$'
}

test_fails_on_a_panic() {
	expect_status $RIG_FAILED "$RUN" -- sh -c 'echo c >/proc/sysrq-trigger'
	expect_match out '^not ok .*: the guest died$'
	expect_match out '^# .*Kernel panic'
}

test_fails_on_a_time_out() {
	expect_status $RIG_FAILED "$RUN" --timeout 1 -- sleep 999
	expect_match out '^not ok .*: timed out after 1 s$'
}

run_tests
