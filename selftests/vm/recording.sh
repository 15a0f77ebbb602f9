# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
#
# Shared by the tests of "sqtrace record".

# shellcheck source=guest.sh
source "$(dirname "${BASH_SOURCE[0]}")/guest.sh"

readonly TAPES=$build/tapes NOBODY=65534
readonly AS_NOBODY=(setpriv --reuid "$NOBODY" --regid "$NOBODY" --clear-groups)
# Emulation is slow at clearing buffers and at filling counter rings.
readonly SMALL=(--experimental --buffer-size 256K --window 30ms --spm-interval 65535)

# usage: table COLUMNS SUBCOMMAND [OPTION...]
table() {
	sqtrace "${@:2}" --format csv | columns "$1"
}

instruction_totals() {
	table code_object,vaddr,hitcount,latency,stall,idle report --by instruction "$@" | sort
}

# usage: round_trip CHIP TAPE EVENTS [OPTION...]
round_trip() {
	local samples=0

	[[ $3 != *pc* ]] || samples=20
	use_gpu "$1"
	expect_status 0 sqtrace record -a -e "$3" "${SMALL[@]}" --detail-engines all "${@:4}" -- \
		workload --watched --played --samples $samples "$2"
	expect_match err "simulated $1"
	expect_no_match err damage
	instruction_totals >got
	instruction_totals -i "$2" >wanted
	[[ -s wanted ]]
	expect_same got wanted
}

# usage: start_recorder OPTION...: returns once it is recording. Its messages go to "err".
start_recorder() {
	: >err
	sqtrace record "$@" 2>err &
	recorder=$!
	# A test that fails must not leave the GPU taken for the next.
	trap '[[ ! $(jobs -pr) ]] || kill -KILL $(jobs -pr)' EXIT
	wait_until grep -q 'through the module' err
}

# usage: expect_recorder_status STATUS
expect_recorder_status() {
	local got=0

	wait "$recorder" || got=$?
	((got == $1)) || fail "the recorder exited $got, not $1: $(<err)"
}

# It stops only as it leaves the kernel, where it may be about to submit a job.
suspend_recorder() {
	kill -STOP "$recorder"
	wait_until grep -q '^State:.T' "/proc/$recorder/status"
}

stop_recorder() {
	kill -INT "$recorder"
	expect_recorder_status 0
}

# usage: wait_for_more FIELD COUNT: until that total of the GPU's has grown by so much.
wait_for_more() {
	wait_until state_reaches "$1" $(($(simctl state "$1") + $2))
}

# usage: expect_refusal REGEX OPTION...: it fails, and neither runs the command nor writes a file.
expect_refusal() {
	expect_status 1 "${as[@]}" sqtrace record "${@:2}" -- touch ran
	expect_match err "$1"
	[[ ! -e ran && ! -e sqtrace.data ]] || fail "it went ahead: $(ls)"
}

as=()
