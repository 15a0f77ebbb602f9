# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# Runs the job inside the guest, and checks what each program leaves behind. run.sh has set chips,
# directory, load_module, mode and programs.
set -uo pipefail

readonly RIG_FAILED=125
readonly SPLAT='WARNING:|BUG[: ]|Oops|UBSAN:|INFO: (task|trying)|general protection'
export HOME=/root PATH=$SQTRACE_BUILD:$SQTRACE_BUILD/vm:/usr/sbin:/usr/bin
# Only RADV: loading Mesa's other drivers takes seconds under emulation.
export VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/radeon_icd.x86_64.json
release=${SQTRACE_MODULE%/*}
release=${release##*/}
status=0

# usage: check WHAT COMMAND...: a check of the rig's own, which is silent unless it fails.
check() {
	local what=$1 output
	shift
	output=$("$@" 2>&1) && return
	echo "not ok - Linux $SQTRACE_GUEST: $what"
	printf '%s\n' "$output" | head -n 70 | sed 's/^/# /'
	status=$RIG_FAILED
	return 1
}

log_is_clean() {
	/busybox dmesg -c >/run/log
	! /busybox grep -E -m 1 -A 60 "$SPLAT" /run/log
}

gpus_are_clean() {
	simctl audit && return
	/busybox dmesg | /busybox grep violation: | tail -n 20
	return 1
}

# An object is reported only once two scans have found it unchanged, and it is 5 s old.
nothing_leaked() {
	local file=/sys/kernel/debug/kmemleak

	[[ $SQTRACE_GUEST == debug ]] || return 0
	echo scan >$file && sleep 5 && echo scan >$file && cat $file >/run/leaks || return
	! grep . /run/leaks
}

module_is_loaded() {
	[[ -d /sys/module/sqtrace ]]
}

prepare() {
	# shellcheck disable=SC2086 # One word a chip.
	check "plugging in $chips" simctl replug ${chips//,/ } || return
	if $load_module && ! module_is_loaded; then
		check "loading sqtrace.ko" /busybox insmod "$SQTRACE_MODULE"
	fi
}

# Whatever the program leaves running ends with it.
run_program() {
	local result=0

	# Unlike a plain background job, one with a group of its own does not ignore SIGINT.
	set -m
	"$@" &
	set +m
	wait $! || result=$?
	kill -KILL -- -$! 2>/dev/null
	check "what ${1##*/} left behind" gpus_are_clean
	check "the kernel's log after ${1##*/}" log_is_clean
	return $result
}

run_tests() {
	local program start

	for program in "${programs[@]}"; do
		prepare || return
		start=$SECONDS
		if ! run_program "$program"; then
			echo "not ok - Linux $SQTRACE_GUEST: ${program##*/} failed"
			((status)) || status=1
		fi
		echo "# Linux $SQTRACE_GUEST: ${program##*/} took $((SECONDS - start)) s"
	done
}

run_command() {
	local result=0

	prepare || return
	run_program "${programs[@]}" || result=$?
	((status)) || status=$result
}

cd "$directory" 2>/dev/null || cd /tmp || exit
if check "loading the simulator" /busybox insmod "$SQTRACE_BUILD/sim/$release/amdgpu.ko"; then
	"run_$mode"
	if module_is_loaded; then
		check "unloading sqtrace.ko" /busybox rmmod sqtrace
	fi
	check "unloading the simulator" /busybox rmmod amdgpu
fi
check "memory leaks" nothing_leaked
check "the kernel's log" log_is_clean
echo "$status" >/result/status
/busybox sync
