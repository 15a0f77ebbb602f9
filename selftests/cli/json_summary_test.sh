#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The summary as one JSON document.
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

test_the_json_summary_has_what_the_tables_have() {
	local input=$tapes/navi31

	sqtrace convert -i "$input" -o x.json 2>err
	expect_equal "$(jq -c '[.schema, .health, (.kernels[0].instructions | length)]' x.json)" '[1,"ok",10]'
	sqtrace report -i "$input" --by advice --format json >advice.json
	expect_equal "$(jq '.kernels[0].opportunities[].advice' x.json)" "$(jq '.[].advice' advice.json)"
	expect_equal "$(jq '[.kernels[0].topdown[].percent] | add | round' x.json)" 100
	expect_equal "$(jq -r '.kernels[0].instructions[0] | "\(.instruction) \(.line)"' x.json)" \
		's_waitcnt vmcnt(0) 41'
	expect_equal "$(jq '.kernels[0].loops[0].trips' x.json)" \
		"$(table trips report -i "$input" --by loop -n 1)"
}

test_a_huge_name_leaves_the_json_summary_small() {
	local name

	name=$(printf 'k%.0s' {1..9000})
	loader run name="$name"
	rename_kernel run "$name" "${name//kk/<>}"
	sqtrace convert -i run -o x.json 2>err
	expect_equal "$(jq -r '.kernels[0].name[:4]' x.json)" '<><>'
	expect_match x.json '"caveats":\[.*clock is assumed'
	(($(wc -c <x.json) < 4096))
}

run_tests
