#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Real gfx11 and gfx12 captures against what AMD's decoder makes of them.
family=gfx1
# shellcheck source=../corpus.sh
. "$(dirname "$0")/../corpus.sh"

other_simd() { show "$1" other-simd 5; }

# AMD's decoder also lists spans of no length, and leaves the equal neighbours of those apart.
join_states() {
	awk -F, -v OFS=, '
		$8 == 0 { next }
		{ key = $1 FS $2 FS $3 FS $4 FS $5 }
		key == wave && $7 == state { cycles += $8; next }
		wave != "" { print wave, time, state, cycles }
		{ wave = key; time = $6; state = $7; cycles = $8 }
		END { if (wave != "") print wave, time, state, cycles }'
}

test_other_simd() {
	compare other_simd.csv other_simd -s -k1,1
}

test_totals() {
	need_reference
	for file in "$reference"/corpus/gfx1*/expected/instructions.csv; do
		rows "$file" | cut -d, -f1-6 | sort >want
		totals "${file%/expected/*}" | sort >got
		expect_same got want
	done
}

test_states() {
	need_reference
	for file in "$reference"/corpus/gfx1*/expected/states.csv.zst; do
		rows "${file%.zst}" | join_states | sort -t, -s -k1,5 >want
		states "${file%/expected/*}" | sort -t, -s -k1,5 >got
		expect_same got want
	done
}

# AMD's decoder differs in one sample, into which it averages a token that the stream's end has cut.
test_realtime() {
	need_reference
	for file in "$reference"/corpus/gfx1*/expected/realtime.csv; do
		rows "$file" >>want
		show "${file%/expected/*}" realtime 3 >>got
	done
	expect_equal "$(wc -l <got)" "$(wc -l <want)"
	expect_equal "$(comm -23 <(sort want) <(sort got) | wc -l)" 1
}

# Straight-line kernels in which AMD's decoder loses its place.
test_program_order() {
	need_reference
	local waves=0 path
	for file in "$reference"/corpus/gfx1*/expected/program_order.csv; do
		columns vaddr <"$file" | paste -sd' ' >want
		instructions "${file%/expected/*}" |
			awk -F, '{ path[$1 FS $4 FS $5] = path[$1 FS $4 FS $5] " " $11 }
				END { for (wave in path) print substr(path[wave], 2) }' >got
		while read -r path; do
			expect_equal "$path" "$(<want)"
			waves=$((waves + 1))
		done <got
	done
	((waves >= 71)) || fail "only $waves waves were compared"
}

run_tests
