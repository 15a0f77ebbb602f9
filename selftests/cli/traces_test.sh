#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Assembles each file in traces/cases, and checks what it says that sqtrace prints.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# check_command 'ARGUMENTS : COLUMNS', against the files want-rows and want-messages.
check_command() {
	local -a arguments
	local pattern

	read -ra arguments <<<"${1%% : *}"
	expect_status 0 sqtrace "${arguments[@]}" -i capture --format csv
	columns "${1##* : }" <out >rows
	diff want-rows rows || fail "sqtrace $1"
	while IFS= read -r pattern; do
		expect_match err "$pattern"
	done <want-messages
	[[ -s want-messages ]] || expect_no_match err '^sqtrace: damage'
}

check_case() {
	local file=$1 target=$2 line command=

	rm -rf capture
	sqtrace-as "$file" capture "$target"
	while IFS= read -r line; do
		case $line in
		'$'*)
			[[ -z $command ]] || check_command "$command"
			command=${line:2}
			: >want-rows
			: >want-messages
			;;
		'>'*) printf '%s\n' "${line:2}" >>want-rows ;;
		'!'*) printf '%s\n' "${line:2}" >>want-messages ;;
		esac
	done <"$file"
	[[ -n $command ]] || fail "$file expects nothing"
	check_command "$command"
}

for file in "$source_root"/selftests/traces/cases/{,*/}*.trace; do
	name=${file##*/cases/} name=${name%.trace}
	read -ra targets < <(sed -n 's/^target //p' "$file")
	for target in "${targets[@]}"; do
		eval "test_${name//[-\/]/_}_$target() { check_case ${file@Q} $target; }"
	done
done

run_tests
