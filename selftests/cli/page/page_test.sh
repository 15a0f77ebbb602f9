#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The HTML page, tried as a reader would. A browser is slow to start, so checks.js tries all in one.
# shellcheck source-path=SCRIPTDIR/.. source=../analysis_lib.sh
. "$(dirname "$0")/../analysis_lib.sh"

tape=$tapes/navi31

# A kernel of 100,000 instructions, and two more that cannot both fit. No two instructions are alike.
huge_capture() {
	local kernel

	{
		printf 'target gfx1100\ncode {\n.set number, 1000\n'
		for kernel in 1:100000 2:50000 3:49000; do
			printf '.p2align 8\nk%d:\n.rept %d\n' "${kernel%:*}" "${kernel#*:}"
			printf 'v_mov_b32 v100, number\n.set number, number + 1\n.endr\ns_endpgm\n'
		done
		printf '}\nstream d1_se0\n'
		printf '+8 dispatch k%d\n+8 play k%d\n' 1 1 2 2 3 3
	} | assemble huge
}

# 400 kernels with long names, and 40,000 launches of five waves.
crowded_capture() {
	local name kernel
	name=$(printf 'k%.0s' {1..2000})

	{
		printf 'target gfx1100\ncode {\n'
		for kernel in {1..400}; do
			printf '.p2align 8\n%s%d:\ns_mov_b32 s0, 0\ns_endpgm\n' "$name" "$kernel"
		done
		printf '}\nstream d1_se0\nrepeat 100 {\n'
		for kernel in {1..400}; do
			printf '+8 dispatch %s%d\nrepeat 5 {\n+1 start\n+1 inst op=0\n+2 end\n}\n' "$name" "$kernel"
		done
		printf '}\n'
	} | assemble crowded
}

# One wait that three loads hold in turn, the second the longest.
held_capture() {
	assemble held <<-EOF
		target gfx1100
		code {
		held:
			s_cbranch_scc0 .Lsecond
			global_load_b32 v1, v0, s[0:1]
			s_cbranch_scc1 .Lwait
		.Lsecond:
			s_cbranch_scc0 .Lthird
			global_load_b32 v2, v0, s[0:1]
			s_cbranch_scc1 .Lwait
		.Lthird:
			global_load_b32 v3, v0, s[0:1]
		.Lwait:
			s_waitcnt vmcnt(0)
			s_endpgm
		}
		stream d1_se0
		@10 dispatch held
		$(printf '%s\n' '+1 start' '+1 inst op=4' '+1 inst op=33' '+1 inst op=3' '+101 immed' '+1 end')
		$(printf '%s\n' '+1 start' '+1 inst op=3' '+1 inst op=4' '+1 inst op=33' '+1 inst op=3' '+801 immed' '+1 end')
		$(printf '%s\n' '+1 start' '+1 inst op=3' '+1 inst op=3' '+1 inst op=33' '+101 immed' '+1 end')
	EOF
}

test_the_page_in_a_browser() {
	local name=$'</script><b>x;\e[2J"\n\xff'

	[[ -z ${CI:-} ]] || need_reference
	huge_capture
	crowded_capture
	held_capture
	loader two wait='100 300'
	sampled sampled 11 MI300 '60 4104 1 WAITCNT' '25 4108 1 ISSUED'
	cp -r "$tape" lossy
	printf '%s\n' 'target gfx1100' 'stream d1_se4' '@10 start' 'stamp lost=1' '@50 end' | assemble lossy
	cp -r "$tape" hostile
	llvm-objcopy-22 --redefine-sym "matmul_tiled=$name" hostile/code_object_1.out
	node "$source_root/selftests/cli/page/checks.js" "$tapes" "$reference"
}

test_diff_writes_only_a_page() {
	expect_status 2 sqtrace diff "$tape" "$tape" -o x.csv
	expect_match err 'must end in .html'
	expect_status 2 sqtrace diff "$tape" "$tape" -o x.html --by line
	expect_status 3 sqtrace diff "$tapes/navi31-prefetch" "$tape" -o X.HTML --fail-above 1
	expect_equal "$(<out)" ''
	expect_match X.HTML '"diff":'
	expect_no_match X.HTML "$tapes"

	sqtrace convert -i "$tape" --to sqtrace -o capture.html
	expect_status 1 sqtrace diff capture.html "$tape" -o capture.html
	expect_status 0 sqtrace info capture.html
}

run_tests
