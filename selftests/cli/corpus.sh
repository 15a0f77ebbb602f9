# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Compares real captures with their expected tables, and holds the tests that every family has.
# A file first sets "family", which is how the names of its captures begin.
# shellcheck source=lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

: "${family:?}"
export LC_ALL=C

# rows FILE: an expected table, without its header. It is left out where it would be empty.
rows() {
	if [[ -e $1.zst ]]; then
		zstd -dcq "$1.zst" | tail -n +2
	elif [[ -e $1 ]]; then
		tail -n +2 "$1"
	fi
}

# show CAPTURE TABLE COUNT: the table's first COUNT columns.
show() {
	sqtrace script --show "$2" --format csv -i "$1" | tail -n +2 | cut -d, -f "1-$3"
}

# compare FILE GET [SORT_OPTION...]: "GET CAPTURE" gives that expected table, in every capture.
compare() {
	local file=$1 get=$2 capture total=0
	shift 2
	need_reference
	for capture in "$reference"/corpus/"$family"*; do
		[[ -e $capture/expected/$file || -e $capture/expected/$file.zst ]] || continue
		rows "$capture/expected/$file" | sort -t, "$@" >want
		"$get" "$capture" | sort -t, "$@" >got
		expect_same got want
		total=$((total + $(wc -l <want)))
	done
	((total > 0)) || fail "nothing was compared"
}

waves() { show "$1" waves 6; }
instructions() { show "$1" instructions 11; }
states() {
	show "$1" states 8 | sed 's/,idle,/,1,/; s/,executing,/,2,/; s/,waiting,/,3,/; s/,stalled,/,4,/'
}
totals() {
	sqtrace report --by instruction --format csv -i "$1" |
		columns code_object,vaddr,hitcount,latency,stall,idle
}

test_waves() {
	compare waves.csv waves
}

# A stable sort by wave keeps each wave's own order in the comparison.
test_instructions() {
	compare trace.csv instructions -s -k1,5
}
