#!/bin/bash
# SPDX-License-Identifier: MIT
#
# "record --via rocprofv3", against a stand-in for that tool.
# shellcheck source=../../rocm/lib.sh
. "$(dirname "$0")/../../rocm/lib.sh"

PATH=$source_root/selftests/cli/stand-ins:$PATH
export TAPE=$build/tapes/navi31 LAUNCHES=5
unset SUDO_UID

# usage: record STATUS OPTION...
record() {
	expect_status "$1" sqtrace record --via rocprofv3 "${@:2}"
}

traced_launches() {
	sqtrace script --show waves --format csv | columns stream | sed 's/.*_//' | uniq | paste -sd' '
}

expect_no_parts() {
	expect_equal "$(compgen -G '*.parts-*' || true)" ''
}

test_capture_has_the_totals_of_the_trace() {
	local names=vaddr,hitcount,latency,stall,idle

	record 7 -- sh -c 'echo result; cd /; exit 7'
	expect_equal "$(<out)" result
	expect_match err 'recording via rocprofv3'
	expect_no_parts
	sqtrace report --by instruction --format csv | columns $names >got
	mkdir tape && cp "$TAPE"/{d1_se0.att,*.out,*.txt} tape
	sqtrace report --by instruction --format csv -i tape | columns $names >want
	expect_match want '^[0-9]+,[1-9]'
	expect_same got want
}

# The recorder leads the session, as under "ssh -t", so the kernel tells nobody else.
test_a_hang_up_reaches_the_command() {
	cat >listener <<-'END'
		trap 'touch hung-up; exit' HUP
		touch ready
		while [ -e ready ]; do sleep 0.05; done
	END
	trap 'rm -f ready' EXIT
	env --default-signal=HUP script -qc 'exec sqtrace record --via rocprofv3 -- sh listener' /dev/null >out &
	wait_until test -e ready
	kill -KILL $!
	wait_until test -e hung-up
}

test_launches_are_chosen() {
	record 0 -- true
	expect_equal "$(traced_launches)" 1.att
	record 0 --skip 2 -- true
	expect_equal "$(traced_launches)" 3.att
	record 0 --kernel '^mat' --skip 1 --count 3 -- true
	expect_equal "$(traced_launches)" '2.att 3.att 4.att'
	record 0 --count 5 --max-size $(($(stat -c %s "$TAPE/d1_se0.att") + 1)) -- true
	expect_match err 'left out 3 traces past --max-size'
	expect_equal "$(traced_launches)" '1.att 2.att'
}

test_options_reach_the_tool() {
	record 0 --kernel '-x|mat' --buffer-size 1M --engines 0,2 --detail-cu 0 \
		--via-option --att-serialize-all -- true --att
	expect_equal "$(tail -n +4 rocprofv3.arguments | paste -sd' ')" \
		'--att --kernel-include-regex=-x|mat --att-buffer-size=2351104 --att-shader-engine-mask=0x5 --att-target-cu=0 --att-serialize-all -- true --att'
	record 2 --via-option --no-such -- touch ran
	expect_match err 'unrecognized arguments'
	[[ ! -e ran ]]
}

# usage: arguments_on GPUS OPTION...: what the tool is told of engines, SIMD and buffer.
arguments_on() {
	gpus=$1
	expect_status 0 on_gpu sqtrace record --via rocprofv3 "${@:2}" -- true
	sed -n 's/^--att-//p' rocprofv3.arguments | paste -sd' '
}

test_every_engine_gets_a_buffer_of_the_size_asked_for() {
	expect_equal "$(arguments_on gfx1100)" 'buffer-size=268435456 shader-engine-mask=0x3f simd-select=0'
	expect_equal "$(arguments_on gfx1100 --detail-simd 2 --buffer-size 4M)" \
		"buffer-size=$((6 * (4 << 20) + 58 * 4096)) shader-engine-mask=0x3f simd-select=2"
	expect_equal "$(arguments_on gfx1100,gfx942)" \
		"buffer-size=$((32 * (16 << 20) + 32 * 4096)) shader-engine-mask=0xffffffff"
	expect_equal "$(arguments_on gfx90a --buffer-size 4K)" \
		"buffer-size=$((8 * (128 << 10) + 56 * 4096)) shader-engine-mask=0xff"
	expect_equal "$(arguments_on gfx90a --buffer-size 4K --engines 1)" \
		'buffer-size=1048576 shader-engine-mask=0x2'
}

test_the_decoders_folder_is_an_argument() {
	mkdir lib && touch lib/librocprof-trace-decoder.so
	ROCPROF_ATT_LIBRARY_PATH=/absent:$PWD/lib record 0 -- true
	expect_match rocprofv3.arguments "^--att-library-path=$PWD/lib$"
	ROCPROF_ATT_LIBRARY_PATH=/absent record 0 -- true
	expect_match rocprofv3.arguments '^--att-library-path=/absent$'
}

test_samples() {
	local json=$source_root/selftests/fuzz/samples.json

	SAMPLES=$json record 0 -e pc -F 4000 -- true
	expect_match rocprofv3.arguments '^--pc-sampling-interval=250$'
	sqtrace script --show samples --format csv >got
	sqtrace script --show samples --format csv -i "$json" >want
	expect_same got want
}

# The command stands in for a second process, whose results are cut.
test_a_file_that_cannot_be_read_is_remembered() {
	export SAMPLES=$source_root/selftests/fuzz/samples.json

	record 0 -e pc -- true
	expect_status 0 sqtrace info --check
	# shellcheck disable=SC2016 # the inner shell expands it
	record 0 -e pc -- sh -c 'cd sqtrace.data.parts-* && head -c 40 "$SAMPLES" >cut_results.json'
	expect_match err 'damage: .*cut_results.json: offset'
	expect_status 3 sqtrace info --check
	expect_match err 'made from a damaged input: .*cut_results.json: offset'
}

test_says_why_nothing_was_traced() {
	echo earlier >sqtrace.data
	record 1 --kernel conv -- true
	expect_match err "nothing was traced: no kernel that matches 'conv'"
	record 1 --skip 5 -- true
	expect_match err 'nothing was traced: .* launched 6 times'
	record 9 -e pc -- sh -c 'exit 9'
	expect_match err 'nothing was traced: .*--list-avail'
	echo '{"rocprofiler-sdk-tool": [{"buffer_records": {"pc_sample_host_trap": []}}]}' >none.json
	SAMPLES=none.json record 1 -e pc -- true
	expect_match err 'nothing was traced: .*--list-avail'
	TAPE='' ROCPROF_ATT_LIBRARY_PATH=$PWD record 1 -- true
	expect_match err 'nothing was traced: .*librocprof-trace-decoder'
	expect_equal "$(<sqtrace.data)" earlier
	expect_no_parts
}

test_files_that_cannot_be_saved_are_kept() {
	record 1 -- mkdir -p sqtrace.data.old/full sqtrace.data
	expect_match err 'own files are kept in'
	sqtrace info --check -i sqtrace.data.parts-* >/dev/null
}

test_refusals_come_before_the_command() {
	local options

	for options in '-a' '--frame 3' '-e spm' '-e pc --kernel x' '--overwrite' '--duration 1s' \
		'-e pc -o x.rgp' '--rate 10' '--window 5ms'; do
		# shellcheck disable=SC2086 # Several words.
		record 2 $options -- touch ran
	done
	record 2
	record 127 -- ./absent
	record 1 -o absent/x.data -- touch ran
	expect_status 1 env PATH=/absent ROCM_PATH=/absent "$build/sqtrace" record --via rocprofv3 -- /bin/touch ran
	expect_match err 'rocprofv3 is in neither.*install'
	[[ ! -e ran ]]
	expect_no_parts
}

run_tests
