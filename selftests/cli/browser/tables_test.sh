#!/bin/bash
# SPDX-License-Identifier: MIT
# The terminal browser's tables and code, and how it treats the terminal.
# shellcheck source-path=SCRIPTDIR/.. source=browser/terminal.sh
. "$(dirname "$0")/terminal.sh"

three_kernels() {
	loader a name=beta9 wait=900
	loader b name=alpha wait=500
	loader c name=beta10 wait=100
}

test_a_kernel_leads_to_its_advice_and_that_to_code() {
	local address

	address=$(table vaddr report "$tapes/navi31" --by advice -n 2 | cut -d ' ' -f 2)
	open_browser "$tapes/navi31"
	see '^Device +gfx1100' '100.0% .* matmul_tiled$'
	press Enter
	see '› matmul_tiled' '^Main loop .*cycles a trip' 'wait_memory +waiting for vector memory'
	press Tab
	see '^group +up to +address +advice'
	press C-Home Down Enter
	see '› code' "^Code +$(printf %#x "$address") " '^Source +matmul.cl:\d+ +\S'
	press q q
	see 'q quit$'
	press q
	expect_restored
	enter 'echo "status $?"'
	see '^status 0'
}

test_every_view_is_a_tab_with_the_same_figures() {
	local view figure

	open_terminal 200 60
	enter "sqtrace report --tui ${tapes@Q}/navi31"
	see 'q quit$'
	expect_status 2 sqtrace report --by ''
	for view in $(grep -o 'kernel, .*' err | sed 's/^kernel//; s/ or / /' | tr -cs '[:lower:]' ' '); do
		press Tab
		COLUMNS=200 LC_ALL=C.UTF-8 sqtrace report "$tapes/navi31" --by "$view" >out 2>err
		figure=$(sed -n 2p out | awk '{ print "\\Q" $1 "\\E +\\Q" $2 "\\E" }')
		see "^ *${figure:-No rows}"
	done
	expect_equal "$view" counter
}

test_a_kernel_has_only_its_own_rows() {
	three_kernels
	open_browser a b c
	press Down Enter
	see '› alpha'
	press Tab Tab Tab Tab Tab Tab Tab
	see 'row for each source line' '^1 of 1 '
}

test_sorting_filtering_and_meanings() {
	three_kernels
	open_browser a b c --by occupancy
	see 'beta9\n.*alpha\n.*beta10$'
	press Right Right Right Right Right Right Right Right Right Right Right Right Right Right s
	see "^kernel +The kernel's short name" 'kernel▲\n.*alpha\n.*beta9\n.*beta10$'
	press s
	see 'kernel▼\n.*beta10\n.*beta9\n.*alpha$'
	press s
	see 'kernel\n.*beta9\n.*alpha\n.*beta10$'
	press / B E T x BSpace Enter End
	see "^2 of 2 with 'BET'" 'kernel\n.*beta9\n.*beta10$'
	press / z Enter
	see "none holds 'z'"
	press Down s Enter / Enter '?'
	see '› help' '^s +Sort by'
	press End
	see '^VGPR +Vector registers of a wave'
}

test_numbers_sort_by_value() {
	loader a name=long wait=9000
	loader b name=short wait=900
	open_browser a b
	press Right s s
	see 'time▲.*\n.* ns .*\n.* us '
}

test_moving_in_the_code() {
	local hottest load head

	hottest=$(printf %#x "$(table vaddr report "$tapes/navi31" --by instruction -n 1)")
	head=$(sqtrace annotate "$tapes/navi31" | awk '/97% taken/ { print "0x" $(NF - 2) }')
	open_browser "$tapes/navi31"
	press a
	see "^Code +$hottest +s_waitcnt" '^Waits for +0x'
	load=$(awk '/^Waits for/ { print $3 }' screen)
	press Enter
	see "^Code +$load +global_load"
	press Left
	see "^Code +$hottest "
	press / '97% taken' Enter
	see '^Enter follow branch'
	press Enter
	see "^Code +$head "
	press End
	see '^Code .* s_endpgm'
	press H
	see "^Code +$hottest "
	press / nowhere Enter
	see "no line holds 'nowhere'" "^Code +$hottest "
}

test_caveats_and_what_cannot_be_shown() {
	loader capture
	rm capture/*.out capture/load_addresses.txt
	open_browser capture
	see 'caveats?: press i'
	press a
	see 'does not hold the code'
	press i
	see '^Caveat +the clock is assumed'
}

test_any_size() {
	local size

	open_browser "$tapes/navi31"
	for size in '40 10' '12 4' '2 2' '1 1'; do
		# shellcheck disable=SC2086 # It is two words.
		resize $size
		press Enter Tab End Right Right s '?' End q a End / x Escape
		press i q q q
	done
	resize 132 40
	see '^.{120,}q quit$' 'matmul_tiled$'
}

test_signals_restore_the_terminal() {
	open_terminal 80 24
	enter "stty -g >before; sqtrace report --tui ${tapes@Q}/navi31"
	see 'q quit$'
	press C-z
	expect_restored
	see 'Stopped'
	enter fg
	see 'q quit$'
	press Down Enter
	see '› matmul_tiled'
	press C-c
	expect_restored
	enter 'echo "status $?"'
	see '^status 130'
	# A shell such as this one would mend the terminal's modes itself.
	enter "sh -c 'trap : INT; sqtrace report --tui \"\$0\"; stty -g >after; echo saved' ${tapes@Q}/navi31"
	see 'q quit$'
	press C-c
	see 'saved$'
	expect_same before after
}

test_plain_terminals() {
	local setting

	open_terminal 80 24
	for setting in NO_COLOR=1 TERM=vt100 LC_ALL=C; do
		enter "clear; $setting sqtrace report --tui ${tapes@Q}/navi31"
		see 'q quit$'
		press Enter
		see 'wait_memory' 'q back$'
		if [[ $setting == LC_ALL=C ]]; then
			expect_match coloured '\[38;5;36m#+'
			expect_no_match screen '[^ -~]'
		else
			expect_no_match coloured '\[([0-9]+;)*[34][0-8][;m]'
		fi
		press Q
		see '^ready>'
	done
}

test_names_from_strangers() {
	loader a name=a_name_that_is_long_enough wait=900
	loader b name=another_that_is_long_enough
	rename_kernel a a_name_that_is_long_enough $'\e]2;owned\a\xff'
	rename_kernel b another_that_is_long_enough '行列積'
	open_terminal 160 24
	enter 'sqtrace report --tui a b'
	see '\\x1b\]2;owned\\x07\\xff +a' '行列積 {16}b'
	[[ $(terminal display-message -p '#{pane_title}') != owned ]]
}

test_no_progress_bar_covers_the_keys() {
	open_browser "$tapes/navi31"
	sleep 0.6 # The bar is drawn four times a second.
	see 'q quit$'
}

test_without_a_terminal() {
	expect_status 2 sqtrace report --tui "$tapes/navi31"
	expect_match err 'needs a terminal'
	expect_status 2 sqtrace report --tui --format csv "$tapes/navi31"
	expect_match err 'takes no --format'
	open_terminal 120 24
	enter "TERM=unheard-of sqtrace report --tui ${tapes@Q}/navi31"
	see "terminal type 'unheard-of' is not known"
}

run_tests
