#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The whole job once on every kernel: module, recorder, RGP file and report.
# kernels: all
# shellcheck source=recording.sh
source "$(dirname "$0")/recording.sh"

test_records_everything_on_gfx11() {
	round_trip navi31 "$TAPES/navi31" sqtt,spm,pc -o out.rgp
	instruction_totals -i out.rgp >got
	expect_same got wanted
	expect_status 0 sqtrace info --check
	expect_match out '^PC samples +[1-9]'
	expect_match out '^Counters .* of 624 counters'
	expect_match out 'with gaps of .*; clocks were forced'
}

run_tests
