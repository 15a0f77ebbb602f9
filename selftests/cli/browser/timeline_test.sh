#!/bin/bash
# SPDX-License-Identifier: MIT
# The timeline in the terminal browser.
# shellcheck source-path=SCRIPTDIR/.. source=browser/terminal.sh
. "$(dirname "$0")/terminal.sh"

# The cycle under the cursor, on the screen that was last seen.
cursor() {
	sed -n 's/^\([0-9,]*\) ─.*/\1/p' screen | tr -d ,
}

test_the_late_wave_of_a_real_barrier() {
	need_reference
	open_browser "$reference/field/gfx950-triton-barrier"
	press t
	see '^the median trip of the loop' '^Code +0x215c +s_barrier' '^wave 2.1 late .*=!' \
		'wave 2.1 was late' 'stall_memory\), longest in' '^Enter go to late wave' ' 3 more lanes$'
	press Enter
	see '^Code +0x210c +buffer_load' '^Source +gemm_afp4wfp4.py:98' '^Late +wave 2.1 was late'
	press BSpace
	see '^Code +0x215c'
	press b
	see '^Code +0x1f54 +s_barrier' '^wave 1.1 late' '^wave 2.1 {6}'
}

test_a_barriers_row_leads_to_its_late_wave() {
	local address

	address=$(printf %#x "$(table vaddr report "$tapes/vega10" --by barrier -n 1)")
	open_browser "$tapes/vega10" --by barrier
	see '^Enter timeline'
	press Enter
	see '› timeline' "^Code +$address +s_barrier" '^wave \d.\d late'
	expect_match coloured '\[48;5;221m'
}

test_a_wait_leads_to_its_load_and_that_to_code_and_back() {
	local load

	load=$(printf %#x "$(table load_vaddr report "$tapes/navi31" --by wait -n 1)")
	open_browser "$tapes/navi31"
	press t
	see '^Code .* s_waitcnt vmcnt' '^Source +matmul.cl:41 +float b_value' '^Enter go to load'
	press Enter
	see "^Code +$load +global_load"
	press .
	see '^Code .* s_waitcnt vmcnt'
	press a
	see '› timeline › code' '^Waits for'
	press H / 'in dot_tile' Enter t
	see '› code › timeline' '^Source +matmul.cl:21 '
	press q q
	see 'q quit$'
}

test_trips_follow_each_other() {
	local first

	open_browser "$tapes/navi31"
	press t
	see '^the median trip' '^Here'
	first=$(cursor)
	press '['
	see '^one trip' '^Here'
	(($(cursor) < first))
	press ']' '?'
	see '› help'
	press q
	see '^one trip' '^Here'
	expect_equal "$(cursor)" "$first"
}

test_zooming_from_instructions_to_the_whole_run() {
	open_browser "$tapes/navi31"
	press t + + + + + + + +
	see '^16 cycles' '^Code .* s_waitcnt vmcnt'
	press - - - - - - - - - - - - - - - - - -
	see '› whole run' '^dispatches +.matmul_tiled' '^SE 0 CU 0 \* '
	press w
	see '^wave 0.0 \* +┣━'
	press Enter
	see '› whole run › timeline' '^wave 0.0 ' '^Here'
}

test_a_dispatch_leads_to_its_time() {
	loader capture wait='900 100'
	open_browser capture --by dispatch
	press Enter
	see '› whole run' '^Dispatch +loader: 3\d\d ns'
	press q Down Enter
	see '^Dispatch +loader: \d\d ns'
}

test_without_colour_every_cell_has_its_letter() {
	open_terminal 80 24
	enter "NO_COLOR=1 LC_ALL=C sqtrace report --tui ${tapes@Q}/navi31"
	see 'q quit$'
	press t
	see '^wave 0.1 .*m{20}' 'm wait_memory' '^Here'
	expect_no_match screen '[^ -~]'
}

test_any_size() {
	local size

	open_browser "$tapes/vega10"
	for size in '40 10' '15 4' '1 1'; do
		# shellcheck disable=SC2086 # It is two words.
		resize $size
		press t Down Right b Enter End Left w r Down w Down + Right Enter q q
	done
	resize 100 30
	press t
	see '^wave \d.\d late'
}

test_samples_have_no_timeline() {
	sampled capture 7 MI300X '3 4104 1'
	open_browser capture
	press t
	see 'there is no timeline: PC samples do not follow'
}

run_tests
