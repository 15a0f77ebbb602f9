#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

tape=$build/tapes/navi31

test_a_whole_capture_passes() {
	expect_status 0 sqtrace info --check -i "$tape"
	expect_match out '^Health +ok$'
	expect_match out '384 waves, 48 traced by instruction'
	sqtrace info -i "$tape" --format json >info.json
	expect_equal "$(jq -c '.[0] | [.health, .target, .streams, .waves]' info.json)" '["ok","gfx1100",2,384]'
	expect_equal "$(jq '.[0].instructions' info.json)" \
		"$(sqtrace script --show instructions -i "$tape" --format csv | tail -n +2 | wc -l)"
}

test_a_cut_stream_fails_the_check() {
	cp -r "$tape" cut
	truncate -s 20000 cut/d1_se0.att
	expect_status 3 sqtrace info --check -i cut
	expect_match out '^Health +not whole: .*cut'
	expect_match err 'd1_se0.att: offset 20000: the stream ends here'
	expect_status 0 sqtrace info -i cut
}

test_lost_tokens_fail_the_check() {
	printf '%s\n' 'target gfx1100' 'stream d1_se0' '@10 start' 'stamp lost=1 value=0' '@50 end' >lost.trace
	sqtrace-as lost.trace lost
	expect_status 3 sqtrace info --check -i lost
	expect_match out 'dropped tokens'
	expect_match err 'd1_se0.att: offset [0-9]+'
}

test_an_empty_capture_fails_the_check() {
	printf '%s\n' 'target gfx1100' 'stream d1_se0' >empty.trace
	sqtrace-as empty.trace empty
	expect_status 3 sqtrace info --check -i empty
	expect_match out 'it is empty'
}

test_real_captures_pass() {
	local capture

	need_reference
	for capture in "$reference"/corpus/*/expected/files.csv; do
		# The empty kernels have no traced wave.
		expect_status "$([[ $capture == *-empty/* ]] && echo 3 || echo 0)" \
			sqtrace info --check --format csv -i "${capture%/expected/*}"
		expect_equal "$(sed 's/"[^"]*"//' out | columns waves)" "$(columns waves <"$capture" | awk '{ n += $1 } END { print n }')"
	done
}

run_tests
