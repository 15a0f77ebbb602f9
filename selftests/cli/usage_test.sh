#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What every command shares: help, options, exit statuses, tables and completions.
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

tape=$tapes/navi31

all_commands() {
	sqtrace --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

test_every_command_has_help_with_an_example_and_a_page() {
	local command count=0

	for command in $(all_commands); do
		expect_status 0 sqtrace "$command" --help
		expect_match out "^usage: sqtrace $command "
		sed -n '/^Examples:/,$p' out >examples
		expect_match examples "sqtrace $command"
		expect_match "$build/share/sqtrace-$command.1" '^\.SH EXAMPLES'
		count=$((count + 1))
	done
	((count >= 2))
	expect_status 0 sqtrace help help
}

test_mistakes_get_a_suggestion() {
	expect_status 2 sqtrace scrpit
	expect_match err "did you mean 'script'"
	expect_status 2 sqtrace script --fromat csv
	expect_match err 'did you mean --format'
	expect_status 2 sqtrace script -format csv
	expect_match err 'did you mean --format'
	expect_status 2 sqtrace script -fromat=csv
	expect_match err 'no option -fromat; did you mean --format'
	expect_status 2 sqtrace script --format JSON
	expect_match err "not one of text, csv, json; did you mean 'json'"
	expect_status 2 sqtrace hlep
	expect_match err "did you mean 'help'"
	expect_status 2 sqtrace --verison
	expect_match err "did you mean '--version'"
	expect_status 2 sqtrace -i frame.rgp report
	expect_match err 'a command must come before'
	expect_status 2 sqtrace script --show wave
	expect_match err "did you mean 'waves'"
	expect_status 2 sqtrace script --format xml
	expect_match err 'not one of text, csv, json'
}

test_bad_arguments_are_usage_errors() {
	expect_status 2 sqtrace
	expect_status 2 sqtrace info -i
	expect_match err 'needs an argument'
	expect_status 2 sqtrace info -j 0
	expect_status 2 sqtrace info -j many
	expect_status 2 sqtrace info --check=yes
	expect_status 2 sqtrace doctor now
	expect_match err "unexpected 'now'$"
	expect_status 2 sqtrace info -i "$tape" --input-format stochastic
	expect_match err 'needs --target'
}

test_a_missing_capture_says_what_to_do() {
	expect_status 1 sqtrace info
	expect_match err "run 'sqtrace record' first"
	expect_status 1 sqtrace info -i $'no\e[2Jsuch'
	expect_match err 'no\\x1b\[2Jsuch: No such file'
}

test_an_input_named_twice_gets_a_warning() {
	expect_status 0 sqtrace script -i "$tape" -i "$tape/../navi31/"
	expect_match err 'named twice'
}

test_options_come_in_any_order_and_spelling() {
	sqtrace script --show waves --format csv -i "$tape" -j 1 >a
	sqtrace script -j2 --input="$tape" --format=csv --show=waves >b
	expect_same a b
}

test_csv_and_json_hold_the_same_rows() {
	local table

	for table in waves instructions states dispatches realtime; do
		sqtrace script --show $table -i "$tape" --format csv | tail -n +2 >from-csv
		sqtrace script --show $table -i "$tape" --format json |
			jq -r '.[] | map(. // "" | tostring) | join(",")' >from-json
		[[ -s from-csv ]]
		expect_same from-csv from-json
	done
}

test_an_empty_table_says_why() {
	expect_status 0 sqtrace script --show samples -i "$tape" --format json
	expect_equal "$(jq length out)" 0
	expect_match err 'holds no PC samples'
}

test_text_holds_few_rows_of_very_long_names() {
	local name

	(ulimit -v $((64 * 1024)) && sqtrace --version) || skip "a sanitizer needs more address space"
	sampled run 11 MI300 '800 4104 1'
	printf -v name '%0100000d' 0
	llvm-objcopy-22 --redefine-sym "sampled=k$name" run/*.out
	ulimit -v $((64 * 1024))
	expect_status 0 sqtrace script -i run
	expect_equal "$(grep -c ' k0*\.\.\.$' out)" 800
}

test_a_failed_write_fails_the_command() {
	local status=0

	sqtrace script --show instructions -i "$tape" >/dev/full 2>err || status=$?
	expect_equal $status 1
	expect_match err 'cannot write standard output: No space left'
}

test_no_file_takes_the_place_of_a_closed_descriptor() {
	local status=0

	sqtrace report -i "$tape" >&- 2>err || status=$?
	expect_equal $status 1
	expect_match err 'Bad file descriptor'

	sqtrace convert -i "$tape" -o out.folded --kernel none 2>&-
	expect_no_match out.folded .
}

test_a_closed_pipe_ends_it_quietly() {
	(
		trap '' PIPE
		sqtrace script --show instructions --format csv -i "$tape" 2>err || true
	) | head -n 1 >first
	expect_match first '^stream,cu,simd'
	expect_no_match err .
}

test_colour_and_pager_appear_only_on_a_terminal() {
	sqtrace script -i "$tape" >piped
	expect_no_match piped $'\e'
	TERM=xterm PAGER='sed s/^/paged:/' script -qec "sqtrace script -i ${tape@Q}" /dev/null >shown
	expect_match shown $'^paged:\e\\[1mstream'
	TERM=xterm NO_COLOR=1 PAGER='' script -qec "sqtrace script -i ${tape@Q}" /dev/null >plain
	expect_match plain '^stream'
}

# shellcheck disable=SC2034 # The completion reads the COMP_ variables.
completions() {
	# shellcheck source=/dev/null
	. "$build/share/sqtrace.bash"
	COMP_WORDS=(sqtrace "$@")
	COMP_CWORD=$#
	_sqtrace || true
	echo "${COMPREPLY[*]}"
}

test_bash_completes() {
	touch frame.rgp
	expect_equal "$(completions scr)" script
	expect_equal "$(completions script --sh)" --show
	expect_equal "$(completions script --show inst)" instructions
	expect_equal "$(completions script --format = j)" json
	expect_equal "$(completions info -i fra)" frame.rgp
	expect_equal "$(completions diff fra)" frame.rgp
	expect_equal "$(completions annotate fra)" frame.rgp
	expect_equal "$(completions list gp)" gpus
	expect_equal "$(completions record -- sqtrace-a)" sqtrace-as
	expect_equal "$(completions record -- ./app --outp)" ''
	expect_equal "$(completions record -- ./app -e fra)" frame.rgp
}

test_zsh_completes() {
	cat >drive.zsh <<-'END'
		zmodload zsh/zpty
		zpty shell zsh -f
		zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -u -D; sqtrace() { print ran: \$* :end }"
		for line in $'scr\t--sho\tinst\t' $'list gp\t' $'record -- sqtrace-a\t' $'stat sqtrace-a\t'; do
			zpty -w shell "sqtrace $line"
			zpty -r shell seen '*ran: [a-z]*:end*'
			print -r -- $seen
		done
	END
	TERM=dumb timeout 60 zsh -f drive.zsh "$build/share" >seen
	expect_match seen 'ran: script --show=instructions :end'
	expect_match seen 'ran: list gpus :end'
	expect_match seen 'ran: record -- sqtrace-as :end'
	expect_match seen 'ran: stat sqtrace-as :end'
}

test_a_bare_path_is_an_input() {
	local command

	for command in info report script annotate; do
		expect_equal "$(sqtrace $command "$tape")" "$(sqtrace $command -i "$tape")"
	done
	expect_equal "$(sqtrace report "$tape" "$tape" 2>err)" "$(sqtrace report -i "$tape" -i "$tape" 2>err)"
	expect_status 0 sqtrace convert "$tape" -o sqtrace.data
	expect_status 0 sqtrace annotate "$tape" matmul
	# Beside a default capture, a plain word stays the name of a kernel.
	mkdir matmul
	expect_status 0 sqtrace annotate matmul
	expect_status 1 sqtrace annotate ./matmul
}

test_annotate_can_keep_to_the_costliest() {
	sqtrace report "$tape" --by instruction -n 3 --format csv | columns vaddr >wanted
	expect_equal "$(sqtrace annotate "$tape" -n 3 --format csv | columns vaddr)" "$(<wanted)"
	expect_equal "$(sqtrace annotate "$tape" -n 3 | grep -c ' 0x')" 3
}

run_tests
