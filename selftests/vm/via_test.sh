#!/bin/bash
# SPDX-License-Identifier: MIT
#
# "record --via mesa" with Debian's RADV, and the choice of a route. It runs in the guest because
# Mesa writes to /tmp.
# shellcheck source=recording.sh
source "$(dirname "$0")/recording.sh"

readonly MESA=(sqtrace record --via mesa --buffer-size 256K)
# shellcheck disable=SC2016 # The command expands it.
readonly AWAIT_TRIGGER='until [ -e "$MESA_VK_TRACE_TRIGGER" ]; do sleep 0.1; done'

# Debian's RADV cannot trace submissions, so "announcer COUNT" saves captures as a later one does.
make_announcer() {
	sqtrace convert -i "$TAPES/navi21" -o one.rgp 2>/dev/null
	cat >announcer <<-'END'
		#!/bin/bash
		for ((i = 0; i < $1; i++)); do
			cp one.rgp "/tmp/app_submit$i.rgp"
			printf '%2000s' progress >&2
			echo "RGP capture saved to '/tmp/app_submit$i.rgp'" >&2
		done
	END
	chmod +x announcer
}

test_radv_traces_a_frame() {
	use_gpu navi21
	mkdir tape
	cp "$TAPES"/navi21/{d1_se0.att,*.out,*.txt} tape
	workload --any-process tape &
	wait_until state_is tapes 1
	# Another run of the same program saves a capture meanwhile.
	expect_status 7 "${MESA[@]}" -e sqtt,spm --frame 2 -o frame.rgp -- \
		sh -c 'echo theirs >/tmp/frames_2026.01.01_00.00.00.rgp; frames; exit 7'
	wait $!
	expect_equal "$(<out)" '4 frames'
	expect_match err 'RGP capture saved to'
	expect_equal "$(cat /tmp/*.rgp)" theirs
	rm /tmp/*.rgp

	table cu,simd,slot,begin,end script --show waves -i tape >want
	table cu,simd,slot,begin,end script --show waves >got
	expect_same got want
	table cu,simd,slot,begin,end script --show waves -i frame.rgp >got
	expect_same got want
	table counter report --by counter >counters
	expect_match counters '^l2_hit_rate$'
}

# The message is held back, since RADV leaves the unit on if a trigger meets its last frame.
test_count_asks_for_another_frame() {
	use_gpu navi21
	expect_status 0 "${MESA[@]}" --frame 2 --count 2 -- sh -c \
		"frames 4 2>log; cat log >&2; $AWAIT_TRIGGER; frames 2"
	expect_match err 'wrote sqtrace.data: 2 windows'
}

test_a_trigger_chooses_the_frame() {
	use_gpu vega10
	expect_status 0 "${MESA[@]}" --trigger now -- sh -c 'touch now; cd /; frames'
	expect_match err 'wrote sqtrace.data: 1 window'
	expect_status 1 "${MESA[@]}" --trigger sqtrace.data -- frames
	expect_match err 'Mesa would delete it'
	expect_status 7 "${MESA[@]}" -- sh -c "kill -USR2 \$PPID; $AWAIT_TRIGGER; exit 7"
}

test_says_why_nothing_was_traced() {
	use_gpu navi21
	expect_status 1 "${MESA[@]}" --frame 9 -- frames
	expect_match err 'nothing was traced: the command did not finish frame 9'
	expect_status 5 "${MESA[@]}" -- sh -c 'exit 5'
	expect_match err 'nothing was traced: .*no Vulkan device'
	expect_status 1 "${MESA[@]}" -- sh -c 'frames 2>/dev/null'
	expect_match err 'announced no capture, so /tmp/frames_.* was left alone'
	rm /tmp/frames_*.rgp
	[[ ! -e sqtrace.data ]]
}

test_submissions_are_chosen() {
	make_announcer
	expect_status 0 "${MESA[@]}" --per-submit --skip 1 --count 3 -- ./announcer 6
	expect_match err 'wrote sqtrace.data: 3 windows, .* 1 code object$'
	table hitcount report --by instruction -i one.rgp | awk '{ print 3 * $1 }' >want
	table hitcount report --by instruction >got
	expect_same got want

	expect_status 0 "${MESA[@]}" --per-submit --max-size 1 -- ./announcer 3
	expect_match err 'left out 2 captures past --max-size'
	expect_status 1 "${MESA[@]}" --per-submit --skip 2 -- ./announcer 2
	expect_match err 'passed over all 2'
	expect_equal "$(compgen -G '/tmp/app_*' || true)$(compgen -G '/tmp/sqtrace-*' || true)" ''
}

test_only_new_files_of_ours_are_taken() {
	local name

	echo old >/tmp/old.rgp
	touch -d '1 hour ago' /tmp/old.rgp
	echo theirs >/tmp/theirs.rgp
	chown $NOBODY /tmp/theirs.rgp
	echo here >here.rgp
	ln -s "$PWD/here.rgp" /tmp/link.rgp
	for name in /tmp/{old,theirs,link}.rgp "$PWD/here.rgp" "/tmp/..$PWD/here.rgp"; do
		echo "RGP capture saved to '$name'"
	done >log
	expect_status 1 "${MESA[@]}" -- sh -c 'cat log >&2'
	expect_equal "$(cat /tmp/{old,theirs,link}.rgp | paste -sd' ')" 'old theirs here'
	rm /tmp/{old,theirs,link}.rgp
}

test_a_process_that_outlives_the_command_can_still_speak() {
	expect_status 1 "${MESA[@]}" -- sh -c \
		'(until [ -e go ]; do sleep 0.1; done; echo late >&2) &'
	touch go
	wait_until grep -q late err
}

# The module could record, but is not used unasked.
test_a_command_alone_goes_to_its_runtime() {
	use_gpu navi21
	chmod 777 . ..
	SUDO_UID=$NOBODY SUDO_GID=$NOBODY RADV_THREAD_TRACE_BUFFER_SIZE=262144 \
		expect_status 0 sqtrace record -- frames
	expect_match err 'recording via mesa'
	expect_equal "$(stat -c %u sqtrace.data) $(simctl state wave_reads)" "$NOBODY 0"
}

# The guest has no KFD, so there is nothing to fall back on.
test_says_why_the_module_cannot_sample() {
	use_gpu navi31 lockdown
	expect_refusal 'under kernel lockdown' -e pc
	use_gpu navi31
	/busybox rmmod sqtrace
	trap '/busybox insmod "$SQTRACE_MODULE"' EXIT
	expect_refusal 'module is not loaded' -e pc
}

run_tests
