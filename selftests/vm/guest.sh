# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Shared by the shell tests that run in the guest; it adds to selftests/cli/lib.sh. A test file that
# is run on the host boots a guest for itself, and passes its arguments to run.sh.

[[ ${SQTRACE_GUEST:-} ]] || exec "$(dirname "${BASH_SOURCE[0]}")/run.sh" "$@" "$0"

# shellcheck source=../cli/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cli/lib.sh"

# use_gpu CHIP [OPTION...]: makes this the only GPU. The options are those of "simctl plug".
use_gpu() {
	simctl replug
	simctl plug "$@" >/dev/null
}

# state_is FIELD VALUE [SLOT]
state_is() {
	[[ $(simctl --gpu "${3:-0}" state "$1") == "$2" ]]
}

# state_reaches FIELD VALUE [SLOT]
state_reaches() {
	(($(simctl --gpu "${3:-0}" state "$1") >= $2))
}

# expect_violation KIND: the judge has seen one of that kind, and now forgets all that it has seen.
expect_violation() {
	simctl forgive >verdict
	expect_match verdict "^$1 [1-9]"
}
