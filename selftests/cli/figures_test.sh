#!/bin/bash
# SPDX-License-Identifier: MIT
#
# GPU time, top-down, pipes, loops, barriers and waits of real captures, against figures that slow
# models worked out from the raw instructions.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# figures CAPTURE KERNEL VIEW COLUMNS ROW...: the table's first rows. A figure with a point may be
# off by half of its last digit, one that ends in ~ by 1%, and one in hexadecimal is an address.
figures() {
	local capture=$1 kernel=$2 view=$3 names=$4 row
	shift 4

	need_reference
	sqtrace report -i "$reference/corpus/$capture" ${kernel:+-k "$kernel"} --by "$view" -n $# \
		--format csv 2>err | sed -E 's/"[^"]*"/text/g' | columns "$names" >got
	for row; do
		while [[ $row =~ 0x[0-9a-f]+ ]]; do
			row=${row/"${BASH_REMATCH[0]}"/$((BASH_REMATCH[0]))}
		done
		echo "$row"
	done >want
	awk -F, 'NR == FNR { got[FNR] = $0; next } {
		split(got[FNR], ours)
		for (i = 1; i <= NF; i++) {
			slack = $i ~ /~$/ ? $i / 100 : 0.51 / 10 ^ (length($i) - index($i, "."))
			if ($i ~ /[.~]/ ? (ours[i] - $i) ^ 2 > slack ^ 2 : ours[i] != $i)
				exit 1
		}
	}' <(cat got - <<<'') want || fail "$capture $view: $(xargs <got), not $*"
}

test_gpu_time_and_fill() {
	local names=dispatch_cycles,time_percent,simds,occupied_percent,tail_percent,bound

	figures gfx950-pytorch '' kernel $names 597440,69.1,32,99.6,0.3,memory \
		187704,21.7,32,99.7,0.3,valu 70420,8.1,32,99.3,0.6,memory 9512,1.1,32,97.7,1.5,issue
	figures gfx1200-gemm1024 '' kernel $names 1348428,97.2,64,98.9,1.1,memory
	figures gfx1200-gemm64-3kernels '' kernel ${names%,*} 29325,55.4,2,99.8,0.2
	figures gfx950-gemm32 '' kernel $names,typical 4560,100.0,1024,90.6,3.5,memory,0.98
	figures gfx1100-barrier-heavy '' kernel $names,typical 2811,100.0,192,97.2,1.7,sleep,0.99
	figures gfx942-mla '' kernel $names,typical 8512456,100.0,60,53.7,46.3,empty,0.17
	expect_match err 'lived 0.17 times as long'
	figures gfx1201-wmma '' kernel bound matrix
}

test_topdown() {
	figures gfx1201-wmma '' topdown bucket,percent matrix,81.6 launch,17.8 ending,0.6
	figures gfx1200-gemm1024 r_32_16 topdown bucket,percent wait_memory,59.6 valu,26.8 \
		dependency,4.6 vmem,4.3 empty,1.3
	figures gfx1100-gemm64 ^r_ topdown bucket,percent wait_memory,65.8 valu,11.4 wait_scalar,7.3
	figures gfx950-gemm32 '' topdown bucket,percent wait_memory,42.0 wait_scalar,17.5 \
		launch,14.7 empty,10.1 ending,6.1
	figures gfx950-gemm-perfcounters '' topdown bucket,percent,vaddr wait_memory,27.5,0x1904
	figures gfx950-pytorch manual_unroll topdown bucket,percent stall_memory,46.9 scalar,24.9 valu,20.5
	figures gfx950-pytorch distribution topdown bucket,percent valu,87.6 stall_alu,2.6
	figures gfx950-pytorch vectorized topdown bucket,percent,vaddr wait_memory,46.8,0xdb068
	figures gfx1100-barrier '' topdown bucket,percent launch,85.6 barrier,9.
	figures gfx1100-barrier-heavy '' topdown bucket,percent nop,59.9 launch,36.6 empty,2.3
	figures gfx942-mla '' topdown bucket,percent empty,90.6 wait_unknown,6.8
}

test_pipes() {
	figures gfx1201-wmma '' pipe unit,percent matrix,81.6 scalar,1.6
	figures gfx950-pytorch distribution pipe unit,percent valu,87.6 scalar,14.1 vmem,2.1
	figures gfx1200-gemm1024 r_32_16 pipe unit,percent valu,26.8 vmem,6.2 scalar,1.8
	figures gfx950-gemm-perfcounters '' pipe unit,percent valu,14.2 scalar,5.8 matrix,4.6 \
		vmem,2.5 lds,2.4
}

test_loops() {
	local names=vaddr,trips,median_cycles,mean_cycles,waves_at_once,limit,ideal_cycles,vmem_bytes

	figures gfx1201-wmma '' loop $names,matrix_instructions,ideal_percent \
		0x104,19,160~,156.,1.00,matrix,160.,0.0,10.0,100.0
	figures gfx1200-gemm1024 r_32_16 loop $names,valu_instructions \
		0x17a8,16320,2557~,2564.,15.90,valu,700.,4096.0,43.0
	figures gfx1100-gemm64 ^r_ loop $names 0x17c8,30,855~,995.,1.97,valu,128.,4096.0
	figures gfx950-pytorch distribution loop $names 0x1a79c,928,1576~,2318.,3.04,valu,2091.,512.0
	figures gfx950-pytorch fill loop $names 0x4984,96,164~,251.,1.00,issue,92.,1024.0
}

test_barriers() {
	local names=episodes,rejected,own_percent,from_vaddr,vaddr,percent,late_state,late_state_percent

	figures gfx950-gemm-perfcounters '' barrier $names 20,0,5.4,,0x1908,31.6,wait_memory,100. \
		20,0,5.4,0x19d0,0x19f4,22.0,wait_memory,94.
	figures gfx950-pytorch distribution barrier $names 240,0,8.3,0x1a7bc,0x1a7bc,51.4,stall_alu,79. \
		240,0,8.3,,0x1a7bc,40.3,stall_alu,93.
	figures gfx1100-lds-sync '' barrier cycles,late_state 36,
	expect_match err 'the late wave is not seen'
}

test_the_summary_rounds_a_trip_as_the_table_does() {
	local in

	need_reference
	in=$reference/field/gfx950-triton-barrier
	sqtrace report "$in" --by loop >table
	expect_match table ' 4,048 +4,104 '
	sqtrace report "$in" >summary
	expect_match summary '^Main loop .* 4,104 cycles a trip'
}

test_load_latency_and_lead() {
	local names=vaddr,load_vaddr,blocked,waits,lead,latency_p50,latency_p90

	figures gfx1200-gemm1024 r_32_16 wait $names 0x184c,0x181c,16384,16384,5,2269~,2339~
	figures gfx1100-gemm64 ^r_ wait $names 0x183c,0x17f8,32,32,25,689~,1011~
	figures gfx1201-gemm64 ^r_ wait $names 0x1860,0x1800,32,32,64,869~,974~
	figures gfx950-gemm32 '' wait $names 0x1668,0x1658,4,4,12,1768~,1800~
	figures gfx950-gemm-perfcounters '' wait $names 0x1904,0x1898,15,16,104,1060~,1248~
	figures gfx950-pytorch vectorized wait $names 0xdb068,0xdb044,484,484,24,1928~,2560~
}

test_threads_change_no_figure() {
	local view inputs

	need_reference
	inputs=(-i "$reference/corpus/gfx950-pytorch" -i "$reference/field/gfx950-triton-barrier")
	for view in topdown loop barrier wait instruction; do
		sqtrace report --by $view --format csv "${inputs[@]}" -j1 >one
		sqtrace report --by $view --format csv "${inputs[@]}" -j3 >three
		expect_same one three
	done
}

run_tests
