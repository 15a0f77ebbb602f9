# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Shared by the shell tests. A test is a function named test_*; the file ends with "run_tests".
# Each runs in an empty folder of its own, and fails at its first failing command.

source_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${SQTRACE_BUILD:-$source_root/build}
reference=${SQTRACE_REFERENCE:-$source_root/../shared}
PATH=$build:$PATH

readonly SKIP_STATUS=77

fail() {
	echo "$*" >&2
	exit 1
}

skip() {
	echo "$*" >"$skip_reason"
	exit $SKIP_STATUS
}

# For tests that read real captures. CI must have them.
need_reference() {
	[[ -d $reference/corpus ]] && return
	[[ -z ${CI:-} ]] || fail "no reference captures in $reference"
	skip "no reference captures; set SQTRACE_REFERENCE"
}

# expect_status STATUS COMMAND...: leaves its output in the files "out" and "err".
expect_status() {
	local want=$1 got=0
	shift
	"$@" >out 2>err || got=$?
	((got == want)) || fail "'$*' exited $got, not $want: $(head -c 2000 err)"
}

# expect_equal GOT WANT
expect_equal() {
	[[ $1 == "$2" ]] || fail "got '$1', not '$2'"
}

# expect_match FILE REGEX
expect_match() {
	grep -qE -- "$2" "$1" || fail "$1 does not match '$2': $(head -c 2000 "$1")"
}

# expect_no_match FILE REGEX
expect_no_match() {
	[[ -e $1 ]] || fail "$1 does not exist"
	if grep -E -- "$2" "$1" >&2; then
		fail "$1 matches '$2'"
	fi
}

# expect_same FILE FILE
expect_same() {
	diff "$1" "$2" >"$skip_reason.diff" || fail "$1 and $2 differ: $(head "$skip_reason.diff")"
}

# Far more than anything needs, since the host may be busy.
readonly WAIT_LIMIT=120

# wait_until COMMAND...
wait_until() {
	local deadline=$((SECONDS + WAIT_LIMIT))

	until "$@"; do
		((SECONDS < deadline)) || fail "waited $WAIT_LIMIT s for: $*"
		sleep 0.05
	done
}

# columns NAME,NAME...: prints those columns of CSV on standard input, without the header.
# Fields to the left of them must hold no comma.
columns() {
	awk -F, -v names="$1" '
		NR == 1 {
			for (i = 1; i <= NF; i++)
				at[$i] = i
			count = split(names, name, ",")
			for (i = 1; i <= count; i++)
				if (!(name[i] in at)) {
					print "no column " name[i] >"/dev/stderr"
					exit 1
				}
			next
		}
		{
			for (i = 1; i <= count; i++)
				printf "%s%s", $at[name[i]], i < count ? "," : "\n"
		}'
}

# Runs every test, or those named in SQTRACE_TESTS.
run_tests() {
	local name number=0 failures=0 status scratch
	scratch=$(mktemp -d)
	skip_reason=$scratch/skip

	for name in ${SQTRACE_TESTS:-$(compgen -A function test_)}; do
		number=$((number + 1))
		mkdir "$scratch/$name"
		(
			set -eEuo pipefail
			shopt -s inherit_errexit
			trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
			cd "$scratch/$name"
			"$name"
		) >"$scratch/log" 2>&1
		status=$?
		if ((status == 0)); then
			echo "ok $number - ${name#test_}"
		elif ((status == SKIP_STATUS)); then
			echo "ok $number - ${name#test_} # SKIP $(<"$skip_reason")"
		else
			echo "not ok $number - ${name#test_}"
			sed 's/^/# /' "$scratch/log"
			failures=$((failures + 1))
		fi
	done
	echo "1..$number"
	chmod -R u+w "$scratch"
	rm -rf "$scratch"
	((failures == 0))
}
