#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

test_source_loops_and_blame() {
	local chip

	for chip in vega10 navi21 navi31 gfx1201; do
		COLUMNS=120 expect_status 0 sqtrace annotate -i "$tapes/$chip"
		expect_match out '^ *matmul.cl:40 .*\| +float a_value = a\[row'
		expect_match out '^ +matmul.cl:21 in dot_tile .*sum \+= a_row'
		grep -B1 -m1 'in dot_tile' out | grep -q 'matmul.cl:53 .*sum += dot_tile'
		expect_match out '/-*> [0-9a-f]+ '
		expect_match out '\\-+ [0-9a-f]+ s_cbranch_[a-z0-9]+ [0-9a-f]+ \(97% taken\)'
		expect_match out 'loop of 32.0 trips'
		expect_match out ' wait_load .* s_wait'
		expect_match out 'waits for [0-9a-f]+'
		expect_no_match out '.{121}'
	done
}

test_sources_that_have_moved() {
	mkdir old
	cp "$source_root"/selftests/traces/matmul.{cl,trace} old
	sqtrace-as "$PWD/old/matmul.trace" capture
	mv old new

	expect_status 0 sqtrace annotate -i capture
	expect_match out 'matmul.cl:40'
	expect_no_match out 'a_value'
	expect_match err 'matmul.cl'
	expect_status 0 sqtrace annotate -i capture --source "$PWD/old=$PWD/new"
	expect_match out 'float a_value'
	expect_status 0 sqtrace annotate -i capture --source new
	expect_match out 'float a_value'
}

test_choosing_a_kernel() {
	loader slow name=gemm_large wait=900
	loader fast name=gemm
	expect_equal "$(table kernel annotate -i slow -i fast)" 'gemm_large gemm_large gemm_large'
	expect_equal "$(table kernel annotate -i slow -i fast gemm)" 'gemm gemm gemm'
	expect_equal "$(table kernel annotate -i slow -i fast 'g.mm$')" 'gemm gemm gemm'
	expect_status 1 sqtrace annotate -i slow -i fast conv
	expect_match err "no kernel that ran matches 'conv'.*gemm_large; gemm"
	rm slow/*.out slow/load_addresses.txt
	expect_status 1 sqtrace annotate -i slow
	expect_match err 'does not hold the code'
}

test_a_long_arrow_goes_around_a_short_one() {
	local moves=$'.rept 300\n v_mov_b32 v1, v0\n.endr'

	filler="s_cbranch_scc0 .far
		$moves
		s_cbranch_scc1 .near
		.near: $moves
		.far:" sampled run 11 MI300 '1 4096 1'
	expect_status 0 sqtrace annotate --all -i run
	expect_match out ' /-- [0-9a-f]+ s_cbranch_scc0'
	expect_match out ' \|/- [0-9a-f]+ s_cbranch_scc1'
}

test_code_that_never_ran_is_folded() {
	assemble skips <<-EOF
		target gfx1100
		code {
		kernel:
			s_branch .end
		.rept 20
			v_mov_b32 v1, v0
		.endr
		.end:
			s_endpgm
		}
		stream d1_se0
		@10 dispatch kernel
		@100 start
		+1 inst op=3
		+9 end
	EOF
	expect_status 0 sqtrace annotate -i skips
	expect_match out '\| +\.\.\. 16 with no cost'
	expect_equal "$(grep -c v_mov out)" 4
	expect_status 0 sqtrace annotate -i skips --all
	expect_equal "$(grep -c v_mov out)" 20
}

test_samples() {
	sampled run 11 MI300 '75 4104 1' '25 4108 1'
	expect_status 0 sqtrace annotate -i run
	expect_match out '^ +75.0% +1000 global_load_dword'
	expect_match out '^ 75.0% +75 +8.4 wait_load +1008 s_waitcnt'
}

test_register_pressure_of_real_kernels() {
	local capture kernel peak address touched

	need_reference
	while read -r capture kernel peak address touched; do
		expect_status 0 sqtrace annotate -i "$reference/corpus/$capture" "$kernel"
		expect_match out "^Registers  $peak live at the peak, before $address; $touched touched"
		expect_equal "$(sqtrace annotate -i "$reference/corpus/$capture" "$kernel" --format csv |
			sed 's/"[^"]*"//' | columns live_registers | sort -n | tail -1)" "$peak"
	done <<-'EOF'
		gfx1200-gemm1024 r_32_16 53 0x184c 54
		gfx1100-gemm64 . 54 0x1820 54
		gfx950-gemm32 . 17 0x16b8 17
		gfx1201-wmma . 160 0x[0-9a-f]+ 160
		gfx950-pytorch distribution 49 0x1aa64 56
		gfx950-pytorch vectorized 13 0x[0-9a-f]+ 19
		gfx950-pytorch manual_unroll 34 0x[0-9a-f]+ 40
	EOF
}

# A loop of blocks that each run or not at random, some very seldom, for far longer than the pieces
# in which a path is kept. A plain backward walk over the whole path gives the expected figures.
test_live_registers_on_a_long_random_path() {
	local seed

	for seed in 1 2 3; do
		awk -v seed=$seed '
			function register() { return int(rand() * 40) }
			function ran(at) { path[steps++] = at }
			BEGIN {
				srand(seed)
				print "target gfx1100\ncode {\nkernel:"
				for (b = 0; b < 24; b++) {
					to[b] = register(); x[b] = register(); y[b] = register()
					odds[b] = b % 3 ? 0.5 : 0.001
					printf "s_cbranch_scc1 .b%d\nv_add_f32 v%d, v%d, v%d\n.b%d:\n",
						b, to[b], x[b], y[b], b
				}
				print "s_cbranch_scc1 kernel\ns_endpgm\n}"
				print "stream d1_se0\n@10 dispatch kernel\n+0 start"
				for (trip = 1500; trip--;) {
					for (b = 0; b < 24; b++) {
						ran(2 * b)
						if (rand() >= odds[b]) { print "+1 inst op=3"; continue }
						ran(2 * b + 1)
						print "+1 inst op=4\n+1 valu"
					}
					ran(48)
					print "+1 inst op=" (trip ? 3 : 4)
				}
				print "+5 end"
				for (ran(49); steps--;) {
					at = path[steps]
					if (at % 2 && at < 48) {
						b = (at - 1) / 2
						count -= live[to[b]]; live[to[b]] = 0
						count += !live[x[b]]; live[x[b]] = 1
						count += !live[y[b]]; live[y[b]] = 1
					}
					if (!(at in most) || count > most[at]) most[at] = count + 0
				}
				for (at = 0; at < 50; at++) print most[at] >"expected"
			}' | assemble "in$seed"
		sqtrace annotate -i "in$seed" --format csv | columns live_registers >got
		expect_same got expected
	done
}

# The second run of the first instruction has more live registers, as only the far end shows.
test_live_registers_that_are_read_much_later() {
	assemble in <<-'EOF'
		target gfx1100
		code {
		kernel:
			s_cbranch_scc1 .spin
			v_mov_b32 v2, v1
			v_mov_b32 v3, 0
			s_branch kernel
		.spin:
			s_cbranch_scc0 .spin
			v_add_f32 v4, v2, v3
			s_endpgm
		}
		stream d1_se0
		@10 dispatch kernel
		+0 start
		+1 inst op=4
		+1 valu
		+1 valu
		repeat 20000 {
		+1 inst op=3
		}
		+1 inst op=4
		+1 valu
		+5 end
	EOF
	expect_equal "$(table live_registers annotate -i in)" '2 1 1 2 2 2 0'
}

run_tests
