#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The mistakes that "sqtrace record" catches before it looks for a GPU. The rest runs in selftests/vm.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

# usage: expect_usage_error REGEX OPTION...
expect_usage_error() {
	expect_status 2 sqtrace record "${@:2}" -- touch ran
	expect_match err "$1"
	[[ ! -e ran ]]
}

test_never_traces_everything_unasked() {
	expect_usage_error 'corrupt.*--experimental' -a -e sqtt
}

test_refuses_options_that_clash() {
	expect_usage_error '-a or -p' -a -p 1
	expect_usage_error 'needs --overwrite' --keep 3
	expect_usage_error 'which -e, -a or -p chooses' --overwrite
	expect_usage_error 'does not go with' -e pc --overwrite --max-size 1M
	expect_usage_error 'RGP file cannot hold PC samples' -a -e pc -o x.rgp
}

test_refuses_bad_values() {
	expect_usage_error 'not a process id' -p 1,x
	expect_usage_error 'engines from 0 to 31' --engines 3-1
	expect_usage_error 'engines from 0 to 31' --detail-engines 32
	expect_usage_error "did you mean 'l2_misses'" --counters l0_misses,l2_mises
	expect_usage_error 'window' --window 2s
}

test_refuses_a_name_that_ranks_would_share() {
	unset RANK
	expect_usage_error 'RANK is not set' -o 'r%q{RANK}.data'
	expect_usage_error "needs a variable's name" -o 'r%q{RANK'
	expect_usage_error "'%r' means nothing" -o 'r%r'
	expect_usage_error "'%' means nothing" -o 'r%'
}

run_tests
