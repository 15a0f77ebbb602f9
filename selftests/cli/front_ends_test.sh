#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The terminal and the manual draw the same views, so they must say the same.
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

export COLUMNS=400 LC_ALL=C.UTF-8

# views_of COMMAND
views_of() {
	sed -n 's/^\.SS \\-\\-by //p' "$build/share/sqtrace-$1.1"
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
