#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: run.sh PROGRAM...
#
# Runs test programs that print TAP, several at a time, and ends with the totals. A program that
# exits non-zero, runs out of time or reports no test is a failure, whatever it printed.
set -euo pipefail

export logs=${SQTRACE_BUILD:-build}/test-logs
export time_limit=${SQTRACE_TEST_TIMEOUT:-900}
export CMOCKA_MESSAGE_OUTPUT=TAP

log_of() {
	echo "$logs/${1//\//_}.log"
}

# Prints "passed failed skipped". cmocka marks a skipped test "not ok".
count() {
	awk '/^(not )?ok .*# SKIP/ { skipped++; next }
	     /^ok / { passed++ }
	     /^not ok / { failed++ }
	     END { print passed + 0, failed + 0, skipped + 0 }' "$@"
}

run_one() {
	local program=$1 log status=0 passed failed skipped start=$SECONDS
	log=$(log_of "$program")

	timeout --kill-after=10 "$time_limit" "$program" </dev/null >"$log" 2>&1 || status=$?
	read -r passed failed skipped < <(count "$log")
	if ((status && !failed)); then
		echo "not ok 0 - exit status $status" >>"$log"
	elif ((passed + failed + skipped == 0)); then
		echo "not ok 0 - ran no test" >>"$log"
	fi
	read -r passed failed skipped < <(count "$log")
	if ((failed)); then
		printf 'FAIL  %s\n%s\n' "$program" "$(grep -v '^ok ' "$log" | tail -n 80 | sed 's/^/      /')"
	else
		printf 'ok    %s (%d tests, %d s)\n' "$program" "$passed" $((SECONDS - start))
	fi
	sed -n 's/^\(not \)\?ok [0-9]* *-* *\(.*# SKIP.*\)/skip  \2/p' "$log"
}
export -f log_of count run_one

(($#)) || {
	echo "usage: $0 PROGRAM..." >&2
	exit 2
}
mkdir -p "$logs"
# shellcheck disable=SC2016 # $1 belongs to the inner shell.
printf '%s\0' "$@" | xargs -0 -n 1 -P "${SQTRACE_TEST_JOBS:-$(nproc)}" bash -c 'run_one "$1"' run

all_logs=()
for program; do
	all_logs+=("$(log_of "$program")")
done
read -r passed failed skipped < <(count "${all_logs[@]}")
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0))
