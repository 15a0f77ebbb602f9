#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The terminal, the HTML page and the manual draw the same views, so they must say the same.
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

export COLUMNS=400 LC_ALL=C.UTF-8

# views_of COMMAND
views_of() {
	sed -n 's/^\.SS \\-\\-by //p' "$build/share/sqtrace-$1.1"
}

squeeze() {
	sed -E 's/ +/ /g; s/^ //; s/ $//'
}

# Writes to "page" each fact, and each row of the tables after "By VIEW:", as a line of text.
read_page() {
	sqtrace convert -o out.html "$@" 2>err
	browse out.html "
		const words = nodes => [...nodes].map(node => node.textContent).join(' ');
		const lines = [...document.querySelectorAll('dt')].map(dt => words([dt, dt.nextSibling]));
		for (const tr of document.querySelectorAll('details tr'))
			lines.push(tr.closest('details').firstChild.textContent + ': ' + words(tr.cells));
		for (const tr of document.querySelectorAll('section:last-of-type > table tr'))
			lines.push('By cause: ' + words(tr.cells));
		document.body.textContent = ['', ...lines.map(line => '|' + line), ''].join('\n')
		" | sed -n 's/&lt;/</g; s/&gt;/>/g; s/^|//p' | squeeze >page
}

# check_facts ARGUMENT...: the summary's fields and top-down are the page's, and hold some advice.
check_facts() {
	read_page "$@"
	sqtrace report "$@" 2>err | squeeze |
		grep -E '^(Device|Clock|Trace|PC samples|Counters|Health|Filter|Ran as|Occupancy|Resources|Caution|Bound|Main loop|Try) ' >want
	grep -v '^By ' page >got
	expect_match want '^Try '
	expect_same want got

	sqtrace report "$@" 2>err | sed '1,/^Where the time goes/d' | sed '/^$/,$d' |
		squeeze >want_causes
	sed -n 's/^By cause: //p' page | head -n "$(wc -l <want_causes)" >got_causes
	expect_match want_causes '% '
	expect_same want_causes got_causes
}

test_the_page_has_the_facts_and_advice_of_the_terminal() {
	check_facts -i "$tapes/navi31" --time 10us,
	expect_match got '^Try up to [0-9]+%: the load at matmul.cl:41 is issued'
	sampled run 11 MI300 '60 4104 1 WAITCNT' '25 4108 1 ISSUED'
	check_facts -i run
}

test_both_see_that_a_real_kernel_is_bound_by_its_matrix_pipe() {
	need_reference
	check_facts -i "$reference/corpus/gfx1201-wmma"
	expect_match got '^Try up to 82%: .*Only less matrix work'
}

test_the_page_has_every_table_of_the_terminal() {
	local view compared=0

	read_page -i "$tapes/navi31"
	for view in $(views_of report); do
		sqtrace report -i "$tapes/navi31" --by "$view" 2>err | sed '/^and .* more; -n 0/d' | squeeze >want
		sed -n "s/^By $view: //p" page >got
		expect_same want got
		[[ ! -s got ]] || compared=$((compared + 1))
	done
	((compared >= 10))
}

# manual_columns COMMAND [VIEW]: the names that its page explains, with commas between.
manual_columns() {
	awk -v view="${2:-}" '
		/^\.S[HS] / { inside = view ? $1 == ".SS" && $3 == view : $2 == "COLUMNS" }
		inside && last == ".TP" && !/text only/ { sub(/\\fB\\&/, ""); sub(/\\fR.*/, ""); print }
		{ last = $0 }' "$build/share/sqtrace-$1.1" | paste -sd ,
}

test_the_manual_explains_every_column() {
	local view tape=$tapes/navi31

	expect_equal "$(views_of diff | xargs)" 'kernel line instruction topdown'
	expect_status 2 sqtrace report --by none
	expect_match err "$(views_of report | paste -sd ' ' | sed 's/ /[, or]+/g')"
	for view in $(views_of report); do
		sqtrace report -i "$tape" --by "$view" --format csv --asm >out 2>err
		expect_equal "$(manual_columns report "$view")" "$(head -n 1 out)"
	done
	for view in $(views_of diff); do
		sqtrace diff "$tape" "$tape" --by "$view" --format csv --asm >out 2>err
		expect_equal "$(manual_columns diff "$view")" "$(head -n 1 out)"
	done
	sqtrace annotate -i "$tape" --format csv --asm >out
	expect_equal "$(manual_columns annotate)" "$(head -n 1 out)"
}

run_tests
